//! The posterior near a reference, as cheaply as it can be had.

use gp_core::Posterior;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use uniform_bounds::LocalPosterior;

use crate::error::ControlError;
use crate::law::design::OnReference;
use crate::model::Model;
use crate::task::resolved::Task;

/// Below this rank, the posterior itself is quick enough.
const QUICK_RANK: usize = 400;
/// A tube in a plane has so few nodes that it is up to this rank, and a wide tube is then far tighter.
const QUICK_RANK_IN_A_PLANE: usize = 1000;
/// The region of a local posterior: its points, and how many length scales it reaches from the reference.
const REGION: (usize, f64) = (1500, 0.06);
/// The instants at which the posterior itself is asked how well it knows the reference.
const PROBES: usize = 8;
/// A local posterior's remainders, as a share of the largest deviation at those instants.
const REMAINDER: f64 = 0.05;
/// The multiply-adds that one term of a mean takes as long as.
const PER_KERNEL: f64 = 30.0;

/// One chain's posterior, or a bound on it that is far quicker near the reference.
pub(crate) enum Nearby<'a> {
    Exact(&'a Posterior),
    Local(&'a Posterior, Box<LocalPosterior<'a>>),
}

impl<'a> Nearby<'a> {
    /// One for each chain. They depend on the data and the reference alone, as a choice of nodes must.
    pub(crate) fn all(model: &'a Model, task: &Task) -> Result<Vec<Self>, ControlError> {
        let posteriors = model.posteriors().iter();
        if posteriors.clone().all(is_quick) {
            return Ok(posteriors.map(Self::Exact).collect());
        }
        let (mut random, scales) = (ChaCha8Rng::seed_from_u64(0), model.shortest_lengthscales());
        let path =
            task.scattered_times(REGION.0).map(|time| task.tracking.state(model.order(), time));
        let path = path.filter(|state| numerics::check::table("state", state, state.len()).is_ok());
        let region: Vec<f64> = (path.flatten().zip(scales.iter().cycle()))
            .map(|(x, scale)| x + REGION.1 * scale * random.random_range(-1.0..1.0))
            .collect();
        let probes =
            task.scattered_times(PROBES).map(|time| OnReference::new(model, &task.tracking, time));
        let probes: Vec<OnReference> =
            probes.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        posteriors.map(|posterior| Self::new(posterior, &region, &probes)).collect()
    }

    fn new(
        posterior: &'a Posterior,
        region: &[f64],
        probes: &[OnReference],
    ) -> Result<Self, ControlError> {
        let (rows, components) = (posterior.rows(), posterior.prior().components());
        let states: Vec<f64> = probes.iter().flat_map(|probe| &probe.state).copied().collect();
        let predictions = posterior.predict(&states)?;
        let deviations = predictions.iter().zip(probes).map(|(at, probe)| at.sd_at(&probe.input()));
        let largest = deviations.filter(|sd| sd.is_finite()).fold(0.0, f64::max);
        let allowed = REMAINDER * largest / (components as f64).sqrt();
        // A remainder in g counts as much as the inputs are large, and the rows' are as large as any.
        let input_size = |input: usize| {
            let squares = rows.u().iter().skip(input).step_by(components - 1).map(|u| u * u);
            (2.0 * squares.sum::<f64>() / rows.len().max(1) as f64).sqrt()
        };
        let sizes = std::iter::once(1.0).chain((0..components - 1).map(input_size));
        let tolerances: Vec<f64> = sizes.map(|size| (allowed / size).min(1e50)).collect();
        let local = LocalPosterior::new(posterior, region, &tolerances, rank(posterior) / 2)?;
        let (exact, local) =
            (Self::Exact(posterior), local.map(|local| Self::Local(posterior, Box::new(local))));
        Ok(local.filter(|_| !is_quick(posterior)).unwrap_or(exact))
    }

    /// About the multiply-adds for one point.
    pub(crate) fn work(&self) -> f64 {
        let (Self::Exact(posterior) | Self::Local(posterior, _)) = self;
        let (rank, components) = (rank(posterior) as f64, posterior.prior().components() as f64);
        match self {
            Self::Exact(_) => rank * rank * components,
            Self::Local(_, local) => 2.0 * (local.pivots() as f64).powi(2) + PER_KERNEL * rank,
        }
    }

    /// For each point: the means, their errors and their covariances.
    pub(crate) fn predict(&self, points: &[f64]) -> Result<Vec<f64>, ControlError> {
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

    /// For each component at each point, its covariance with them all. This is an estimate, not a bound.
    pub(crate) fn joint(&self, points: &[f64]) -> Result<Vec<Vec<f64>>, ControlError> {
        let posterior = match self {
            Self::Exact(posterior) => posterior,
            Self::Local(_, local) => return Ok(local.joint(points)?),
        };
        let (joint, components) = (posterior.joint(points)?, posterior.prior().components());
        let size = points.len() / posterior.prior().states() * components;
        let column = |index: usize| {
            let unit: Vec<f64> =
                (0..components).map(|c| f64::from(c == index % components)).collect();
            let mut column = vec![0.0; size];
            joint.covariances(index / components, &unit, &mut column)?;
            Ok(column)
        };
        (0..size).map(column).collect()
    }
}

fn is_quick(posterior: &Posterior) -> bool {
    rank(posterior)
        < if posterior.prior().states() <= 2 { QUICK_RANK_IN_A_PLANE } else { QUICK_RANK }
}

fn rank(posterior: &Posterior) -> usize {
    posterior.rank().unwrap_or(posterior.rows().len())
}
