//! What the controller is asked to do.

use std::sync::Arc;

use numerics::{ArgumentError, Signal, check};
use serde::{Deserialize, Serialize};

use crate::model::{MAX_ORDER, Model};

/// One chain's gains. The closed loop has a pole at −`gain` and n − 1 poles at −`lambda`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gains {
    /// k<sub>c</sub>, the rate at which the filtered error r decays.
    pub gain: f64,
    /// λ in r = (d/dt + λ)ⁿ⁻¹ e₁. A first-order chain doesn't use it.
    pub lambda: f64,
}

impl Gains {
    /// The weights [λᵀ 1] in r = [λᵀ 1] e: the coefficients of (s + λ)ⁿ⁻¹, lowest first.
    pub fn filter(&self, order: usize) -> Vec<f64> {
        (1..order).fold(vec![1.0], |polynomial, _| with_root(&polynomial, self.lambda))
    }

    /// The weights K in k<sub>c</sub> r + λᵀe₂:ₙ = K·e: the lower coefficients of (s +
    /// k<sub>c</sub>)(s + λ)ⁿ⁻¹.
    pub fn feedback(&self, order: usize) -> Vec<f64> {
        let mut polynomial = with_root(&self.filter(order), self.gain);
        polynomial.pop();
        polynomial
    }
}

/// The polynomial times (s + rate).
fn with_root(polynomial: &[f64], rate: f64) -> Vec<f64> {
    let shifted = std::iter::once(0.0).chain(polynomial.iter().copied());
    shifted
        .zip(polynomial.iter().chain(&[0.0]))
        .map(|(shifted, own)| shifted + rate * own)
        .collect()
}

/// A reference and gains for each chain.
#[derive(Clone, Debug)]
pub struct Tracking {
    /// Each chain's desired position x<sub>d</sub>(t).
    pub references: Vec<Arc<dyn Signal>>,
    /// Each chain's gains.
    pub gains: Vec<Gains>,
}

impl Tracking {
    /// For a plant with one chain.
    pub fn single(reference: Arc<dyn Signal>, gains: Gains) -> Self {
        Self { references: vec![reference], gains: vec![gains] }
    }

    /// The desired state at time `t`, for chains of the given order.
    pub fn state(&self, order: usize, t: f64) -> Vec<f64> {
        let mut state = vec![0.0; order * self.references.len()];
        for (reference, chain) in self.references.iter().zip(state.chunks_exact_mut(order.max(1))) {
            reference.derivatives(t, chain);
        }
        state
    }

    /// One chain's x_d and its derivatives up to `last`, with zeros beyond.
    pub(crate) fn derivatives(&self, chain: usize, last: usize, t: f64) -> [f64; MAX_ORDER + 2] {
        let mut derivatives = [0.0; MAX_ORDER + 2];
        self.references[chain].derivatives(t, &mut derivatives[..=last]);
        derivatives
    }

    /// The last time at which every reference is defined.
    pub(crate) fn end(&self) -> f64 {
        self.references.iter().map(|reference| reference.end()).fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn check(&self, model: &Model) -> Result<(), ArgumentError> {
        check::count("reference", model.chains(), self.references.len())?;
        check::count("gain", model.chains(), self.gains.len())?;
        self.gains.iter().try_for_each(|gains| {
            check::positive("gain", gains.gain).and(check::positive("lambda", gains.lambda))
        })
    }
}
