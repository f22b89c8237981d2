//! Whether a learned LDM can be used at a level, and what speaks against it.

use super::held_out::{HeldOut, Summary};
use super::model::LearnedLdm;
use crate::error::Error;
use crate::outcome::{Outcome, Refusal};
use crate::threshold::Threshold;

/// A filter that is stranded on more than one step in twenty is of little use.
const MOST_STRANDED: f64 = 0.05;
/// A filter that keeps fewer of the bad policies' actions than this does little but run its backup.
const FEWEST_KEPT: f64 = 0.02;
/// A held-out share this far below the level is more than chance explains in a few episodes.
const MOST_SHORTFALL: f64 = 0.15;

/// A threshold for a learned LDM, with the held-out evidence for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// The share of the data that the density alone admits.
    pub level: f64,
    /// The threshold at that level, which [`LearnedLdm::filter`] takes.
    pub threshold: Threshold,
    /// The figures on the held-out transitions.
    pub summary: Summary,
    /// Reasons to distrust the estimate.
    pub warnings: Vec<Warning>,
}

/// A reason to distrust a learned LDM. Each message ends with what would help.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// The held-out runs don't look like the fitted ones.
    #[error(
        "Only {:.1}% of the held-out pairs are in the dense set, so new runs won't look like the \
         fitted ones. Record more episodes.",
        100.0 * .dense
    )]
    UnlikeFittedRuns {
        /// The share of the held-out pairs that the density admits.
        dense: f64,
    },
    /// Admitted pairs often lead to where nothing is admitted.
    #[error(
        "{:.1}% of the admitted pairs lead to a state where the backup isn't admitted. Add the states that \
         are missing, or record more.",
        100.0 * .share
    )]
    Stranded {
        /// The share of the admitted pairs that do.
        share: f64,
    },
    /// The filter passes the check by keeping hardly any action.
    #[error(
        "The filter kept only {:.1}% of the actions in the check, so it does little but run its \
         backup. Record runs with more varied actions.",
        100.0 * .kept
    )]
    KeepsLittle {
        /// The share of the actions that it kept.
        kept: f64,
    },
    /// Some rows don't lead to the ones that they are paired with.
    #[error(
        "In {transitions} transitions most of the states jump. If those are resets, mark the rows \
         before them as truncated, or number the episodes."
    )]
    Jumps {
        /// How many there are.
        transitions: usize,
    },
}

impl LearnedLdm {
    /// The threshold at which the density alone admits a share `level` of the safe data, or with
    /// `None` at the level that the fit chose. It is refused if the closed-loop check expects its
    /// filter to fail, or if it admits none of the `held_out` transitions of the fit.
    pub fn assess(
        &self,
        held_out: &HeldOut,
        level: impl Into<Option<f64>>,
    ) -> Result<Outcome<Assessment>, Error> {
        let assessment = self.describe(held_out, level.into().unwrap_or(self.level()))?;
        let Assessment { level, summary: Summary { dense, admitted, .. }, .. } = assessment;
        Ok(match self.checked_filter(level)? {
            _ if admitted == 0.0 => {
                Outcome::Refused(Refusal::NoHeldOutPairAdmitted { level, dense })
            }
            Outcome::Refused(refusal) => Outcome::Refused(refusal),
            Outcome::Accepted(_) => Outcome::Accepted(assessment),
        })
    }

    /// The same figures, whether or not [`assess`](Self::assess) refuses the level.
    pub fn describe(&self, held_out: &HeldOut, level: f64) -> Result<Assessment, Error> {
        let threshold = self.density().threshold(level)?;
        let summary = held_out.summary(threshold);
        let Summary { dense, invariant, .. } = summary;
        let unlike =
            (dense < level - MOST_SHORTFALL).then_some(Warning::UnlikeFittedRuns { dense });
        let share = 1.0 - invariant;
        let stranded = (share > MOST_STRANDED).then_some(Warning::Stranded { share });
        let kept = self.closed_loop().map_or(1.0, |check| check.at(level).kept);
        let idle = (kept < FEWEST_KEPT).then_some(Warning::KeepsLittle { kept });
        let jumps = (held_out.jumps > 0).then_some(Warning::Jumps { transitions: held_out.jumps });
        let warnings = [jumps, unlike, stranded, idle].into_iter().flatten().collect();
        Ok(Assessment { level, threshold, summary, warnings })
    }
}
