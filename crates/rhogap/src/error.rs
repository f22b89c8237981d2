//! Why a job wasn't done.

use std::path::{Path, PathBuf};

use flc_controller::ControlError;
use gp_core::GpError;
use identify::{Argument, Outcome};
use logs::ReadError;

use crate::refusal::{Objection, Refusal};

/// Why a job wasn't done. [`Error::Refused`] is an answer, and the rest are faults in the input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is well formed, but the data can't support a model.
    #[error(transparent)]
    Refused(Box<Refusal>),
    /// A setting is missing or invalid.
    #[error("{name}: {problem}")]
    Setting {
        /// The setting. With hyphens for its underscores, this is the command's flag.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A file can't be read or written, or doesn't hold what it should.
    #[error("{path}: {problem}")]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A stored model is damaged, or has another format.
    #[error("not a model that this release can read: {0}")]
    Model(String),
    /// A log or table can't be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A log's numbers can't be turned into samples.
    #[error(transparent)]
    Data(identify::Error),
    /// A posterior can't be built or queried.
    #[error(transparent)]
    Posterior(GpError),
    /// A regressor, a draw or a band can't be given.
    #[error(transparent)]
    Regression(regression::Error),
    /// A task doesn't suit the model, or is past a limit.
    #[error(transparent)]
    Control(ControlError),
    /// Transitions or pairs don't suit an LDM.
    #[error(transparent)]
    Ldm(ldm::Error),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn setting(name: &'static str, problem: impl ToString) -> Self {
        Self::Setting { name, problem: problem.to_string() }
    }

    pub(crate) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }
}

/// Passes if the setting `name` has `expected` values, one for each of something.
pub(crate) fn require_count(
    name: &'static str,
    found: usize,
    expected: usize,
    each: &str,
) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::setting(
        name,
        format!("give one for each {each}: expected {expected}, but got {found}"),
    ))
}

/// One value for each of `count` things, from a list that may hold a single value for them all.
pub(crate) fn one_each<T: Clone>(
    name: &'static str,
    values: &[T],
    count: usize,
    each: &str,
) -> Result<Vec<T>, Error> {
    if let [only] = values {
        return Ok(vec![only.clone(); count]);
    }
    if values.is_empty() {
        return Err(Error::setting(name, format!("give a value, or one for each {each}")));
    }
    require_count(name, values.len(), count, each)?;
    Ok(values.to_vec())
}

impl From<Objection> for Error {
    fn from(cause: Objection) -> Self {
        Self::Refused(Box::new(Refusal::new(cause)))
    }
}

/// The accepted value, or else the refusal as [`Error::Refused`].
pub(crate) fn accepted<T>(outcome: Outcome<T>) -> Result<T, Error> {
    outcome.into_result().map_err(|refusal| Objection::Model(refusal).into())
}

impl From<identify::Error> for Error {
    fn from(error: identify::Error) -> Self {
        let (argument, problem) = match &error {
            identify::Error::Invalid { argument, problem } => (argument, problem),
            identify::Error::Posterior(cause) => return cause.clone().into(),
            identify::Error::Joints { .. } => return Self::setting("urdf", error),
            identify::Error::Interrupted => return Self::Interrupted,
            _ => return Self::Data(error),
        };
        match argument {
            Argument::Order => Self::setting("order", problem),
            Argument::Cutoff => Self::setting("cutoff", problem),
            Argument::Delay => Self::setting("input_delay", problem),
            Argument::Periods => Self::setting("period", problem),
            Argument::Hyperparameters => Self::setting("hyperparameters", problem),
            Argument::X => Self::setting("x", problem),
            Argument::U => Self::setting("u", problem),
            Argument::Y => Self::setting("y", problem),
            Argument::Row => Self::setting("row", problem),
            // These are about how many columns the flag names, so the message says so.
            Argument::States => Self::setting("state", error),
            Argument::Inputs => Self::setting("input", error),
            _ => Self::Data(error),
        }
    }
}

impl From<ControlError> for Error {
    fn from(error: ControlError) -> Self {
        match error {
            ControlError::Setting { name, problem } => Self::Setting { name, problem },
            ControlError::Posterior(cause) => cause.into(),
            ControlError::Interrupted => Self::Interrupted,
            other => Self::Control(other),
        }
    }
}

impl From<regression::Error> for Error {
    fn from(error: regression::Error) -> Self {
        match error {
            regression::Error::Posterior(cause) => cause.into(),
            other => Self::Regression(other),
        }
    }
}

impl From<GpError> for Error {
    fn from(error: GpError) -> Self {
        if error == GpError::Interrupted { Self::Interrupted } else { Self::Posterior(error) }
    }
}
