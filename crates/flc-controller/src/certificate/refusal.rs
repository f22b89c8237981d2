//! The answer no, with its cause and what would help.

use std::fmt;

use crate::{Certificate, Sampling};

/// Why a task isn't certified. Its `Display` is a few sentences for the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// The main obstacle.
    pub cause: Cause,
    /// The limit that is passed and the bounds that do hold, if any bound was found.
    pub excess: Option<(Excess, Box<Certificate>)>,
}

/// A bound that was proven, but isn't within the task's limit. Indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Excess {
    /// A position error may pass the tolerance.
    Tolerance {
        /// Whose.
        chain: usize,
        /// The proven bound.
        bound: f64,
        /// The tolerance.
        limit: f64,
    },
    /// An input may pass its limit.
    Input {
        /// Which.
        input: usize,
        /// The proven bound.
        bound: f64,
        /// The limit.
        limit: f64,
    },
}

/// The part of the dynamics that the data doesn't pin down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// The drift.
    F,
    /// The input's gain.
    G,
}

/// What stands in the way of a certificate. Indices count from 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// A reference is undefined, or has no bounded n-th derivative.
    RoughReference {
        /// Whose.
        chain: usize,
        /// When.
        time: f64,
    },
    /// The input that merely holds the model on the reference is past the limit.
    DemandingReference {
        /// When.
        time: f64,
        /// That input's size.
        input: f64,
    },
    /// A typed prior mean has no bound near the reference.
    UndefinedPrior {
        /// When.
        time: f64,
        /// The reference's state then.
        state: Vec<f64>,
    },
    /// The model's g may be zero, or its G singular, on the tube.
    SingularGain {
        /// When.
        time: f64,
        /// The reference's state then.
        state: Vec<f64>,
    },
    /// The data says too little about a place on the reference.
    MissingData {
        /// Whose dynamics.
        chain: usize,
        /// Which part of them.
        unknown: Unknown,
        /// When the reference is there.
        time: f64,
        /// The place.
        state: Vec<f64>,
    },
    /// The loop is too slow, or too late, for the gains.
    Sampling {
        /// The sampling asked for.
        given: Sampling,
        /// A sampling with which the task was certified, if one was found.
        remedy: Option<Sampling>,
    },
    /// The disturbance is too large for the gains.
    Disturbance,
    /// The start is too far off the reference.
    InitialError,
    /// The state that is fed back is too inexact for the gains.
    StateError,
}

/// A number to three significant digits.
pub(super) fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}

pub(super) fn list(values: &[f64]) -> String {
    values.iter().map(|&value| brief(value)).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Tolerance { chain, bound, limit } => {
                write!(
                    f,
                    "The bound on position {}'s error is {}, above the tolerance of {limit}.",
                    chain + 1,
                    brief(bound)
                )
            }
            Self::Input { input, bound, limit } => write!(
                f,
                "Input {} may reach {}, above the input limit of {limit}.",
                input + 1,
                brief(bound)
            ),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |time: &f64, state: &[f64]| {
            format!("x = ({}), which the reference reaches at t = {}", list(state), brief(*time))
        };
        match self {
            Self::RoughReference { chain, time } => write!(
                f,
                "Reference {} is undefined or not smooth enough near t = {}. The law needs a bounded derivative of the plant's order, so \
                 round off any step or corner, or shorten the duration.",
                chain + 1,
                brief(*time)
            ),
            Self::DemandingReference { time, input } => {
                write!(
                    f,
                    "The reference alone needs an input of {} at t = {}. Make it slower or smaller.",
                    brief(*input),
                    brief(*time)
                )
            }
            Self::UndefinedPrior { time, state } => {
                write!(
                    f,
                    "A prior mean is undefined or unbounded near {}. Use a formula that is finite there.",
                    place(time, state)
                )
            }
            Self::SingularGain { time, state } => write!(
                f,
                "The model's g may be zero or singular near {}, so the law has no bounded input there. Record data there with \
                 varied inputs, or move the reference.",
                place(time, state)
            ),
            Self::MissingData { chain, unknown, time, state } => {
                let (name, remedy) = match unknown {
                    Unknown::F => ("f", "Record more data there"),
                    Unknown::G => ("g", "Record data there with large and varied inputs"),
                };
                write!(
                    f,
                    "There is too little data on {name} of chain {} near {}. {remedy}.",
                    chain + 1,
                    place(time, state)
                )
            }
            Self::Sampling { given, remedy } => {
                write!(
                    f,
                    "The sampling is the cause: these gains can't be proven with inputs that are up to {} s old.",
                    brief(given.lag())
                )?;
                match remedy {
                    Some(Sampling::Sampled { rate, delay }) => {
                        write!(
                            f,
                            " A rate of {rate} Hz with a delay of {} s would certify.",
                            brief(*delay)
                        )
                    }
                    _ => write!(f, " Sample faster, shorten the delay or lower the gains."),
                }
            }
            Self::Disturbance => write!(
                f,
                "The disturbance is the main cause. Raise the gains, or give a smaller bound on it if you know one."
            ),
            Self::InitialError => write!(
                f,
                "The initial error is the main cause. Start closer to the reference, or let the reference start at the plant."
            ),
            Self::StateError => write!(
                f,
                "The error in the fed-back state is the main cause. Estimate the state better, or lower the gains."
            ),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.excess, &self.cause) {
            (Some((excess, _)), cause) => write!(f, "{excess} {cause}"),
            (
                None,
                cause @ (Cause::MissingData { .. }
                | Cause::Disturbance
                | Cause::InitialError
                | Cause::StateError),
            ) => {
                write!(
                    f,
                    "No bound was found: the tube grows until the model is too uncertain. {cause}"
                )
            }
            (None, cause) => write!(f, "{cause}"),
        }
    }
}

impl std::error::Error for Refusal {}
