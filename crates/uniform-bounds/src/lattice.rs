//! The band on chosen cells of a lattice, whose slack is of second order in the spacing.

use gp_core::Posterior;
use numerics::check;

use crate::calibration::{Calibration, Draws};
use crate::error::BandError;
use crate::rkhs::RkhsBand;
use crate::tails;
use crate::widening::widening;

/// How δ is spent. The split is the same with and without calibration, so either may be used.
const ON_NODES: f64 = 0.93;
const ON_SAMPLING: f64 = 0.04;
const ON_LEFTOVER: f64 = 0.01;
const ON_INTERPOLATION: f64 = 0.02;

/// Counted, never visited: the points along each side of a cell at which interpolation is bounded directly.
const SUBDIVISIONS: f64 = 3e4;

/// A bound on the error in f + g·u that holds only on chosen boxes of states, and so can be narrower.
///
/// The boxes' corners are the *nodes*. With probability 1 − δ, for every u:
///
/// - at every node, |Δ<sub>f</sub> + Σⱼ Δ<sub>gⱼ</sub> uⱼ| ≤ b σ(x, u) + e<sub>f</sub> + Σⱼ |uⱼ|
///   e<sub>gⱼ</sub>, where b is the [`multiplier`](Self::multiplier) and e the prediction's
///   [`mean_errors`](gp_core::Prediction::mean_errors);
/// - in every box, each component of Δ is within its [`slack`](Self::slack) of the multilinear
///   interpolation between the corners.
///
/// Δ is the truth less the mean that [`Posterior::predict`] gives. The boxes may depend on the
/// data. There may be no more boxes than nodes, and none may straddle the jump of a trend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LatticeBand {
    multiplier: f64,
    per_interpolation_sd: f64,
    per_increment_sd: f64,
}

impl LatticeBand {
    /// The band for any set of up to `nodes` nodes: b² is the χ² quantile at δ over their number.
    pub fn union(posterior: &Posterior, nodes: usize, delta: f64) -> Result<Self, BandError> {
        check::risk("delta", delta)?;
        let (prior, error) = (posterior.prior(), posterior.error_bound());
        let log_odds = (nodes.max(1) as f64 / delta).ln();
        // Half of this share goes to the subdivision's points, and half to the chain from them to all others.
        let inside = log_odds
            + prior.states() as f64 * SUBDIVISIONS.ln()
            + (2.0 * prior.components() as f64 / ON_INTERPOLATION).ln();
        let widening = widening(posterior);
        let at_nodes = tails::chi(prior.components(), log_odds - ON_NODES.ln());
        Ok(Self {
            multiplier: widening * at_nodes * error.sd_factor,
            per_interpolation_sd: widening * tails::normal(inside) + error.mean_shift,
            per_increment_sd: widening * tails::chain(prior.states(), inside) / SUBDIVISIONS,
        })
    }

    /// The band for exactly the nodes of `draws`, or `None` if that would take too long. At each node
    /// the multiplier is b times that node's allowance.
    ///
    /// The union bound treats neighbouring nodes as independent. This draws joint posterior samples,
    /// takes each one's largest Mahalanobis norm over allowance, and uses the order statistic that is
    /// an upper confidence bound on their quantile. The risk of the sampling is part of δ.
    pub fn calibrated(
        posterior: &Posterior,
        draws: &Draws,
        delta: f64,
    ) -> Result<Option<Self>, BandError> {
        let nodes = check::table("nodes", draws.nodes, posterior.prior().states())?;
        let union = Self::union(posterior, nodes, delta)?;
        check::count("allowances", nodes, draws.allowances.len())?;
        for &allowance in draws.allowances {
            let usable = (1.0..f64::INFINITY).contains(&allowance);
            check::require(usable, "allowance", allowance, "finite and at least 1")?;
        }
        // The union's multiplier is never below the true quantile, so taking the smaller costs no risk.
        let factor = widening(posterior) * posterior.error_bound().sd_factor;
        let smaller = |quantile: f64| union.multiplier.min(quantile * factor);
        Ok(calibration(delta)
            .quantile(posterior, draws)?
            .map(|quantile| Self { multiplier: smaller(quantile), ..union }))
    }

    /// Whether [`calibrated`](Self::calibrated) would give a band for so many nodes.
    pub fn can_calibrate(posterior: &Posterior, nodes: usize, delta: f64) -> bool {
        calibration(delta).affordable_rank(posterior, nodes).is_some()
    }

    /// The same statement under the assumptions of an [`RkhsBand`], for any nodes.
    pub fn from_rkhs(posterior: &Posterior, band: &RkhsBand) -> Self {
        let multiplier = band.multiplier();
        Self {
            multiplier,
            per_interpolation_sd: multiplier + posterior.error_bound().mean_shift,
            per_increment_sd: 0.0,
        }
    }

    /// The same slack with another multiplier. It promises nothing unless a valid band is no wider.
    pub fn with_trial_multiplier(self, multiplier: f64) -> Self {
        Self { multiplier, ..self }
    }

    /// b, which multiplies the posterior deviation. It includes the [`widening`](crate::widening()).
    pub fn multiplier(&self) -> f64 {
        self.multiplier
    }

    /// For f and each gⱼ, the bound on the interpolation error in a box with sides `spacing`.
    ///
    /// The bounds are NaN unless there is one side per state.
    pub fn slack(&self, posterior: &Posterior, spacing: &[f64]) -> Vec<f64> {
        let kernels = posterior.prior().kernel().components().iter();
        let slacks = kernels.map(|kernel| {
            // The error's increments are those of Δ and of its interpolant, each over half a subdivision.
            let along = |(state, &side): (usize, &f64)| {
                self.per_interpolation_sd * kernel.interpolation_sd(state, side)
                    + self.per_increment_sd * kernel.slope_sd(state) * side.abs()
            };
            if spacing.len() == kernel.states() {
                spacing.iter().enumerate().map(along).sum()
            } else {
                f64::NAN
            }
        });
        slacks.collect()
    }
}

fn calibration(delta: f64) -> Calibration {
    Calibration {
        risk: ON_NODES * delta,
        sampling_risk: ON_SAMPLING * delta,
        leftover_risk: ON_LEFTOVER * delta,
    }
}
