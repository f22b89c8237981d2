//! What a march finds.

use numerics::Interval;
use serde::{Deserialize, Serialize};

/// Bounds for each slice of time, row by row. Slice k covers the times from `start` + k·`step` to
/// `start` + (k + 1)·`step` that are within the task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tube {
    /// When the first slice starts. Slices end where inputs change, so this is at or before zero.
    pub start: f64,
    /// The length of a slice.
    pub step: f64,
    /// The bound on |x − x<sub>d</sub>| for each state.
    pub errors: Vec<f64>,
    /// The bound on |r| for each chain.
    pub filtered_errors: Vec<f64>,
    /// The range of each input that acts, which is zero until the first one arrives.
    pub inputs: Vec<Interval>,
}

impl Tube {
    /// When a slice starts, and the one before it ends, within a task of this `duration`.
    pub fn edge(&self, slice: usize, duration: f64) -> f64 {
        (self.start + slice as f64 * self.step).min(duration).max(0.0)
    }
}

/// A bound on a position's error, split by what would shrink it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ErrorBudget {
    /// What the data leaves unknown about f and g.
    pub model: f64,
    /// The disturbance, and friction whose sign isn't known.
    pub disturbance: f64,
    /// The hold, the delay and the cold start.
    pub sampling: f64,
    /// Errors in what is measured: the positions, or the state that is fed back.
    pub state_error: f64,
    /// The start off the reference.
    pub initial_error: f64,
}

impl ErrorBudget {
    /// The sum of the parts.
    pub fn total(&self) -> f64 {
        self.model + self.disturbance + self.sampling + self.state_error + self.initial_error
    }

    /// self + weight · other.
    pub(crate) fn plus(self, weight: f64, other: &Self) -> Self {
        Self {
            model: self.model + weight * other.model,
            disturbance: self.disturbance + weight * other.disturbance,
            sampling: self.sampling + weight * other.sampling,
            state_error: self.state_error + weight * other.state_error,
            initial_error: self.initial_error + weight * other.initial_error,
        }
    }

    /// The same shares of another total.
    pub(crate) fn scaled_to(&self, total: f64) -> Self {
        Self::default().plus(total / self.total().max(f64::MIN_POSITIVE), self)
    }
}

/// Why no claim could be verified.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The tube grew to where μ_G may be singular.
    Singular,
    /// The tube grew without end.
    Unbounded,
    /// A prior mean has no bound on the tube.
    UndefinedPrior,
}
