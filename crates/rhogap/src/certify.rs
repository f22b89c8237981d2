//! Certifying a task, or finding the gains that do.

use flc_controller::{Model, Outcome, Task, TaskSettings};
use numerics::Progress;

use crate::error::Error;
use crate::fit::Fit;
use crate::text::at_most;
use crate::verdict::answer::Verdict;

impl Fit {
    /// Proves how closely the feedback-linearising controller on this model will track.
    ///
    /// The answer no is a [`Verdict`] too. An error is a fault in the settings.
    pub fn certify(&self, settings: &TaskSettings, progress: Progress) -> Result<Verdict, Error> {
        let model = self.model()?;
        let task = settings.task(&model)?;
        let outcome = flc_controller::certify(&model, &task, progress)?;
        Ok(self.verdict(&model, settings, task, outcome))
    }

    /// The verdict for the lowest gains that certify the tolerance, or else for those that come closest.
    ///
    /// The settings' `gain` is ignored. Their `lambda` and `observer` are kept if they are given.
    pub fn tune(&self, settings: &TaskSettings, progress: Progress) -> Result<Verdict, Error> {
        let model = self.model()?;
        let tuning = settings.tune(&model, progress)?;
        Ok(Verdict {
            is_tuned: true,
            ..self.verdict(&model, settings, tuning.task, tuning.outcome)
        })
    }

    pub(crate) fn verdict(
        &self,
        model: &Model,
        settings: &TaskSettings,
        task: Task,
        outcome: Outcome,
    ) -> Verdict {
        let mut warnings = self.identified().warnings().to_vec();
        warnings.extend(past_efforts(model, &outcome));
        Verdict {
            names: self.names().clone(),
            settings: settings.completed_by(&task, model),
            task,
            reason: outcome.as_ref().err().map(ToString::to_string),
            outcome,
            is_tuned: false,
            largest_residuals: model
                .evidence()
                .chains
                .iter()
                .map(|chain| chain.largest_residual)
                .collect(),
            warnings,
        }
    }
}

/// A URDF's efforts are often wrong, or in other units than the log's, so they refuse nothing.
fn past_efforts(model: &Model, outcome: &Outcome) -> Vec<String> {
    let Some((arm, certificate)) = model.arm().zip(outcome.as_ref().ok()) else {
        return Vec::new();
    };
    let joints = arm.terms().robot().joints().iter().zip(&certificate.max_input);
    let past = joints.filter_map(|(joint, &size)| {
        let effort = joint.limits.effort.filter(|&effort| size > effort)?;
        Some(format!(
            "the torque of `{}` may reach {}, past the URDF's effort of {effort}. If that is real, give it as the input limit",
            joint.name,
            at_most(size)
        ))
    });
    past.collect()
}
