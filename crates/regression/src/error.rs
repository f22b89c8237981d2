//! Why a request was refused.

use gp_core::GpError;
use kernels::KernelError;
use numerics::ArgumentError;
use uniform_bounds::BandError;

/// A request that a regressor can't meet.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument has the wrong length, or is out of range.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// A posterior can't be built or queried, or the progress callback asked to stop.
    #[error(transparent)]
    Posterior(#[from] GpError),
    /// A band can't be given.
    #[error(transparent)]
    Band(#[from] BandError),
    /// The hyperparameters can't be fitted to so few rows.
    #[error("got {0} sample(s), but a fit needs at least 2; with fewer, give the hyperparameters")]
    TooFewRows(usize),
    /// The draws' covariance has too high a rank for so many points.
    #[error(
        "joint draws of {values} values need a rank above {rank}, which is past the limit on memory; use fewer points"
    )]
    TooRough {
        /// The values in one draw of one output.
        values: usize,
        /// The highest rank that is held for so many.
        rank: usize,
    },
}

impl From<KernelError> for Error {
    fn from(error: KernelError) -> Self {
        Self::Posterior(error.into())
    }
}
