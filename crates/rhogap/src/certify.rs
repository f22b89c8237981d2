//! Certifying a task, or finding the gains that do.

use flc_controller::{Excess, Outcome, Sampling, Task, Tuning};
use gp_core::Progress;

use crate::error::one_each;
use crate::text::short;
use crate::{Error, Fit, TaskSettings, Verdict};

const MISSED: &str =
    "No gains certify the tolerance, and higher ones than the closest do no better.";

impl Fit {
    /// Proves how closely the feedback-linearising controller on this model will track.
    ///
    /// The answer no is a [`Verdict`] too. An error is a fault in the settings.
    pub fn certify(&self, settings: &TaskSettings, progress: Progress) -> Result<Verdict, Error> {
        let task = self.task(settings)?;
        let outcome = flc_controller::certify(&self.model()?, &task, progress)?;
        Ok(self.judged(settings, task, outcome))
    }

    /// The verdict on `task`, given what the prover said.
    pub(crate) fn judged(&self, settings: &TaskSettings, task: Task, outcome: Outcome) -> Verdict {
        let mut verdict = self.verdict(settings, task);
        match outcome {
            Ok(certificate) => verdict.bounds = Some(certificate),
            Err(refusal) => {
                verdict.obstacle = Some((refusal.cause.clone(), refusal.to_string()));
                verdict.bounds = refusal.excess.map(|(_, bounds)| *bounds);
            }
        }
        verdict
    }

    /// The verdict for the lowest gains that certify the tolerance, or else for those that come closest.
    ///
    /// The settings' `gain` is ignored. Their `lambda` is kept if it is given.
    pub fn tune(&self, settings: &TaskSettings, progress: Progress) -> Result<Verdict, Error> {
        if settings.tolerance.is_empty() {
            return Err(Error::setting("tolerance", "give the position error to tune for"));
        }
        let lambdas = (!settings.lambda.is_empty())
            .then(|| one_each("lambda", &settings.lambda, self.posteriors().len(), "chain"))
            .transpose()?;
        let any_gains = TaskSettings { gain: vec![1.0], lambda: vec![1.0], ..settings.clone() };
        let task = self.task(&any_gains)?;
        let tuning = flc_controller::tune(&self.model()?, &task, lambdas.as_deref(), progress)?;
        let mut verdict = self.verdict(settings, task);
        let found = match tuning {
            Tuning::Met { gains, certificate } => Some((gains, certificate)),
            Tuning::Missed { best, limit } => {
                let reason = match (&best, &limit.excess) {
                    (None, _) => format!("No gains give a bound within the limits. {limit}"),
                    (Some(_), Some((Excess::Tolerance { .. }, _))) => {
                        format!("{MISSED} {}", limit.cause)
                    }
                    (Some(_), _) => format!("{MISSED} {limit}"),
                };
                verdict.obstacle = Some((limit.cause, reason));
                best
            }
        };
        let (gains, bounds) = found.unzip();
        verdict.task.tracking.gains = gains.unwrap_or_default();
        Ok(Verdict { bounds, tuned: true, ..verdict })
    }

    /// A verdict that is yet to be given its outcome.
    fn verdict(&self, settings: &TaskSettings, task: Task) -> Verdict {
        let mut notes = Vec::new();
        if settings.disturbance.is_empty() {
            notes.push(
                "The bound on w is the largest held-out residual, since a log can't tell noise \
                 from disturbance. Nothing worse happens than the log shows."
                    .into(),
            );
        }
        if self.identified.evidence().prior_given {
            notes.push(
                "The model is the plain one, with no floors or trends. Its likelihood's maximum can \
                 claim to know g better than the data does."
                    .into(),
            );
        }
        if let Some(log) = self.sampling() {
            notes.push(format!(
                "The rows were estimated from positions filtered at {} Hz. The plant has no faster \
                 dynamics that the controller would excite.",
                short(log.cutoff_hz)
            ));
        }
        let delay = if let Sampling::Sampled { delay, .. } = task.sampling { delay } else { 0.0 };
        if delay < self.logged_delay() {
            notes.push(format!(
                "The log's inputs acted {} s late, besides their hold. The controller's hardware \
                 is quicker than that, as was stated.",
                short(self.logged_delay())
            ));
        }
        notes.extend(
            crate::fit::findings::periods(&self.identified)
                .map(|period| format!("In f and g, {period}.")),
        );
        let warnings = self.identified.warnings().to_vec();
        Verdict {
            names: self.names().clone(),
            task,
            bounds: None,
            obstacle: None,
            tuned: false,
            notes,
            warnings,
        }
    }
}
