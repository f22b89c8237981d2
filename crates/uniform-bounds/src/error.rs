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
    /// The rows were too few to fit the hyperparameters that the band would rest on.
    #[error(
        "hyperparameters that are fitted to {rows} rows support no band; give at least {needed} rows, or known hyperparameters"
    )]
    Underdetermined {
        /// The number of rows.
        rows: usize,
        /// The least that will do.
        needed: usize,
    },
    /// A point is outside the box that the band holds on.
    #[error("row {}, column {} is {value}, but the band holds only from {low} to {high}; make one on a larger box", row + 1, state + 1)]
    Outside {
        /// The point, counted from 0.
        row: usize,
        /// The state in which it is outside, counted from 0.
        state: usize,
        /// The point's value of that state.
        value: f64,
        /// The box's lower end in that state.
        low: f64,
        /// Its upper end.
        high: f64,
    },
}
