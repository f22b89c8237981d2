//! Why a band can't be given.

use gp_core::GpError;

/// A band's arguments are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BandError {
    /// The posterior refused a query.
    #[error(transparent)]
    Posterior(#[from] GpError),
    /// δ isn't a usable probability.
    #[error("delta must be at least 1e-100 and below 1, not {0}")]
    Delta(f64),
    /// A size is negative, zero where it may not be, or not finite.
    #[error("the {name} can't be {value}")]
    Value {
        /// Which argument.
        name: &'static str,
        /// Its value.
        value: f64,
    },
    /// The domain isn't a bounded box of the model's states.
    #[error("the domain needs one finite interval for each of the {0} states")]
    Domain(usize),
}

pub(crate) fn check_delta(delta: f64) -> Result<(), BandError> {
    if (1e-100..1.0).contains(&delta) { Ok(()) } else { Err(BandError::Delta(delta)) }
}

pub(crate) fn check_size(name: &'static str, value: f64) -> Result<(), BandError> {
    if (0.0..f64::INFINITY).contains(&value) {
        Ok(())
    } else {
        Err(BandError::Value { name, value })
    }
}
