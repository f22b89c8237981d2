//! Faults in the arguments. Data that is well formed but says too little is a refusal instead.

use std::fmt;

use gp_core::GpError;
use numerics::{ArgumentError, check};

/// A fault in the arguments. Rows and columns count from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("{argument}: {problem}")]
    Invalid { argument: Argument, problem: Problem },
    #[error("{source_name}: expected {expected} {what}, but found {found}")]
    Shape { source_name: String, what: &'static str, expected: usize, found: usize },
    #[error("{source_name}, row {row}: {what} {column} is not a finite number below 1e60")]
    NotFinite { source_name: String, what: &'static str, row: usize, column: usize },
    #[error(
        "{run}: the time stamps repeat or run backwards in {stalls} of {rows} rows: \
         log a finer clock, or give the sampling period in place of the time column"
    )]
    StalledClock { run: String, stalls: usize, rows: usize },
    #[error(
        "{run}, row {row}: position {position} jumps by {size:.4}, most of its range: \
         give its period if it wraps, or keep one run in each file"
    )]
    Jump { run: String, row: usize, position: usize, size: f64 },
    #[error(
        "the URDF has {joints} moving joints ({names}), and the log {positions} positions and {inputs} \
         inputs: give one of each for every joint, in that order. An arm may have up to 8 joints. In \
         the URDF, make those fixed that didn't move"
    )]
    Joints { names: String, joints: usize, positions: usize, inputs: usize },
    #[error("an arm's model can't {job}")]
    NotForArm { job: &'static str },
    /// A [`StoredModel`](crate::StoredModel) contradicts itself.
    #[error("{fault}")]
    Damaged { fault: &'static str },
    /// A posterior can't be built, changed or queried.
    #[error(transparent)]
    Posterior(GpError),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The argument that an [`Error::Invalid`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// [`LogOptions::order`](crate::LogOptions::order).
    Order,
    /// [`LogOptions::cutoff_hz`](crate::LogOptions::cutoff_hz).
    Cutoff,
    /// [`LogOptions::delay_s`](crate::LogOptions::delay_s).
    Delay,
    /// The periods of the angles.
    Periods,
    /// The time between a run's rows.
    SamplingPeriod,
    /// The number of runs.
    Runs,
    /// The number of states.
    States,
    /// The number of inputs.
    Inputs,
    /// The number of targets, or of a run's positions.
    Chains,
    /// The [`Names`](crate::Names).
    Names,
    /// [`Settings::means`](crate::Settings::means).
    Means,
    /// The values in [`Variant::Given`](crate::Variant::Given).
    Hyperparameters,
    /// The state of a row that is added.
    X,
    /// The inputs of a row that is added.
    U,
    /// The targets of a row that is added.
    Y,
    /// The number of a row.
    Row,
    /// The horizon of a [simulation](crate::Fitted::replay).
    Horizon,
}

impl fmt::Display for Argument {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Order => "the order",
            Self::Cutoff => "the cutoff",
            Self::Delay => "the delay",
            Self::Periods => "the periods",
            Self::SamplingPeriod => "the sampling period",
            Self::Runs => "the number of runs",
            Self::States => "the number of states",
            Self::Inputs => "the number of inputs",
            Self::Chains => "the number of chains",
            Self::Names => "the names",
            Self::Means => "the prior means",
            Self::Hyperparameters => "the hyperparameters",
            Self::X => "x",
            Self::U => "u",
            Self::Y => "y",
            Self::Row => "the row",
            Self::Horizon => "the horizon",
        })
    }
}

/// What is wrong with an [`Argument`].
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Problem {
    #[error("it is {value}, but must be {allowed}")]
    OutOfRange { value: f64, allowed: String },
    #[error("give one for each {each}: expected {expected}, but got {found}")]
    Count { each: &'static str, expected: usize, found: usize },
    /// The values don't make a prior.
    #[error(transparent)]
    Prior(GpError),
    #[error("the chains omitted different rows, so a number names no one row")]
    RowsDiffer,
    /// An index is past the end.
    #[error(transparent)]
    Index(ArgumentError),
}

impl Argument {
    pub(crate) fn invalid(self, problem: Problem) -> Error {
        Error::Invalid { argument: self, problem }
    }

    /// Passes if `holds`, and otherwise says what `value` must be.
    pub(crate) fn require(
        self,
        holds: bool,
        value: f64,
        allowed: impl Into<String>,
    ) -> Result<(), Error> {
        let problem = || Problem::OutOfRange { value, allowed: allowed.into() };
        if holds { Ok(()) } else { Err(self.invalid(problem())) }
    }

    /// Passes if `count` is from 1 to `most`.
    pub(crate) fn require_up_to(self, most: usize, count: usize) -> Result<(), Error> {
        self.require((1..=most).contains(&count), count as f64, format!("from 1 to {most}"))
    }

    /// Passes if there are `expected` values, one for `each` of something.
    pub(crate) fn require_count(
        self,
        found: usize,
        expected: usize,
        each: &'static str,
    ) -> Result<(), Error> {
        let problem = Problem::Count { each, expected, found };
        if found == expected { Ok(()) } else { Err(self.invalid(problem)) }
    }
}

impl Error {
    /// Passes if a matrix of whole rows is finite, and small enough for sums of squares to be so too.
    /// `first_column` is the number that its first column is reported by.
    pub(crate) fn require_finite(
        source_name: &str,
        what: &'static str,
        values: &[f64],
        (first_column, width): (usize, usize),
    ) -> Result<(), Self> {
        const LARGEST: f64 = 1e60;
        let fault = |value: f64| (!(-LARGEST..LARGEST).contains(&value)).then_some(value);
        match check::table_with(what, values, width, "finite", fault) {
            Err(ArgumentError::Entry { row, column, .. }) => {
                let (row, column) = (row + 1, column + first_column);
                Err(Self::NotFinite { source_name: source_name.into(), what, row, column })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn require_count(
        source_name: &str,
        what: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if found == expected {
            return Ok(());
        }
        Err(Self::Shape { source_name: source_name.into(), what, expected, found })
    }
}

impl From<GpError> for Error {
    fn from(error: GpError) -> Self {
        if error == GpError::Interrupted { Self::Interrupted } else { Self::Posterior(error) }
    }
}
