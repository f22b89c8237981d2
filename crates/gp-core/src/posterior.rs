//! A prior conditioned on rows.

use std::sync::{Arc, OnceLock};

use crate::error::GpError;
use crate::factor::{Factor, Goal, MAX_DENSE_ROWS, Problem, Solver, prior_trace, working_noise};
use crate::prior::{Prior, Trend};
use crate::rows::Rows;

/// The tr(K − Q)/s_on² that is settled for when the rows are too many for anything better.
pub(crate) const LOOSE_TRUNCATION: f64 = 1e-3;
/// Below this ratio of the noise's variance to tr K, even a truncation at rounding level would show.
const LEAST_NOISE_FOR_REDUCED_RANK: f64 = 1e-10;

/// The posterior of f and each gⱼ given samples of y = f(x) + Σⱼ gⱼ(x) uⱼ + noise.
#[derive(Clone, Debug)]
pub struct Posterior {
    pub(crate) data: Conditioning,
    pub(crate) factor: Factor,
    pub(crate) solver: Solver,
    pub(crate) omitted_rows: usize,
    /// The omitted rows themselves. A file of release 0.3.0 has only their number.
    pub(crate) omitted: Option<Arc<Rows>>,
    /// The posterior [on every row](Self::on_every_row), or the [provable](Self::provable) one.
    pub(crate) counterpart: OnceLock<Box<Self>>,
}

/// The owned form of a [`Problem`].
#[derive(Clone, Debug)]
pub(crate) struct Conditioning {
    pub(crate) prior: Prior,
    pub(crate) rows: Rows,
    pub(crate) residuals: Vec<f64>,
    pub(crate) trace: f64,
    pub(crate) noise: f64,
    pub(crate) candidates: OnceLock<Vec<usize>>,
}

impl Conditioning {
    pub(crate) fn new(prior: Prior, rows: Rows) -> Result<Self, GpError> {
        let residuals = prior.residuals(&rows)?;
        if prior.noise_sd() == 0.0 {
            rows.check_consistent()?;
        }
        let trace = prior_trace(&prior, &rows);
        Ok(Self {
            noise: working_noise(&prior, trace),
            trace,
            residuals,
            prior,
            rows,
            candidates: OnceLock::new(),
        })
    }

    pub(crate) fn problem(&self) -> Problem<'_> {
        let Self { prior, rows, residuals, noise, candidates, .. } = self;
        Problem { prior, rows, residuals, noise: *noise, candidates }
    }

    pub(crate) fn factorise(&self, solver: Solver, dense_limit: usize) -> Result<Factor, GpError> {
        let rows = self.rows.len();
        let kernels = self.prior.kernel().components().iter().enumerate();
        let signal: f64 = kernels
            .map(|(component, kernel)| kernel.variance() * self.rows.energy(component))
            .sum();
        let goals: &[f64] = match solver {
            Solver::Dense => &[],
            Solver::Automatic if rows > dense_limit => &[0.0, LOOSE_TRUNCATION],
            Solver::Automatic if self.noise < LEAST_NOISE_FOR_REDUCED_RANK * signal => &[],
            Solver::Automatic => &[0.0],
        };
        let goals: Vec<Goal> =
            goals.iter().map(|&truncation| Goal::new(truncation, rows)).collect();
        Factor::new(self.problem(), &goals, dense_limit)
    }
}

/// How far a computed posterior can be from the exact one, through reduced rank and rounding.
///
/// The bands of `rhogap-uniform-bounds` include both figures. They are negligible unless the posterior is
/// [approximate](Posterior::is_approximate).
///
/// Let Q be the matrix used in place of the kernel matrix K, s<sub>on</sub> the noise's deviation,
/// t = tr(K − Q), α = (Q + s<sub>on</sub>² I)⁻¹y, res the
/// prior variance that the pivots leave unexplained, and σ̃² = σ<sub>Q</sub>² + res the variance
/// reported. The exact mean has the least variance of all estimates, which gives, for any linear
/// functional,
///
/// > σ² ≤ σ<sub>Q</sub>² + (√res + σ<sub>Q</sub> √t/s<sub>on</sub>)² ≤ (1 + √t/s<sub>on</sub>)²
/// > σ̃², and |μ − μ<sub>Q</sub>| ≤ ‖α‖ (√(t·res) + t σ/s<sub>on</sub>).
///
/// Rounding is allowed for as a further perturbation of K of norm 4ε tr K.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ErrorBound {
    /// The exact deviation of any linear functional is at most this times the one reported.
    pub sd_factor: f64,
    /// The exact mean of any linear functional is within this many reported deviations of the one
    /// reported. [`Prediction::mean_errors`](crate::Prediction::mean_errors) is tighter at a point.
    pub mean_shift: f64,
    /// The mean's error per unit of √res.
    pub(crate) per_unexplained: f64,
    /// The mean's error per unit of σ̃.
    pub(crate) per_sd: f64,
}

impl Posterior {
    /// Conditions `prior` on `rows`.
    ///
    /// If the rank doesn't drop and there are more than [`MAX_DENSE_ROWS`], rows without inputs get an
    /// [approximate](Self::is_approximate) posterior. With inputs it stays exact, as a certificate needs, on
    /// half that many [selected rows](Self::omitted_rows).
    pub fn new(prior: Prior, rows: Rows) -> Result<Self, GpError> {
        Self::automatic(Conditioning::new(prior, rows)?)
    }

    pub(crate) fn automatic(data: Conditioning) -> Result<Self, GpError> {
        if data.rows.inputs() > 0 {
            return Self::selecting(data, MAX_DENSE_ROWS);
        }
        Ok(Self::from_parts(data.factorise_all(Solver::Automatic)?, data, Solver::Automatic))
    }

    /// Conditions `prior` exactly on every one of `rows` with the given solver, or refuses.
    pub fn with_solver(prior: Prior, rows: Rows, solver: Solver) -> Result<Self, GpError> {
        let data = Conditioning::new(prior, rows)?;
        Ok(Self::from_parts(data.factorise(solver, MAX_DENSE_ROWS)?, data, solver))
    }

    pub(crate) fn from_parts(factor: Factor, data: Conditioning, solver: Solver) -> Self {
        Self { data, factor, solver, omitted_rows: 0, omitted: None, counterpart: OnceLock::new() }
    }

    /// What was believed before the rows were seen, with the hyperparameters.
    pub fn prior(&self) -> &Prior {
        &self.data.prior
    }

    /// The rows that the posterior is conditioned on.
    pub fn rows(&self) -> &Rows {
        &self.data.rows
    }

    /// How many of the rows given were left out, because no exact factor could hold them all.
    /// [`on_every_row`](Self::on_every_row) counts them too.
    pub fn omitted_rows(&self) -> usize {
        self.omitted_rows
    }

    /// Says whether the prior [was fitted](Prior::is_fitted). Pass `false` only if you know the
    /// hyperparameters to be right: it narrows every band.
    pub fn set_fitted(&mut self, fitted: bool) {
        self.data.prior.set_fitted(fitted);
        if let Some(other) = self.counterpart.get_mut() {
            other.set_fitted(fitted);
        }
    }

    /// How many basis functions stand for the rows at reduced rank, or `None` if the factor is dense.
    pub fn rank(&self) -> Option<usize> {
        matches!(self.factor, Factor::Reduced(_)).then(|| self.factor.size())
    }

    /// The variance that was added to the noise's to keep the factor clear of rounding. Usually zero.
    pub fn jitter(&self) -> f64 {
        if self.rows().is_empty() { 0.0 } else { self.data.noise - self.prior().noise_sd().powi(2) }
    }

    /// log p(y), the log marginal likelihood of the rows.
    pub fn log_marginal_likelihood(&self) -> f64 {
        self.factor.log_likelihood(self.data.problem())
    }

    /// The gradient of log p(y): for each component log s and then each log lᵢ, and last log
    /// s<sub>on</sub>.
    pub fn likelihood_gradient(&self) -> Vec<f64> {
        self.factor.likelihood_gradient(self.data.problem())
    }

    /// An upper bound on log det(I + K/s<sub>on</sub>²), which is twice the information in the rows.
    pub fn log_determinant(&self) -> f64 {
        self.factor.information(self.data.problem())
            + self.factor.summary().truncation / self.data.noise
    }

    /// A bound on the norm of the means, less their prior means, in the kernel's Hilbert space.
    pub fn mean_norm(&self) -> f64 {
        self.factor.mean_norm(self.data.problem())
    }

    /// Each trend with the posterior mean of its size.
    pub fn trend_sizes(&self) -> Vec<(Trend, f64)> {
        let sizes = |component| {
            self.factor.expansion(self.data.problem(), component).1.trend_sizes.iter().copied()
        };
        (0..self.prior().components())
            .flat_map(|c| self.prior().trends_of(c).copied().zip(sizes(c)))
            .collect()
    }

    /// How far this posterior can be from the exact one.
    pub fn error_bound(&self) -> ErrorBound {
        self.data.error_bound(&self.factor)
    }
}

impl Conditioning {
    pub(crate) fn error_bound(&self, factor: &Factor) -> ErrorBound {
        let summary = factor.summary();
        let truncation = summary.truncation / self.noise;
        let rounding = 4.0 * f64::EPSILON * self.trace / self.noise;
        let sd_factor = 1.0 + truncation.sqrt() + rounding;
        // s_on ‖α‖ is at most the root of the misfit.
        let per_unexplained = (summary.misfit * truncation).sqrt();
        let per_sd = summary.misfit.sqrt() * (truncation + rounding) * sd_factor;
        ErrorBound { sd_factor, mean_shift: per_unexplained + per_sd, per_unexplained, per_sd }
    }
}
