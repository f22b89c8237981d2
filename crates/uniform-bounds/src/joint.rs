//! The band on f + g·u over a box, by the union bound.

use gp_core::{Posterior, Prediction, Prior, Shape, Trend};
use numerics::{Interval, absolute_dot, check};

use crate::error::BandError;
use crate::tails;
use crate::widening::widening;

/// How δ is spent: on the grid's nodes, and on the steps from them to every other point.
const ON_NODES: f64 = 0.9;
const ON_STEPS: f64 = 0.1;
/// The grids that are tried reach 2⁻ᵏ of the shortest length scale from a node, for these k.
const HALVINGS: std::ops::Range<i32> = 4..40;
/// The posterior deviation, over the prior's, below which rounding rules and a finer grid gains nothing.
const FINEST_SD: f64 = 1e-7;

/// A bound on the error in f + g·u that holds on a whole box of states.
///
/// With probability 1 − δ under the posterior, for every x in a box and every u,
///
/// > |Δ<sub>f</sub>(x) + Σⱼ Δ<sub>gⱼ</sub>(x) uⱼ| ≤ √β σ(x, u) + slack<sub>f</sub> + Σⱼ |uⱼ|
/// > slack<sub>gⱼ</sub>,
///
/// where Δ is the truth less the posterior mean. Data fixes f + g·u far better than either part, and
/// σ includes their covariance, so this is much narrower than the sum of two separate bands.
///
/// At one point the squared Mahalanobis norm of Δ is χ² with m + 1 degrees of freedom, and β is its
/// quantile over the nodes of a fine grid. Posterior increments vary no more than the prior's, so
/// the slack carries the bound from the nodes to every point with no Lipschitz constant. The nodes
/// are counted and never visited.
#[derive(Clone, Debug, PartialEq)]
pub struct JointBand {
    multiplier: f64,
    slack: Vec<f64>,
}

impl JointBand {
    /// The band over `domain`, which has one interval per state, that fails with probability `delta`.
    pub fn new(posterior: &Posterior, domain: &[Interval], delta: f64) -> Result<Self, BandError> {
        Self::joining(posterior, domain, delta, false)
    }

    /// With `may_join`, the sizes of steep linear trends join Δ as further degrees of freedom, if that is
    /// narrower. The bound at a node then holds for any multiple of them, so the slack needn't allow for them.
    pub(crate) fn joining(
        posterior: &Posterior,
        domain: &[Interval],
        delta: f64,
        may_join: bool,
    ) -> Result<Self, BandError> {
        check::risk("delta", delta)?;
        let (prior, rows) = (posterior.prior(), posterior.rows());
        if domain.len() != prior.states() || !domain.iter().all(|side| side.width().is_finite()) {
            return Err(BandError::Domain(prior.states()));
        }
        let kernels = prior.kernel().components();
        // A sign's two sides and its zero each need nodes of their own.
        let jumps =
            prior.trends().iter().filter(|trend| matches!(trend.shape, Shape::Sign(_))).count();
        let widening = widening(posterior);
        let (steep, gentle): (Vec<Trend>, Vec<Trend>) = prior.trends().iter().partition(|trend| {
            let kernel = &kernels[trend.component];
            trend.shape.sloping_state().is_some_and(|state| trend.sd > kernel.slope_sd(state))
        });
        let with_reach = |reach: f64, joined: usize, in_slack: &[Trend]| {
            let reaches = (0..domain.len()).map(|i| {
                reach * kernels.iter().map(|k| k.lengthscales()[i]).fold(f64::INFINITY, f64::min)
            });
            let per_axis = reaches
                .clone()
                .zip(domain)
                .map(|(reach, side)| (0.5 * side.width() / reach).ceil().max(1.0).ln());
            let log_odds = per_axis.sum::<f64>() + jumps as f64 * 3f64.ln() - delta.ln();
            let root_beta = tails::chi(kernels.len() + joined, log_odds - ON_NODES.ln());
            let chain =
                tails::chain(domain.len(), log_odds + (kernels.len() as f64 / ON_STEPS).ln());
            let step_sds = (0..kernels.len()).map(|component| {
                let steps = reaches.clone().enumerate();
                steps
                    .map(|(state, reach)| slope_sd(prior, in_slack, component, state) * reach)
                    .sum::<f64>()
            });
            Self {
                multiplier: widening * root_beta * posterior.error_bound().sd_factor,
                slack: step_sds.map(|sd| widening * (root_beta + chain) * sd).collect(),
            }
        };
        // Tuned for where the data is best, since the slack matters most there.
        let count = rows.len().max(1) as f64;
        let inputs: Vec<f64> = (0..rows.inputs())
            .map(|j| rows.iter().map(|(_, u, _)| u[j].abs()).sum::<f64>() / count)
            .collect();
        let best_sd = (prior.noise_sd() / count.sqrt()).max(FINEST_SD * kernels[0].sd());
        let width = |band: &Self| band.multiplier * best_sd + weighted(&band.slack, &inputs);
        let candidates = HALVINGS.map(|halvings| 0.5f64.powi(halvings)).flat_map(|reach| {
            let joining =
                (may_join && !steep.is_empty()).then(|| with_reach(reach, steep.len(), &gentle));
            joining.into_iter().chain([with_reach(reach, 0, prior.trends())])
        });
        candidates
            .min_by(|a, b| width(a).total_cmp(&width(b)))
            .ok_or(BandError::Domain(prior.states()))
    }

    /// √β, which multiplies the posterior deviation. It includes the [`widening`](crate::widening()).
    pub fn multiplier(&self) -> f64 {
        self.multiplier
    }

    /// What is added for the error between the grid's nodes: the slack of f, then of each gⱼ.
    pub fn slack(&self) -> &[f64] {
        &self.slack
    }

    /// The bound on the error in f + Σⱼ gⱼ uⱼ, given the prediction at a point of the domain.
    ///
    /// It is NaN if `prediction` or `u` doesn't match the posterior's inputs.
    pub fn half_width(&self, prediction: &Prediction, u: &[f64]) -> f64 {
        if prediction.components() != self.slack.len() {
            return f64::NAN;
        }
        self.multiplier * prediction.sd_at(u)
            + weighted(&self.slack, u)
            + prediction.mean_error_at(u)
    }

    /// The bound on the error in one component alone: 0 for f, j for gⱼ. It holds on the same event.
    ///
    /// It is NaN if there is no such component, or `prediction` doesn't match the posterior's inputs.
    pub fn component_half_width(&self, prediction: &Prediction, component: usize) -> f64 {
        if prediction.components() != self.slack.len() || component >= self.slack.len() {
            return f64::NAN;
        }
        self.multiplier * prediction.sd(component)
            + self.slack[component]
            + prediction.mean_error(component)
    }
}

/// The prior deviation of a component's derivative along `state`, with that of its linear `trends`.
fn slope_sd(prior: &Prior, trends: &[Trend], component: usize, state: usize) -> f64 {
    let sloping = (trends.iter())
        .filter(|trend| trend.component == component && trend.shape.sloping_state() == Some(state));
    sloping.fold(prior.kernel().components()[component].slope_sd(state), |sd, t| sd.hypot(t.sd))
}

/// sizes₀ + Σⱼ |uⱼ| sizesⱼ.
fn weighted(sizes: &[f64], u: &[f64]) -> f64 {
    sizes[0] + absolute_dot(u, &sizes[1..])
}
