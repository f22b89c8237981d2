//! What can be wrong with an argument.

use numerics::{ArgumentError, check};

/// A refused argument.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument has the wrong length, or is out of range.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// A grid has more than 2³⁰ points.
    #[error("a grid of {points:e} points is above the limit of 2^30; use fewer points per axis")]
    GridTooLarge {
        /// The product of the axes' lengths.
        points: f64,
    },
}

pub(crate) fn require_neighbours(m: usize) -> Result<(), ArgumentError> {
    check::require(m > 0, "M", 0.0, "at least 1")
}

/// Tighter than [`check::size`], because the gap multiplies three of these and squares the product.
pub(crate) fn require_magnitude(name: &'static str, value: f64) -> Result<(), ArgumentError> {
    check::require((0.0..=1e50).contains(&value), name, value, "between 0 and 1e50")
}
