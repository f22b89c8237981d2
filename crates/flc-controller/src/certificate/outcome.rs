//! What a certificate states.

use numerics::Interval;
use serde::{Deserialize, Serialize};

use super::assumption::Assumption;
use crate::forecast::outcome::Forecast;
use crate::simulation::trajectory::Trajectory;
use crate::task::resolved::Band;
use crate::tube::bounds::{ErrorBudget, Tube};

/// Bounds that hold together for the whole task, with probability 1 − δ, if the assumptions do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Certificate {
    /// For each state, the bound on |x − x<sub>d</sub>|.
    pub error: Vec<f64>,
    /// For each chain, r̄: the bound on the filtered error |r|.
    pub filtered_error: Vec<f64>,
    /// For each input, the bound on |u|.
    pub max_input: Vec<f64>,
    /// The range of each input that acts within the task, from the arrival of the first on.
    pub input_range: Vec<Interval>,
    /// The same bounds as they vary with time.
    pub tube: Tube,
    /// For each chain, the parts of its position's bound. They add up to it.
    pub causes: Vec<ErrorBudget>,
    /// For each chain, a size of disturbance that is covered whatever its course in time. Where the
    /// log's residuals were replayed, they are covered too, though some are larger.
    pub disturbance: Vec<f64>,
    /// The band that was used.
    pub band: Band,
    /// For each chain, √β: the band's width in posterior deviations where the tube is widest. A
    /// calibrated band is up to a quarter wider elsewhere.
    pub multipliers: Vec<f64>,
    /// What the bounds rest on. Each prints as a sentence or two.
    pub assumptions: Vec<Assumption>,
    /// What the same loop did in simulation, which shows how tight the bounds are.
    pub forecast: Forecast,
}

impl Certificate {
    /// The number of slices in the tube.
    pub fn slices(&self) -> usize {
        self.tube.errors.len().checked_div(self.error.len()).unwrap_or(0)
    }

    /// The bound on |x − x<sub>d</sub>| for each state at a time within the task.
    pub fn error_at(&self, t: f64) -> &[f64] {
        self.row_at(&self.tube.errors, self.error.len(), t)
    }

    /// The bound on |r| for each chain at a time within the task.
    pub fn filtered_error_at(&self, t: f64) -> &[f64] {
        self.row_at(&self.tube.filtered_errors, self.filtered_error.len(), t)
    }

    /// Whether a simulated run stayed inside the tube, and within the input bounds.
    pub fn holds_for(&self, run: &Trajectory) -> bool {
        let within = |values: &[f64], bounds: &[f64]| {
            values.len() == bounds.len()
                && values.iter().zip(bounds).all(|(value, bound)| value.abs() <= *bound)
        };
        let errors = run.errors.chunks(self.error.len().max(1));
        let rows = errors.zip(run.filtered_errors.chunks(self.filtered_error.len().max(1)));
        within(&run.max_error, &self.error)
            && within(&run.max_filtered_error, &self.filtered_error)
            && within(&run.max_input, &self.max_input)
            && run.times.iter().zip(rows).all(|(&t, (e, r))| {
                within(e, self.error_at(t)) && within(r, self.filtered_error_at(t))
            })
    }

    /// Whether its lists fit each other and no bound is negative, as they must after being read from a file.
    pub fn is_consistent(&self) -> bool {
        let (states, chains, slices) = (self.error.len(), self.max_input.len(), self.slices());
        let per_chain = [
            self.filtered_error.len(),
            self.input_range.len(),
            self.causes.len(),
            self.disturbance.len(),
            self.multipliers.len(),
        ];
        let Tube { errors, filtered_errors, inputs, step, .. } = &self.tube;
        let sizes = [&self.error, &self.filtered_error, &self.max_input, errors, filtered_errors];
        slices > 0
            && states.is_multiple_of(chains)
            && per_chain == [chains; 5]
            && [errors.len(), filtered_errors.len(), inputs.len()]
                == [states, chains, chains].map(|width| width * slices)
            && *step > 0.0
            && sizes.into_iter().flatten().all(|size| *size >= 0.0)
    }

    fn row_at<'a>(&self, rows: &'a [f64], width: usize, t: f64) -> &'a [f64] {
        let slice = ((t - self.tube.start) / self.tube.step) as usize;
        let slice = slice.min(self.slices().saturating_sub(1));
        rows.get(slice * width..(slice + 1) * width).unwrap_or_default()
    }
}
