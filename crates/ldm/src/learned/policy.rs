//! The policy that made the data, cloned by least squares.

use serde::{Deserialize, Serialize};

use super::network::Tape;
use super::options::NetworkOptions;
use super::regression::Regression;
use super::stream::Stream;
use super::transitions::Transitions;
use crate::error::{Error, check_finite};

/// The data's mean action in each state, kept within the range of the data's actions.
#[derive(Clone, Debug, PartialEq)]
pub struct ClonedPolicy(pub(super) Policy);

/// What is stored. Only a [`LearnedLdm`](super::LearnedLdm) reads one back, and validates it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Policy {
    mean: Regression,
    /// The least and the greatest of each action in the data.
    pub(super) ranges: Vec<[f64; 2]>,
    /// The root mean square distance of each action from the policy's.
    pub(super) spreads: Vec<f64>,
}

impl ClonedPolicy {
    pub(super) fn of(
        log: &Transitions,
        options: NetworkOptions,
        report: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (states, actions) = (log.columns(0..log.states), log.columns(log.states..log.width()));
        let mut rng = Stream::Policy.of(options.seed);
        let mean = Regression::fit(&states, &actions, log.len(), options, &mut rng, report)?;
        let predicted = mean.predict(&states, &mut Tape::default());
        let describe = |column: usize| {
            let (mut range, mut square) = ([f64::INFINITY, f64::NEG_INFINITY], 0.0);
            for (&action, mean) in actions.iter().zip(&predicted).skip(column).step_by(log.actions)
            {
                range = [range[0].min(action), range[1].max(action)];
                square += (action - mean).powi(2);
            }
            (range, (square / log.len() as f64).sqrt())
        };
        let (ranges, spreads) = (0..log.actions).map(describe).unzip();
        Ok(Self(Policy { mean, ranges, spreads }))
    }

    /// The action for each of the row-major `states`.
    pub fn actions(&self, states: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the states", states, self.0.shape().0)?;
        Ok(self.0.actions(states, &mut Tape::default()))
    }
}

impl Policy {
    /// The numbers of states and of actions.
    pub(super) fn shape(&self) -> (usize, usize) {
        (self.mean.inputs.width(), self.ranges.len())
    }

    pub(super) fn actions(&self, states: &[f64], tape: &mut Tape) -> Vec<f64> {
        let mut actions = self.mean.predict(states, tape);
        for (action, [least, most]) in actions.iter_mut().zip(self.ranges.iter().cycle()) {
            *action = action.max(*least).min(*most);
        }
        actions
    }

    /// Appends the pair of `state` and `action + offset`, kept within the data's range.
    pub(super) fn push_pair(
        &self,
        state: &[f64],
        action: &[f64],
        offset: &[f64],
        to: &mut Vec<f64>,
    ) {
        to.extend_from_slice(state);
        let moved = action.iter().zip(offset).zip(&self.ranges);
        to.extend(moved.map(|((action, by), [least, most])| (action + by).max(*least).min(*most)));
    }

    pub(super) fn is_valid(&self) -> bool {
        let (states, actions) = self.shape();
        self.mean.is_valid(states, actions)
            && self.spreads.len() == actions
            && self.spreads.iter().all(|&spread| spread >= 0.0 && spread.is_finite())
            && self.ranges.iter().all(|[least, most]| least <= most && (most - least).is_finite())
    }
}
