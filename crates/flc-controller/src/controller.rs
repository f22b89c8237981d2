//! The control law.

use std::borrow::Borrow;

use crate::error::check_count;
use crate::{ControlError, Model, Tracking, small};

/// π(x, t) = μ<sub>G</sub>(x)⁻¹ (ν − μ<sub>f</sub>(x)), with ν = x<sub>d</sub>⁽ⁿ⁾ − k<sub>c</sub>
/// r − λᵀe₂:ₙ for each chain and e = x − x<sub>d</sub>.
///
/// Source: Lederer, Capone, Umlauft and Hirche (2020), equations (41) and (42). μ<sub>G</sub> may
/// have either sign.
///
/// `M` is a [`Model`], a reference to one, or an `Arc` of one. A periodic state is fed back
/// unwrapped, like its reference.
#[derive(Clone, Debug)]
pub struct Controller<M> {
    model: M,
    tracking: Tracking,
    feedback: Vec<Vec<f64>>,
    means: Vec<f64>,
    gain_matrix: Vec<f64>,
    input: Vec<f64>,
}

impl<M: Borrow<Model>> Controller<M> {
    /// A controller that makes `model` follow `tracking`.
    pub fn new(model: M, tracking: Tracking) -> Result<Self, ControlError> {
        let plant: &Model = model.borrow();
        tracking.check(plant)?;
        let chains = plant.chains();
        let mut means = vec![0.0; chains + 1];
        // A posterior solves for its weights on first use, which must not happen inside the loop.
        plant
            .posteriors()
            .iter()
            .try_for_each(|posterior| posterior.means(&vec![0.0; plant.states()], &mut means))?;
        let feedback = tracking.gains.iter().map(|gains| gains.feedback(plant.order())).collect();
        Ok(Self {
            model,
            tracking,
            feedback,
            means,
            gain_matrix: vec![0.0; chains * chains],
            input: vec![0.0; chains],
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.model.borrow()
    }

    /// The references and gains.
    pub fn tracking(&self) -> &Tracking {
        &self.tracking
    }

    /// The inputs for state `x` at time `t`, with no allocation.
    pub fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        let model: &Model = self.model.borrow();
        let (chains, order) = (model.chains(), model.order());
        check_count("states", chains * order, x.len())?;
        for (chain, posterior) in model.posteriors().iter().enumerate() {
            posterior.means(x, &mut self.means)?;
            let desired = self.tracking.derivatives(chain, order, t);
            let errors = x[chain * order..].iter().zip(desired).map(|(x, desired)| x - desired);
            let feedback: f64 =
                self.feedback[chain].iter().zip(errors).map(|(gain, error)| gain * error).sum();
            self.input[chain] = desired[order] - feedback - self.means[0];
            self.gain_matrix[chain * chains..][..chains].copy_from_slice(&self.means[1..]);
        }
        small::solve(chains, &mut self.gain_matrix, &mut self.input);
        if self.input.iter().all(|u| u.is_finite()) {
            Ok(&self.input)
        } else {
            Err(ControlError::NoInput { time: t })
        }
    }
}

impl Controller<Model> {
    pub(crate) fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }
}
