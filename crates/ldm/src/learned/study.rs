//! A log, prepared for a fit: its used states, its safe rows, and the episodes that are held out.

use std::borrow::Cow;
use std::ops::Range;

use numerics::quantile;

use super::edges::{ALLOWANCE, NEAR_WALL, padded};
use super::regression::Regression;
use super::scale::{Scale, thinned};
use super::selection::{self, Selection};
use super::transitions::{Ending, Transitions};
use crate::outcome::{Outcome, Refusal};

/// The steps before a failure that aren't safe data, or half of a shorter episode.
const DOOMED: usize = 20;
/// Each side of the split needs this many safe rows.
const FEWEST_SAFE_ROWS: usize = 20;
/// Densities, boxes and policies are fitted to at most this many safe rows, evenly spread.
const MOST_ROWS: usize = 100_000;
/// An episode that went on safely for this many steps shows that its start was safe.
const LONG_ENOUGH: usize = 50;
/// Rounding may carry an action past the data's range by this share of it.
const ACTION_ALLOWANCE: f64 = 1e-3;
/// A state jumps if the model misses it by this many deviations, and this many times the usual miss.
const JUMP: [f64; 2] = [0.2, 20.0];
/// A state ends at a wall if, of this outermost share of the rows, so many and such a share jump.
const TAIL: f64 = 0.002;
const FEWEST_HITS: usize = 3;
const HIT_SHARE: f64 = 0.03;

/// The training episodes, or the held-out ones.
pub(super) struct Side {
    pub(super) episodes: Vec<Range<usize>>,
    pub(super) safe: Vec<usize>,
    /// The rows that show the step in and around the safe data.
    pub(super) modelled: Vec<usize>,
}

pub(super) struct Study<'a> {
    /// With only the states that are used.
    pub(super) log: Cow<'a, Transitions>,
    pub(super) selection: Selection,
    pub(super) training: Side,
    pub(super) held_out: Side,
    /// Of the safe training pairs.
    pub(super) scale: Scale,
    /// The safe rows of both sides.
    pub(super) safe: Vec<usize>,
    /// Row-major, in standard units: where those rows start and end.
    pub(super) safe_states: Vec<f32>,
    pub(super) is_modelled: Vec<bool>,
    /// Whether some episodes finish, or fail where the box alone wouldn't show it.
    pub(super) needs_endings: bool,
    /// As in [`Parts`](super::lookout::Parts).
    pub(super) gates: Vec<(usize, [f64; 2])>,
    /// A safe state, with every column.
    pub(super) template: Vec<f64>,
    is_safe: Vec<bool>,
}

impl<'a> Study<'a> {
    pub(super) fn new(whole: &'a Transitions, seed: u64) -> Outcome<Self> {
        if let Some(refusal) = whole.too_short() {
            return Outcome::Refused(refusal);
        }
        let (is_safe, sides) = (safe_rows(whole), whole.split(seed));
        let rows = |episodes: &[Range<usize>], flags: &[bool]| {
            thinned(
                episodes.iter().cloned().flatten().filter(|&row| flags[row]).collect(),
                MOST_ROWS,
            )
        };
        let [training, held_out] = sides.each_ref().map(|episodes| rows(episodes, &is_safe));
        let all_safe = || (0..whole.len()).filter(|&row| is_safe[row]);
        if training.len().min(held_out.len()) < FEWEST_SAFE_ROWS {
            let (safe, rows) = (all_safe().count(), whole.len());
            return Outcome::Refused(Refusal::TooFewSafeTransitions { safe, rows });
        }
        let safe = thinned(all_safe().collect(), MOST_ROWS);
        let sample = whole.states_of(&thinned(safe.clone(), selection::ROWS));
        let selection = Selection::of(&sample, whole.states);
        let gate = |column: usize| {
            let allowance = if column < whole.states { ALLOWANCE } else { ACTION_ALLOWANCE };
            (column, padded(all_safe().map(|row| whole.pair(row)[column]), allowance))
        };
        let gates =
            (0..whole.width()).filter(|at| !selection.used.contains(at)).map(gate).collect();

        let log = whole.with_states(&selection);
        let scale = Scale::of(&log.pairs_of(&training), log.width());
        let finished =
            safe.iter().copied().filter(|&row| log.endings[row] == Some(Ending::Finished));
        let mut states = log.states_of(&safe);
        finished.for_each(|row| states.extend(log.next_state(row)));
        let column = |at: usize| states[at..].iter().step_by(log.states).copied();
        let bounds: Vec<_> = (0..log.states).map(|at| padded(column(at), ALLOWANCE)).collect();
        let is_near =
            |state: &[f64]| state.iter().zip(&bounds).all(|(x, [lo, hi])| lo <= x && x <= hi);
        let is_modelled: Vec<_> = (0..log.len())
            .map(|row| log.shows_step(row) && (is_safe[row] || is_near(log.pair(row))))
            .collect();
        let needs_endings = (0..log.len()).any(|row| match log.endings[row] {
            Some(Ending::Failed) => is_near(log.next_state(row)),
            ending => ending == Some(Ending::Finished),
        });
        let side = |episodes: Vec<Range<usize>>, safe: Vec<usize>| {
            let modelled = Some(rows(&episodes, &is_modelled)).filter(|rows| !rows.is_empty());
            Side { modelled: modelled.unwrap_or_else(|| safe.clone()), episodes, safe }
        };
        let [fitted, unseen] = sides;
        Outcome::Accepted(Self {
            training: side(fitted, training),
            held_out: side(unseen, held_out),
            safe_states: scale.part(0..log.states).standardise(&states),
            template: sample[..whole.states].to_vec(),
            log,
            selection,
            scale,
            safe,
            is_modelled,
            needs_endings,
            gates,
            is_safe,
        })
    }

    /// The first rows of the runs that finished, or that went on safely for long.
    pub(super) fn safe_starts(&self) -> Vec<usize> {
        let is_safe = |run: &Range<usize>| {
            self.log.endings[run.end - 1] == Some(Ending::Finished)
                || (run.len() > LONG_ENOUGH && self.is_safe[run.start + LONG_ENOUGH])
        };
        self.log.runs().into_iter().filter(is_safe).map(|run| run.start).collect()
    }

    /// The steps near the safe data that a `linear` model of it misses wildly.
    pub(super) fn surprises(&self, linear: &Regression) -> Surprises {
        let (log, n) = (&self.log, self.log.states);
        let rows =
            thinned((0..log.len()).filter(|&row| self.is_modelled[row]).collect(), MOST_ROWS);
        let next = log.next_states(rows.iter().copied());
        let misses = linear.misses([&log.pairs_of(&rows), &next]);
        let limit = |at: usize| {
            let some = misses.iter().skip(at).step_by(n * rows.len().div_ceil(5000).max(1));
            let usual = quantile(some.map(|miss| miss.abs()), 0.75);
            (JUMP[0] * self.scale.deviations[at]).max(JUMP[1] * usual)
        };
        let limits: Vec<_> = (0..n).map(limit).collect();
        let count = |miss: &[f64]| miss.iter().zip(&limits).filter(|(a, b)| a.abs() > **b).count();
        let jumped: Vec<_> = misses.chunks(n).map(count).collect();

        let states = self.scale.part(0..n).standardise(&log.states_of(&rows));
        let steps = || states.chunks(n).zip(&jumped);
        let wall = |at: usize, sign: f64| {
            let outward = |state: &[f32]| sign * f64::from(state[at]);
            let edge = quantile(states.chunks(n).map(outward), 1.0 - TAIL);
            let tail: Vec<_> = steps().filter(|(state, _)| outward(state) >= edge).collect();
            let hits = tail.iter().filter(|(_, jumped)| **jumped > 0);
            let hits: Vec<_> = hits.map(|(state, _)| outward(state)).collect();
            let is_wall = hits.len() >= FEWEST_HITS.max((HIT_SHARE * tail.len() as f64) as usize);
            sign * if is_wall { quantile(hits, 0.5) } else { f64::INFINITY }
        };
        let walls: Vec<_> = (0..n).map(|at| [wall(at, -1.0), wall(at, 1.0)]).collect();
        let is_reset = |&((state, &jumped), &row): &((&[f32], &usize), &usize)| {
            let is_clear = |(&z, [low, high]): (&f32, &[f64; 2])| {
                (low + NEAR_WALL..high - NEAR_WALL).contains(&f64::from(z))
            };
            2 * jumped > n && self.is_safe[row] && state.iter().zip(&walls).all(is_clear)
        };
        Surprises { jumps: steps().zip(&rows).filter(is_reset).count(), walls }
    }
}

pub(super) struct Surprises {
    /// The safe rows after which most of the states jump, as at a reset that the log doesn't mark.
    pub(super) jumps: usize,
    /// For each state and in standard units, where it meets something below and above, or else ∓∞.
    pub(super) walls: Vec<[f64; 2]>,
}

fn safe_rows(log: &Transitions) -> Vec<bool> {
    let mut is_safe = vec![true; log.len()];
    for run in log.runs() {
        if log.endings[run.end - 1] == Some(Ending::Failed) {
            is_safe[run.end - DOOMED.min(run.len().div_ceil(2))..run.end].fill(false);
        }
    }
    is_safe
}
