//! Why one attempt at a proof ended, before any search for the cause.

use uniform_bounds::BandError;

use super::outcome::Certificate;
use super::refusal::{Cause, Excess};
use crate::error::ControlError;
use crate::tube::bounds::Fault;
use crate::tube::march::Stop;

pub(super) enum Failure {
    /// The reference is at fault, whatever the gains.
    Reference(Cause),
    /// The loop is unstable, as modelled or with a resonance.
    Unstable(Cause),
    NoTube {
        time: f64,
        fault: Fault,
    },
    Excess(Excess, Box<Certificate>),
}

/// A failure or an error, so that `?` passes on both.
pub(super) enum Halt {
    No(Failure),
    Error(ControlError),
}

/// What an attempt gave, once errors have been passed on.
pub(super) type Attempt<T = Certificate> = Result<T, Failure>;

/// Parts an error, which ends the job, from a failure, which is an answer.
pub(super) fn answered<T>(result: Result<T, Halt>) -> Result<Attempt<T>, ControlError> {
    match result {
        Ok(found) => Ok(Ok(found)),
        Err(Halt::No(failure)) => Ok(Err(failure)),
        Err(Halt::Error(error)) => Err(error),
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::No(failure)
    }
}

impl From<ControlError> for Halt {
    fn from(error: ControlError) -> Self {
        Self::Error(error)
    }
}

impl From<BandError> for Halt {
    fn from(error: BandError) -> Self {
        Self::Error(error.into())
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::At(time, fault) => Self::No(Failure::NoTube { time, fault }),
            Stop::Failed(error) => Self::Error(error),
        }
    }
}
