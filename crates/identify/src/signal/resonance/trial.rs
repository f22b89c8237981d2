//! The quick regression, fitted again with a mode after one input. Time is counted in rows.

use numerics::dot;

use super::drive::{Drive, Mode};
use crate::screen::span::{Span, centred, square};

/// The most phase, in radians at the input's typical frequency, that a lag is allowed. A lag's phase
/// levels off at π/2, so more would say nothing about its size.
const MOST_LAG_PHASE: f64 = 1.2;
/// The delay's linear correction is trusted up to this phase, whose error in gain is 0.02%.
const SETTLED_PHASE: f64 = 0.02;
/// A longer correction than this phase is cut short, as it is far from linear.
const LONGEST_PHASE: f64 = 0.7;
/// Corrections of the delay, and of the lag. Each about squares the error of the last.
const STEPS: usize = 3;
/// Contiguous blocks, whose errors are taken to be independent of each other.
const BLOCKS: usize = 40;
/// Standard errors by which a fit must be worse. That puts its mode twice as many from the best one,
/// and with the ladder's margin, chance alone rules out a true mode in about one log in a thousand.
const SIGNIFICANCE: f64 = 1.0;

/// What the fits with all modes after one input share.
pub(super) struct Trial<'a> {
    drive: Drive,
    /// Every term of the regression but this input.
    others: Span<'a>,
    /// What those leave of each chain's target, scaled so that the rigid fit leaves each the same.
    targets: Vec<Vec<f64>>,
    /// The root mean square frequency of the input, in radians per row.
    pub(super) frequency: f64,
}

/// What a fit leaves of the targets, chain after chain.
#[derive(Clone)]
pub(super) struct Misfit {
    residuals: Vec<f64>,
    chains: usize,
    /// The sum of their squares.
    pub(super) size: f64,
}

impl<'a> Trial<'a> {
    pub(super) fn new(drive: Drive, others: Span<'a>, targets: &[Vec<f64>]) -> Self {
        let [values, slopes] = drive.at_rows(0.0);
        let frequency = (square(&slopes) / square(&centred(&values))).sqrt();
        let rigid = others.extension().with([centred(&values)]);
        let scaled = |target: &Vec<f64>| {
            let spread = rigid.variance_left(target).sqrt().max(f64::MIN_POSITIVE);
            others.residual(target.iter().map(|value| value / spread).collect())
        };
        let targets = targets.iter().map(scaled).collect();
        Self { drive, others, targets, frequency }
    }

    /// The misfit that there would be without this input.
    pub(super) fn size_of_targets(&self) -> f64 {
        self.targets.iter().map(|target| square(target)).sum()
    }

    /// The best fit with this mode, or with none. The gain and the delay are free, and a first-order
    /// lag may take the place of up to `spare_delay` of the delay.
    pub(super) fn fit(&self, mode: Option<Mode>, spare_delay: f64) -> Misfit {
        let longest_lag = (self.frequency * spare_delay).min(MOST_LAG_PHASE).tan() / self.frequency;
        let resonant = mode.map(|mode| self.drive.through_mode(mode));
        let drive = resonant.as_ref().unwrap_or(&self.drive);
        let mut best = (0.0, self.with_free_delay(drive, 0.0));
        if self.frequency * spare_delay < SETTLED_PHASE {
            return best.1;
        }
        // The residuals are nearly linear in the lag's square, so the secant method finds it.
        let with_lag = |share: f64| {
            let lag = longest_lag * share.sqrt();
            let looks_like = (self.frequency * lag).atan() / self.frequency;
            (share, self.with_free_delay(&drive.through_lag(lag), looks_like))
        };
        let mut other = with_lag(1.0);
        for step in 0..=STEPS {
            if other.1.size < best.1.size {
                std::mem::swap(&mut best, &mut other);
            }
            let change = other.1.less(&best.1);
            let along = -dot(&change, &best.1.residuals) / square(&change);
            let share = (best.0 + along * (other.0 - best.0)).clamp(0.0, 1.0);
            let promised = square(&change) * ((share - best.0) / (other.0 - best.0)).powi(2);
            // Less than one row's part of the misfit can't change a verdict.
            let worthwhile = share > 0.0 && promised > best.1.size / change.len() as f64;
            if step == STEPS || !worthwhile {
                break;
            }
            other = with_lag(share);
        }
        best.1
    }

    /// Gauss–Newton on the delay, from `advance` rows less than was found.
    fn with_free_delay(&self, drive: &Drive, mut advance: f64) -> Misfit {
        let mut steps = 0;
        loop {
            let columns =
                drive.at_rows(advance).map(|column| self.others.residual(centred(&column)));
            let [value, slope] = &columns;
            let (vv, vs, ss) = (square(value), dot(value, slope), square(slope));
            // Each chain is a·value + b·slope, and b/a is the correction. They are pooled by a².
            let (mut pull, mut weight) = (0.0, 0.0);
            for target in &self.targets {
                let (vy, sy) = (dot(value, target), dot(slope, target));
                let (a, b) = (ss * vy - vs * sy, vv * sy - vs * vy);
                let determinant = vv * ss - vs * vs;
                pull += (a / determinant) * (b / determinant);
                weight += (a / determinant).powi(2);
            }
            let phase = self.frequency * pull / weight;
            steps += 1;
            if steps == STEPS || !phase.is_finite() || phase.abs() < SETTLED_PHASE {
                let own = Span::default().with(columns);
                let left = |target: &Vec<f64>| own.residual(target.clone());
                let residuals: Vec<f64> = self.targets.iter().flat_map(left).collect();
                return Misfit { size: square(&residuals), residuals, chains: self.targets.len() };
            }
            advance += phase.clamp(-LONGEST_PHASE, LONGEST_PHASE) / self.frequency;
        }
    }
}

impl Misfit {
    /// Whether the log contradicts this fit, given the `best` one.
    ///
    /// With r the best fit's residuals and r + δ this one's, the misfit grows by δ·δ + 2 δ·r. Only
    /// δ·δ is evidence. The sum δ·r would be zero if the regression's form were right, so its size
    /// counts against the evidence, and its scatter from block to block gives the standard error.
    pub(super) fn is_contradicted(&self, best: &Self) -> bool {
        let (change, rows) = (self.less(best), self.residuals.len() / self.chains);
        let (mut overlaps, mut sizes) = ([0.0; BLOCKS], [0.0; BLOCKS]);
        for (index, (change, residual)) in change.iter().zip(&best.residuals).enumerate() {
            let block = index % rows * BLOCKS / rows;
            overlaps[block] += change * residual;
            sizes[block] += change * change;
        }
        // Where one block holds most of δ, as in a chirp, the scatter alone may be small by chance.
        let fullest = sizes.into_iter().fold(0.0, f64::max);
        let variance = square(&overlaps) + fullest * best.size / change.len() as f64;
        let doubt = overlaps.iter().sum::<f64>().abs() + SIGNIFICANCE * variance.sqrt();
        square(&change) > 2.0 * doubt
    }

    fn less(&self, other: &Self) -> Vec<f64> {
        self.residuals.iter().zip(&other.residuals).map(|(own, other)| own - other).collect()
    }
}
