//! Why a simulation fails.

use numerics::{ArgumentError, check};

/// Why nothing was recorded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RecordError {
    /// A setting is outside its range.
    #[error(transparent)]
    Setting(#[from] ArgumentError),
    /// The loop is unstable.
    #[error("the state is no longer finite at {time} s")]
    Diverged {
        /// When it was noticed, in seconds.
        time: f64,
    },
}

/// Passes for a finite `value` that is `valid`. `range` says what that takes.
pub(crate) fn finite(
    name: &'static str,
    value: f64,
    valid: bool,
    range: &'static str,
) -> Result<(), RecordError> {
    Ok(check::require(valid && value.is_finite(), name, value, range)?)
}

pub(crate) fn any(name: &'static str, value: f64) -> Result<(), RecordError> {
    finite(name, value, true, "finite")
}

pub(crate) fn positive(name: &'static str, value: f64) -> Result<(), RecordError> {
    finite(name, value, value > 0.0, "finite and above 0")
}

pub(crate) fn not_negative(name: &'static str, value: f64) -> Result<(), RecordError> {
    finite(name, value, value >= 0.0, "finite and at least 0")
}
