//! What a certificate states.

use numerics::Interval;

use crate::Band;

/// Bounds that hold together for the whole task, with probability 1 − δ, if the assumptions do.
#[derive(Clone, Debug, PartialEq)]
pub struct Certificate {
    /// For each state, the bound on |x − x<sub>d</sub>|.
    pub error: Vec<f64>,
    /// For each chain, r̄: the bound on the filtered error |r|.
    pub filtered_error: Vec<f64>,
    /// For each input, the bound on |u|.
    pub max_input: Vec<f64>,
    /// The same bounds as they vary with time.
    pub tube: Tube,
    /// For each chain, the parts of its position's bound. They add up to it.
    pub causes: Vec<Causes>,
    /// The band that was used.
    pub band: Band,
    /// For each chain, √β: the band's width in posterior deviations where the tube is widest. A
    /// calibrated band is up to a quarter wider elsewhere.
    pub multipliers: Vec<f64>,
    /// What the bounds rest on, a sentence each.
    pub assumptions: Vec<String>,
}

/// Bounds for each slice of time, row by row. Slice k covers k·`step` ≤ t ≤ (k + 1)·`step`.
#[derive(Clone, Debug, PartialEq)]
pub struct Tube {
    /// The length of a slice.
    pub step: f64,
    /// The bound on |x − x<sub>d</sub>| for each state.
    pub errors: Vec<f64>,
    /// The bound on |r| for each chain.
    pub filtered_errors: Vec<f64>,
    /// The range of each input.
    pub inputs: Vec<Interval>,
}

impl Certificate {
    /// The number of slices in the tube.
    pub fn slices(&self) -> usize {
        self.tube.errors.len() / self.error.len()
    }

    /// The bound on |x − x<sub>d</sub>| for each state at a time within the task.
    pub fn error_at(&self, t: f64) -> &[f64] {
        &self.tube.errors[self.slice_at(t) * self.error.len()..][..self.error.len()]
    }

    /// The bound on |r| for each chain at a time within the task.
    pub fn filtered_error_at(&self, t: f64) -> &[f64] {
        &self.tube.filtered_errors[self.slice_at(t) * self.filtered_error.len()..]
            [..self.filtered_error.len()]
    }

    /// Whether a simulated run stayed inside the tube, and within the input bounds.
    pub fn holds_for(&self, run: &crate::Trajectory) -> bool {
        let within = |values: &[f64], bounds: &[f64]| {
            values.iter().zip(bounds).all(|(value, bound)| value.abs() <= *bound)
        };
        let rows = run
            .errors
            .chunks_exact(self.error.len())
            .zip(run.filtered_errors.chunks_exact(self.filtered_error.len()));
        within(&run.max_error, &self.error)
            && within(&run.max_filtered_error, &self.filtered_error)
            && within(&run.max_input, &self.max_input)
            && run.times.iter().zip(rows).all(|(&t, (e, r))| {
                within(e, self.error_at(t)) && within(r, self.filtered_error_at(t))
            })
    }

    fn slice_at(&self, t: f64) -> usize {
        ((t / self.tube.step) as usize).min(self.slices() - 1)
    }
}

/// A bound, split by what would shrink it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Causes {
    /// What the data leaves unknown. Record more.
    pub model: f64,
    /// The disturbance. Raise the gains.
    pub disturbance: f64,
    /// The hold and the delay. Sample faster.
    pub sampling: f64,
    /// Errors in the state that is fed back.
    pub state_error: f64,
    /// The start off the reference.
    pub initial_error: f64,
}

impl Causes {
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
}
