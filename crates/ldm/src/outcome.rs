//! The answers that aren't errors: a refusal, and what a filter did.

use serde::{Deserialize, Serialize};

/// A result, or the reason why the data can't support one. `into_result()?` stops at a refusal.
pub type Outcome<T> = numerics::Outcome<T, Refusal>;

/// Why there is no filter or no model. Each message ends with what would help.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// No state on the grid can be kept within the threshold.
    #[error(
        "nothing is admitted at energy {threshold}, as the lowest value is {lowest}; \
         loosen the threshold, refine further, or widen the range of actions"
    )]
    NothingAdmitted {
        /// The threshold's energy.
        threshold: f64,
        /// The lowest energy at which something is admitted.
        lowest: f64,
    },
    /// A log is too short to learn from.
    #[error(
        "{found} transitions are too few to learn an LDM from. Record at least {needed}, and check \
         that episodes, failures and gaps in time don't cut the log at every row"
    )]
    TooFewTransitions {
        /// The transitions in the log.
        found: usize,
        /// The fewest that would do.
        needed: usize,
    },
    /// A learned LDM admits none of the pairs that it wasn't trained on.
    #[error(
        "at level {level} the LDM admits none of the held-out pairs, though {:.0}% are in the dense \
         set: nothing in the log shows how to stay there. Raise the level, discount the future, or \
         record runs that settle",
        100.0 * .dense
    )]
    NoHeldOutPairAdmitted {
        /// The share of the data that the density alone was asked to admit.
        level: f64,
        /// The share of the held-out pairs that it does admit.
        dense: f64,
    },
    /// Nearly every row of a log comes just before a failure.
    #[error(
        "only {safe} of the {rows} transitions are safe data, as the others fail or come just before \
         a failure. Record runs that don't fail, and don't mark time limits as failures"
    )]
    TooFewSafeTransitions {
        /// The transitions that are safe.
        safe: usize,
        /// The transitions in the log.
        rows: usize,
    },
    /// The closed-loop check expects a learned LDM's filter to fail.
    #[error(
        "at level {level} the filter is expected to fail: in a model of the held-out episodes, {:.0}% \
         of the runs under bad policies left the safe data{}. {}",
        100.0 * .failures,
        .exit.map_or(String::new(), |exit| format!(", most often {exit}")),
        remedy(*.backup_failures, *.passing_level)
    )]
    FailsInClosedLoop {
        /// The share of the data that the density alone was asked to admit.
        level: f64,
        /// The share of the check's episodes that left the safe data.
        failures: f64,
        /// The commonest way in which they did.
        exit: Option<Exit>,
        /// The share that left it under the backup policy alone.
        backup_failures: f64,
        /// A level that passes the check, if there is one.
        passing_level: Option<f64>,
    },
}

fn remedy(backup_failures: f64, passing_level: Option<f64>) -> String {
    match passing_level {
        Some(level) => format!("Use the level {level}, which passes"),
        None => format!(
            "No level passes, and under the backup policy alone {:.0}% left it. Record more episodes, \
             with varied actions and with recoveries. Add any state that is missing, leave out any \
             that only grows, and mark where episodes end",
            100.0 * backup_failures
        ),
    }
}

/// How an episode of the closed-loop check left the safe data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Exit {
    /// A state passed its range in the safe data.
    Range {
        /// Which one, counted from 0.
        state: usize,
    },
    /// The states were each in their range, but together far from any safe row.
    Sparse,
    /// It reached a state like those in which the log's episodes failed.
    Failure,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Range { state } => {
                write!(f, "past the range of state {}", state.saturating_add(1))
            }
            Self::Sparse => f.write_str("for states unlike any in the log"),
            Self::Failure => f.write_str("for states like the log's failures"),
        }
    }
}

/// What a filter did with an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a fallback means that the state is outside the admitted set"]
pub enum Verdict {
    /// It was admitted as asked. On a grid's periodic axis, it is wrapped into the axis's range.
    Unchanged,
    /// It was replaced by an admitted action: the nearest on a grid, or else the backup policy's.
    Corrected,
    /// The state has no admitted action, so nothing is promised. The action is now the filter's best
    /// guess at a way back to the data.
    Fallback,
}
