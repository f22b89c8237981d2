//! The answer as a value.

use flc_controller::{Cause, Certificate, Forecast, Outcome, Task, TaskSettings};
use identify::Names;

/// Whether a task is certified: the bounds if so, and the reason if not.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub(crate) names: Names,
    pub(crate) settings: TaskSettings,
    pub(crate) task: Task,
    pub(crate) outcome: Outcome,
    pub(crate) reason: Option<String>,
    /// Whether the gains were searched for.
    pub(crate) is_tuned: bool,
    pub(crate) largest_residuals: Vec<f64>,
    pub(crate) warnings: Vec<String>,
}

impl Verdict {
    /// Whether bounds were proven, and are within the task's limits.
    pub fn is_certified(&self) -> bool {
        self.outcome.is_ok()
    }

    /// The certificate, or the refusal with its cause and its remedies.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// The proven bounds, even if they pass the task's tolerance or input limit.
    pub fn bounds(&self) -> Option<&Certificate> {
        match &self.outcome {
            Ok(certificate) => Some(certificate),
            Err(refusal) => refusal.excess.as_ref().map(|(_, bounds)| &**bounds),
        }
    }

    /// What the loop did in simulation. `None` if the reference is undefined.
    pub fn forecast(&self) -> Option<&Forecast> {
        match &self.outcome {
            Ok(certificate) => Some(&certificate.forecast),
            Err(refusal) => refusal.forecast.as_deref(),
        }
    }

    /// What stands in the way, if the task isn't certified.
    pub fn cause(&self) -> Option<&Cause> {
        self.outcome.as_ref().err().map(|refusal| &refusal.cause)
    }

    /// The same in words, with what would help.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The task, with the gains that tuning found.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The same as settings, for [`Fit::controller`](crate::Fit::controller). Their `observer` is
    /// empty only for the law on the full state.
    pub fn settings(&self) -> &TaskSettings {
        &self.settings
    }

    /// What the bounds rest on, a sentence or two each.
    pub fn assumptions(&self) -> Vec<String> {
        let assumptions = self.bounds().into_iter().flat_map(|bounds| &bounds.assumptions);
        assumptions.map(ToString::to_string).collect()
    }

    pub(crate) fn order(&self) -> usize {
        self.names.order()
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = &String> {
        self.names.states.iter().step_by(self.order())
    }
}
