//! A task in the form that the law and the prover take.

use numerics::{ArgumentError, check};
use serde::{Deserialize, Serialize};

use super::limit::InputLimit;
use super::tracking::Tracking;
use crate::error::ControlError;
use crate::model::Model;
use crate::sampling::Sampling;

/// The observer's default rate, over the gain. Its error then dies well before the loop's does.
pub(crate) const OBSERVER_RATIO: f64 = 3.0;

/// How the model's error is bounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Band {
    /// Under the prior, calibrated on posterior samples. Where that would take too long, the union
    /// bound is used, and the certificate says so.
    #[default]
    Calibrated,
    /// Under the prior, by the union bound. It uses no random numbers.
    Union,
    /// For a fixed plant. See [`uniform_bounds::RkhsBand`].
    Rkhs {
        /// B, the bound on each chain's norm in its kernel's Hilbert space.
        norm_bound: f64,
        /// R, the noise's sub-Gaussian constant. `None` takes each chain's noise deviation.
        noise_bound: Option<f64>,
    },
}

/// A tracking task, with the conditions that it runs under. Each list is complete or empty.
///
/// There are two control laws. The one *from positions* estimates the other states with an
/// observer, and is the default for a raw log's model. The one *on the full state* is used under
/// continuous control, with a `state_error`, and by default for any other model.
///
/// Build a task with [`TaskSettings`](crate::TaskSettings), or end a struct literal with
/// `..Task::new(…)`, so that new fields don't break it.
#[derive(Clone, Debug)]
pub struct Task {
    /// The references and gains.
    pub tracking: Tracking,
    /// The certificate covers 0 ≤ t ≤ `duration`.
    pub duration: f64,
    /// When the law is evaluated.
    pub sampling: Sampling,
    /// For each chain, the rate of the observer's repeated pole. The default is three times the gain.
    pub observer: Vec<f64>,
    /// w̄ for each chain: the most that acts on its highest derivative beyond f + g·u. The default
    /// is what the model's held-out residuals show, and zero for a model that has none.
    pub disturbance: Vec<f64>,
    /// For each state, the most by which it starts off the reference. The default is zero, but a state
    /// that stands for a lag allows for an actuator that starts from off.
    pub initial_error: Vec<f64>,
    /// For each state, the most by which the value that is fed back is wrong. The default is zero.
    pub state_error: Vec<f64>,
    /// For each chain, the most by which its measured position is wrong. The default is the log's.
    pub sensor_error: Vec<f64>,
    /// The frequency in Hz below which the plant has no resonance. The default is what the log rules out.
    pub rigid_below: Option<f64>,
    /// Whether to trust a fitted prior where the reference leaves the data.
    pub extrapolate: bool,
    /// For each chain, the position error past which the answer is no.
    pub tolerance: Vec<f64>,
    /// For each input, the limits past which the answer is no.
    pub input_limit: Vec<InputLimit>,
    /// The chance that the certificate is wrong although its assumptions hold.
    pub delta: f64,
    /// How the model's error is bounded.
    pub band: Band,
    /// Fixes the samples of the calibration and of the forecast.
    pub seed: u64,
}

impl Task {
    /// The default δ.
    pub const DELTA: f64 = 0.01;

    /// A task that starts on the reference, with no limits and every default.
    pub fn new(tracking: Tracking, duration: f64, sampling: Sampling) -> Self {
        Self {
            tracking,
            duration,
            sampling,
            observer: Vec::new(),
            disturbance: Vec::new(),
            initial_error: Vec::new(),
            state_error: Vec::new(),
            sensor_error: Vec::new(),
            rigid_below: None,
            extrapolate: false,
            tolerance: Vec::new(),
            input_limit: Vec::new(),
            delta: Self::DELTA,
            band: Band::default(),
            seed: 0,
        }
    }

    /// The rate of each chain's observer on this model, or `None` for the law on the full state.
    pub fn observers(&self, model: &Model) -> Option<Vec<f64>> {
        let asked = !self.observer.is_empty() || !self.sensor_error.is_empty();
        let possible = self.sampling != Sampling::Continuous && self.state_error.is_empty();
        let defaults = self.tracking.gains.iter().map(|gains| OBSERVER_RATIO * gains.gain);
        (possible && (asked || model.evidence().log.is_some())).then(|| {
            if self.observer.is_empty() { defaults.collect() } else { self.observer.clone() }
        })
    }

    /// The same task with its limits on the inputs as the model's posteriors count them.
    pub(crate) fn with_counted_limits(&self, model: &Model) -> Self {
        let limits = self.input_limit.iter().enumerate();
        let input_limit =
            limits.map(|(j, limit)| limit.counted_from(model.input_origin(j))).collect();
        Self { input_limit, ..self.clone() }
    }

    /// Instants within the task that never fall into step with a periodic signal.
    pub(crate) fn scattered_times(&self, count: usize) -> impl Iterator<Item = f64> {
        const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
        (0..count).map(|k| self.duration * (k as f64 * GOLDEN_RATIO).fract())
    }

    pub(crate) fn check(&self, model: &Model) -> Result<(), ControlError> {
        self.check_numbers(model).map_err(ControlError::of_setting)?;
        let given = [("observer", &self.observer), ("sensor_error", &self.sensor_error)];
        let Some((name, _)) = given.into_iter().find(|(_, values)| !values.is_empty()) else {
            return Ok(());
        };
        let problem = "it belongs to the law from positions, which needs a rate and no state error";
        self.observers(model).map(drop).ok_or_else(|| ControlError::setting(name, problem))
    }

    fn check_numbers(&self, model: &Model) -> Result<(), ArgumentError> {
        let (chains, states) = (model.chains(), model.states());
        self.tracking.check(model)?;
        self.sampling.check()?;
        check::positive("duration", self.duration)?;
        check::sizes("observer", chains, &self.observer)?;
        self.observer.iter().try_for_each(|&rate| check::positive("observer", rate))?;
        check::sizes("disturbance", chains, &self.disturbance)?;
        check::sizes("initial_error", states, &self.initial_error)?;
        check::sizes("state_error", states, &self.state_error)?;
        check::sizes("sensor_error", chains, &self.sensor_error)?;
        self.rigid_below.map_or(Ok(()), |hertz| check::positive("rigid_below", hertz))?;
        check::sizes("tolerance", chains, &self.tolerance)?;
        if !self.input_limit.is_empty() {
            check::count("input_limit", chains, self.input_limit.len())?;
        }
        self.input_limit.iter().try_for_each(InputLimit::check)?;
        if let Band::Rkhs { norm_bound, noise_bound } = self.band {
            check::size("norm_bound", norm_bound)?;
            check::size("noise_bound", noise_bound.unwrap_or(0.0))?;
        }
        let usable = (1e-50..1.0).contains(&self.delta);
        check::require(usable, "delta", self.delta, "at least 1e-50 and below 1")
    }
}
