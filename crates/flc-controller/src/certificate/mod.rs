//! From a model and a task to a certificate, or to a refusal with its cause.

mod assumptions;
mod diagnosis;
mod outcome;
mod prover;
mod refusal;
mod task;
mod tuning;

use gp_core::Progress;

pub use outcome::{Causes, Certificate, Tube};
pub use refusal::{Cause, Excess, Refusal, Unknown};
pub use task::{Band, Task};
pub use tuning::{Tuning, tune};

use crate::{ControlError, Model};
use prover::Prover;

/// Proves how closely the [`Controller`](crate::Controller) for `model` will follow the task's reference.
///
/// The outer error is bad input. The inner one is the answer no, with its cause and what would help.
pub fn certify(
    model: &Model,
    task: &Task,
    progress: Progress,
) -> Result<Result<Certificate, Refusal>, ControlError> {
    task.check(model)?;
    let mut prover = Prover::new(model, task, progress)?;
    match prover.prove(task)? {
        Ok(certificate) => Ok(Ok(certificate)),
        Err(failure) => prover.diagnose(task, failure).map(Err),
    }
}
