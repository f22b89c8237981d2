//! What the controller is asked to do, and how it is run.

use std::sync::Arc;

use numerics::Signal;

use crate::error::{check_count, check_positive, check_size};
use crate::{ControlError, MAX_ORDER, Model};

/// One chain's gains. The closed loop has a pole at −`gain` and n − 1 poles at −`lambda`.
#[derive(Clone, Copy, Debug, PartialEq)]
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

    pub(crate) fn check(&self, model: &Model) -> Result<(), ControlError> {
        check_count("references", model.chains(), self.references.len())?;
        check_count("gains", model.chains(), self.gains.len())?;
        self.gains.iter().try_for_each(|gains| {
            check_positive("gain", gains.gain).and(check_positive("lambda", gains.lambda))
        })
    }
}

/// When the law is evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampling {
    /// At every instant, with no delay. No hardware does this.
    Continuous,
    /// At a fixed rate, with each input held until the next arrives.
    Sampled {
        /// Samples per unit of time.
        rate: f64,
        /// The time from measuring the state to applying its input. It excludes the hold.
        delay: f64,
    },
}

impl Sampling {
    /// The greatest age of the measurement behind the input that is acting: the period plus the delay.
    pub fn lag(&self) -> f64 {
        match self {
            Self::Continuous => 0.0,
            Self::Sampled { rate, delay } => 1.0 / rate + delay,
        }
    }

    pub(crate) fn check(&self) -> Result<(), ControlError> {
        match *self {
            Self::Continuous => Ok(()),
            Self::Sampled { rate, delay } => {
                check_positive("rate", rate).and(check_size("delay", delay))
            }
        }
    }
}
