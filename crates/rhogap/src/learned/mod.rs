//! Learning a Lyapunov density model from logs, and scoring pairs with it.

mod data;
mod file;
mod filter;

use std::fmt;
use std::path::Path;

use ldm::learned::{HeldOut, LearnedLdm, Options, Stage, Summary};
use logs::Table;
use serde_json::{Value, json};

use crate::files::Sources;
use crate::text::{number, percent, short};
use crate::{Error, Objection, Progress};
use data::Origin;
pub use data::{LdmColumns, LdmData};

/// A fit is doubted if more of its admitted pairs than this lead to a state with no admitted action.
const MOST_STRANDED: f64 = 0.05;
/// And if the held-out share in the dense set is this far below the level.
const MOST_SHORTFALL: f64 = 0.15;

/// A learned LDM, with the names of its columns. It is an estimate, and guarantees nothing.
#[derive(Clone, Debug)]
pub struct LdmModel {
    origin: Origin,
    ldm: LearnedLdm,
    pub(crate) sources: Sources,
}

/// A model equals its saved copy, which doesn't know the logs' paths.
impl PartialEq for LdmModel {
    fn eq(&self, other: &Self) -> bool {
        (&self.origin, &self.ldm) == (&other.origin, &other.ldm)
    }
}

/// What an [`LdmModel`] says of one pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LdmScore {
    /// E = −log P.
    pub energy: f64,
    /// G: the highest energy that the best future actions are estimated to meet.
    pub ldm: f64,
    /// Whether G is within the level's cutoff.
    pub admitted: bool,
}

impl LdmModel {
    /// The estimate itself, which a planner can take as its constraint.
    pub fn ldm(&self) -> &LearnedLdm {
        &self.ldm
    }

    /// The names of the states, and then of the actions.
    pub fn names(&self) -> Vec<String> {
        [self.origin.states(), self.origin.columns.actions.clone()].concat()
    }

    /// Scores row-major `pairs`. The `level` is the share of the data that the density alone would
    /// admit, and the same cutoff is applied to G.
    pub fn score(&self, pairs: &[f64], level: f64) -> Result<Vec<LdmScore>, Error> {
        let cutoff = self.ldm.density().threshold(level)?.energy();
        let scores = self.ldm.score(pairs)?.into_iter();
        Ok(scores
            .map(|at| LdmScore { energy: at.energy, ldm: at.value, admitted: at.value <= cutoff })
            .collect())
    }

    /// Scores each row of a file with the columns that were fitted. A row of positions that can't be
    /// filtered, because it is repeated or its stretch is too short, is infinite and not admitted.
    pub fn score_file(&self, path: impl AsRef<Path>, level: f64) -> Result<Vec<LdmScore>, Error> {
        let pairs = self.origin.pairs(&Table::read(path)?)?;
        let rows = || pairs.chunks(self.ldm.shape().0 + self.ldm.shape().1);
        let is_known = |pair: &&[f64]| !pair[0].is_nan();
        let known: Vec<f64> = rows().filter(is_known).flatten().copied().collect();
        let mut scores = self.score(&known, level)?.into_iter();
        let unknown = LdmScore { energy: f64::INFINITY, ldm: f64::INFINITY, admitted: false };
        Ok(rows()
            .map(|pair| is_known(&pair).then(|| scores.next()).flatten().unwrap_or(unknown))
            .collect())
    }
}

/// A new [`LdmModel`], with its figures on held-out rows.
#[derive(Clone, Debug)]
pub struct LdmFit {
    /// What can be saved.
    pub model: LdmModel,
    pub(crate) held_out: HeldOut,
    pub(crate) figures: Summary,
    pub(crate) level: f64,
    pub(crate) cutoff: f64,
    rows: usize,
}

impl LdmFit {
    /// Fits an LDM, and checks it at a `level`, as in [`LdmModel::score`].
    pub fn new(
        data: &LdmData,
        options: &Options,
        level: f64,
        progress: Progress,
    ) -> Result<Self, Error> {
        if !(level > 0.0 && level <= 1.0) {
            return Err(Error::setting("level", "it must be above 0 and at most 1"));
        }
        let (ldm, held_out) = LearnedLdm::fit(&data.transitions, options, |stage| {
            progress(match stage {
                Stage::Density { components } => {
                    0.2 * components as f64 / options.most_components as f64
                }
                Stage::Policy => 0.35,
                Stage::Ldm { step } => 0.4 + 0.6 * step as f64 / options.steps as f64,
                Stage::Check => 1.0,
            })
        })?;
        let threshold = ldm.density().threshold(level)?;
        let figures = held_out.summary(threshold);
        if figures.admitted == 0.0 {
            return Err(Objection::NothingAdmitted { level, dense: figures.dense }.into());
        }
        let model = LdmModel { origin: data.origin.clone(), ldm, sources: data.sources.clone() };
        let rows = data.transitions.len();
        Ok(Self { model, held_out, figures, level, cutoff: threshold.energy(), rows })
    }

    /// Reasons to doubt the estimate.
    pub fn warnings(&self) -> Vec<String> {
        let Summary { dense, invariant, .. } = self.figures;
        let unlike = format!(
            "Only {} of the held-out pairs are in the dense set, so new runs won't look like the \
             fitted ones. Record more episodes.",
            percent(dense)
        );
        let stranded = format!(
            "{} of the admitted pairs lead to a state with no admitted action. Add the states that \
             are missing, or record more.",
            percent(1.0 - invariant)
        );
        let doubts = [
            (dense < self.level - MOST_SHORTFALL, unlike),
            (invariant < 1.0 - MOST_STRANDED, stranded),
        ];
        doubts.into_iter().filter_map(|(holds, warning)| holds.then_some(warning)).collect()
    }

    /// The object that `rhogap ldm fit --json` prints.
    pub fn summary(&self) -> Value {
        let (figures, filter) = (self.figures, self.model.origin.filter.as_ref());
        json!({
            "rows": self.rows,
            "columns": self.model.names(),
            "cutoff_hz": filter.map(|filter| filter.cutoff_hz),
            "input_delay_s": filter.map(|filter| filter.input_delay_s),
            "components": self.components(),
            "level": self.level,
            "threshold": self.cutoff,
            "holdout_rows": self.held_out.checks.len(),
            "holdout_log_likelihood": number(figures.log_likelihood),
            "holdout_dense": figures.dense,
            "holdout_admitted": figures.admitted,
            "holdout_invariant": figures.invariant,
            "holdout_bellman_rms": number(figures.residual_rms),
            "holdout_bellman_p99": number(figures.residual_p99),
            "warnings": self.warnings(),
            "reason": null,
        })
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
        std::iter::once(fitted).chain(filtered).collect()
    }

    /// The held-out figures, with their names.
    pub(crate) fn evidence(&self) -> [(&'static str, String); 7] {
        let Summary {
            log_likelihood, dense, admitted, invariant, residual_rms, residual_p99, ..
        } = self.figures;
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
        let (rows, cutoff) = (self.held_out.checks.len(), short(self.cutoff));
        write!(f, "On {rows} held-out transitions, at level {} (G ≤ {cutoff}):", self.level)?;
        self.evidence().iter().try_for_each(|(name, value)| write!(f, "\n  {name:<40}{value}"))?;
        self.warnings().iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))
    }
}

impl From<ldm::Error> for Error {
    fn from(error: ldm::Error) -> Self {
        let name = match error {
            ldm::Error::Interrupted => return Self::Interrupted,
            ldm::Error::TooFewTransitions { found, needed } => {
                return Objection::TooFewTransitions { found, needed }.into();
            }
            ldm::Error::Parameter { name, .. } => name,
            _ => return Self::Ldm(error),
        };
        let flags = [
            ("the level", "level"),
            ("the width", "width"),
            ("the number of steps", "steps"),
            ("the lookahead", "lookahead"),
            ("the discount", "discount"),
            ("the largest mixture", "components"),
            ("the number of states", "state"),
            ("the number of actions", "action"),
        ];
        match flags.into_iter().find(|(parameter, _)| *parameter == name) {
            Some((_, flag)) => Self::setting(flag, error),
            None => Self::Ldm(error),
        }
    }
}
