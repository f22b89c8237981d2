//! Correcting an action with a learned LDM.

use numerics::check;

use super::model::LearnedLdm;
use crate::error::Error;
use crate::outcome::Verdict;
use crate::threshold::Threshold;

/// The actions tried between the one asked for and the best. They are scored in one batch.
const TRIED: usize = 16;

/// Stands between a policy and the plant, and keeps to actions that a [`LearnedLdm`] admits.
///
/// Like the LDM, it guarantees nothing.
#[derive(Clone, Copy, Debug)]
pub struct LearnedFilter<'a> {
    ldm: &'a LearnedLdm,
    threshold: Threshold,
}

impl LearnedLdm {
    /// The filter that admits G up to `threshold`. [`assess`](Self::assess) gives one that was checked.
    pub fn filter(&self, threshold: Threshold) -> LearnedFilter<'_> {
        LearnedFilter { ldm: self, threshold }
    }
}

impl LearnedFilter<'_> {
    /// Moves an `action` that isn't admitted in a straight line towards the one with the lowest G, and
    /// stops at the first that is. If none is, the one with the lowest G is the fallback.
    ///
    /// It allocates a few small buffers. On an error, `action` is as it was.
    pub fn apply(&self, state: &[f64], action: &mut [f64]) -> Result<Verdict, Error> {
        let (states, actions) = self.ldm.shape();
        check::count("state", states, state.len())?;
        check::count("action", actions, action.len())?;
        if self.first_admitted(&[state, action].concat())?.is_some() {
            return Ok(Verdict::Unchanged);
        }
        let best = self.ldm.best_pairs(state)?;
        let mut pairs = Vec::with_capacity(TRIED * best.len());
        for share in (0..TRIED).rev().map(|steps| steps as f64 / TRIED as f64) {
            let between = |(best, asked): (&f64, &f64)| best + share * (asked - best);
            pairs.extend(state);
            pairs.extend(best[states..].iter().zip(&*action).map(between));
        }
        let first = self.first_admitted(&pairs)?;
        let chosen = &pairs[first.unwrap_or(TRIED - 1) * best.len()..][..best.len()];
        action.copy_from_slice(&chosen[states..]);
        Ok(if first.is_some() { Verdict::Corrected } else { Verdict::Fallback })
    }

    fn first_admitted(&self, pairs: &[f64]) -> Result<Option<usize>, Error> {
        Ok(self.ldm.score(pairs)?.iter().position(|score| score.value <= self.threshold.energy()))
    }
}
