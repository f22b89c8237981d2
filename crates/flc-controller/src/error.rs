//! Bad input, as opposed to a [`Refusal`](crate::Refusal).

use gp_core::GpError;
use uniform_bounds::BandError;

/// A request that makes no sense, or a state at which the law has no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ControlError {
    /// A posterior refused a query, or the work was interrupted.
    #[error(transparent)]
    Posterior(#[from] GpError),
    /// A band's arguments are invalid.
    #[error(transparent)]
    Band(#[from] BandError),
    /// A fill distance's arguments are invalid.
    #[error(transparent)]
    Fill(#[from] fill_distance::Error),
    /// A list has the wrong length.
    #[error("expected {expected} for the {name}, but got {found}")]
    Count {
        /// What was counted.
        name: &'static str,
        /// The count that fits the model.
        expected: usize,
        /// The count given.
        found: usize,
    },
    /// A number is out of range.
    #[error("the {name} must be {range}, not {value}")]
    Value {
        /// Which argument.
        name: &'static str,
        /// What it may be.
        range: &'static str,
        /// Its value.
        value: f64,
    },
    /// The posteriors don't describe chains of one order with one input each.
    #[error("{chains} chain(s) need as many inputs and 1 to {max} states each, but a posterior has {inputs} input(s) and {states} state(s)", max = crate::MAX_ORDER)]
    Shape {
        /// The number of posteriors.
        chains: usize,
        /// The states of the one that doesn't fit.
        states: usize,
        /// Its inputs.
        inputs: usize,
    },
    /// The request is past a stated limit.
    #[error("{found:.0} {name} are more than the limit of {limit:.0}")]
    TooLarge {
        /// What was counted.
        name: &'static str,
        /// The limit.
        limit: f64,
        /// The count asked for.
        found: f64,
    },
    /// A spline's times don't rise, or a value isn't finite.
    #[error("row {}: times must rise, and times and positions must be finite", row + 1)]
    Knot {
        /// The row, counted from 0.
        row: usize,
    },
    /// The law gives no finite input.
    #[error(
        "the control law has no finite value at t = {time}: the model's g is singular there, or the reference or a prior is undefined"
    )]
    NoInput {
        /// When.
        time: f64,
    },
}

pub(crate) fn check_count(
    name: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), ControlError> {
    if expected == found { Ok(()) } else { Err(ControlError::Count { name, expected, found }) }
}

/// Passes if `holds`, and otherwise says which `range` the `value` must be in.
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    range: &'static str,
) -> Result<(), ControlError> {
    if holds { Ok(()) } else { Err(ControlError::Value { name, range, value }) }
}

pub(crate) fn check_limit(name: &'static str, found: f64, limit: f64) -> Result<(), ControlError> {
    if found <= limit { Ok(()) } else { Err(ControlError::TooLarge { name, limit, found }) }
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<(), ControlError> {
    require((1e-15..=1e15).contains(&value), name, value, "between 1e-15 and 1e15")
}

pub(crate) fn check_size(name: &'static str, value: f64) -> Result<(), ControlError> {
    require((0.0..=1e100).contains(&value), name, value, "finite and not negative")
}

/// Checks a list of sizes that is either empty or complete.
pub(crate) fn check_sizes(
    name: &'static str,
    expected: usize,
    values: &[f64],
) -> Result<(), ControlError> {
    if !values.is_empty() {
        check_count(name, expected, values.len())?;
    }
    values.iter().try_for_each(|&value| check_size(name, value))
}
