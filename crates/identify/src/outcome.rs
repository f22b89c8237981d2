//! An answer that may be a refusal.

use crate::error::Error;
use crate::refusal::Refusal;

/// What became of well-formed data.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "the data may have been refused"]
pub enum Outcome<T> {
    /// The data supports this result.
    Accepted(T),
    /// It doesn't, for this reason.
    Refused(Refusal),
}

impl<T> Outcome<T> {
    /// The same as a `Result`, for a program that stops at a refusal.
    pub fn into_result(self) -> Result<T, Refusal> {
        match self {
            Self::Accepted(value) => Ok(value),
            Self::Refused(refusal) => Err(refusal),
        }
    }
}

/// Either reason to stop early, so that `?` serves for both inside the crate.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Halt {
    #[error(transparent)]
    Invalid(#[from] Error),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// Does the `work`, and turns a refusal on its way out into a value.
pub(crate) fn outcome_of<T>(work: impl FnOnce() -> Result<T, Halt>) -> Result<Outcome<T>, Error> {
    match work() {
        Ok(value) => Ok(Outcome::Accepted(value)),
        Err(Halt::Refused(refusal)) => Ok(Outcome::Refused(refusal)),
        Err(Halt::Invalid(error)) => Err(error),
    }
}
