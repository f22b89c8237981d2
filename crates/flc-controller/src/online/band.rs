//! A band that survives adding, dropping and rejecting rows.

use gp_core::Posterior;
use numerics::{ArgumentError, check};
use uniform_bounds::RkhsBand;

use crate::error::ControlError;

/// The band on f + g·u, as a multiple of its posterior deviation σ(x, u).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnlineBand {
    /// A fixed multiple. It needs no knowledge of the plant, and proves nothing.
    Deviations(f64),
    /// With probability 1 − δ over the noise, at all times and for every chain, x and u,
    ///
    /// > |h − μ| ≤ (B + (R/s<sub>on</sub>) √(log det(I + K/s<sub>on</sub>²) + 2 log(m/δ) + 2 log
    /// > W)) σ(x, u).
    ///
    /// K is that of the rows held. Of k measurements, d were dropped or rejected. W is 2 for d = 0,
    /// and otherwise (d + 1)(d + 2) k (k + 1) C(k, d).
    ///
    /// [`RkhsBand`] holds at all times for "every measurement but those in D" if D is fixed
    /// beforehand. The real D depends on the noise, so δ is shared among all finite sets D: 1/W is
    /// at most the share of one with d members, none later than k. The assumptions are [`RkhsBand`]'s.
    Rkhs {
        /// B, the bound on each chain's norm in its kernel's Hilbert space.
        norm_bound: f64,
        /// R, the noise's sub-Gaussian constant. `None` takes each chain's noise deviation.
        noise_bound: Option<f64>,
        /// δ.
        delta: f64,
    },
}

impl OnlineBand {
    pub(super) fn check(self) -> Result<(), ArgumentError> {
        match self {
            Self::Deviations(count) => check::positive("band's deviations", count),
            Self::Rkhs { norm_bound, delta, .. } => {
                check::size("norm bound", norm_bound)?;
                check::require(0.0 < delta && delta < 1.0, "risk δ", delta, "between 0 and 1")
            }
        }
    }

    /// The size of the noise on a chain's measurements.
    pub(super) fn noise(self, posterior: &Posterior) -> f64 {
        match self {
            Self::Rkhs { noise_bound: Some(bound), .. } => bound,
            _ => posterior.prior().noise_sd(),
        }
    }

    /// What multiplies σ, for one of `chains` that has not kept `discarded` of its measurements.
    pub(super) fn multiplier(
        self,
        posterior: &Posterior,
        chains: usize,
        discarded: u64,
    ) -> Result<f64, ControlError> {
        let (norm_bound, delta) = match self {
            Self::Deviations(count) => return Ok(count),
            Self::Rkhs { norm_bound, delta, .. } => (norm_bound, delta / chains as f64),
        };
        let (noise, rounding) = (self.noise(posterior), posterior.error_bound());
        let from_noise = RkhsBand::new(posterior, 0.0, noise, delta)?.multiplier();
        // δ/W underflows, so W joins the sum under the root afterwards.
        let from_choice = noise / posterior.prior().noise_sd()
            * (2.0 * log_choices(posterior.rows().len(), discarded)).sqrt();
        Ok(norm_bound * rounding.sd_factor
            + from_noise.hypot(from_choice * rounding.sd_factor)
            + rounding.mean_shift)
    }
}

/// log W.
fn log_choices(held: usize, discarded: u64) -> f64 {
    let (d, k) = (discarded as f64, discarded as f64 + held as f64);
    let last = if discarded == 0 { 1.0 } else { k * (k + 1.0) };
    let subsets: f64 = (1..=held).map(|i| (d / i as f64).ln_1p()).sum();
    ((d + 1.0) * (d + 2.0) * last).ln() + subsets
}

#[cfg(test)]
mod tests {
    use super::log_choices;

    #[test]
    fn the_shares_of_all_sets_add_up_to_less_than_one() {
        // A set's share is largest at the moment when its last member is discarded.
        let share = |set: u32| {
            let (members, last) = (set.count_ones(), u32::BITS - set.leading_zeros());
            (-log_choices((last - members) as usize, members.into())).exp()
        };
        let total: f64 = (0..1 << 16).map(share).sum();
        assert!((0.6..1.0).contains(&total), "{total}");
    }
}
