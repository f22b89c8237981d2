//! What an actuator can deliver.

use std::fmt;
use std::str::FromStr;

use numerics::{ArgumentError, Interval, check};
use serde::{Deserialize, Serialize};

use crate::digits::brief;

/// The least and the most that an input can be.
///
/// One number converts to limits on either side of zero. As text it is `3` or `0:10`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Spelling")]
pub struct InputLimit {
    /// The least input.
    pub low: f64,
    /// The greatest input.
    pub high: f64,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Spelling {
    Size(f64),
    Text(String),
    Ends { low: f64, high: f64 },
}

impl InputLimit {
    /// Whether all of `range` is within the limits.
    pub fn admits(&self, range: Interval) -> bool {
        self.low <= range.lo() && range.hi() <= self.high
    }

    /// The same limits on the input less `origin`.
    pub(crate) fn counted_from(&self, origin: f64) -> Self {
        Self { low: self.low - origin, high: self.high - origin }
    }

    /// The input halfway between the limits.
    pub(crate) fn centre(&self) -> f64 {
        0.5 * (self.low + self.high)
    }

    /// How far the limits are from their centre.
    pub(crate) fn radius(&self) -> f64 {
        0.5 * (self.high - self.low)
    }

    /// How far an input is from the centre, where the limits are at one.
    pub(crate) fn share(&self, input: f64) -> f64 {
        (input - self.centre()).abs() / self.radius()
    }

    /// The nearest input within the limits. A NaN stays.
    pub(crate) fn clip(&self, input: f64) -> f64 {
        input.clamp(self.low, self.high)
    }

    pub(crate) fn check(&self) -> Result<(), ArgumentError> {
        check::size("input_limit", self.low.abs())?;
        check::size("input_limit", self.high.abs())?;
        check::require(self.low < self.high, "input_limit", self.high, "above its lower end")
    }
}

impl From<f64> for InputLimit {
    fn from(size: f64) -> Self {
        Self { low: -size, high: size }
    }
}

impl TryFrom<Spelling> for InputLimit {
    type Error = &'static str;

    fn try_from(spelling: Spelling) -> Result<Self, Self::Error> {
        match spelling {
            Spelling::Size(size) => Ok(size.into()),
            Spelling::Text(text) => text.parse(),
            Spelling::Ends { low, high } => Ok(Self { low, high }),
        }
    }
}

impl FromStr for InputLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text| formulas::constant(text).unwrap_or(f64::NAN);
        let limit = match text.split_once(':') {
            Some((low, high)) => Self { low: number(low), high: number(high) },
            None => number(text).into(),
        };
        let usable = limit.check().is_ok();
        usable.then_some(limit).ok_or("give a positive number, or LOW:HIGH with LOW below HIGH")
    }
}

impl fmt::Display for InputLimit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.low == -self.high {
            write!(out, "{}", brief(self.high))
        } else {
            write!(out, "{} to {}", brief(self.low), brief(self.high))
        }
    }
}
