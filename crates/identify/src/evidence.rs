//! What the data shows besides f and g: the things that a certificate would otherwise have to assume.

use serde::{Deserialize, Serialize};

/// What the data shows besides f and g.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// How the log was sampled, or `None` for a table.
    pub log: Option<LogSampling>,
    /// One entry per chain, or none if there were too few rows to hold any out.
    pub chains: Vec<ChainEvidence>,
    /// What the log says of flexible modes. `None` for a table, and for a model file of version 1.
    pub resonance: Option<Resonance>,
    /// Whether the user chose the prior, with a [`Variant`](crate::Variant) other than the default.
    pub prior_given: bool,
}

/// How a raw log was sampled and filtered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogSampling {
    /// The log's rate.
    pub rate_hz: f64,
    /// The cutoff of the filter through which derivatives were estimated.
    pub cutoff_hz: f64,
    /// How long after it is logged the input acts, including the half period of its hold.
    pub input_delay_s: f64,
}

impl LogSampling {
    /// The time between two rows of the model: half a period of the cutoff, in whole samples.
    pub(crate) fn row_period_s(self) -> f64 {
        (0.5 * self.rate_hz / self.cutoff_hz).round() / self.rate_hz
    }
}

/// What the data shows of one chain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChainEvidence {
    /// The size of the largest held-out residual, in the units of the highest derivative. This is
    /// [`HeldOutCheck::disturbance`](crate::HeldOutCheck::disturbance).
    pub largest_residual: f64,
    /// The residuals in the order of time. `None` for a table, whose rows have no times, and for a
    /// model file of version 1 that doesn't hold all the rows that were fitted.
    pub residuals: Option<Residuals>,
    /// The error of the position's sensor. `None` for a table, and for a model file of version 1.
    pub sensor: Option<Sensor>,
}

/// The part of the highest derivative that the model couldn't predict, as a signal in time.
///
/// Every row of the log has an entry, also one that the posterior omitted: its target less what the
/// model predicts when it is fitted without that row and its neighbours. A row that the others say too
/// little about counts with its residual in the full fit, since a held-out residual there would
/// measure missing data and not disturbance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Residuals {
    /// The time between two entries.
    pub period_s: f64,
    /// One list per unbroken stretch. A stretch ends with its run, at a gap in the clock, and where
    /// the plant came to rest. Rows that are [added](crate::Identified::add) continue the last one.
    pub runs: Vec<Vec<f64>>,
}

/// The error of a position's sensor, in the position's units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sensor {
    /// The distance between two neighbouring readings, such as an encoder's count, or 0 if none shows.
    pub step: f64,
    /// The standard deviation of the white error, rounding included. It is at least `step`/√12.
    pub noise_sd: f64,
}

/// What a log says of a flexible mode between the inputs and the sensors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resonance {
    /// The plant has no such mode below this frequency. A margin is already taken.
    pub ruled_out_below_hz: f64,
    /// The frequency of a mode that the log plainly shows.
    pub seen_hz: Option<f64>,
}
