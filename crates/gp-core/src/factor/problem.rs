//! What both factors are given, and what they give back.

use std::sync::OnceLock;

use crate::prior::Prior;
use crate::rows::Rows;

/// The least noise variance, over tr K: about 50 times the rounding in K.
const LEAST_NOISE: f64 = 1e-14;

/// A prior with the data that it is conditioned on.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub(crate) prior: &'a Prior,
    pub(crate) rows: &'a Rows,
    /// The targets less their prior means.
    pub(crate) residuals: &'a [f64],
    /// s_on², with any jitter.
    pub(crate) noise: f64,
    /// Where pivots are looked for first. It depends on the states alone, so it is kept between kernels.
    pub(crate) candidates: &'a OnceLock<Vec<usize>>,
}

impl Problem<'_> {
    /// log p(y) = −½ (yᵀ(K + s_on² I)⁻¹y + log det(K + s_on² I) + N log 2π), where `information` is
    /// log det(I + K/s_on²).
    pub(crate) fn log_likelihood(&self, summary: Summary, information: f64) -> f64 {
        let per_row = (std::f64::consts::TAU * self.noise).ln();
        -0.5 * (summary.misfit + information + self.rows.len() as f64 * per_row)
    }
}

/// tr K.
pub(crate) fn prior_trace(prior: &Prior, rows: &Rows) -> f64 {
    rows.iter().map(|(x, u, _)| prior.variance_at(x, u)).sum()
}

/// The noise variance to solve with. Rounding perturbs K by about ε tr K, so the noise stays above that.
pub(crate) fn working_noise(prior: &Prior, trace: f64) -> f64 {
    let (noise, floor) = (prior.noise_sd().powi(2), (LEAST_NOISE * trace).max(1e-300));
    // In steps of ten, so that rows added one by one seldom move it.
    let scale = prior.central_variance(0).max(1e-300);
    if noise >= floor { noise } else { scale * 10f64.powf((floor.log10() - scale.log10()).ceil()) }
}

/// One component's posterior mean, less its prior mean: Σⱼ wⱼ k(x, cⱼ) + Σₜ bₜ hₜ(x).
#[derive(Clone, Debug, Default)]
pub(crate) struct Expansion {
    pub(crate) weights: Vec<f64>,
    pub(crate) trend_sizes: Vec<f64>,
}

/// The scalars that follow from a factorisation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Summary {
    /// yᵀ(K + s_on² I)⁻¹ y.
    pub(crate) misfit: f64,
    /// t = tr(K − Q), where Q is the matrix that was used in place of K.
    pub(crate) truncation: f64,
}
