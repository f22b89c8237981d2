//! An answer that may be a refusal.

/// What became of a well-formed request. Bad input is an error, but a refusal is an answer.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "the request may have been refused"]
pub enum Outcome<T, R> {
    /// The data supports this result.
    Accepted(T),
    /// It doesn't, for this reason.
    Refused(R),
}

impl<T, R> Outcome<T, R> {
    /// The same as a `Result`, for a program that stops at a refusal.
    pub fn into_result(self) -> Result<T, R> {
        match self {
            Self::Accepted(value) => Ok(value),
            Self::Refused(refusal) => Err(refusal),
        }
    }
}
