//! The band for a fixed plant of bounded norm.

use gp_core::{Posterior, Prediction};
use numerics::check;

use crate::error::BandError;
use crate::widening::widening;

/// A bound on the error in f + g·u for one fixed plant, rather than for a draw from the prior.
///
/// With probability 1 − δ over the noise, for every x and u,
///
/// > |h − μ| ≤ (B + (R/s<sub>on</sub>) √(log det(I + K/s<sub>on</sub>²) + 2 log(1/δ))) σ(x, u).
///
/// Here K is the rows' kernel matrix, and s<sub>on</sub> the model's noise deviation.
/// It assumes no prior. Instead h = f + Σⱼ gⱼ uⱼ, less its prior mean, has norm at most B in the
/// Hilbert space of the composite kernel, the noise is R-sub-Gaussian given the past, and the
/// hyperparameters were fixed before the data was seen. One event covers the posterior after every
/// row, so the band survives adding rows, but not removing them.
///
/// Source: Abbasi-Yadkori (2013), in the form of Fiedler, Scherer and Trimpe (2021).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RkhsBand {
    multiplier: f64,
    components: usize,
}

impl RkhsBand {
    /// The band for `norm_bound` B and `noise_bound` R.
    pub fn new(
        posterior: &Posterior,
        norm_bound: f64,
        noise_bound: f64,
        delta: f64,
    ) -> Result<Self, BandError> {
        check::risk("delta", delta)?;
        check::size("norm bound", norm_bound)?;
        check::size("noise bound", noise_bound)?;
        let noise_sd = (posterior.prior().noise_sd().powi(2) + posterior.jitter()).sqrt();
        let information = posterior.log_determinant().max(0.0) - 2.0 * delta.ln();
        let from_noise = if posterior.rows().is_empty() {
            0.0
        } else {
            noise_bound / noise_sd * information.sqrt()
        };
        let factor = widening(posterior) * posterior.error_bound().sd_factor;
        Ok(Self {
            multiplier: (norm_bound + from_noise) * factor,
            components: posterior.prior().components(),
        })
    }

    /// What multiplies the posterior deviation σ. It includes the [`widening`](crate::widening()).
    pub fn multiplier(&self) -> f64 {
        self.multiplier
    }

    /// The bound on the error in f + Σⱼ gⱼ uⱼ at a point.
    ///
    /// It is NaN if `prediction` or `u` doesn't match the posterior's inputs.
    pub fn half_width(&self, prediction: &Prediction, u: &[f64]) -> f64 {
        if prediction.components() != self.components {
            return f64::NAN;
        }
        self.multiplier * prediction.sd_at(u) + prediction.mean_error_at(u)
    }
}
