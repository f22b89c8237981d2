//! What can go wrong in building, updating or querying a posterior.

use kernels::KernelError;

/// Why a request was refused. The model is unchanged. Fields count from 0, messages from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GpError {
    /// A kernel's parameters are invalid.
    #[error(transparent)]
    Kernel(#[from] KernelError),
    /// A list has the wrong length.
    #[error("expected {expected} {what}, but got {found}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// The count that fits the model.
        expected: usize,
        /// The count given.
        found: usize,
    },
    /// A value is NaN, infinite, or too large to square.
    #[error("row {}, column {column}: {value} is not a finite number of size at most 1e100", row + 1)]
    NotFinite {
        /// The row.
        row: usize,
        /// The column's name, such as `x2`, `u1` or `y`.
        column: String,
        /// The value.
        value: f64,
    },
    /// A deviation is negative or not a number.
    #[error("the {name} must be between 0 and 1e100, not {value}")]
    Deviation {
        /// Which deviation.
        name: &'static str,
        /// Its value.
        value: f64,
    },
    /// An index is past the end.
    #[error("there is no {what} {}: the model has {count}", index + 1)]
    Index {
        /// What was indexed.
        what: &'static str,
        /// The index given.
        index: usize,
        /// How many there are.
        count: usize,
    },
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
    #[error("the model has format version {0}, but this release reads version {current}", current = crate::FORMAT_VERSION)]
    Version(u32),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

pub(crate) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), GpError> {
    if expected == found { Ok(()) } else { Err(GpError::Length { what, expected, found }) }
}

pub(crate) fn check_index(what: &'static str, index: usize, count: usize) -> Result<(), GpError> {
    if index < count { Ok(()) } else { Err(GpError::Index { what, index, count }) }
}

/// Checks a table whose columns are called `name` and their number, and which starts at `first_row`.
pub(crate) fn check_finite(
    name: &str,
    width: usize,
    first_row: usize,
    values: &[f64],
) -> Result<(), GpError> {
    let Some(index) = values.iter().position(|value| !(-1e100..=1e100).contains(value)) else {
        return Ok(());
    };
    let column = if name.len() == 1 && name != "y" {
        format!("{name}{}", index % width + 1)
    } else {
        name.to_owned()
    };
    Err(GpError::NotFinite { row: first_row + index / width, column, value: values[index] })
}
