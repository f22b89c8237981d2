//! The answer that the data can't support a model.

use identify::Fitted;
use serde_json::{Value, json};

use crate::files::Sources;
use crate::fit::summary::summary;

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
