//! What may be recorded, and what is advised.

use std::f64::consts::FRAC_PI_2;

use super::strategy::Strategy;
use crate::certificate::refusal::Outcome;
use crate::digits::rounded;

/// The most rows that are advised or selected. The work grows with their square.
pub const MAX_CHOSEN_ROWS: usize = 4096;

/// What may be recorded. The limit on the inputs is the task's, which must have one.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    /// How rows are chosen.
    pub strategy: Strategy,
    /// How many. `None` takes the first of 16, 32, … 1,024 that is expected to certify the task.
    pub rows: Option<usize>,
    /// For each state, how far from the reference it may be sent. Empty for a quarter of its
    /// shortest length scale, or of half its range if that is less.
    pub reach: Vec<f64>,
    /// The highest frequency of a dither that the plant follows and its log resolves.
    pub bandwidth_hz: f64,
    /// How many rows one run of the task's duration gives.
    pub sweep_rows: usize,
}

impl Default for Survey {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            rows: None,
            reach: Vec::new(),
            bandwidth_hz: 10.0,
            sweep_rows: 500,
        }
    }
}

/// A state and an input at which to measure the highest derivatives.
#[derive(Clone, Debug, PartialEq)]
pub struct NewRow {
    /// When the reference is near the state.
    pub time: f64,
    /// The state.
    pub state: Vec<f64>,
    /// The inputs.
    pub input: Vec<f64>,
}

/// What to record, and what it is expected to give.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// What [`certify`](crate::certify) says now.
    pub present: Outcome,
    /// The rows, best first. One that is listed twice is to be measured twice.
    pub rows: Vec<NewRow>,
    /// What [`certify`](crate::certify) says once the rows are added at the posterior mean. It is a forecast: the
    /// measured values will move the mean, and a new fit the hyperparameters.
    pub expected: Outcome,
    /// A run that passes the rows. `None` if the reference alone leaves no room within the limit.
    pub sweep: Option<Sweep>,
}

/// The signal `amplitude` · sin(`rate` · t).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// Its peak.
    pub amplitude: f64,
    /// Its angular frequency.
    pub rate: f64,
}

impl Tone {
    /// Its derivative `k` at time `t`. Derivative 0 is its value.
    pub fn derivative(&self, k: usize, t: f64) -> f64 {
        self.amplitude * self.rate.powi(k as i32) * (self.rate * t + k as f64 * FRAC_PI_2).sin()
    }

    /// With three digits, so that it can be typed in.
    pub(super) fn new(amplitude: f64, rate: f64) -> Self {
        Self { amplitude: rounded(amplitude), rate: rounded(rate) }
    }
}

/// The signal `centre` + `tone`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swing {
    /// Its middle.
    pub centre: f64,
    /// Its motion about that.
    pub tone: Tone,
}

impl Swing {
    /// Its derivative `k` at time `t`. Derivative 0 is its value.
    pub fn derivative(&self, k: usize, t: f64) -> f64 {
        self.tone.derivative(k, t) + if k == 0 { self.centre } else { 0.0 }
    }
}

/// One run of the task's controller, with a wobble on each reference and a dither on each input.
///
/// The wobble carries the plant across the states of the advised rows, and the dither swings the
/// inputs towards their limits. The figures are the model's forecast: the run isn't certified.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
    /// For an arm, what each joint follows in place of the task's reference. Empty otherwise.
    pub swings: Vec<Swing>,
    /// How long the run lasts.
    pub duration: f64,
    /// What is added to each chain's reference.
    pub wobble: Vec<Tone>,
    /// What is added to each input after the control law.
    pub dither: Vec<Tone>,
    /// The largest size of each input, dither included.
    pub max_input: Vec<f64>,
    /// The run passes within this many length scales of every advised state.
    pub miss: f64,
    /// How many rows the run is taken to give.
    pub rows: usize,
    /// What [`certify`](crate::certify) says once those rows are added at the posterior mean.
    pub expected: Outcome,
}
