//! The safety filter.

use super::solution::{GridLdm, Method};
use crate::error::Error;
use crate::outcome::{Outcome, Refusal, Verdict};
use crate::threshold::Threshold;

/// Stands between a policy and the plant, and keeps the pair (state, action) admitted.
#[derive(Clone, Copy, Debug)]
pub struct SafetyFilter<'a> {
    ldm: &'a GridLdm,
    threshold: f64,
}

impl GridLdm {
    /// A filter with a guarantee: after any step that isn't a [`Verdict::Fallback`], no later step
    /// is one, and the energy at every step is within the threshold.
    ///
    /// A threshold that admits nothing is refused. Asking this of an estimate is an error.
    pub fn filter(&self, threshold: Threshold) -> Result<Outcome<SafetyFilter<'_>>, Error> {
        match self.method {
            Method::Sound => Ok(self.filter_without_guarantee(threshold)),
            _ => Err(Error::NotSound),
        }
    }

    /// The same filter on any LDM. On an estimate, the system can and does escape.
    pub fn filter_without_guarantee(&self, threshold: Threshold) -> Outcome<SafetyFilter<'_>> {
        let (threshold, lowest) = (threshold.energy(), self.lowest);
        if lowest > threshold {
            return Outcome::Refused(Refusal::NothingAdmitted { threshold, lowest });
        }
        Outcome::Accepted(SafetyFilter { ldm: self, threshold })
    }
}

impl SafetyFilter<'_> {
    /// Replaces `action` by the admitted action that is nearest to it in Euclidean distance.
    ///
    /// If there is none, the fallback is the action whose successors have the lowest value, and among
    /// those the lowest energy, as seen from the nearest cell.
    ///
    /// It takes one pass over the actions and never allocates. On an error, such as a NaN, `action`
    /// is as it was.
    pub fn apply(&self, state: &[f64], action: &mut [f64]) -> Result<Verdict, Error> {
        let ldm = self.ldm;
        ldm.check_action(action)?;
        let nearest = ldm.cell(state)?.and_then(|cell| {
            let admitted = ldm.choices(cell).filter(|&(value, _)| value <= self.threshold);
            let measured = admitted.map(|(_, sides)| (ldm.distance(action, sides), sides));
            measured.min_by(|a, b| a.0.total_cmp(&b.0))
        });
        let Some((distance, sides)) = nearest else {
            let fallback = ldm.table.fallbacks[ldm.partition.nearest_cell(state)];
            let sides = ldm.action_box(fallback as usize);
            action.iter_mut().zip(sides).for_each(|(value, side)| *value = side.mid());
            return Ok(Verdict::Fallback);
        };
        for ((value, &side), axis) in action.iter_mut().zip(sides).zip(&ldm.grid.actions) {
            *value = axis.project(*value, side).0;
        }
        Ok(if distance == 0.0 { Verdict::Unchanged } else { Verdict::Corrected })
    }
}
