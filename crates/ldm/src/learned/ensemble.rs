//! Dynamics, as the mean of several networks that predict the change of state.

use rayon::prelude::*;

use super::network::Tape;
use super::regression::Regression;
use super::{Constraint, NetworkOptions, Stream, Transitions, require_between};
use crate::error::{Error, check_finite};

/// A learned model of one step. As a [`Constraint`], its value is the members' variance, averaged
/// over the states, each in units of the variance of its change in the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    /// They all have the same scales.
    members: Vec<Regression>,
}

impl Ensemble {
    /// Trains the `members` in parallel, each from its own weights and batches.
    pub fn fit(log: &Transitions, members: usize, options: NetworkOptions) -> Result<Self, Error> {
        require_between("the number of members", members, 1..=64, "from 1 to 64")?;
        options.validate()?;
        log.require_enough()?;
        let mut changes = log.columns(0..log.states);
        changes.iter_mut().zip(&log.next).for_each(|(state, next)| *state = next - *state);
        let fit = |member| {
            let mut rng = Stream::Member(member).of(options.seed);
            Regression::fit(&log.pairs, &changes, log.len(), options, &mut rng)
        };
        Ok(Self { members: (0..members).into_par_iter().map(fit).collect() })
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
