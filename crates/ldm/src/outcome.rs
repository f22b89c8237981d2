//! The answers that aren't errors: a refusal, and what a filter did.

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
}

/// What a filter did with an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a fallback means that the state is outside the admitted set"]
pub enum Verdict {
    /// It was admitted as asked. On a grid's periodic axis, it is wrapped into the axis's range.
    Unchanged,
    /// It was replaced by an admitted action.
    Corrected,
    /// The state has no admitted action, so nothing is promised. The action is now the filter's best
    /// guess at a way back to the data.
    Fallback,
}
