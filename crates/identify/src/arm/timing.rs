//! What lies between a logged torque and the motion: a delay, and perhaps a mode.

use std::f64::consts::TAU;

use numerics::dot;

use super::regression::Regression;
use crate::evidence::Resonance;
use crate::signal::smooth_log::Filters;

/// The torques' derivatives are differences over this share of half a period of the cutoff.
const DIFFERENCE: f64 = 0.125;
/// A delay has settled once it moves by less than this many samples.
const SETTLED: f64 = 0.02;
/// The standard errors that are allowed for.
const DOUBT: f64 = 4.0;
/// A mode this far above a torque's frequencies bends the response by 0.1%, and the filters are no truer.
const HIGHEST: f64 = 32.0;
/// The share of the frequency found that is reported, which covers a mode whose effect is a third hidden.
const MARGIN: f64 = 0.8;

/// The logged torques at each row, for a delay in samples, and their first two derivatives in it.
pub(super) struct Delayed {
    pub(super) delay: f64,
    pub(super) torques: Vec<Vec<f64>>,
    slopes: Vec<Vec<f64>>,
    bends: Vec<Vec<f64>>,
}

impl Delayed {
    pub(super) fn new(filters: &Filters, stride: f64, delay: f64) -> Self {
        let step = DIFFERENCE * stride;
        let [early, torques, late] = [-step, 0.0, step].map(|shift| {
            filters
                .inputs(delay + shift)
                .iter()
                .map(|torque| filters.smooth(torque))
                .collect::<Vec<_>>()
        });
        let combine = |weights: [f64; 3]| {
            let of_joint = |joint: usize| {
                let at = |row: usize| {
                    dot(&weights, &[&early, &torques, &late].map(|all| all[joint][row]))
                };
                (0..filters.rows()).map(at).collect()
            };
            (0..torques.len()).map(of_joint).collect()
        };
        let slopes = combine([-0.5, 0.0, 0.5].map(|weight| weight / step));
        let bends = combine([1.0, -2.0, 1.0].map(|weight| weight / (step * step)));
        Self { delay, torques, slopes, bends }
    }

    /// A better delay by Gauss and Newton's method, within a `stride` of zero, unless this one has settled.
    pub(super) fn improved(&self, regression: &Regression, stride: f64) -> Option<f64> {
        let (excess, _) = regression.extra_term(self.slopes.iter().enumerate());
        let reach = stride.max(8.0);
        let better = (self.delay - excess.clamp(-0.25 * reach, 0.25 * reach)).clamp(-reach, reach);
        ((better - self.delay).abs() > SETTLED).then_some(better)
    }

    /// Whether the log fixes the delay to two samples or to half of itself, at a value that a loop can have.
    pub(super) fn is_found(&self, regression: &Regression) -> bool {
        let (excess, error) = regression.extra_term(self.slopes.iter().enumerate());
        let doubt = excess.abs() + DOUBT * error;
        doubt <= (0.5 * self.delay).max(2.0) && self.delay + doubt >= 0.0
    }

    /// Well below a mode at ω, the torque that moves the arm is the logged one less its second
    /// derivative over ω². A lag of T, which may be part of the delay, hides T²/2 of that.
    pub(super) fn resonance(&self, regression: &Regression, period_s: f64) -> Resonance {
        let hertz = |softness: f64| softness.sqrt().recip() / (TAU * period_s);
        let (mut ruled_out, mut seen) = (f64::INFINITY, None::<f64>);
        for (joint, bend) in self.bends.iter().enumerate() {
            let (softness, error) = regression.extra_term(std::iter::once((joint, bend)));
            let hidden = 0.5 * (self.delay - 1.5).max(0.0).powi(2);
            let excited = dot(bend, bend) / dot(&self.slopes[joint], &self.slopes[joint]);
            let least = (HIGHEST * HIGHEST * excited).recip().max(TAU.powi(-2));
            ruled_out =
                ruled_out.min(MARGIN * hertz((softness.abs() + DOUBT * error + hidden).max(least)));
            // It is plain if it explains half of what is left.
            let left = regression.residuals(joint);
            let explained = (softness / error).powi(2) * regression.variances[joint];
            if softness > least.max(DOUBT * error) && explained > 0.5 * dot(&left, &left) {
                seen = Some(seen.map_or(hertz(softness), |lowest| lowest.min(hertz(softness))));
            }
        }
        Resonance { ruled_out_below_hz: ruled_out, seen_hz: seen }
    }
}
