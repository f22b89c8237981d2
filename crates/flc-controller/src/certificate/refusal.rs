//! The answer no, with its cause and what would help.

use serde::{Deserialize, Serialize};

use super::outcome::Certificate;
use crate::forecast::outcome::Forecast;
use crate::sampling::Sampling;
use crate::task::limit::InputLimit;
use crate::task::tracking::Gains;

/// A certificate, or why there is none.
pub type Outcome = Result<Certificate, Refusal>;

/// Why a task isn't certified. Its `Display` is a few sentences for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The main obstacle.
    pub cause: Cause,
    /// The limit that is passed and the bounds that do hold, if any bound was found.
    pub excess: Option<(Excess, Box<Certificate>)>,
    /// What keeps higher gains from meeting the tolerance, if they were tried and none did.
    pub gains_limited_by: Option<Box<Cause>>,
    /// Changes with which the task was proven.
    pub remedies: Vec<Remedy>,
    /// What the loop did in simulation, which tells one that is unsafe from one that is only
    /// unproven. `None` if the reference is undefined.
    pub forecast: Option<Box<Forecast>>,
}

/// A bound that was proven, but isn't within the task's limit. Indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Excess {
    /// A position error may pass the tolerance.
    Tolerance {
        /// The chain whose position it is.
        chain: usize,
        /// The proven bound.
        bound: f64,
        /// The tolerance.
        limit: f64,
    },
    /// An input may pass its limit.
    Input {
        /// The input.
        input: usize,
        /// The end of its proven range that is farthest out.
        bound: f64,
        /// Its limits.
        limit: InputLimit,
    },
}

/// The part of the dynamics that the data doesn't pin down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unknown {
    /// The drift.
    F,
    /// The input's gain.
    G,
}

/// What the reference asks for and the rows don't show. Indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Unseen {
    /// A value of one state.
    State {
        /// The state.
        state: usize,
    },
    /// Its states together, though each is seen by itself.
    Combination,
    /// A value of one input.
    Input {
        /// The input.
        input: usize,
        /// The value that the reference needs.
        value: f64,
    },
}

/// What stands in the way of a certificate.
///
/// Indices count from 0. `time` is when the trouble comes, and `state` is the reference's state then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the enum's doc and each variant's explain the fields")]
pub enum Cause {
    /// A chain's reference is undefined, or has no bounded n-th derivative.
    RoughReference { chain: usize, time: f64 },
    /// The `input` that merely holds the model on the reference is past the limit.
    DemandingReference { time: f64, input: f64 },
    /// The reference goes where the data has no rows, so only a fitted prior speaks for the model.
    OutsideData { unseen: Unseen, time: f64, state: Vec<f64> },
    /// The log shows a state that acts on a chain and that the model lacks, so its residuals depend on
    /// the controller, and can't stand for the disturbance.
    MissingState { chain: usize },
    /// A typed prior mean has no bound near the reference.
    UndefinedPrior { time: f64, state: Vec<f64> },
    /// The model's g may be zero, or its G singular, on the tube.
    SingularGain { time: f64, state: Vec<f64> },
    /// The data says too little about one chain's f or g at a place on the reference.
    MissingData { chain: usize, unknown: Unknown, time: f64, state: Vec<f64> },
    /// A mode at `hertz` would make a chain's loop unstable. Modes are ruled out only below
    /// `rigid_below`, and the log may plainly show one at `seen_hz`.
    Resonance { chain: usize, hertz: f64, rigid_below: f64, seen_hz: Option<f64> },
    /// The `given` rate is too slow, or the delay too long. The loop may be unstable outright.
    Sampling { given: Sampling, is_unstable: bool },
    /// Feedback needs more input than the limits leave.
    InputLimit,
    /// The disturbance, or friction, is too large for the gains.
    Disturbance,
    /// The start is too far off the reference.
    InitialError,
    /// The measured positions are too inexact for the gains.
    SensorError,
    /// The state that is fed back is too inexact for the gains.
    StateError,
    /// The law is certified, but its exported code is too inexact.
    Code { is_double: bool },
}

impl Cause {
    /// Whether the fault is in the model or in where the reference goes, so that no gains can make up for it.
    pub fn is_of_reference(&self) -> bool {
        matches!(
            self,
            Self::RoughReference { .. }
                | Self::DemandingReference { .. }
                | Self::OutsideData { .. }
                | Self::MissingState { .. }
                | Self::UndefinedPrior { .. }
                | Self::SingularGain { .. }
        )
    }
}

/// A change to a refused task, with which it was proven.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remedy {
    /// What must change about the machine or the task. Empty if other gains are enough.
    pub changes: Vec<Change>,
    /// The gains that go with that, for each chain. Empty if they are the task's own.
    pub gains: Vec<Gains>,
    /// The observer's rate that goes with those gains, for each chain, if the law has one.
    pub observer: Vec<f64>,
    /// The order of the chains, as those of the first order have no use for λ.
    pub order: usize,
}

/// A new value for the field of the [`Task`](crate::Task) that has the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// A faster rate, a shorter delay, or both.
    Sampling(Sampling),
    /// Knowing that the machine has no resonance below this frequency, in Hz.
    RigidBelow(f64),
    /// Wider limits on the inputs.
    InputLimit(Vec<InputLimit>),
    /// A smaller disturbance.
    Disturbance(Vec<f64>),
    /// A start closer to the reference.
    InitialError(Vec<f64>),
    /// A finer sensor.
    SensorError(Vec<f64>),
    /// A better estimate of the state.
    StateError(Vec<f64>),
    /// Trusting the prior away from the data.
    Extrapolate,
}
