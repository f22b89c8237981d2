//! Dynamics, as the mean of several networks that predict the change of state.

use std::sync::atomic::{AtomicUsize, Ordering};

use numerics::{Progress, check};
use rayon::prelude::*;

use super::constraint::Constraint;
use super::network::Tape;
use super::options::NetworkOptions;
use super::regression::Regression;
use super::stream::Stream;
use super::transitions::Transitions;
use crate::error::{Error, check_finite};
use crate::outcome::Outcome;

/// A learned model of one step. As a [`Constraint`], its value is the members' variance, averaged
/// over the states, each in units of the variance of its change in the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    /// They all have the same scales.
    members: Vec<Regression>,
}

impl Ensemble {
    /// Trains the `members` in parallel, each from its own weights and batches.
    ///
    /// A log that is too short is refused. `progress` gets the share that is done, and may stop the fit.
    pub fn fit(
        log: &Transitions,
        members: usize,
        options: NetworkOptions,
        progress: Progress,
    ) -> Result<Outcome<Self>, Error> {
        check::require(
            (1..=64).contains(&members),
            "the number of members",
            members as f64,
            "from 1 to 64",
        )?;
        options.validate()?;
        if let Some(refusal) = log.too_short() {
            return Ok(Outcome::Refused(refusal));
        }
        let steps = AtomicUsize::new(0);
        let report = || {
            let share =
                steps.fetch_add(1, Ordering::Relaxed) as f64 / (members * options.steps) as f64;
            progress(share).continue_value().ok_or(Error::Interrupted)
        };
        let mut changes = log.columns(0..log.states);
        changes
            .iter_mut()
            .zip(log.next_states(0..log.len()))
            .for_each(|(state, next)| *state = next - *state);
        let fit = |member| {
            let mut rng = Stream::Member(member).of(options.seed);
            Regression::fit(&log.pairs, &changes, log.len(), options, &mut rng, &mut &report)
        };
        let members = (0..members).into_par_iter().map(fit).collect::<Result<_, _>>()?;
        Ok(Outcome::Accepted(Self { members }))
    }

    /// The next state for each of the row-major `pairs`.
    pub fn predict(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the pairs", pairs, self.members[0].inputs.width())?;
        Ok(self.step(pairs, &mut Tape::default()))
    }

    /// The numbers of states and of actions.
    pub(super) fn shape(&self) -> (usize, usize) {
        let Regression { inputs, outputs, .. } = &self.members[0];
        (outputs.width(), inputs.width() - outputs.width())
    }

    pub(super) fn step(&self, pairs: &[f64], tape: &mut Tape) -> Vec<f64> {
        let Regression { inputs, outputs, .. } = &self.members[0];
        let mut next = outputs.restore(&mean(&self.changes(pairs, tape)));
        for (next, pair) in next.chunks_mut(outputs.width()).zip(pairs.chunks(inputs.width())) {
            next.iter_mut().zip(pair).for_each(|(next, state)| *next += state);
        }
        next
    }

    /// Each member's prediction, in standard units.
    fn changes(&self, pairs: &[f64], tape: &mut Tape) -> Vec<Vec<f32>> {
        let standard = self.members[0].inputs.standardise(pairs);
        self.members.iter().map(|member| member.network.predict(&standard, tape)).collect()
    }
}

fn mean(members: &[Vec<f32>]) -> Vec<f32> {
    let (mut mean, share) = (vec![0.0; members[0].len()], (members.len() as f32).recip());
    for member in members {
        mean.iter_mut().zip(member).for_each(|(mean, value)| *mean += share * value);
    }
    mean
}

impl Constraint for Ensemble {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        let rows = check_finite("the pairs", pairs, self.members[0].inputs.width())?;
        let changes = self.changes(pairs, &mut Tape::default());
        let (mean, states) = (mean(&changes), self.shape().0);
        let variance = |row: usize| {
            let entries = row * states..(row + 1) * states;
            let square = |member: &Vec<f32>| {
                entries.clone().map(|at| f64::from(member[at] - mean[at]).powi(2)).sum::<f64>()
            };
            changes.iter().map(square).sum::<f64>() / (states * changes.len()) as f64
        };
        Ok((0..rows).map(variance).collect())
    }
}
