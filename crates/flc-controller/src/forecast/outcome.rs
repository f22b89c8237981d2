//! What a forecast states.

use serde::{Deserialize, Serialize};

/// The fewest runs whose worst is above 99% of all plants with 95% confidence: 0.99²⁹⁹ < 0.05.
pub(super) const RUNS: usize = 299;
/// The runs are simulated side by side, in batches that divide evenly among most counts of threads.
pub(super) const BATCHES: usize = 6;
pub(super) const LANES: usize = RUNS.div_ceil(BATCHES);

/// What the task's controller does in simulation. It is an estimate, and certifies nothing.
///
/// Each run has a plant drawn from the posterior, a stretch of the log's residuals (or a steady push
/// within the stated disturbance), the sensor's error and a cold start. Its inputs are clipped to
/// the task's limits. The worst run is above 99% of such plants, with 95% confidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forecast {
    /// How many runs there were.
    pub runs: usize,
    /// For each state, the median of the runs' largest |x − x<sub>d</sub>|.
    #[serde(with = "numerics::spelling")]
    pub median_error: Vec<f64>,
    /// For each state, the largest |x − x<sub>d</sub>| of any run.
    #[serde(with = "numerics::spelling")]
    pub error: Vec<f64>,
    /// The share of the runs that lost the reference.
    pub diverged: f64,
    /// The share of the runs in which an input reached its limit.
    pub saturated: f64,
    /// A few of the runs, to draw. They aren't stored.
    #[serde(skip)]
    pub traces: Vec<Trace>,
}

/// One run of a forecast, at up to a few thousand instants. The series are row by row.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// The instants.
    pub times: Vec<f64>,
    /// x − x<sub>d</sub>.
    pub errors: Vec<f64>,
    /// The inputs acting.
    pub inputs: Vec<f64>,
}
