//! The answer that the data can't support a model.

use serde_json::{Value, json};

use crate::Fit;

/// What stands in the way of a model. Each message ends with what would help. Chains count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Objection {
    #[error(transparent)]
    Screening(logs::Refusal),
    #[error(
        "the plant is not of the form f(x) + g(x) u: on held-out rows of chain {chain}, the error \
         is {:.0}% of the spread of the highest derivative. Check the columns and the order, add \
         the states that are missing, or excite the plant well above its noise",
        100.0 * .unexplained
    )]
    Unexplained { chain: usize, unexplained: f64 },
    #[error(
        "the plant is not of a form that feedback can linearise: {gain} changes sign, on {:.0}% of \
         the rows. Fit only the region where the input keeps its direction, or check for missing \
         states",
        100.0 * .share
    )]
    GainChangesSign { gain: &'static str, share: f64 },
    #[error(
        "the data does not identify g: the band on {gain} holds zero on {:.0}% of the rows. Record \
         with stronger excitation that is independent of the state, such as a multisine or random \
         steps",
        100.0 * .share
    )]
    GainMayVanish { gain: &'static str, share: f64 },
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
    /// Only for showing: it must never be saved or certified.
    pub(crate) fit: Option<Fit>,
}

impl Refusal {
    /// What stands in the way.
    pub fn cause(&self) -> &Objection {
        &self.cause
    }

    /// The keys of [`Fit::summary`], with the `reason`. Figures that weren't reached are null.
    pub fn summary(&self) -> Value {
        let unfitted = || json!({ "rows": null, "input_delay_s": null, "chains": [] });
        let mut summary = self.fit.as_ref().map_or_else(unfitted, Fit::summary);
        summary["reason"] = self.to_string().into();
        summary
    }
}
