//! Dynamics, as several models of the step that were fitted to different draws of the episodes.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use numerics::{Progress, check};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::constraint::Constraint;
use super::network::Tape;
use super::options::NetworkOptions;
use super::regression::{Regression, Report};
use super::scale::{Scale, thinned};
use super::stream::Stream;
use super::transitions::Transitions;
use crate::error::{Error, check_finite};
use crate::outcome::Outcome;

/// A model is fitted to at most this many rows, evenly spread, and its linear part to fewer.
const MOST_ROWS: usize = 100_000;
const MOST_LINEAR_ROWS: usize = 20_000;

/// A learned model of one step. Each member is a linear fit plus a network.
///
/// As a [`Constraint`], its value is the members' variance, averaged over the states, each in units
/// of the variance of its change in the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Ensemble {
    members: Vec<Regression>,
    /// The deviation of each state's change over a step.
    changes: Vec<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    members: Vec<Regression>,
    changes: Vec<f64>,
}

impl TryFrom<Unchecked> for Ensemble {
    type Error = Error;

    fn try_from(Unchecked { members, changes }: Unchecked) -> Result<Self, Error> {
        let (n, width) = (changes.len(), members.first().map_or(0, |first| first.inputs.width()));
        let is_whole = (1..width).contains(&n)
            && members.iter().all(|member| member.is_valid(width, n))
            && changes.iter().all(|&change| change > 0.0);
        is_whole
            .then_some(Self { members, changes })
            .ok_or(Error::DamagedModel { part: "ensemble" })
    }
}

impl Ensemble {
    /// Trains the `members` in parallel, each on episodes that are drawn with replacement.
    ///
    /// A log that is too short is refused. `progress` gets the share that is done, and may stop the fit.
    pub fn fit(
        log: &Transitions,
        members: usize,
        options: NetworkOptions,
        progress: Progress,
    ) -> Result<Outcome<Self>, Error> {
        let allowed = (1..=64).contains(&members);
        check::require(allowed, "the number of members", members as f64, "from 1 to 64")?;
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
        let usable = |row| log.shows_step(row);
        let members = fit_members(log, &log.episodes(), &usable, members, options, &report)?;
        let changes = change_scale(log, &thinned((0..log.len()).collect(), MOST_ROWS)).deviations;
        Ok(Outcome::Accepted(Self { members, changes }))
    }

    /// The members' mean next state, for each of the row-major `pairs`.
    pub fn predict(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the pairs", pairs, self.members[0].inputs.width())?;
        Ok(self.step(pairs, &mut Tape::default()))
    }

    /// The numbers of states and of actions.
    pub fn shape(&self) -> (usize, usize) {
        (self.changes.len(), self.members[0].inputs.width() - self.changes.len())
    }

    pub(super) fn step(&self, pairs: &[f64], tape: &mut Tape) -> Vec<f64> {
        mean(&self.each(pairs, tape))
    }

    fn each(&self, pairs: &[f64], tape: &mut Tape) -> Vec<Vec<f64>> {
        self.members.iter().map(|member| member.predict(pairs, tape)).collect()
    }
}

fn mean(members: &[Vec<f64>]) -> Vec<f64> {
    let (mut mean, share) = (vec![0.0; members[0].len()], (members.len() as f64).recip());
    for member in members {
        mean.iter_mut().zip(member).for_each(|(mean, value)| *mean += share * value);
    }
    mean
}

impl Constraint for Ensemble {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        let rows = check_finite("the pairs", pairs, self.members[0].inputs.width())?;
        let each = self.each(pairs, &mut Tape::default());
        let (mean, n) = (mean(&each), self.changes.len());
        let variance = |row: usize| {
            let square = |member: &Vec<f64>| -> f64 {
                let gaps = member[row * n..].iter().zip(&mean[row * n..]).zip(&self.changes);
                gaps.map(|((own, mean), unit)| ((own - mean) / unit).powi(2)).sum()
            };
            each.iter().map(square).sum::<f64>() / (n * each.len()) as f64
        };
        Ok((0..rows).map(variance).collect())
    }
}

/// The changes of the states over some rows' steps, row-major.
fn changes(log: &Transitions, rows: &[usize]) -> Vec<f64> {
    let change = |&row| log.next_state(row).iter().zip(log.pair(row)).map(|(next, now)| next - now);
    rows.iter().flat_map(change).collect()
}

pub(super) fn change_scale(log: &Transitions, rows: &[usize]) -> Scale {
    Scale::of(&changes(log, rows), log.states)
}

/// A model from pairs to next states. With a width of 0 it is linear.
pub(super) fn fit_step(
    log: &Transitions,
    rows: &[usize],
    options: NetworkOptions,
    stream: Stream,
    report: Report,
) -> Result<Regression, Error> {
    report()?;
    let few = thinned(rows.to_vec(), MOST_LINEAR_ROWS);
    let mut model = Regression::linear([&log.pairs_of(&few), &changes(log, &few)], few.len());
    if options.width > 0 {
        let (rows, mut rng) = (thinned(rows.to_vec(), MOST_ROWS), stream.of(options.seed));
        let tables = [log.pairs_of(&rows), changes(log, &rows)];
        model = model.with_network([&tables[0], &tables[1]], options, &mut rng, report)?;
    }
    // So far it gives the change, so that a state which never changes is modelled exactly.
    if let Regression { inputs, linear: Some(linear), .. } = &mut model {
        for state in 0..log.states {
            linear[state * log.states + state] += inputs.deviations[state];
            linear[log.width() * log.states + state] += inputs.means[state];
        }
    }
    Ok(model)
}

/// Each member gets the `usable` rows of its own draw of the `episodes`.
pub(super) fn fit_members(
    log: &Transitions,
    episodes: &[Range<usize>],
    usable: &(dyn Fn(usize) -> bool + Sync),
    members: usize,
    options: NetworkOptions,
    report: Report,
) -> Result<Vec<Regression>, Error> {
    let fit = |member| {
        let mut rng = Stream::Draw(member).of(options.seed);
        let drawn =
            episodes.iter().flat_map(|_| episodes[rng.random_range(0..episodes.len())].clone());
        let mut rows: Vec<_> = drawn.filter(|&row| usable(row)).collect();
        if rows.is_empty() {
            rows.extend(episodes.iter().cloned().flatten());
        }
        fit_step(log, &rows, options, Stream::Member(member), report)
    };
    (0..members).into_par_iter().map(fit).collect()
}
