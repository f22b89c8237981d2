//! The two ways to solve with K + s_on² I, and the choice between them.

mod basis;
mod dense;
mod dense_factor;
mod pivots;
mod projection;
mod reduced;
mod reduced_gradient;

use std::sync::OnceLock;

use kernels::Centres;

pub(crate) use dense::Dense;
pub(crate) use pivots::Goal;
pub(crate) use projection::{Part, Projection};
pub(crate) use reduced::Reduced;

use crate::{GpError, Prior, Rows};

/// The most rows that a dense factor holds. It then takes 512 MB.
pub const MAX_DENSE_ROWS: usize = 8192;

/// How a posterior is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    /// Reduced rank where the rank drops, and dense otherwise.
    #[default]
    Automatic,
    /// Always the dense factor, whose updates have a fixed cost of O(N²) and reuse their memory.
    Dense,
}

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

/// tr K, at most.
pub(crate) fn prior_trace(prior: &Prior, rows: &Rows) -> f64 {
    (0..prior.components())
        .map(|component| prior.total_variance(component) * rows.energy(component))
        .sum()
}

/// The noise variance to solve with. Rounding perturbs K by about ε tr K, so the noise stays above that.
pub(crate) fn working_noise(prior: &Prior, trace: f64) -> f64 {
    let (noise, floor) = (prior.noise_sd().powi(2), (1e-14 * trace).max(1e-300));
    // In steps of ten, so that rows added one by one seldom move it.
    let scale = prior.total_variance(0).max(1e-300);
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

#[derive(Clone, Debug)]
pub(crate) enum Factor {
    Dense(Dense),
    Reduced(Reduced),
}

impl Factor {
    /// Reduced rank at the first of `goals` that is met cheaply, or else dense up to `dense_limit` rows.
    pub(crate) fn new(
        problem: Problem,
        goals: &[Goal],
        dense_limit: usize,
    ) -> Result<Self, GpError> {
        let rows = problem.rows.len();
        match goals.iter().find_map(|goal| Reduced::new(problem, goal)) {
            Some(reduced) => Ok(Self::Reduced(reduced)),
            None if rows <= dense_limit => Dense::new(problem).map(Self::Dense),
            None => Err(GpError::TooManyRows { rows, limit: dense_limit }),
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        match self {
            Self::Dense(dense) => dense.summary(),
            Self::Reduced(reduced) => reduced.summary(),
        }
    }

    /// log det(I + K/s_on²).
    pub(crate) fn information(&self, problem: Problem) -> f64 {
        match self {
            Self::Dense(dense) => dense.information(problem),
            Self::Reduced(reduced) => reduced.information(),
        }
    }

    /// log p(y) = −½ (yᵀ(K + s_on² I)⁻¹y + log det(K + s_on² I) + N log 2π).
    pub(crate) fn log_likelihood(&self, problem: Problem) -> f64 {
        let per_row = (std::f64::consts::TAU * problem.noise).ln();
        -0.5 * (self.summary().misfit
            + self.information(problem)
            + problem.rows.len() as f64 * per_row)
    }

    /// The gradient of log p(y): for each component log s and each log lᵢ, and last log s_on.
    pub(crate) fn likelihood_gradient(&self, problem: Problem) -> Vec<f64> {
        match self {
            Self::Dense(dense) => dense.likelihood_gradient(problem),
            Self::Reduced(reduced) => reduced.likelihood_gradient(problem),
        }
    }

    pub(crate) fn expansion(&self, problem: Problem, component: usize) -> (&Centres, &Expansion) {
        match self {
            Self::Dense(dense) => dense.expansion(problem, component),
            Self::Reduced(reduced) => reduced.expansion(component),
        }
    }

    /// A bound on the norm of the mean, less its prior mean, in the kernel's Hilbert space.
    pub(crate) fn mean_norm(&self, problem: Problem) -> f64 {
        match self {
            Self::Dense(dense) => dense.mean_norm(problem),
            Self::Reduced(reduced) => reduced.mean_norm(),
        }
    }

    /// The number of columns that a point's projection takes.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.len(),
            Self::Reduced(reduced) => reduced.rank(),
        }
    }

    /// How many points are best projected at once: enough to amortise reading the factor.
    pub(crate) fn tile(&self) -> usize {
        if self.size() > 300 { 240 } else { 96 }
    }

    /// Centres and weights with ∇σ² = −2 Σⱼ wⱼ ∇k(x, cⱼ), from the projection of x alone.
    pub(crate) fn explaining_weights(
        &self,
        problem: Problem,
        component: usize,
        part: &Part,
    ) -> (&Centres, Vec<f64>) {
        let weights = match self {
            Self::Dense(dense) => dense.explaining_weights(problem, component, part),
            Self::Reduced(reduced) => reduced.explaining_weights(component, part),
        };
        (self.expansion(problem, component).0, weights)
    }

    pub(crate) fn project(&self, problem: Problem, points: &[f64], out: &mut Projection) {
        out.start(problem.prior, points);
        match self {
            Self::Dense(dense) => dense.project(problem, points, out),
            Self::Reduced(reduced) => reduced.project(problem.prior, points, out),
        }
    }
}
