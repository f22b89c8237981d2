//! The learned LDM.

use rayon::prelude::*;

use super::closed_loop::ClosedLoop;
use super::constraint::Constraint;
use super::density::LearnedDensity;
use super::lanes::Row;
use super::lookout::Lookout;
use super::network::{Network, Tape};
use super::options::Method;
use super::policy::Policy;
use super::score::Score;
use super::search::Iterated;
use crate::error::{Error, check_finite};

/// Rows per task.
const CHUNK: usize = 256;
/// The level of an LDM that was stored before fits chose one.
const FIRST_VERSIONS_LEVEL: f64 = 0.9;

/// An estimate of an LDM: G(s, a) is the highest energy that the action, and then a backup policy,
/// lead to. As a [`Constraint`], its value is G.
#[derive(Clone, Debug, PartialEq)]
pub struct LearnedLdm {
    pub(super) density: LearnedDensity,
    pub(super) policy: Policy,
    /// The network of fitted iteration, if G comes from that.
    pub(super) future: Option<Network>,
    /// An LDM of the format's first version has no backup and no check, and always has a `future`.
    pub(super) backed: Option<Box<Backed>>,
    pub(super) closed_loop: Option<ClosedLoop>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Backed {
    pub(super) backup: Policy,
    pub(super) lookout: Lookout,
}

impl LearnedLdm {
    /// The density of the safe data, which also gives thresholds.
    pub fn density(&self) -> &LearnedDensity {
        &self.density
    }

    /// The clone of the policy that made the safe data.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The policy that the filter falls back on. An LDM that was stored by 0.3 or earlier has none.
    pub fn backup(&self) -> Option<&Policy> {
        self.backed.as_ref().map(|backed| &backed.backup)
    }

    /// What the closed-loop check found. An LDM that was stored by 0.3 or earlier wasn't checked.
    pub fn closed_loop(&self) -> Option<&ClosedLoop> {
        self.closed_loop.as_ref()
    }

    /// The level that the fit chose or was given, or 0.9 if it wasn't checked.
    pub fn level(&self) -> f64 {
        self.closed_loop().map_or(FIRST_VERSIONS_LEVEL, |check| check.level)
    }

    /// Where G comes from.
    pub fn method(&self) -> Method {
        self.backed.as_ref().map_or(Method::Iteration, |backed| backed.lookout.parts.method)
    }

    /// The steps of a rollout, which are 0 for [`Method::Iteration`].
    pub fn horizon(&self) -> usize {
        self.backed.as_ref().map_or(0, |backed| backed.lookout.parts.horizon)
    }

    /// The states that are used, counted from 0. The others are constant in the log, or follow from
    /// one of these, and need only lie within their logged range.
    pub fn used_states(&self) -> &[usize] {
        &self.policy.selection.used
    }

    /// The numbers of states and of actions.
    pub fn shape(&self) -> (usize, usize) {
        self.policy.shape()
    }

    /// Scores each of the row-major `pairs`, in parallel.
    pub fn score(&self, pairs: &[f64]) -> Result<Vec<Score>, Error> {
        let (n, m) = self.shape();
        check_finite("the pairs", pairs, n + m)?;
        let score = |pairs: &[f64]| match (&self.backed, self.iterated()) {
            (Some(backed), _) => Ok(pairs.chunks(n + m).map(|at| self.value(backed, at)).collect()),
            (None, iterated) => iterated.map_or(Ok(Vec::new()), |iterated| iterated.score(pairs)),
        };
        let chunks: Result<Vec<_>, _> = pairs.par_chunks(CHUNK * (n + m)).map(score).collect();
        Ok(chunks?.concat())
    }

    /// Each of the row-major `states`, followed by the action that the filter falls back on there.
    /// The result is row-major pairs, which [`score`](Self::score) takes.
    pub fn best_pairs(&self, states: &[f64]) -> Result<Vec<f64>, Error> {
        let (n, m) = self.shape();
        check_finite("the states", states, n)?;
        let complete = |states: &[f64]| {
            let mut actions = match self.iterated().filter(|_| self.backed.is_none()) {
                Some(iterated) => iterated.search(states, &[0.5], &mut Tape::default()).actions,
                None => vec![0.0; states.len() / n * m],
            };
            let mut pairs = Vec::with_capacity(states.len() + actions.len());
            for (state, action) in states.chunks(n).zip(actions.chunks_mut(m)) {
                self.back_up(state, action, f64::NEG_INFINITY);
                pairs.extend(state.iter().chain(&*action));
            }
            pairs
        };
        Ok(states.par_chunks(CHUNK * n).flat_map_iter(complete).collect())
    }

    fn iterated(&self) -> Option<Iterated<'_>> {
        self.future.as_ref().map(|future| Iterated::new(&self.density, &self.policy.law, future))
    }

    fn value(&self, backed: &Backed, pair: &[f64]) -> Score {
        let (row, within) = self.standard(backed, pair.split_at(self.shape().0));
        let [energy, value] = backed.lookout.score(&row, within).map(f64::from);
        Score { energy, value }
    }

    /// A pair in standard units, and whether it passes the gates.
    pub(super) fn standard(
        &self,
        backed: &Backed,
        (state, action): (&[f64], &[f64]),
    ) -> (Row, bool) {
        let (mut row, used) = (Row::ZERO, self.used_states());
        for (at, &value) in used.iter().map(|&at| &state[at]).chain(action).enumerate() {
            row.0[at] = self.density.scale.standardise_one(at, value);
        }
        let passes = |&(column, [least, most]): &(usize, [f64; 2])| {
            (least..=most)
                .contains(state.get(column).unwrap_or_else(|| &action[column - state.len()]))
        };
        (row, backed.lookout.parts.gates.iter().all(passes))
    }

    /// Replaces an action by the backup's, if there is a backup. It doesn't allocate.
    pub(super) fn back_up(&self, state: &[f64], action: &mut [f64], threshold: f64) {
        let Some(backed) = &self.backed else { return };
        let (mut row, _) = self.standard(backed, (state, action));
        backed.lookout.back_up(&mut row, threshold);
        for (at, entry) in (self.used_states().len()..).zip(&mut *action) {
            *entry = self.density.scale.restore_one(at, row.0[at]);
        }
        backed.backup.law.confine(action);
    }
}

impl Constraint for LearnedLdm {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        let (n, m) = self.shape();
        check_finite("the pairs", pairs, n + m)?;
        match &self.backed {
            Some(backed) => {
                Ok(pairs.chunks(n + m).map(|pair| self.value(backed, pair).value).collect())
            }
            None => Ok(self.score(pairs)?.into_iter().map(|score| score.value).collect()),
        }
    }
}
