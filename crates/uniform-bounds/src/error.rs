//! Why a band can't be given.

use gp_core::GpError;
use numerics::ArgumentError;

/// A band's arguments are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BandError {
    /// The posterior refused a query.
    #[error(transparent)]
    Posterior(#[from] GpError),
    /// An argument has the wrong length, or is out of range.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// The domain isn't a bounded box of the model's states.
    #[error("the domain needs one finite interval for each of the {0} states")]
    Domain(usize),
}
