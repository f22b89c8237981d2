//! What the online controller keeps for one chain.

use gp_core::{GpError, Posterior, Workspace};
use numerics::check;

use super::ahead::{Functional, is_usable};
use super::exchange::{Exchange, Plan};
use super::{Learning, Rejection};
use crate::error::ControlError;
use crate::model::Model;
use crate::task::tracking::Tracking;

/// The most that tr K may be, in units of s_on². Much above it, a posterior factorises again.
const MAX_CONDITION: f64 = 1e13;

#[derive(Debug)]
pub(super) struct Chain {
    index: usize,
    workspace: Workspace,
    pub(super) exchange: Exchange,
    pub(super) plan: Plan,
    /// The widest band that the tolerance allows: k_c λⁿ⁻¹ · tolerance − w̄.
    pub(super) allowance: f64,
    pub(super) multiplier: f64,
    /// The measurements that this chain doesn't hold.
    pub(super) discarded: u64,
    /// The mean and deviation of f + g·u at the last point looked at.
    pub(super) mean: f64,
    pub(super) sd: f64,
    disturbance: f64,
    filter: Vec<f64>,
    /// The largest |r| that the band or the tolerance explains.
    envelope: Option<f64>,
}

impl Chain {
    pub(super) fn new(
        index: usize,
        model: &Model,
        tracking: &Tracking,
        learning: &Learning,
    ) -> Result<Self, ControlError> {
        let (posterior, gains) = (&model.posteriors()[index], tracking.gains[index]);
        let filter = gains.filter(model.order());
        let allowed = gains.gain * filter[0] * learning.tolerance[index];
        let disturbance = learning.disturbance.get(index).copied().unwrap_or(0.0);
        check::require(
            disturbance < allowed,
            "disturbance",
            disturbance,
            "below k_c λⁿ⁻¹ · tolerance",
        )?;
        let mut workspace = posterior.workspace();
        workspace.reserve(learning.budget);
        let (x, mut weights) = (vec![0.0; model.states()], vec![0.0; model.chains() + 1]);
        posterior.predict_into(&x, &mut workspace)?;
        weights[0] = 1.0;
        let resolved = is_resolved(posterior, (&x, &weights), learning)?;
        let (noise, range) = (posterior.prior().noise_sd(), "at least √(budget + 1) s_f / 3·10⁶");
        check::require(noise > 0.0 && resolved, "prior's noise", noise, range)?;
        Ok(Self {
            index,
            workspace,
            exchange: Exchange::new(posterior, learning)?,
            plan: Plan::Skip,
            allowance: allowed - disturbance,
            multiplier: learning.band.multiplier(posterior, model.chains(), 0)?,
            discarded: 0,
            mean: 0.0,
            sd: 0.0,
            disturbance,
            filter,
            envelope: None,
        })
    }

    pub(super) fn look(&mut self, posterior: &Posterior, point: Functional) -> Result<(), GpError> {
        let prediction = posterior.predict_into(point.0, &mut self.workspace)?;
        (self.mean, self.sd) = (prediction.mean_at(&point.1[1..]), prediction.sd_at(&point.1[1..]));
        Ok(())
    }

    pub(super) fn band(&self) -> f64 {
        self.multiplier * self.sd
    }

    /// Advances dr̄/dt = −k_c r̄ + band + w̄ to time `t`, and says whether |r| is above r̄.
    pub(super) fn strays(&mut self, tracking: &Tracking, t: f64, elapsed: f64, x: &[f64]) -> bool {
        let (order, gain) = (self.filter.len(), tracking.gains[self.index].gain);
        let desired = tracking.derivatives(self.index, order - 1, t);
        let errors = x[self.index * order..].iter().zip(desired).map(|(x, desired)| x - desired);
        let size = errors.zip(&self.filter).map(|(e, weight)| e * weight).sum::<f64>().abs();
        let level = (self.band().max(self.allowance) + self.disturbance) / gain;
        let before = self.envelope.unwrap_or(size.max(level));
        let envelope = before + (before - level) * (-gain * elapsed.max(0.0)).exp_m1();
        self.envelope = Some(envelope);
        size > envelope
    }

    /// Looks at a measurement, and says what is wrong with it.
    pub(super) fn screen(
        &mut self,
        posterior: &Posterior,
        candidate: Functional,
        y: f64,
        learning: &Learning,
    ) -> Result<Option<Rejection>, GpError> {
        self.look(posterior, candidate)?;
        let deviations = learning.outlier_deviations;
        let limit = self.multiplier.max(deviations) * self.sd
            + deviations * learning.band.noise(posterior)
            + self.disturbance;
        let residual = y - self.mean;
        Ok(if !is_usable(&[self.mean]) {
            Some(Rejection::NotFinite)
        } else if !is_resolved(posterior, candidate, learning)? {
            Some(Rejection::InputTooLarge)
        } else if residual.abs() > limit {
            Some(Rejection::Outlier { chain: self.index, residual, limit })
        } else {
            None
        })
    }
}

/// Whether a budget of such rows keeps the noise clear of rounding.
fn is_resolved(
    posterior: &Posterior,
    row: Functional,
    learning: &Learning,
) -> Result<bool, GpError> {
    let prior = posterior.prior();
    let trace = prior.covariance(row, row)? * (learning.budget + 1) as f64;
    Ok(trace <= MAX_CONDITION * prior.noise_sd().powi(2))
}
