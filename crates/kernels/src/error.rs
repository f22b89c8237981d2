//! Why a kernel can't be built.

use crate::centres::MAX_STATES;

/// A kernel's parameters are invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum KernelError {
    /// The deviation is negative, too large to square, or not a number.
    #[error("a kernel's deviation must be between 0 and 1e100, not {0}")]
    Deviation(f64),
    /// A length scale or a period isn't a usable positive number.
    #[error("the {name} of state {} must be between 1e-100 and 1e100, not {value}", state + 1)]
    Scale {
        /// "length scale" or "period".
        name: &'static str,
        /// The state, counted from 0.
        state: usize,
        /// The value given.
        value: f64,
    },
    /// There are no states, or more than [`MAX_STATES`].
    #[error("a kernel takes 1 to {MAX_STATES} states, not {0}")]
    States(usize),
    /// Two parts of a kernel describe different state spaces.
    #[error("the parts of a kernel must agree on the number of states and on their periods")]
    Mismatch,
}
