//! What can be wrong with an argument or a file.

use std::path::PathBuf;

use numerics::{ArgumentError, check};

/// Bad input, or work that was stopped. For good input that admits no answer, see [`Refusal`](crate::Refusal).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument has the wrong length, or is out of range.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// A setting of a learned LDM is out of range.
    #[error("{fault}")]
    Setting {
        /// Which one.
        setting: Setting,
        /// Its value, and the values that it may take.
        fault: ArgumentError,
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
        /// The component, counted from 0.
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

/// What a user sets in learning an LDM, so that a front end can name its own option in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// The number of states in a transition.
    States,
    /// The number of actions in a transition.
    Actions,
    /// The largest mixture to try.
    MostComponents,
    /// The units in a hidden layer.
    Width,
    /// The steps of training.
    Steps,
    /// How far targets follow the recorded episode.
    Lookahead,
    /// The factor by which later energies shrink.
    Discount,
    /// The share of the data that the density alone admits.
    Level,
}

/// Counts the rows of a table whose entries must be finite.
pub(crate) fn check_finite(
    name: &'static str,
    values: &[f64],
    columns: usize,
) -> Result<usize, Error> {
    let fault = |value: f64| (!value.is_finite()).then_some(value);
    Ok(check::table_with(name, values, columns, "finite", fault)?)
}

/// Counts the rows of a table of energies, which may be infinite.
pub(crate) fn check_not_nan(
    name: &'static str,
    values: &[f64],
    columns: usize,
) -> Result<usize, Error> {
    let fault = |value: f64| value.is_nan().then_some(value);
    Ok(check::table_with(name, values, columns, "a number", fault)?)
}
