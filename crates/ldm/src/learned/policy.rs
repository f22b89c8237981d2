//! Policies that are fitted to the log: its clone, and the backups.

use serde::{Deserialize, Serialize};

use super::network::Tape;
use super::options::NetworkOptions;
use super::regression::{Regression, Report};
use super::scale::Scale;
use super::selection::Selection;
use super::stream::Stream;
use crate::error::{Error, check_finite};

/// A log with no more distinct actions than this is of a plant that takes only those.
const MOST_CHOICES: usize = 16;

/// A fitted policy. Its actions lie within the range of the log's or, if the log has at most 16
/// distinct actions, are among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub(super) selection: Selection,
    pub(super) law: Law,
}

/// A policy on the states that are used. Only a [`LearnedLdm`](super::LearnedLdm) reads one back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Law {
    /// The action or, if there are `choices`, a score for each.
    pub(super) mean: Regression,
    /// The least and the greatest of each action in the data.
    pub(super) ranges: Vec<[f64; 2]>,
    /// The root mean square distance of each action from the cloned policy's.
    pub(super) spreads: Vec<f64>,
    /// Row-major: the only actions that there are, if they are few.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) choices: Vec<f64>,
}

impl Policy {
    /// The action for each of the row-major `states`.
    pub fn actions(&self, states: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the states", states, self.selection.states)?;
        Ok(self.act(states, &mut Tape::default()))
    }

    /// The numbers of states and of actions.
    pub fn shape(&self) -> (usize, usize) {
        (self.selection.states, self.law.ranges.len())
    }

    pub(super) fn act(&self, states: &[f64], tape: &mut Tape) -> Vec<f64> {
        self.law.actions(&self.selection.pick(states, 0), tape)
    }
}

impl Law {
    /// The clone of row-major `actions`, of `m` entries each: their mean, or the likeliest choice.
    pub(super) fn cloned(
        [states, actions]: [&[f64]; 2],
        m: usize,
        options: NetworkOptions,
        report: Report,
    ) -> Result<Self, Error> {
        let column = |at: usize| actions[at..].iter().step_by(m).copied();
        let range = |at| [f64::min, f64::max].map(|pick| column(at).fold(actions[at], pick));
        let mut choices: Vec<&[f64]> = Vec::new();
        let are_few = actions.chunks(m).all(|action| {
            choices.extend((!choices.contains(&action)).then_some(action));
            choices.len() <= MOST_CHOICES
        });
        let choices = if are_few { choices.concat() } else { Vec::new() };
        let mean = fit([states, actions], m, &choices, options, report)?;
        let mut law = Self { mean, ranges: (0..m).map(range).collect(), spreads: vec![], choices };
        let own = law.actions(states, &mut Tape::default());
        let square = |at: usize| -> f64 {
            column(at).zip(own[at..].iter().step_by(m)).map(|(a, b)| (a - b).powi(2)).sum()
        };
        law.spreads = (0..m).map(|at| (square(at) / (actions.len() / m) as f64).sqrt()).collect();
        Ok(law)
    }

    /// A law for the same plant, fitted to other actions.
    pub(super) fn refitted(
        &self,
        rows: [&[f64]; 2],
        options: NetworkOptions,
        report: Report,
    ) -> Result<Self, Error> {
        let mean = fit(rows, self.ranges.len(), &self.choices, options, report)?;
        Ok(Self { mean, ..self.clone() })
    }

    /// A law for the same plant, from `gains` between the standard units of the pairs' `scale`.
    pub(super) fn with_gains(&self, gains: &[f64], scale: &Scale) -> Self {
        let (n, m) = self.shape();
        let in_units = |(at, gain): (usize, &f64)| {
            let mean = if at < n * m { 0.0 } else { scale.means[n + at % m] };
            mean + gain * scale.deviations[n + at % m]
        };
        let mut linear: Vec<_> = gains.iter().enumerate().map(in_units).collect();
        if !self.choices.is_empty() {
            // The choice c that is nearest to an action a has the highest c·a − ½ c·c.
            let scores = linear.chunks(m).enumerate().flat_map(|(input, weights)| {
                self.choices.chunks(m).map(move |choice| {
                    let own = if input == n { numerics::dot(choice, choice) } else { 0.0 };
                    numerics::dot(choice, weights) - 0.5 * own
                })
            });
            linear = scores.collect();
        }
        let (inputs, outputs) = (scale.part(0..n), Scale::unit(linear.len() / (n + 1)));
        let mean = Regression { inputs, outputs, network: None, linear: Some(linear) };
        Self { mean, ..self.clone() }
    }

    /// The numbers of states and of actions.
    pub(super) fn shape(&self) -> (usize, usize) {
        (self.mean.inputs.width(), self.ranges.len())
    }

    pub(super) fn actions(&self, states: &[f64], tape: &mut Tape) -> Vec<f64> {
        let (mut outputs, m) = (self.mean.predict(states, tape), self.ranges.len());
        if self.choices.is_empty() {
            outputs.chunks_mut(m).for_each(|action| self.confine(action));
            return outputs;
        }
        let best = |scores: &[f64]| {
            let best = (1..scores.len())
                .fold(0, |best, at| if scores[at] > scores[best] { at } else { best });
            &self.choices[best * m..][..m]
        };
        outputs.chunks(self.choices.len() / m).flat_map(best).copied().collect()
    }

    /// Moves an action into the data's range, or to the nearest choice.
    pub(super) fn confine(&self, action: &mut [f64]) {
        for (action, [least, most]) in action.iter_mut().zip(&self.ranges) {
            *action = action.max(*least).min(*most);
        }
        let distance =
            |choice: &[f64]| choice.iter().zip(&*action).map(|(c, a)| (c - a).powi(2)).sum::<f64>();
        let choices = self.choices.chunks(action.len());
        if let Some(nearest) = choices.min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            action.copy_from_slice(nearest);
        }
    }

    /// Appends the pair of `state` and `action + offset`, which is confined.
    pub(super) fn push_pair(
        &self,
        state: &[f64],
        action: &[f64],
        offset: &[f64],
        to: &mut Vec<f64>,
    ) {
        to.extend_from_slice(state);
        let start = to.len();
        to.extend(action.iter().zip(offset).map(|(action, by)| action + by));
        self.confine(&mut to[start..]);
    }

    /// The `actions` are at least 1.
    pub(super) fn is_valid(&self, states: usize, actions: usize) -> bool {
        let choices = self.choices.len() / actions;
        self.mean.is_valid(states, if choices > 0 { choices } else { actions })
            && [self.ranges.len(), self.spreads.len()] == [actions; 2]
            && self.choices.len() == choices.min(MOST_CHOICES) * actions
            && self.choices.iter().all(|entry| entry.is_finite())
            && self.spreads.iter().all(|&spread| spread >= 0.0 && spread.is_finite())
            && self.ranges.iter().all(|[least, most]| least <= most && (most - least).is_finite())
    }
}

/// A network for the actions, or for the chance of each of the `choices`.
fn fit(
    [states, actions]: [&[f64]; 2],
    m: usize,
    choices: &[f64],
    options: NetworkOptions,
    report: Report,
) -> Result<Regression, Error> {
    let flags = |action| choices.chunks(m).map(move |choice| f64::from(choice == action));
    let flags: Vec<_> = actions.chunks(m).flat_map(flags).collect();
    let (targets, mut rng) =
        (if choices.is_empty() { actions } else { &flags }, Stream::Policy.of(options.seed));
    Regression::network([states, targets], actions.len() / m, options, &mut rng, report)
}
