//! Fitting an LDM, and saying how well it did.

use std::fmt;

use ldm::Refusal;
use ldm::learned::{
    Assessment, ClosedLoop, HeldOut, LearnedLdm, Method, Options, Runs, Stage, Summary,
};
use numerics::Progress;
use serde::Serialize;

use super::data::LdmData;
use super::model::{LdmModel, accepted};
use crate::error::Error;
use crate::refusal::Objection;
use crate::text::{percent, short};

/// The shares of the longest fit's work that are done when the plant is modelled, when the mixture is
/// chosen, and when fitted iteration ends.
const AFTER_DYNAMICS: f64 = 0.1;
const AFTER_DENSITY: f64 = 0.3;
const AFTER_ITERATION: f64 = 0.85;

/// The closed-loop check at one level.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LdmLevel {
    /// The share of the safe data that the density alone admits.
    pub level: f64,
    /// The share of the check's episodes that left the safe data.
    pub failures: f64,
    /// The share of the bad policies' actions that the filter kept.
    pub kept: f64,
    /// Whether the filter may be used at this level.
    pub passes: bool,
}

/// The object that `rhogap ldm fit --json` prints. In JSON, NaN is null and an infinity is a string.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LdmSummary {
    /// The share of the closed-loop check's episodes that left the safe data, at the `level`.
    pub check_failures: f64,
    /// The share of the actions that the filter kept in them.
    pub check_kept: f64,
    /// The check's episodes at each level.
    pub check_episodes: usize,
    /// The check at every level that was run.
    pub check_levels: Vec<LdmLevel>,
    /// Where G comes from.
    pub method: Method,
    /// The steps of a rollout.
    pub horizon: usize,
    /// The states that are constant, or follow from another.
    pub unused_states: Vec<String>,
    /// The number of transitions, held-out ones included.
    pub rows: usize,
    /// The names of the states, and then of the actions.
    pub columns: Vec<String>,
    /// The cutoff of the filter that gave velocities, if the log held positions.
    pub cutoff_hz: Option<f64>,
    /// How late the logged action acts, if the log held positions.
    pub input_delay_s: Option<f64>,
    /// The number of Gaussians in the density.
    pub components: usize,
    /// The share of the data that the density alone admits.
    pub level: f64,
    /// The highest G that is admitted at that level.
    pub threshold: f64,
    /// The number of safe held-out transitions that were scored.
    pub holdout_rows: usize,
    /// Their mean log density.
    #[serde(with = "numerics::spelling")]
    pub holdout_log_likelihood: f64,
    /// The share of them that the density admits.
    pub holdout_dense: f64,
    /// The share of them that the LDM admits.
    pub holdout_admitted: f64,
    /// The share of the admitted ones that lead to a state where the backup is admitted.
    pub holdout_invariant: f64,
    /// The root mean square by which G misses its own recursion over one step, in nats.
    #[serde(with = "numerics::spelling")]
    pub holdout_bellman_rms: f64,
    /// The 99th percentile of the rise in G over one step, in nats.
    #[serde(with = "numerics::spelling")]
    pub holdout_bellman_p99: f64,
    /// Reasons to doubt the estimate.
    pub warnings: Vec<String>,
    /// Counts of the logged rows that were dropped, merged or reordered.
    pub notes: Vec<String>,
    /// Why the filter is refused, if it is. Where nothing could be fitted, the object has this key alone.
    pub reason: Option<String>,
}

/// A new [`LdmModel`], with its figures on held-out rows.
#[derive(Clone, Debug)]
pub struct LdmFit {
    /// What can be saved.
    pub model: LdmModel,
    pub(crate) held_out: HeldOut,
    pub(crate) assessment: Assessment,
    pub(crate) check: ClosedLoop,
    refusal: Option<Refusal>,
    rows: usize,
    notes: Vec<String>,
}

impl LdmFit {
    /// Fits an LDM, and checks its filter in closed loop. One that is expected to fail is refused.
    ///
    /// With no `level` here or in the `options`, the check chooses it.
    pub fn new(
        data: &LdmData,
        options: &Options,
        level: impl Into<Option<f64>>,
        progress: Progress,
    ) -> Result<Self, Error> {
        let options = Options { level: level.into().or(options.level), ..options.clone() };
        let fit = Self::even_if_failing(data, &options, progress)?;
        fit.refusal.map_or(Ok(fit), |refusal| Err(Objection::Ldm(refusal).into()))
    }

    /// The same, but a filter that is expected to fail comes back with its [`refusal`](Self::refusal).
    /// Its LDM still scores pairs, and may serve a planner.
    pub fn even_if_failing(
        data: &LdmData,
        options: &Options,
        progress: Progress,
    ) -> Result<Self, Error> {
        let mut done = 0.0;
        let between = |from: f64, to: f64, part: usize, whole: usize| {
            from + (to - from) * part as f64 / whole as f64
        };
        let (ldm, held_out) = accepted(LearnedLdm::fit(&data.transitions, options, |stage| {
            done = f64::max(
                done,
                match stage {
                    Stage::Policy | Stage::Dynamics => 0.0,
                    Stage::Check => AFTER_DYNAMICS,
                    Stage::Density { components } => {
                        between(AFTER_DYNAMICS, AFTER_DENSITY, components, options.most_components)
                    }
                    Stage::Ldm { step } => {
                        between(AFTER_DENSITY, AFTER_ITERATION, step, options.steps)
                    }
                },
            );
            progress(done)
        })?)?;
        let refusal = ldm.assess(&held_out, None)?.into_result().err();
        if let Some(useless @ Refusal::NoHeldOutPairAdmitted { .. }) = refusal {
            return Err(Objection::Ldm(useless).into());
        }
        Ok(Self {
            assessment: ldm.describe(&held_out, ldm.level())?,
            check: ldm.closed_loop().expect("a new LDM is checked").clone(),
            model: LdmModel { origin: data.origin.clone(), ldm, sources: data.sources.clone() },
            held_out,
            refusal,
            rows: data.transitions.len(),
            notes: data.notes.clone(),
        })
    }

    /// Why the filter is refused at the fit's level, if it is.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    /// Reasons to doubt the estimate.
    pub fn warnings(&self) -> Vec<String> {
        self.assessment.warnings.iter().map(ToString::to_string).collect()
    }

    /// What was fitted, and its figures on the held-out transitions.
    pub fn summary(&self) -> LdmSummary {
        let (figures, filter) = (self.assessment.summary, self.model.origin.filter.as_ref());
        let runs = self.check.at(self.check.level);
        let level = |&(level, runs): &(f64, Runs)| LdmLevel {
            level,
            failures: runs.failure_share(),
            kept: runs.kept,
            passes: runs.passes(),
        };
        LdmSummary {
            check_failures: runs.failure_share(),
            check_kept: runs.kept,
            check_episodes: runs.episodes,
            check_levels: self.check.levels.iter().map(level).collect(),
            method: self.model.ldm.method(),
            horizon: self.model.ldm.horizon(),
            unused_states: self.unused_states(),
            rows: self.rows,
            columns: self.model.names(),
            cutoff_hz: filter.map(|filter| filter.cutoff_hz),
            input_delay_s: filter.map(|filter| filter.input_delay_s),
            components: self.components(),
            level: self.assessment.level,
            threshold: self.cutoff(),
            holdout_rows: self.held_out.checks.len(),
            holdout_log_likelihood: figures.log_likelihood,
            holdout_dense: figures.dense,
            holdout_admitted: figures.admitted,
            holdout_invariant: figures.invariant,
            holdout_bellman_rms: figures.residual_rms,
            holdout_bellman_p99: figures.residual_p99,
            warnings: self.warnings(),
            notes: self.notes.clone(),
            reason: self.refusal.map(|refusal| refusal.to_string()),
        }
    }

    pub(crate) fn cutoff(&self) -> f64 {
        self.assessment.threshold.energy()
    }

    pub(crate) fn components(&self) -> usize {
        self.model.ldm.density().mixture().components().len()
    }

    fn unused_states(&self) -> Vec<String> {
        let states = self.model.origin.states().into_iter().enumerate();
        let unused = states.filter(|(at, _)| !self.model.ldm.used_states().contains(at));
        unused.map(|(_, name)| name).collect()
    }

    /// What the closed-loop check found, in one sentence or two.
    pub(crate) fn answer(&self) -> String {
        let (level, runs) = (self.check.level, self.check.at(self.check.level));
        match self.refusal {
            Some(refusal) => format!("Refused: {refusal}."),
            None => format!(
                "At level {level} the filter is expected to hold: in a model of the held-out episodes, \
                 {} of {} runs under bad policies left the safe data, and it kept {} of their actions.",
                runs.failures,
                runs.episodes,
                percent(runs.kept)
            ),
        }
    }

    /// For each level that was checked: the level, its failures, the share kept, and a remark.
    pub(crate) fn levels(&self) -> Vec<[String; 4]> {
        let row = |&(level, runs): &(f64, Runs)| {
            let remark = match (runs.passes(), level == self.check.level) {
                (true, true) => "the default",
                (true, false) => "",
                (false, _) => "refused",
            };
            let failures = format!("{} of {}", runs.failures, runs.episodes);
            [level.to_string(), failures, percent(runs.kept), remark.into()]
        };
        self.check.levels.iter().map(row).collect()
    }

    /// What was fitted, in sentences.
    pub(crate) fn description(&self) -> Vec<String> {
        let (rows, names) = (self.rows, self.model.names().join(", "));
        let fitted = format!(
            "Learned an LDM over {names} from {rows} transitions. It is an estimate, and guarantees nothing."
        );
        let ldm = &self.model.ldm;
        let rollouts = |backup| {
            format!(
                "G is the highest energy in {} steps: the action, and then {backup}.",
                ldm.horizon()
            )
        };
        let method = match ldm.method() {
            Method::Linear => rollouts("a linear backup policy"),
            Method::Cloned => rollouts("the clone of the log's policy"),
            Method::Learned => rollouts("a learned backup policy"),
            Method::Iteration => {
                "G comes from fitted iteration, with a learned backup policy.".into()
            }
        };
        let unused = Some(self.unused_states().join(", ")).filter(|names| !names.is_empty());
        let unused = unused.map(|names| {
            format!("Left out, as constant or following from another state: {names}.")
        });
        let filtered = self.model.origin.filter.as_ref().map(|filter| {
            let [hz, step, delay] = [filter.cutoff_hz, 0.5 / filter.cutoff_hz, filter.input_delay_s].map(short);
            format!("Positions are filtered at {hz} Hz, a step lasts {step} s, and the input acts {delay} s late.")
        });
        let notes = self.notes.iter().map(|note| format!("Note: {note}."));
        [fitted, method].into_iter().chain(unused).chain(filtered).chain(notes).collect()
    }

    /// The held-out figures, with their names.
    pub(crate) fn evidence(&self) -> [(&'static str, String); 7] {
        let Summary {
            log_likelihood, dense, admitted, invariant, residual_rms, residual_p99, ..
        } = self.assessment.summary;
        [
            ("Gaussians in the mixture", self.components().to_string()),
            ("Mean log-likelihood", short(log_likelihood)),
            ("Pairs that the density admits", percent(dense)),
            ("Pairs that the LDM admits", percent(admitted)),
            ("Of those, with the backup admitted next", percent(invariant)),
            ("Bellman residual, root mean square", format!("{} nats", short(residual_rms))),
            ("Bellman residual, 99th percentile", format!("{} nats", short(residual_p99))),
        ]
    }
}

impl fmt::Display for LdmFit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.answer())?;
        let head = ["Level", "Failures", "Actions kept", ""].map(String::from);
        for [level, failures, kept, remark] in [head].into_iter().chain(self.levels()) {
            writeln!(f, "{}", format!("  {level:<8}{failures:>9}{kept:>15}  {remark}").trim_end())?;
        }
        self.description().iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let (rows, cutoff) = (self.held_out.checks.len(), short(self.cutoff()));
        write!(
            f,
            "On {rows} safe held-out transitions, at level {} (G ≤ {cutoff}):",
            self.assessment.level
        )?;
        self.evidence().iter().try_for_each(|(name, value)| write!(f, "\n  {name:<40}{value}"))?;
        self.warnings().iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))
    }
}
