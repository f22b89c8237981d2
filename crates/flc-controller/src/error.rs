//! Bad input, as opposed to a refusal.

use gp_core::GpError;
use numerics::ArgumentError;
use uniform_bounds::BandError;

/// A request that makes no sense, or a state at which the law has no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// A part of the task is missing or invalid.
    #[error("{name}: {problem}")]
    Setting {
        /// The field of [`TaskSettings`](crate::TaskSettings) at fault. With hyphens for its
        /// underscores, this is the command's flag.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// Another argument is invalid, or past a limit.
    #[error(transparent)]
    Argument(#[from] ArgumentError),
    /// A posterior refused a query.
    #[error(transparent)]
    Posterior(#[from] GpError),
    /// A band's arguments are invalid.
    #[error(transparent)]
    Band(#[from] BandError),
    /// A fill distance's arguments are invalid.
    #[error(transparent)]
    Fill(#[from] fill_distance::Error),
    /// The posteriors don't describe chains of one order with one input each.
    #[error(
        "{chains} chain(s) need as many inputs and 1 to {most} states each, but a posterior has {inputs} input(s) and {states} state(s)"
    )]
    Shape {
        /// The number of posteriors.
        chains: usize,
        /// The states of the one that doesn't fit.
        states: usize,
        /// Its inputs.
        inputs: usize,
        /// The most states that a chain may have.
        most: usize,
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
    /// The law from positions was called with a time and a state.
    #[error(
        "this task's law works from positions, through an observer: call `step(positions)` once a sample. For the law on the full state, give the task a `state_error`"
    )]
    TakesPositions,
    /// The law on the full state was called with positions alone.
    #[error(
        "this task's law works on the full state: call it with the time and the state. For the law from positions, give the task an `observer` and a rate"
    )]
    TakesState,
    /// A prior mean can't be exported.
    #[error("a prior mean has no formula, so it can't be written as C")]
    NoFormula,
    /// The job isn't defined for an arm's model.
    #[error("{job} needs a model that was fitted without a URDF")]
    NotForArm {
        /// What was asked for.
        job: &'static str,
    },
    /// An arm's posterior refused a query.
    #[error(transparent)]
    Arm(#[from] identify::Error),
    /// The progress callback asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl ControlError {
    pub(crate) fn setting(name: &'static str, problem: impl ToString) -> Self {
        Self::Setting { name, problem: problem.to_string() }
    }

    /// For a check whose argument was named after a field of the task.
    pub(crate) fn of_setting(fault: ArgumentError) -> Self {
        Self::setting(fault.name(), fault)
    }
}
