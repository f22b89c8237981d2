//! An answer that may be a refusal.

use crate::error::Error;
use crate::refusal::Refusal;

/// What became of well-formed data: a result, or the reason why it can't support one.
pub type Outcome<T> = numerics::Outcome<T, Refusal>;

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
