//! Correcting an action with a learned LDM.

use ldm::Verdict;

use crate::error::require_count;
use crate::{Error, LdmModel};

/// The actions tried between the one asked for and the best.
const TRIED: usize = 16;

impl LdmModel {
    /// Moves an `action` that isn't admitted at the `level` in a straight line towards the one with
    /// the lowest G, and stops at the first that is. If none is, it takes the lowest as a fallback.
    ///
    /// Like the LDM, this guarantees nothing. On an error, `action` is as it was.
    pub fn filter(&self, state: &[f64], action: &mut [f64], level: f64) -> Result<Verdict, Error> {
        let (states, actions) = self.ldm.shape();
        require_count("state", state.len(), states, "state")?;
        require_count("action", action.len(), actions, "action")?;
        if self.score(&[state, action].concat(), level)?[0].admitted {
            return Ok(Verdict::Unchanged);
        }
        let best = self.ldm.best_pairs(state)?;
        let mut pairs = Vec::with_capacity(TRIED * best.len());
        for share in (0..TRIED).rev().map(|steps| steps as f64 / TRIED as f64) {
            let between = |(best, asked): (&f64, &f64)| best + share * (asked - best);
            pairs.extend(state);
            pairs.extend(best[states..].iter().zip(&*action).map(between));
        }
        let first = self.score(&pairs, level)?.iter().position(|score| score.admitted);
        action
            .copy_from_slice(&pairs[first.unwrap_or(TRIED - 1) * best.len()..][states..best.len()]);
        Ok(if first.is_some() { Verdict::Corrected } else { Verdict::Fallback })
    }
}
