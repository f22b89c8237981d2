//! Whether a learned LDM can be used at a level, and what speaks against it.

use super::held_out::{HeldOut, Summary};
use super::model::LearnedLdm;
use crate::error::Error;
use crate::outcome::{Outcome, Refusal};
use crate::threshold::Threshold;

/// A filter that is stranded on more than one step in twenty is of little use.
const MOST_STRANDED: f64 = 0.05;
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
        "{:.1}% of the admitted pairs lead to a state with no admitted action. Add the states that \
         are missing, or record more.",
        100.0 * .share
    )]
    Stranded {
        /// The share of the admitted pairs that do.
        share: f64,
    },
}

impl LearnedLdm {
    /// Chooses the threshold at which the density alone admits a share `level` of the data, and checks
    /// it on the `held_out` transitions of the fit. If it admits none of them, it is refused.
    pub fn assess(&self, held_out: &HeldOut, level: f64) -> Result<Outcome<Assessment>, Error> {
        let threshold = self.density().threshold(level)?;
        let summary = held_out.summary(threshold);
        let Summary { dense, admitted, invariant, .. } = summary;
        if admitted == 0.0 || admitted.is_nan() {
            return Ok(Outcome::Refused(Refusal::NoHeldOutPairAdmitted { level, dense }));
        }
        let unlike =
            (dense < level - MOST_SHORTFALL).then_some(Warning::UnlikeFittedRuns { dense });
        let share = 1.0 - invariant;
        let stranded = (share > MOST_STRANDED).then_some(Warning::Stranded { share });
        let warnings = unlike.into_iter().chain(stranded).collect();
        Ok(Outcome::Accepted(Assessment { level, threshold, summary, warnings }))
    }
}
