//! When the law runs.

use numerics::{ArgumentError, check};
use serde::{Deserialize, Serialize};

/// The longest delay, in samples. The law keeps every input that is on its way.
const MAX_DELAY_SAMPLES: f64 = 2000.0;

/// When the law is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sampling {
    /// At every instant, with no delay. No hardware does this.
    Continuous,
    /// At a fixed rate, with each input held until the next arrives. No input acts before the first arrives.
    Sampled {
        /// Samples per unit of time.
        rate: f64,
        /// The time from measuring the state to applying its input. It excludes the hold.
        delay: f64,
    },
}

impl Sampling {
    /// The greatest age of the measurement behind the input that is acting: the period plus the delay.
    pub fn lag(&self) -> f64 {
        match self {
            Self::Continuous => 0.0,
            Self::Sampled { rate, delay } => 1.0 / rate + delay,
        }
    }

    /// The rate and the delay. Continuous control has an infinite rate.
    pub fn rate_and_delay(&self) -> (f64, f64) {
        match *self {
            Self::Continuous => (f64::INFINITY, 0.0),
            Self::Sampled { rate, delay } => (rate, delay),
        }
    }

    pub(crate) fn check(&self) -> Result<(), ArgumentError> {
        let Self::Sampled { rate, delay } = *self else { return Ok(()) };
        check::positive("rate", rate)?;
        let usable = (0.0..=MAX_DELAY_SAMPLES).contains(&(delay * rate));
        check::require(usable, "delay", delay, "between 0 and the length of 2000 samples")
    }
}
