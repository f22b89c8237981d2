//! The answer for one task.

use numerics::Progress;

use super::failure::Failure;
use super::prover::Prover;
use super::refusal::{Cause, Excess, Outcome, Refusal};
use super::search::{Family, Goal};
use crate::error::ControlError;
use crate::forecast::{self, outcome::Forecast};
use crate::law::design::{Design, mean_slopes};
use crate::model::Model;
use crate::nearby::Nearby;
use crate::pace::Pace;
use crate::task::resolved::Task;

/// A certificate takes about twice this many passes over its task.
const HALFWAY: f64 = 3.0;

/// Proves how closely the task's [`Controller`](crate::Controller::for_task) will follow its reference.
///
/// The outer error is bad input. The inner one is the answer no, with its cause and what would help.
pub fn certify(model: &Model, task: &Task, progress: Progress) -> Result<Outcome, ControlError> {
    Prover::new(model, task, &Pace::new(progress, HALFWAY))?.answer_with_remedies(task)
}

/// [`certify`] with no search for remedies.
pub(crate) fn certify_briefly(
    model: &Model,
    task: &Task,
    progress: Progress,
) -> Result<Outcome, ControlError> {
    Prover::new(model, task, &Pace::new(progress, HALFWAY))?.answer(task)
}

/// Simulates the task's controller on plants drawn from the posterior, and proves nothing.
///
/// Every certificate and refusal carries this. By itself it has no limit on the number of states.
/// `None` if the reference is undefined somewhere.
pub fn forecast(
    model: &Model,
    task: &Task,
    progress: Progress,
) -> Result<Option<Forecast>, ControlError> {
    task.check(model)?;
    let design = Design::new(model, task, &mean_slopes(model, task)?)?;
    forecast::run(model, task, &design, &Nearby::all(model, task)?, &Pace::new(progress, 0.5))
}

impl Prover<'_> {
    /// The certificate, or a refusal with its cause and its remedies. It spends δ.
    pub(super) fn answer_with_remedies(&mut self, task: &Task) -> Result<Outcome, ControlError> {
        let mut outcome = self.answer(task)?;
        match &mut outcome {
            Err(refusal) if refusal.cause.is_of_reference() => {
                refusal.remedies.extend(self.remedy(task, &refusal.cause, None)?);
            }
            Err(refusal) => self.add_remedies(task, refusal)?,
            Ok(_) => {}
        }
        Ok(outcome)
    }

    /// The certificate, or a refusal with its cause but no remedies. It spends δ.
    pub(super) fn answer(&mut self, task: &Task) -> Result<Outcome, ControlError> {
        let forecast = self.forecast(task)?;
        let failure = match self.prove(task, forecast.as_ref())? {
            Ok(certificate) => return Ok(Ok(certificate)),
            Err(failure) => failure,
        };
        let cause = self
            .fault_of_reference(task, &failure)
            .map_or_else(|| self.cause(task, &failure), Ok)?;
        let excess = if let Failure::Excess(excess, bounds) = failure {
            Some((excess, bounds))
        } else {
            None
        };
        let forecast = forecast.map(Box::new);
        Ok(Err(Refusal { cause, excess, gains_limited_by: None, remedies: Vec::new(), forecast }))
    }

    /// Other gains if any will do, and a change that removes the cause.
    fn add_remedies(&mut self, task: &Task, refusal: &mut Refusal) -> Result<(), ControlError> {
        let family = Family::around(self.model, task);
        let trials = self.explore(task, &family, Goal::Pass)?;
        let other_gains = trials.passing().map(|(scale, _)| family.at(task, scale));
        refusal
            .remedies
            .extend(other_gains.iter().map(|found| self.offer(Vec::new(), Some(found))));
        let is_too_wide = matches!(refusal.excess, Some((Excess::Tolerance { .. }, _)));
        if !is_too_wide || matches!(refusal.cause, Cause::Sampling { .. }) {
            refusal.remedies.extend(self.remedy(task, &refusal.cause, None)?);
        }
        if refusal.remedies.is_empty() {
            let limit = if is_too_wide {
                self.limit_on_gains(task, &family, &trials)?
            } else {
                refusal.cause.clone()
            };
            refusal.remedies.extend(self.remedy(task, &limit, Some(&family))?);
            refusal.gains_limited_by = is_too_wide.then(|| Box::new(limit));
        }
        Ok(())
    }
}
