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
    /// What the log shows of the way from the inputs to the plant, and of states that the model lacks.
    pub input_path: InputPath,
}

/// What lies between a logged input and its effect. For a table, nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputPath {
    /// Why the log's delay can't be trusted, if it can't. A task must then state its own.
    pub delay_doubt: Option<DelayDoubt>,
    /// The lag that the log shows.
    pub lag: Option<Lag>,
    /// The state that the log shows and the model lacks.
    pub missing_state: Option<MissingState>,
    /// For each input, the value that the posteriors count it from, or nothing if all count from zero.
    ///
    /// It is the input's mean, if zero is far outside its logged range, as for a converter's counts.
    /// The posteriors then describe y = f(x) + Σⱼ gⱼ(x) (uⱼ − originⱼ), and the input is taken to stand
    /// at its origin until a controller's first one arrives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<f64>,
}

/// Why a log doesn't settle its input's delay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DelayDoubt {
    /// The best delay is the earliest that was tried.
    #[error(
        "the input's delay was not found: the input seems to act before it is logged. Check that \
         the columns are from the same instants, and check the order"
    )]
    TooEarly,
    /// The best delay is the latest that was tried.
    #[error("the input's delay was not found: it is at the end of the search, or beyond")]
    TooLate,
    /// Other delays fit as well.
    #[error(
        "the input's delay was not found: other delays fit as well. Record the input changing \
         quickly, with some time before each change"
    )]
    NotShown,
}

/// The filter 1/(1 + τs) between the inputs and the plant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lag {
    /// τ.
    pub time_constant_s: f64,
    /// The delay that is left beside it, with the half period of the hold.
    pub delay_s: f64,
    /// The share of the inputs' effect, in amplitude, that a delay in its place gets wrong.
    pub share: f64,
    /// Whether the model has a state for it: each chain then has one derivative more.
    pub is_state: bool,
}

impl Lag {
    /// Whether a delay is too poor a stand-in, as it gets over a tenth of the effect wrong.
    pub fn matters(&self) -> bool {
        self.share > 0.1
    }
}

/// A state that the inputs drive and that acts on a chain, but that the model lacks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MissingState {
    /// The chain, counted from 0.
    pub chain: usize,
    /// The share of the inputs' effect, in amplitude, that goes through the state.
    pub share: f64,
    /// Whether it acts like an unstable state that a controller held up during the log.
    pub is_unstable: bool,
}

impl MissingState {
    /// Whether its residuals are no guide to another controller's: it is unstable, or carries over a
    /// fifth of the effect.
    pub fn matters(&self) -> bool {
        self.is_unstable || self.share > 0.2
    }
}

impl InputPath {
    /// The chain whose residuals come from a lag or a state that matters, and that the model lacks. They
    /// depend on the controller, so they can't stand for a disturbance.
    pub fn incomplete_chain(&self) -> Option<usize> {
        let lags = self.lag.is_some_and(|lag| lag.matters() && !lag.is_state);
        self.missing_state
            .filter(MissingState::matters)
            .map(|state| state.chain)
            .or(lags.then_some(0))
    }

    /// The value that an input is counted from.
    pub fn origin(&self, input: usize) -> f64 {
        self.origins.get(input).copied().unwrap_or(0.0)
    }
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
