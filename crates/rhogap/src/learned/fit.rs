//! Fitting an LDM, and saying how well it did.

use std::fmt;

use ldm::Outcome;
use ldm::learned::{Assessment, HeldOut, LearnedLdm, Options, Stage, Summary, check_level};
use numerics::Progress;
use serde::Serialize;

use super::data::LdmData;
use super::model::LdmModel;
use crate::error::Error;
use crate::refusal::Objection;
use crate::text::{percent, short};

/// The shares of a fit's work that are done when the mixture is chosen, and when the policy is cloned.
const AFTER_DENSITY: f64 = 0.2;
const AFTER_POLICY: f64 = 0.4;

/// The object that `rhogap ldm fit --json` prints. In JSON, NaN is null and an infinity is a string.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LdmSummary {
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
    /// The number of held-out transitions.
    pub holdout_rows: usize,
    /// Their mean log density.
    #[serde(with = "numerics::spelling")]
    pub holdout_log_likelihood: f64,
    /// The share of them that the density admits.
    pub holdout_dense: f64,
    /// The share of them that the LDM admits.
    pub holdout_admitted: f64,
    /// The share of the admitted ones that lead to a state with an admitted action.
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
    /// Always `None`. The object of a refusal has this key alone.
    pub reason: Option<String>,
}

fn accepted<T>(outcome: Outcome<T>) -> Result<T, Error> {
    outcome.into_result().map_err(|refusal| Objection::Ldm(refusal).into())
}

/// A new [`LdmModel`], with its figures on held-out rows.
#[derive(Clone, Debug)]
pub struct LdmFit {
    /// What can be saved.
    pub model: LdmModel,
    pub(crate) held_out: HeldOut,
    pub(crate) assessment: Assessment,
    rows: usize,
    notes: Vec<String>,
}

impl LdmFit {
    /// Fits an LDM, and checks it at a `level`, as in [`LdmModel::score`].
    pub fn new(
        data: &LdmData,
        options: &Options,
        level: f64,
        progress: Progress,
    ) -> Result<Self, Error> {
        check_level(level)?;
        let (ldm, held_out) = accepted(LearnedLdm::fit(&data.transitions, options, |stage| {
            progress(match stage {
                Stage::Density { components } => {
                    AFTER_DENSITY * components as f64 / options.most_components as f64
                }
                Stage::Policy => AFTER_DENSITY.midpoint(AFTER_POLICY),
                Stage::Ldm { step } => {
                    AFTER_POLICY + (1.0 - AFTER_POLICY) * step as f64 / options.steps as f64
                }
                Stage::Check => 1.0,
            })
        })?)?;
        let assessment = accepted(ldm.assess(&held_out, level)?)?;
        let model = LdmModel { origin: data.origin.clone(), ldm, sources: data.sources.clone() };
        Ok(Self {
            model,
            held_out,
            assessment,
            rows: data.transitions.len(),
            notes: data.notes.clone(),
        })
    }

    /// Reasons to doubt the estimate.
    pub fn warnings(&self) -> Vec<String> {
        self.assessment.warnings.iter().map(ToString::to_string).collect()
    }

    /// What was fitted, and its figures on the held-out transitions.
    pub fn summary(&self) -> LdmSummary {
        let (figures, filter) = (self.assessment.summary, self.model.origin.filter.as_ref());
        LdmSummary {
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
            reason: None,
        }
    }

    pub(crate) fn cutoff(&self) -> f64 {
        self.assessment.threshold.energy()
    }

    pub(crate) fn components(&self) -> usize {
        self.model.ldm.density().mixture().components().len()
    }

    /// What was fitted, in sentences.
    pub(crate) fn description(&self) -> Vec<String> {
        let (rows, names) = (self.rows, self.model.names().join(", "));
        let fitted = format!(
            "Learned an LDM over {names} from {rows} transitions. It is an estimate, and guarantees nothing."
        );
        let filtered = self.model.origin.filter.as_ref().map(|filter| {
            let [hz, step, delay] = [filter.cutoff_hz, 0.5 / filter.cutoff_hz, filter.input_delay_s].map(short);
            format!("Positions are filtered at {hz} Hz, a step lasts {step} s, and the input acts {delay} s late.")
        });
        let notes = self.notes.iter().map(|note| format!("Note: {note}."));
        std::iter::once(fitted).chain(filtered).chain(notes).collect()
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
            ("Of those, with an admitted action next", percent(invariant)),
            ("Bellman residual, root mean square", format!("{} nats", short(residual_rms))),
            ("Bellman residual, 99th percentile", format!("{} nats", short(residual_p99))),
        ]
    }
}

impl fmt::Display for LdmFit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.description().iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let (rows, cutoff) = (self.held_out.checks.len(), short(self.cutoff()));
        write!(
            f,
            "On {rows} held-out transitions, at level {} (G ≤ {cutoff}):",
            self.assessment.level
        )?;
        self.evidence().iter().try_for_each(|(name, value)| write!(f, "\n  {name:<40}{value}"))?;
        self.warnings().iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))
    }
}
