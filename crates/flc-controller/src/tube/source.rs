//! Where the values at the lattice's nodes come from.

use gp_core::Posterior;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use uniform_bounds::LocalPosterior;

use super::preview::Preview;
use crate::error::ControlError;
use crate::model::Model;

/// Below this rank, the posterior itself is quick enough.
const QUICK_RANK: usize = 400;
/// The region of a local posterior reaches this many length scales from the reference.
const REGION: f64 = 0.06;
/// The points of that region for each point of the preview.
const POINTS_AROUND: usize = 6;
/// A local posterior's remainders, as a share of the largest deviation on the reference.
const REMAINDER: f64 = 0.05;
/// The multiply-adds that one term of a mean takes as long as.
const PER_KERNEL: f64 = 30.0;

/// One chain's posterior, or a bound on it that is quicker near the reference.
pub(super) enum Source<'a> {
    Exact(&'a Posterior),
    Local(&'a Posterior, LocalPosterior<'a>),
}

impl<'a> Source<'a> {
    pub(super) fn new(
        model: &'a Model,
        chain: usize,
        preview: &Preview,
    ) -> Result<Self, ControlError> {
        let posterior = &model.posteriors()[chain];
        if rank(posterior) < QUICK_RANK {
            return Ok(Self::Exact(posterior));
        }
        // The region depends on the data and the reference alone, like all choices of nodes.
        let (mut random, scales) = (ChaCha8Rng::seed_from_u64(0), model.shortest_lengthscales());
        let around = preview.points.iter().flat_map(|point| [&point.state; POINTS_AROUND]);
        let region = around.flat_map(|state| state.iter().zip(&scales));
        let region: Vec<f64> =
            region.map(|(x, scale)| x + REGION * scale * random.random_range(-1.0..1.0)).collect();
        let allowed =
            REMAINDER * preview.peak_deviation(chain) / (preview.weights.len() as f64).sqrt();
        let tolerances: Vec<f64> =
            preview.weights.iter().map(|weight| (allowed / weight).min(1e50)).collect();
        let local = LocalPosterior::new(posterior, &region, &tolerances, rank(posterior))?;
        let local = local.map(|local| Self::Local(posterior, local));
        let exact = Self::Exact(posterior);
        Ok(local.filter(|local| 2.0 * local.work() < exact.work()).unwrap_or(exact))
    }

    /// About the multiply-adds for one node.
    pub(super) fn work(&self) -> f64 {
        let (Self::Exact(posterior) | Self::Local(posterior, _)) = self;
        let (rank, components) = (rank(posterior) as f64, posterior.prior().components() as f64);
        match self {
            Self::Exact(_) => rank * rank * components,
            Self::Local(_, local) => 2.0 * (local.pivots() as f64).powi(2) + PER_KERNEL * rank,
        }
    }

    /// For each point: the means, their errors and their covariances.
    pub(super) fn predict(&self, points: &[f64]) -> Result<Vec<f64>, ControlError> {
        Ok(match self {
            Self::Exact(posterior) => {
                let predictions = posterior.predict(points)?;
                let parts =
                    predictions.iter().flat_map(|p| [p.means(), p.mean_errors(), p.covariances()]);
                parts.flatten().copied().collect()
            }
            Self::Local(_, local) => local.predict(points)?,
        })
    }
}

fn rank(posterior: &Posterior) -> usize {
    posterior.rank().unwrap_or(posterior.rows().len())
}
