//! The question that a certificate answers.

use crate::error::{check_limit, check_positive, check_size, check_sizes, require};
use crate::{ControlError, Model, Sampling, Tracking};

/// The work per slice grows as 2 to the number of states.
const MAX_STATES: usize = 8;

/// How the model's error is bounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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

/// A tracking task, with the conditions that it runs under. An empty list means zeros, or no limit.
#[derive(Clone, Debug)]
pub struct Task {
    /// The references and gains.
    pub tracking: Tracking,
    /// The certificate covers 0 ≤ t ≤ `duration`.
    pub duration: f64,
    /// When the law is evaluated.
    pub sampling: Sampling,
    /// w̄ for each chain: the most that acts on its highest derivative beyond f + g·u.
    pub disturbance: Vec<f64>,
    /// For each state, the most by which it starts off the reference.
    pub initial_error: Vec<f64>,
    /// For each state, the most by which the value that is fed back is wrong.
    pub state_error: Vec<f64>,
    /// For each chain, the position error past which the answer is no.
    pub tolerance: Vec<f64>,
    /// For each input, the size past which the answer is no. Inputs are never clipped.
    pub input_limit: Vec<f64>,
    /// The chance that the certificate is wrong although its assumptions hold.
    pub delta: f64,
    /// How the model's error is bounded.
    pub band: Band,
    /// A factor of at least one on the band, to allow for a prior that may be wrong.
    pub caution: f64,
    /// Fixes the calibration's samples.
    pub seed: u64,
}

impl Task {
    /// An undisturbed task that starts on the reference, with δ = 0.01 and no limits.
    pub fn new(tracking: Tracking, duration: f64, sampling: Sampling) -> Self {
        Self {
            tracking,
            duration,
            sampling,
            disturbance: Vec::new(),
            initial_error: Vec::new(),
            state_error: Vec::new(),
            tolerance: Vec::new(),
            input_limit: Vec::new(),
            delta: 0.01,
            band: Band::default(),
            caution: 1.0,
            seed: 0,
        }
    }

    /// Instants within the task that never fall into step with a periodic signal.
    pub(crate) fn scattered_times(&self, count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(|k| self.duration * (k as f64 * 0.618_033_988_749_895).fract())
    }

    pub(crate) fn check(&self, model: &Model) -> Result<(), ControlError> {
        check_limit("states to certify", model.states() as f64, MAX_STATES as f64)?;
        self.tracking.check(model)?;
        self.sampling.check()?;
        check_positive("duration", self.duration)?;
        check_sizes("disturbance", model.chains(), &self.disturbance)?;
        check_sizes("initial error", model.states(), &self.initial_error)?;
        check_sizes("state error", model.states(), &self.state_error)?;
        check_sizes("tolerance", model.chains(), &self.tolerance)?;
        check_sizes("input limit", model.chains(), &self.input_limit)?;
        require((1.0..=1e6).contains(&self.caution), "caution", self.caution, "between 1 and 1e6")?;
        if let Band::Rkhs { norm_bound, noise_bound } = self.band {
            check_size("norm bound", norm_bound)?;
            check_size("noise bound", noise_bound.unwrap_or(0.0))?;
        }
        require(
            (1e-50..1.0).contains(&self.delta),
            "delta",
            self.delta,
            "at least 1e-50 and below 1",
        )
    }
}
