//! The conditions of a run, and the controllers that can run.

use std::borrow::Borrow;

use numerics::{Progress, unobserved};

use super::trajectory::RECORDS;
use crate::error::ControlError;
use crate::law::controller::Controller;
use crate::model::Model;
use crate::sampling::Sampling;
use crate::task::tracking::Tracking;

/// Writes to its last argument, given the time and each chain's filtered error r.
type Influence<'a> = &'a (dyn Fn(f64, &[f64], &mut [f64]) + Sync);

/// A controller that [`simulate`](crate::simulate) can run.
pub trait Feedback {
    /// The law as it stands, with its model, references and gains.
    fn law(&self) -> (&Model, &Tracking);

    /// Gets ready for a run with this sampling.
    fn start(&mut self, _sampling: Sampling) -> Result<(), ControlError> {
        Ok(())
    }

    /// The inputs for the measured state `x` at time `t`. It is called once for each sample.
    fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError>;

    /// Whether to measure at the instant of the last input.
    fn wants_measurement(&self) -> bool {
        false
    }

    /// Receives each chain's highest derivative, measured at state `x` with input `u` acting.
    fn measured(&mut self, _x: &[f64], _u: &[f64], _y: &[f64]) -> Result<(), ControlError> {
        Ok(())
    }
}

impl<M: Borrow<Model>> Feedback for Controller<M> {
    fn law(&self) -> (&Model, &Tracking) {
        (self.model(), self.tracking())
    }

    /// The delay may differ from the one that the law was built for, to see what that does.
    fn start(&mut self, sampling: Sampling) -> Result<(), ControlError> {
        self.reset();
        if self.sampling().is_some_and(|own| own.rate_and_delay().0 != sampling.rate_and_delay().0)
        {
            return Err(ControlError::setting(
                "rate",
                "the law from positions runs at its task's rate",
            ));
        }
        Ok(())
    }

    /// The law from positions sees only those.
    fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        if self.sampling().is_none() {
            return Controller::input(self, t, x);
        }
        let (mut positions, model) = ([0.0; kernels::MAX_STATES], self.model());
        numerics::check::count("states", model.states(), x.len())?;
        positions.iter_mut().zip(x.iter().step_by(model.order())).for_each(|(out, x)| *out = *x);
        self.step(&positions[..model.chains()])
    }
}

/// The conditions of a run.
#[derive(Clone)]
pub struct Scenario<'a> {
    /// The run covers 0 ≤ t ≤ `duration`.
    pub duration: f64,
    /// When the law is evaluated. No input acts before the first arrives.
    pub sampling: Sampling,
    /// x(0) − x<sub>d</sub>(0), one entry per state. Empty for a start on the reference.
    pub initial_error: Vec<f64>,
    /// What is added to each chain's highest derivative.
    pub disturbance: Option<Influence<'a>>,
    /// What is added to each state before the controller sees it.
    pub state_error: Option<Influence<'a>>,
    /// For each chain, the step to which its position is then rounded, or zero. Empty for no rounding.
    pub resolution: Vec<f64>,
    /// What is added to each chain's highest derivative when the controller measures it.
    pub measurement_noise: Option<Influence<'a>>,
    /// The longest integration step. Steps are kept short against the gains in any case.
    pub max_step: f64,
    /// Told the share of the duration that has passed, at each instant that is kept.
    pub progress: Progress<'a>,
}

impl Scenario<'_> {
    /// An undisturbed run from the reference, in at least 4,000 steps.
    pub fn new(duration: f64, sampling: Sampling) -> Self {
        Self {
            duration,
            sampling,
            initial_error: Vec::new(),
            disturbance: None,
            state_error: None,
            resolution: Vec::new(),
            measurement_noise: None,
            max_step: duration / RECORDS,
            progress: &unobserved,
        }
    }
}
