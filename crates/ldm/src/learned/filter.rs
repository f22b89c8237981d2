//! Correcting an action with a learned LDM.

use numerics::check;

use super::model::LearnedLdm;
use crate::error::{Error, check_finite};
use crate::outcome::{Outcome, Refusal, Verdict};
use crate::threshold::Threshold;

/// With no backup, this many actions are tried between the one asked for and the best.
const TRIED: usize = 16;

/// Stands between a policy and the plant, and keeps to actions that a [`LearnedLdm`] admits.
///
/// Like the LDM, it guarantees nothing.
#[derive(Clone, Copy, Debug)]
pub struct LearnedFilter<'a> {
    pub(super) ldm: &'a LearnedLdm,
    pub(super) threshold: Threshold,
}

impl LearnedLdm {
    /// The filter at a level or, with `None`, at the one that the fit chose. If the closed-loop check
    /// expects it to fail there, it is refused.
    pub fn checked_filter(
        &self,
        level: impl Into<Option<f64>>,
    ) -> Result<Outcome<LearnedFilter<'_>>, Error> {
        let level = level.into().unwrap_or(self.level());
        let filter = self.filter(self.density.threshold(level)?);
        Ok(match self.closed_loop().map(|check| (check, check.at(level))) {
            Some((check, runs)) if !runs.passes() => Outcome::Refused(Refusal::FailsInClosedLoop {
                level,
                failures: runs.failure_share(),
                exit: runs.exit,
                backup_failures: check.backup_alone.failure_share(),
                passing_level: check.passing_level(),
            }),
            _ => Outcome::Accepted(filter),
        })
    }

    /// The filter that admits G up to `threshold`, whatever the check found.
    /// [`assess`](Self::assess) gives a threshold that passed it.
    pub fn filter(&self, threshold: Threshold) -> LearnedFilter<'_> {
        LearnedFilter { ldm: self, threshold }
    }
}

impl LearnedFilter<'_> {
    /// The highest G that is admitted.
    pub fn threshold(&self) -> Threshold {
        self.threshold
    }

    /// Replaces an `action` that isn't admitted by the backup policy's. The verdict is a fallback if
    /// that isn't admitted either. It never allocates. On an error, `action` is as it was.
    ///
    /// An LDM that was stored by 0.3 or earlier has no backup. It moves the action in a straight line
    /// towards the one with the lowest G until it is admitted, and does allocate.
    pub fn apply(&self, state: &[f64], action: &mut [f64]) -> Result<Verdict, Error> {
        if self.admits(state, action)? {
            return Ok(Verdict::Unchanged);
        }
        if self.ldm.backed.is_none() {
            return self.move_towards_best(state, action);
        }
        self.back_up(state, action);
        Ok(if self.admits(state, action)? { Verdict::Corrected } else { Verdict::Fallback })
    }

    /// Whether G is within the threshold. It is faster than a score, since it stops once G is not.
    pub fn admits(&self, state: &[f64], action: &[f64]) -> Result<bool, Error> {
        let (states, actions) = self.ldm.shape();
        check::count("state", states, state.len())?;
        check::count("action", actions, action.len())?;
        check_finite("the state", state, states)?;
        check_finite("the action", action, actions)?;
        let Some(backed) = &self.ldm.backed else {
            return Ok(self.first_admitted(&[state, action].concat())?.is_some());
        };
        let (pair, within) = self.ldm.standard(backed, (state, action));
        Ok(within && backed.lookout.admits(&pair, self.threshold.energy()))
    }

    pub(super) fn back_up(&self, state: &[f64], action: &mut [f64]) {
        self.ldm.back_up(state, action, self.threshold.energy());
    }

    fn move_towards_best(&self, state: &[f64], action: &mut [f64]) -> Result<Verdict, Error> {
        let best = self.ldm.best_pairs(state)?;
        let mut pairs = Vec::with_capacity(TRIED * best.len());
        for share in (0..TRIED).rev().map(|steps| steps as f64 / TRIED as f64) {
            let between = |(best, asked): (&f64, &f64)| best + share * (asked - best);
            pairs.extend(state);
            pairs.extend(best[state.len()..].iter().zip(&*action).map(between));
        }
        let first = self.first_admitted(&pairs)?;
        let chosen = &pairs[first.unwrap_or(TRIED - 1) * best.len()..][..best.len()];
        action.copy_from_slice(&chosen[state.len()..]);
        Ok(if first.is_some() { Verdict::Corrected } else { Verdict::Fallback })
    }

    fn first_admitted(&self, pairs: &[f64]) -> Result<Option<usize>, Error> {
        Ok(self.ldm.score(pairs)?.iter().position(|score| score.value <= self.threshold.energy()))
    }
}
