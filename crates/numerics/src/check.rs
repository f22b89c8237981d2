//! Checks on arguments, and the one error that they give.
//!
//! ```
//! use numerics::{ArgumentError, check};
//!
//! let fault = check::positive("duration", -1.0).unwrap_err();
//! assert_eq!(fault.name(), "duration");
//! assert!(matches!(check::count("gains", 2, 3), Err(ArgumentError::Count { found: 3, .. })));
//! ```

use std::fmt;

/// The largest size that [`size`] and [`table`] accept. Sums of squares of such numbers stay finite.
pub const LARGEST: f64 = 1e100;

/// An argument that a function can't use. Fields count from 0, and messages from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgumentError {
    /// A list has the wrong length.
    #[error("{name}: expected {expected}, but got {found}")]
    Count {
        /// The argument.
        name: &'static str,
        /// The length that the other arguments imply.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A table doesn't hold a whole number of rows.
    #[error("{name}: {len} numbers are not a whole number of rows of {columns}")]
    Ragged {
        /// The argument.
        name: &'static str,
        /// How many numbers it holds.
        len: usize,
        /// The length of one row.
        columns: usize,
    },
    /// A number is outside its range.
    #[error("{name} must be {range}, not {}", Shown(*value))]
    Value {
        /// The argument.
        name: &'static str,
        /// The number given.
        value: f64,
        /// The values that it may take, in words.
        range: &'static str,
    },
    /// One entry of a table is outside its range.
    #[error("{name}: row {}, column {} must be {range}, not {}", row + 1, column + 1, Shown(*value))]
    Entry {
        /// The argument.
        name: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
        /// The entry.
        value: f64,
        /// The values that it may take, in words.
        range: &'static str,
    },
    /// An index is past the end.
    #[error("there is no {name} {}: the count is {count}", *index as u128 + 1)]
    Index {
        /// What was indexed.
        name: &'static str,
        /// The index given.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// A request is past a stated limit.
    #[error("{} {name} are more than the limit of {}", Shown(found.ceil()), Shown(*limit))]
    TooLarge {
        /// What was counted.
        name: &'static str,
        /// The count asked for.
        found: f64,
        /// The most that is allowed.
        limit: f64,
    },
}

impl ArgumentError {
    /// The argument at fault.
    pub fn name(&self) -> &'static str {
        match *self {
            Self::Count { name, .. }
            | Self::Ragged { name, .. }
            | Self::Value { name, .. }
            | Self::Entry { name, .. }
            | Self::Index { name, .. }
            | Self::TooLarge { name, .. } => name,
        }
    }
}

/// A number that gets an exponent where it would otherwise fill the line with zeros.
struct Shown(f64);

impl fmt::Display for Shown {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.0 == 0.0 || (1e-6..1e15).contains(&self.0.abs());
        if plain { write!(out, "{}", self.0) } else { write!(out, "{:e}", self.0) }
    }
}

/// Passes if `holds`, and otherwise says which `range` the `value` must be in.
#[inline]
pub fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    range: &'static str,
) -> Result<(), ArgumentError> {
    if holds { Ok(()) } else { Err(ArgumentError::Value { name, value, range }) }
}

/// Passes if a list has the `expected` length.
#[inline]
pub fn count(name: &'static str, expected: usize, found: usize) -> Result<(), ArgumentError> {
    if expected == found { Ok(()) } else { Err(ArgumentError::Count { name, expected, found }) }
}

/// Passes if `index` picks one of `count` things.
#[inline]
pub fn index(name: &'static str, index: usize, count: usize) -> Result<(), ArgumentError> {
    if index < count { Ok(()) } else { Err(ArgumentError::Index { name, index, count }) }
}

/// Passes if the count `found` is at most `limit`. Both are floats, so a product can't overflow.
pub fn limit(name: &'static str, found: f64, limit: f64) -> Result<(), ArgumentError> {
    if found <= limit { Ok(()) } else { Err(ArgumentError::TooLarge { name, found, limit }) }
}

/// Passes for a number from 10⁻¹⁵ to 10¹⁵, such as a gain or a duration, whose low powers stay finite.
pub fn positive(name: &'static str, value: f64) -> Result<(), ArgumentError> {
    require((1e-15..=1e15).contains(&value), name, value, "between 1e-15 and 1e15")
}

/// Passes for a number from 0 to [`LARGEST`], such as a deviation or a bound.
pub fn size(name: &'static str, value: f64) -> Result<(), ArgumentError> {
    require((0.0..=LARGEST).contains(&value), name, value, "between 0 and 1e100")
}

/// Passes for a list of [sizes](size) that is either empty or has the `expected` length.
pub fn sizes(name: &'static str, expected: usize, values: &[f64]) -> Result<(), ArgumentError> {
    if !values.is_empty() {
        count(name, expected, values.len())?;
    }
    values.iter().try_for_each(|&value| size(name, value))
}

/// Passes for a chance of failure, δ, from 10⁻¹⁰⁰ up to but not including 1.
pub fn risk(name: &'static str, value: f64) -> Result<(), ArgumentError> {
    require((1e-100..1.0).contains(&value), name, value, "at least 1e-100 and below 1")
}

/// Counts the rows of a table, stored row by row, whose entries must be within ±[`LARGEST`].
#[inline]
pub fn table(name: &'static str, values: &[f64], columns: usize) -> Result<usize, ArgumentError> {
    let fault = |value: f64| if value.abs() <= LARGEST { None } else { Some(value) };
    table_with(name, values, columns, "a number within ±1e100", fault)
}

/// Counts the rows of a table, stored row by row. `fault` returns any entry that is outside `range`.
#[inline]
pub fn table_with<T: Copy>(
    name: &'static str,
    values: &[T],
    columns: usize,
    range: &'static str,
    fault: impl Fn(T) -> Option<f64>,
) -> Result<usize, ArgumentError> {
    if columns == 0 || !values.len().is_multiple_of(columns) {
        return Err(ArgumentError::Ragged { name, len: values.len(), columns });
    }
    // A block is passed over in one go, which vectorises.
    const BLOCK: usize = 1024;
    let faulty = |block: &[T]| block.iter().fold(false, |any, &entry| any | fault(entry).is_some());
    let clean = values.chunks(BLOCK).position(faulty).map_or(values.len(), |block| block * BLOCK);
    let first = (clean..values.len()).find_map(|at| Some((at, fault(values[at])?)));
    first.map_or(Ok(values.len() / columns), |(at, value)| {
        Err(ArgumentError::Entry { name, row: at / columns, column: at % columns, value, range })
    })
}
