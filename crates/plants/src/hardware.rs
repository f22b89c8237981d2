//! The sensor, the hold and the delay.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::error::{RecordError, not_negative};

/// What stands between a plant and its log. The default is a perfect sensor and no delay.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hardware {
    /// Seconds from a command until it starts to act. The hold adds half a period on average.
    pub delay: f64,
    /// The step to which positions are rounded, or zero.
    pub resolution: f64,
    /// The deviation of the noise that is added to positions before rounding.
    pub noise_sd: f64,
}

impl Hardware {
    pub(crate) fn check(&self) -> Result<(), RecordError> {
        not_negative("delay", self.delay)?;
        not_negative("resolution", self.resolution)?;
        not_negative("noise", self.noise_sd)
    }

    pub(crate) fn measure(&self, position: f64, random: &mut impl Rng) -> f64 {
        let sensed = position + self.noise_sd * random.sample::<f64, _>(StandardNormal);
        if self.resolution > 0.0 {
            (sensed / self.resolution).round() * self.resolution
        } else {
            sensed
        }
    }

    /// The two parts of the period after `row`: the older command acts until the newer one arrives.
    pub(crate) fn holds(&self, row: usize, period: f64) -> [Hold; 2] {
        let lag = (self.delay / period) as usize;
        let switch = (self.delay / period).fract() * period;
        let start = row as f64 * period;
        [
            Hold { sent: row.checked_sub(lag.saturating_add(1)), start, span: switch },
            Hold { sent: row.checked_sub(lag), start: start + switch, span: period - switch },
        ]
    }
}

/// A stretch of time in which one row's command acts.
pub(crate) struct Hold {
    sent: Option<usize>,
    pub(crate) start: f64,
    pub(crate) span: f64,
}

impl Hold {
    /// The one of `commands` that acts, or zero before the first arrives.
    pub(crate) fn acting(&self, commands: &[f64]) -> f64 {
        self.sent.map_or(0.0, |row| commands[row])
    }
}
