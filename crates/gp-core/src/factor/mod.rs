//! The two ways to solve with K + s_on² I, and the choice between them.

mod basis;
mod centres;
mod dense;
mod dense_factor;
mod pivots;
mod problem;
mod projection;
mod reduced;
mod reduced_gradient;

use kernels::Centres;

pub(crate) use centres::Choice;
pub(crate) use dense::Dense;
pub(crate) use pivots::{Goal, MAX_RANK};
pub(crate) use problem::{Expansion, Problem, Summary, prior_trace, working_noise};
pub(crate) use projection::{Part, Projection};
pub(crate) use reduced::Reduced;

use crate::error::GpError;
use crate::linalg::CACHED_SIZE;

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

    pub(crate) fn log_likelihood(&self, problem: Problem) -> f64 {
        problem.log_likelihood(self.summary(), self.information(problem))
    }

    /// Each component's centres, row by row, if the factor is approximate.
    pub(crate) fn centres(&self) -> Option<Vec<&[f64]>> {
        match self {
            Self::Dense(_) => None,
            Self::Reduced(reduced) => reduced.centres(),
        }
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
        if self.size() > CACHED_SIZE { 240 } else { 96 }
    }

    /// The function e for which ∇σ² = ∇k(x, x) − 2 ∇e(x), from the projection of x alone.
    pub(crate) fn explaining_weights(
        &self,
        problem: Problem,
        component: usize,
        part: &Part,
    ) -> (&Centres, Expansion) {
        let weights = match self {
            Self::Dense(dense) => dense.explaining_weights(problem, component, part),
            Self::Reduced(reduced) => reduced.explaining_weights(problem.prior, component, part),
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
