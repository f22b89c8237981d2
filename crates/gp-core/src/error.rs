//! What can go wrong in building, updating or querying a posterior.

use kernels::KernelError;
use numerics::ArgumentError;

/// Why a request was refused. The model is unchanged. Fields count from 0, messages from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GpError {
    /// A kernel's parameters are invalid.
    #[error(transparent)]
    Kernel(#[from] KernelError),
    /// An argument has the wrong length, or is out of range.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// Without noise, one point can't have two targets.
    #[error("rows {} and {} have the same state and input but different targets, which needs a noise above zero", first + 1, second + 1)]
    Contradiction {
        /// The earlier row.
        first: usize,
        /// The later row.
        second: usize,
    },
    /// Rounding broke the factorisation.
    #[error("the kernel matrix is numerically singular; raise the noise")]
    Singular,
    /// The rank doesn't drop, and a dense factor would be too large.
    #[error("{rows} rows need a dense factor, which holds at most {limit}; remove rows first")]
    TooManyRows {
        /// The rows that would be held.
        rows: usize,
        /// The most that fit.
        limit: usize,
    },
    /// The request needs the dense factor.
    #[error("this needs a posterior that was built with the dense solver")]
    NotDense,
    /// The request can't allow for the error of an [approximate](crate::Posterior::is_approximate) posterior.
    #[error("this needs an exact posterior, which `provable` gives")]
    Approximate,
    /// There is too little to fit or to hold out.
    #[error("at least {needed} rows are needed, but there are {rows}")]
    TooFewRows {
        /// The rows given.
        rows: usize,
        /// The least that will do.
        needed: usize,
    },
    /// A prior mean can't be stored or rebuilt.
    #[error("prior mean {}: {cause}", component + 1)]
    Mean {
        /// 0 for f, j for gⱼ.
        component: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The stored model has a format that this release doesn't know.
    #[error("the model has format version {found}, but this release reads version {known}")]
    Version {
        /// The stored model's version.
        found: u32,
        /// The version that this release reads.
        known: u32,
    },
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}
