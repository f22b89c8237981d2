//! The answer that the data can't support a model.

use std::path::PathBuf;

use identify::Fitted;

use crate::fit::summary::FitSummary;

/// What stands in the way of a model. Each message ends with what would help.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Objection {
    /// The data can't support a model of f and g.
    #[error(transparent)]
    Model(identify::Refusal),
    /// The data can't support a learned LDM.
    #[error(transparent)]
    Ldm(ldm::Refusal),
}

/// An [`Objection`], with whatever was fitted before it came to light.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    pub(crate) cause: Objection,
    pub(crate) fitted: Option<Fitted>,
    pub(crate) sources: Vec<PathBuf>,
}

impl Refusal {
    pub(crate) fn new(cause: Objection) -> Self {
        Self { cause, fitted: None, sources: Vec::new() }
    }

    /// What stands in the way.
    pub fn cause(&self) -> &Objection {
        &self.cause
    }

    /// The `reason`, with whatever figures the fit had reached.
    pub fn summary(&self) -> FitSummary {
        let reached = self.fitted.as_ref().map(FitSummary::new).unwrap_or_default();
        let no_chains = reached.chains.is_empty().then_some([]);
        FitSummary { reason: Some(self.to_string()), no_chains, ..reached }
    }
}
