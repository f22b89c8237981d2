//! The input's delay, by least squares.

use super::filter::Taps;
use super::instants::Instants;
use crate::evidence::DelayDoubt;
use crate::scalar::minimise;
use crate::screen::columns::Columns;
use crate::screen::regression::{Regression, linear_slopes};
use crate::screen::span::{centred, square};

/// Enough rows to place the delay within a small part of a sample.
pub(super) const SCAN_ROWS: usize = 3000;
/// Some loggers write each input beside the position that it led to, one row late.
pub(super) const EARLIEST: f64 = -1.0;
/// The delay of an input that acts at once, and is held until the next sample.
pub(super) const HOLD: f64 = 0.5;
/// The log tells two delays apart if their misfits differ by this many rows' part: three standard errors.
const TELLING: f64 = 9.0;
/// An input that leads its effect must also fit better than one that acts at once by this factor.
const LEADING: f64 = 0.9;
/// A later dip must shrink the misfit by this factor to replace an earlier one.
/// Feedback and periodic inputs echo the true dip at other delays.
const DECISIVE: f64 = 0.7;
/// How many of the deepest dips are compared.
const RIVALS: usize = 3;
/// A weak dip stands out if it is this many times as deep as the earlier one, plus what chance gives:
/// `CHANCE` rows' part of the misfit, or about five standard errors.
const DEEPER: f64 = 4.0;
const CHANCE: f64 = 30.0;
/// The scan's spacing in strides: eight to a period of the cutoff, so that it steps over no dip.
const SCAN_SPACING: f64 = 0.25;
/// The scan covers this many strides or this many samples, whichever is longer.
const SCAN_STRIDES: f64 = 12.0;
const SCAN_SAMPLES: f64 = 100.0;
/// A delay of more than this share of the longest stretch would leave too little of it aligned.
const SCAN_SHARE: f64 = 0.125;
/// Dips are compared once they are placed within this share of the spacing.
const DIP_PRECISION: f64 = 0.0625;
/// The delay is placed within this many samples.
const PRECISION: f64 = 5e-3;

/// A delay in samples, and how well the regression does with it.
#[derive(Clone, Copy)]
pub(super) struct Alignment {
    pub(super) delay: f64,
    /// Why the delay can't be trusted, if it can't.
    pub(super) doubt: Option<DelayDoubt>,
    /// About how many standard errors the inputs' effect is from zero, on all the rows.
    pub(super) significance: f64,
    /// The share of the targets' variance that is left.
    pub(super) unexplained: f64,
    /// The share of what the state alone leaves that the inputs explain.
    pub(super) input_effect: f64,
}

/// Finds the delay, unless it is `given`.
pub(super) fn align(rows: &Instants, given: Option<f64>) -> Alignment {
    let (count, rows) = (rows.len(), rows.at_most(SCAN_ROWS));
    let spacing = SCAN_SPACING * rows.stride;
    let rough = given.unwrap_or_else(|| Trial::new(&rows, HOLD).scan(spacing));
    // Built again, because an angle's period shows more clearly once the input is roughly in place.
    let trial = Trial::new(&rows, rough);
    let varies = trial.regression.gain_varies(&trial.data.inputs);
    let (delay, doubt) = match given {
        Some(given) => (given, None),
        None => trial.judge(trial.refine(rough, spacing, PRECISION, varies), varies),
    };
    let left = |inputs: &[Vec<f64>]| geometric_mean(trial.regression.unexplained(inputs, varies));
    let unexplained = left(&rows.inputs(delay));
    let input_effect = 1.0 - unexplained / left(&[]);
    let significance = (count as f64 * input_effect / (1.0 - input_effect)).max(0.0).sqrt();
    Alignment { delay, doubt, significance, unexplained, input_effect }
}

pub(super) fn geometric_mean(shares: Vec<f64>) -> f64 {
    (shares.iter().map(|share| share.max(1e-30).ln()).sum::<f64>() / shares.len() as f64).exp()
}

/// What trying many delays on the same rows can share.
struct Trial<'a> {
    rows: &'a Instants<'a>,
    data: Columns,
    regression: Regression,
    /// The filters for a chain's states and then its target.
    taps: Vec<Taps>,
}

impl<'a> Trial<'a> {
    fn new(rows: &'a Instants, delay: f64) -> Self {
        let data = rows.columns(delay);
        let regression = Regression::new(&data, &rows.grid.periods);
        let taps = (0..=rows.order).map(|order| Taps::derivative(rows.stride, order)).collect();
        Self { rows, data, regression, taps }
    }

    /// The share of variance left at `delay`, with the sensor's part of it put on a common footing.
    ///
    /// Sensor noise reaches the residual through both the target and the states. A wrong delay
    /// can win on plain least squares because its fitted slopes happen to cancel that noise.
    fn misfit(&self, delay: f64, varying_gain: bool) -> f64 {
        let Instants { grid, order, .. } = *self.rows;
        let inputs = self.rows.inputs(delay);
        let mut shares = self.regression.unexplained(&inputs, varying_gain);
        for (chain, states) in self.data.states.chunks(order).enumerate() {
            let target = &self.data.targets[chain];
            let mut factors = linear_slopes(states, &inputs, target);
            factors.push(-1.0);
            let scale = |k: usize| grid.period_s.powi(-(k as i32));
            let terms: Vec<_> =
                (0..=order).map(|k| (factors[k] * scale(k), &self.taps[k])).collect();
            let (fitted, bare) = (Taps::noise_gain(&terms), Taps::noise_gain(&terms[order..]));
            let variance = square(&centred(target)) / target.len() as f64;
            let noise = (grid.noise[chain] * fitted / variance).min(shares[chain]);
            shares[chain] += noise * (bare / fitted - 1.0);
        }
        geometric_mean(shares)
    }

    fn latest(&self) -> f64 {
        let Instants { grid, stride, .. } = *self.rows;
        (SCAN_STRIDES * stride).max(SCAN_SAMPLES).min(SCAN_SHARE * grid.longest() as f64)
    }

    /// The delay to use in place of the `best`, and any doubt about it.
    fn judge(&self, best: f64, varying_gain: bool) -> (f64, Option<DelayDoubt>) {
        let least = self.misfit(best, varying_gain);
        let rise = |delay: f64| self.misfit(delay, varying_gain) / least;
        let is_worse = |delay: f64| rise(delay) > 1.0 + TELLING / self.rows.len() as f64;
        if best < EARLIEST + 10.0 * PRECISION && is_worse(HOLD) && LEADING * rise(HOLD) > 1.0 {
            (best, Some(DelayDoubt::TooEarly))
        } else if best >= self.latest() - 0.5 * SCAN_SPACING * self.rows.stride {
            (best, Some(DelayDoubt::TooLate))
        } else if !is_worse(best + self.rows.stride) {
            (if is_worse(HOLD) { best } else { HOLD }, Some(DelayDoubt::NotShown))
        } else {
            (best, None)
        }
    }

    /// The best dip of the misfit on a grid of delays.
    fn scan(&self, spacing: f64) -> f64 {
        let steps = 0..=(self.latest() / spacing) as usize;
        let misfit: Vec<f64> = steps.map(|k| self.misfit(k as f64 * spacing, false)).collect();
        let is_dip = |&k: &usize| {
            misfit[k.saturating_sub(1)..misfit.len().min(k + 2)]
                .iter()
                .all(|&near| misfit[k] <= near)
        };
        let mut dips: Vec<usize> = (0..misfit.len()).filter(is_dip).collect();
        dips.sort_by(|&a, &b| misfit[a].total_cmp(&misfit[b]));
        dips.truncate(RIVALS);
        dips.sort_unstable();
        // A sharp dip can lie between two points of the grid.
        let bottom = |k: usize| {
            let delay = self.refine(k as f64 * spacing, spacing, DIP_PRECISION * spacing, false);
            (delay, self.misfit(delay, false))
        };
        let worst = misfit.iter().copied().fold(0.0, f64::max);
        let best = dips.into_iter().map(bottom).reduce(|best, dip| {
            // With a weak input no dip is decisive, but one may stand out from the rest and from chance.
            let chance = CHANCE * dip.1 / self.rows.len() as f64;
            let stands_out = worst - dip.1 > DEEPER * (worst - best.1) + chance;
            if dip.1 < DECISIVE * best.1 || stands_out { dip } else { best }
        });
        best.map_or(0.0, |(delay, _)| delay)
    }

    fn refine(&self, delay: f64, within: f64, tolerance: f64, varying_gain: bool) -> f64 {
        let misfit = |delay| self.misfit(delay, varying_gain);
        minimise((delay - within).max(EARLIEST), delay + within, tolerance, misfit)
    }
}
