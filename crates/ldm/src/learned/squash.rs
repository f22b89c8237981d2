//! The scale on which fitted iteration learns.

use super::density::{LearnedDensity, QUANTILES};

/// A squashed value is taken as at most this in size, which is about 70 spreads from the median.
const SATURATION: f64 = 0.9999;

/// Maps energies into (−1, 1) by x / √(1 + x²), with x = (E − median) / spread.
///
/// The LDM's operator takes only maxima and minima, so it commutes with this map. Rare energies
/// then can't swamp the loss, and a failure has a finite target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Squash {
    median: f64,
    spread: f64,
}

impl Squash {
    pub(super) const FAILED: f32 = 1.0;

    pub(super) fn of(density: &LearnedDensity) -> Self {
        let [low, median, high] =
            [1, 5, 9].map(|tenths| density.quantiles[tenths * QUANTILES / 10]);
        Self { median, spread: (2.0 * (high - low)).max(1.0) }
    }

    pub(super) fn apply(self, energy: f32) -> f32 {
        let x = ((energy - self.median as f32) / self.spread as f32).min(1e6);
        x / (1.0 + x * x).sqrt()
    }

    pub(super) fn undo(self, squashed: f32) -> f64 {
        let y = f64::from(squashed);
        // A NaN counts as the highest.
        let y = if y < SATURATION { y.max(-SATURATION) } else { SATURATION };
        self.median + self.spread * y / (1.0 - y * y).sqrt()
    }
}
