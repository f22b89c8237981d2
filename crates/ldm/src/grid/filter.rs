//! The safety filter.

use super::{GridLdm, Method};
use crate::{Error, Threshold};

/// Stands between a policy and the plant, and keeps the pair (state, action) admitted.
#[derive(Clone, Copy, Debug)]
pub struct SafetyFilter<'a> {
    ldm: &'a GridLdm,
    threshold: f64,
}

/// What the filter did with an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a fallback means that the state is outside the admitted set"]
pub enum Verdict {
    /// It was admitted as asked. On a periodic axis, it is wrapped into the axis's range.
    Unchanged,
    /// It was replaced by the nearest admitted action.
    Corrected,
    /// The state has no admitted action, so nothing is promised. The action is now the one whose
    /// successors have the lowest value, and among those the lowest energy, as seen from the
    /// nearest cell.
    Fallback,
}

impl GridLdm {
    /// A filter with a guarantee: after any step that isn't a [`Verdict::Fallback`], no later step
    /// is one, and the energy at every step is within the threshold.
    ///
    /// It refuses an estimate, and a threshold that admits nothing.
    pub fn filter(&self, threshold: Threshold) -> Result<SafetyFilter<'_>, Error> {
        match self.method {
            Method::Sound => self.filter_without_guarantee(threshold),
            _ => Err(Error::NotSound),
        }
    }

    /// The same filter on any LDM. On an estimate, the system can and does escape.
    pub fn filter_without_guarantee(
        &self,
        threshold: Threshold,
    ) -> Result<SafetyFilter<'_>, Error> {
        let (threshold, lowest) = (threshold.energy(), self.lowest);
        if lowest > threshold {
            return Err(Error::NothingAdmitted { threshold, lowest });
        }
        Ok(SafetyFilter { ldm: self, threshold })
    }
}

impl SafetyFilter<'_> {
    /// Replaces `action` by the admitted action that is nearest to it in Euclidean distance.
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
