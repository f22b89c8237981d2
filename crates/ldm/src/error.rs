//! What can be wrong with an argument or a file.

use std::path::PathBuf;

/// A refusal. Rows, columns, states and actions count from zero.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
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
    /// A slice doesn't hold a whole number of rows.
    #[error("{what}: {len} numbers are not a whole number of rows of {columns}")]
    Ragged {
        /// The argument.
        what: &'static str,
        /// Its length.
        len: usize,
        /// The length of one row.
        columns: usize,
    },
    /// One entry of a table is outside its range.
    #[error("{what}: row {row}, column {column} is {value}, but must be {range}")]
    Value {
        /// The table.
        what: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
        /// The entry.
        value: f64,
        /// The values that it may take.
        range: &'static str,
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
    /// The energy, or its bound, came out as NaN.
    #[error("the energy is NaN at state {state:?} and action {action:?}; use ∞ for zero density")]
    UndefinedEnergy {
        /// The centre of the state's cell.
        state: Vec<f64>,
        /// The centre of the action's cell.
        action: Vec<f64>,
    },
    /// A covariance of a mixture can't be factorised.
    #[error("the covariance of component {component} is not symmetric and positive definite")]
    Covariance {
        /// The component.
        component: usize,
    },
    /// A grid, or its refinement, needs too much memory.
    #[error(
        "{pairs:.3e} state-action pairs need {:.3} GB, and the limit is {:.3} GB; \
         use fewer cells, actions or levels of refinement",
        bytes / 1e9,
        limit / 1e9
    )]
    TooLarge {
        /// State cells times actions.
        pairs: f64,
        /// The memory that solving would take.
        bytes: f64,
        /// The memory allowed.
        limit: f64,
    },
    /// The operating system doesn't say how much memory there is.
    #[error("the machine's memory can't be read; use `Grid::with_memory_limit`")]
    UnknownMemory,
    /// No state can be kept within the threshold.
    #[error(
        "nothing is admitted at energy {threshold}, as the lowest value is {lowest}; \
         loosen the threshold, refine further, or widen the range of actions"
    )]
    NothingAdmitted {
        /// The threshold's energy.
        threshold: f64,
        /// The lowest energy at which something is admitted.
        lowest: f64,
    },
    /// A guarantee was asked of an estimate.
    #[error("this LDM is an estimate and guarantees nothing; solve with `GridLdm::sound`")]
    NotSound,
    /// A file can't be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// A file isn't an intact solution in the format that this version writes.
    #[error("{} is not a usable LDM: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A log is too short to learn from.
    #[error("{found} transitions are too few to learn an LDM from; record at least {needed}")]
    TooFewTransitions {
        /// The transitions in the log.
        found: usize,
        /// The fewest that would do.
        needed: usize,
    },
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// A part of a learned LDM that was read back doesn't fit the rest.
    #[error("the LDM's {part} is damaged; fit the LDM again")]
    DamagedModel {
        /// The part.
        part: &'static str,
    },
    /// The nearest-neighbour search refused its data.
    #[error(transparent)]
    Neighbours(#[from] fill_distance::Error),
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    range: &'static str,
) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Parameter { name, value, range })
}

pub(crate) fn require_count(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), Error> {
    (expected == found).then_some(()).ok_or(Error::Count { what, expected, found })
}

/// Checks every entry of a row-major table against `range`, and counts the rows.
pub(crate) fn check_table<T: Copy>(
    what: &'static str,
    values: &[T],
    columns: usize,
    range: &'static str,
    fault: impl Fn(T) -> Option<f64>,
) -> Result<usize, Error> {
    if columns == 0 || !values.len().is_multiple_of(columns) {
        return Err(Error::Ragged { what, len: values.len(), columns });
    }
    // A block is passed over in one go, which vectorises.
    const BLOCK: usize = 1024;
    let faulty = |block: &[T]| block.iter().fold(false, |any, &entry| any | fault(entry).is_some());
    let clean = values.chunks(BLOCK).position(faulty).map_or(values.len(), |block| block * BLOCK);
    let first = (clean..values.len()).find_map(|at| Some((at, fault(values[at])?)));
    first.map_or(Ok(values.len() / columns), |(at, value)| {
        Err(Error::Value { what, row: at / columns, column: at % columns, value, range })
    })
}

pub(crate) fn check_finite(
    what: &'static str,
    values: &[f64],
    columns: usize,
) -> Result<usize, Error> {
    check_table(what, values, columns, "finite", |value| (!value.is_finite()).then_some(value))
}

pub(crate) fn check_not_nan(
    what: &'static str,
    values: &[f64],
    columns: usize,
) -> Result<usize, Error> {
    check_table(what, values, columns, "a number", |value| value.is_nan().then_some(value))
}
