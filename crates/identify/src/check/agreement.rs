//! What a check finds.

use serde::{Deserialize, Serialize};

use crate::fault::Fault;

/// What is known of the conditions under which a later log was recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckConditions {
    /// From measuring to acting, without the hold. The default is that of the model's log.
    pub delay_s: Option<f64>,
    /// Empty, or for each chain a disturbance that is allowed besides what the model's log showed.
    pub disturbance: Vec<f64>,
}

/// How a later log compares with a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Agreement {
    /// The first stretch that contradicts the model, if any does.
    pub disagreement: Option<Disagreement>,
    /// For each row, its run.
    pub runs: Vec<usize>,
    /// For each row, the seconds after its run's first row. A table's rows count from 1 instead.
    pub times: Vec<f64>,
    /// One for each chain.
    pub chains: Vec<ChainAgreement>,
    /// The logging faults that were left out.
    pub faults: Vec<Fault>,
}

/// How one chain of a later log compares with the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChainAgreement {
    /// For each row, the highest derivative less what the model predicts. A plant at rest has
    /// static friction taken off.
    #[serde(skip)]
    pub residuals: Vec<f64>,
    /// Their root mean square.
    pub rmse: f64,
    /// The same for the model's held-out residuals.
    pub holdout_rmse: f64,
    /// The size of the largest of those.
    pub holdout_peak: f64,
    /// The highest that any test came, as a share of its limit. Above 1 the log disagrees.
    pub score: f64,
    /// The share of the rows that are outside the model's data, or at which its own deviation exceeds
    /// `holdout_rmse`. They count for little.
    pub unknown_share: f64,
}

/// A stretch of a log that contradicts the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Disagreement {
    /// The chain, counted from 0.
    pub chain: usize,
    /// The run, counted from 0.
    pub run: usize,
    /// When the stretch's residuals first stand out, in the units of [`Agreement::times`].
    pub time: f64,
    /// By when the evidence was enough.
    pub until: f64,
    /// The state at `time`.
    pub state: Vec<f64>,
    /// The inputs at `time`.
    pub input: Vec<f64>,
    /// What is wrong.
    #[serde(flatten)]
    pub symptom: Symptom,
}

/// How residuals differ from the model's held-out ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc explains its fields")]
pub enum Symptom {
    /// Their root mean square is `found`, and no held-out stretch as long passed `held_out`.
    Size { found: f64, held_out: f64 },
    /// Their mean is `found`, and held-out stretches as long explain one of size `held_out`.
    Push { found: f64, held_out: f64 },
    /// The highest derivative is this `share` larger than predicted, as with less inertia.
    Response { share: f64 },
    /// They rise by `slope` per unit of speed, as with less friction.
    Damping { slope: f64 },
    /// They rise by `slope` per unit of the chain's own input, as with another motor constant.
    Gain { slope: f64 },
}

/// The rows on which a test first passed its limit.
pub(super) struct Finding {
    pub(super) rows: std::ops::Range<usize>,
    pub(super) symptom: Symptom,
}

/// The results of tests on windows of rows.
#[derive(Default)]
pub(super) struct Tally {
    /// The highest share of a limit.
    pub(super) score: f64,
    /// Of the windows past their limit, the one that ends first.
    pub(super) first: Option<Finding>,
}

impl Tally {
    /// `share` is the test's statistic over its limit.
    pub(super) fn note(&mut self, share: f64, rows: std::ops::Range<usize>, symptom: Symptom) {
        self.score = self.score.max(share);
        if share > 1.0 && self.first.as_ref().is_none_or(|first| rows.end < first.rows.end) {
            self.first = Some(Finding { rows, symptom });
        }
    }
}
