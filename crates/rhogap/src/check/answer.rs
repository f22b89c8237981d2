//! A check's answer as a value.

use identify::{Agreement, ChainAgreement, Disagreement, Names};
use serde::{Deserialize, Serialize};

use super::tracking::{Tracking, TubeSummary};
use crate::files::Sources;
use crate::verdict::answer::Verdict;
use crate::verdict::summary::VerdictSummary;

/// Whether a later log agrees with a model, and if not, when and where it first disagrees.
#[derive(Clone, Debug)]
pub struct Check {
    pub(crate) names: Names,
    pub(crate) agreement: Agreement,
    pub(crate) tracking: Option<Tracking>,
    /// What each run is called.
    pub(crate) files: Vec<String>,
    /// How long after a file's first row its run starts. `None` for tables, which have no times.
    pub(crate) start_s: Option<f64>,
    pub(crate) notes: Vec<String>,
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only its report is saved"))]
    pub(crate) sources: Sources,
}

/// What `rhogap check --json` prints. The default is for a log that can't be judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckSummary {
    /// The answer.
    pub agrees: bool,
    /// Why it is no.
    pub reason: Option<String>,
    /// How many rows were judged.
    pub rows: usize,
    /// The figures of each chain.
    pub chains: Vec<ChainAgreement>,
    /// The first stretch that contradicts the model. Its times count from the file's first row.
    pub disagreement: Option<Disagreement>,
    /// The measured error beside the tube, if a task was given.
    pub tube: Option<TubeSummary>,
    /// The verdict on that task.
    pub verdict: Option<VerdictSummary>,
    /// What was assumed, skipped or left out in reading the log.
    pub notes: Vec<String>,
}

impl Check {
    /// Whether the log agrees with the model, and stays inside any certified tube.
    pub fn agrees(&self) -> bool {
        let is_inside = |tracking: &Tracking| tracking.summary().departure.is_none();
        self.agreement.disagreement.is_none() && self.tracking.as_ref().is_none_or(is_inside)
    }

    /// The residuals and the tests on them.
    pub fn agreement(&self) -> &Agreement {
        &self.agreement
    }

    /// The verdict on the task, if one was given.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.tracking.as_ref().map(|tracking| &tracking.verdict)
    }

    /// The disagreement, with its times counted from its file's first row.
    pub(crate) fn disagreement(&self) -> Option<Disagreement> {
        let (mut found, start) =
            (self.agreement.disagreement.clone()?, self.start_s.unwrap_or(0.0));
        (found.time, found.until) = (start + found.time, start + found.until);
        Some(found)
    }
}
