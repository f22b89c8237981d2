//! What can be wrong with an argument.

/// A refused argument. Rows, columns and axes count from zero.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A slice doesn't hold a whole number of rows.
    #[error("{what} hold {len} numbers, which is not a whole number of rows of {columns}")]
    Ragged {
        /// The argument.
        what: &'static str,
        /// Its length.
        len: usize,
        /// The length of one row.
        columns: usize,
    },
    /// Two arguments disagree on a size.
    #[error("expected {expected} {what}, found {found}")]
    Count {
        /// What was counted.
        what: &'static str,
        /// The count that the other arguments imply.
        expected: usize,
        /// The count given.
        found: usize,
    },
    /// A value is NaN, infinite, or so large that its square could overflow.
    #[error("{what}: row {row}, column {column} is {value:e}, not a number within ±1e100")]
    Value {
        /// The argument.
        what: &'static str,
        /// The value's row.
        row: usize,
        /// The value's column.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A parameter is outside its range.
    #[error("{name} is {value}, but must be {range}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: f64,
        /// The values that it may take.
        range: &'static str,
    },
    /// A grid has more than 2³⁰ points.
    #[error("a grid of {points:e} points is above the limit of 2^30; use fewer points per axis")]
    GridTooLarge {
        /// The product of the axes' lengths.
        points: f64,
    },
}

pub(crate) const LARGEST_VALUE: f64 = 1e100;

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    range: &'static str,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Parameter { name, value, range }) }
}

pub(crate) fn require_count(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}

pub(crate) fn require_neighbours(m: usize) -> Result<(), Error> {
    require(m > 0, "M", 0.0, "at least 1")
}

pub(crate) fn require_magnitude(name: &'static str, value: f64) -> Result<(), Error> {
    require((0.0..=1e50).contains(&value), name, value, "between 0 and 1e50")
}

pub(crate) fn is_usable(value: f64) -> bool {
    value.abs() <= LARGEST_VALUE
}

/// Checks a row-major table, and counts its rows.
pub(crate) fn count_rows(
    what: &'static str,
    values: &[f64],
    columns: usize,
) -> Result<usize, Error> {
    if !values.len().is_multiple_of(columns) {
        return Err(Error::Ragged { what, len: values.len(), columns });
    }
    match values.iter().position(|&value| !is_usable(value)) {
        Some(at) => {
            Err(Error::Value { what, row: at / columns, column: at % columns, value: values[at] })
        }
        None => Ok(values.len() / columns),
    }
}
