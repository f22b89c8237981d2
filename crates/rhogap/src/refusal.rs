//! The answer that the data can't support a model.

use identify::Fitted;
use serde_json::{Value, json};

use crate::files::Sources;
use crate::fit::summary::summary;

/// What stands in the way of a model. Each message ends with what would help.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Objection {
    /// The data can't support a model of f and g.
    #[error(transparent)]
    Model(identify::Refusal),
    #[error(
        "{found} transitions are too few to learn an LDM from. Record at least {needed}, and check \
         that the episode, terminal and time columns don't cut the log at every row"
    )]
    TooFewTransitions { found: usize, needed: usize },
    #[error(
        "at level {level} the LDM admits none of the held-out pairs, though {:.0}% are in the dense \
         set: nothing in the log shows how to stay there. Raise the level, discount the future, or \
         record runs that settle",
        100.0 * .dense
    )]
    NothingAdmitted { level: f64, dense: f64 },
}

/// An [`Objection`], with whatever was fitted before it came to light.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Refusal {
    pub(crate) cause: Objection,
    pub(crate) fitted: Option<Fitted>,
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only a report is saved"))]
    pub(crate) sources: Sources,
}

impl Refusal {
    pub(crate) fn new(cause: Objection) -> Self {
        Self { cause, fitted: None, sources: Sources::default() }
    }

    /// What stands in the way.
    pub fn cause(&self) -> &Objection {
        &self.cause
    }

    /// The keys of [`Fit::summary`](crate::Fit::summary), with the `reason`. Figures that weren't reached are null.
    pub fn summary(&self) -> Value {
        let unfitted = || json!({ "rows": null, "input_delay_s": null, "chains": [] });
        let mut summary = self.fitted.as_ref().map_or_else(unfitted, summary);
        summary["reason"] = self.to_string().into();
        summary
    }
}
