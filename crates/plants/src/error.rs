//! Why a simulation fails.

/// Why nothing was recorded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RecordError {
    /// A setting is outside its range.
    #[error("the {name} can't be {value}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: f64,
    },
    /// The loop is unstable.
    #[error("the state is no longer finite at {time} s")]
    Diverged {
        /// When it was noticed, in seconds.
        time: f64,
    },
}

pub(crate) fn require(name: &'static str, value: f64, valid: bool) -> Result<(), RecordError> {
    if valid && value.is_finite() { Ok(()) } else { Err(RecordError::Setting { name, value }) }
}
