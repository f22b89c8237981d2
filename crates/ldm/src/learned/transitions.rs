//! Logged transitions, grouped in episodes.

use std::ops::Range;

use numerics::{ArgumentError, check};
use rand::seq::SliceRandom;

use super::stream::Stream;
use crate::error::{Error, Setting};
use crate::outcome::Refusal;

/// Fewer rows than this leave too few to hold out.
const FEWEST_ROWS: usize = 200;
/// And a log needs this many rows for each column of a pair.
const ROWS_PER_COLUMN: usize = 20;
/// Enough to measure a share to a few percent, while most rows are left to learn from.
const HELD_OUT_SHARE: f64 = 0.15;
/// A log of few episodes is cut into about this many contiguous blocks.
const BLOCKS: usize = 40;

/// Why an episode stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The recording stopped, and the system went on.
    Cut,
    /// The last step was a failure, such as a fall. No threshold should admit it.
    Failed,
    /// The last step finished the job, such as a landing. Nothing after it matters.
    Finished,
}

/// States, the actions taken in them, and the states that followed.
#[derive(Clone, Debug, PartialEq)]
pub struct Transitions {
    pub(super) states: usize,
    pub(super) actions: usize,
    /// Row-major: a state and then its action.
    pub(super) pairs: Vec<f64>,
    /// Row-major: the next states that aren't simply the state of the following row. In a long log
    /// few are, which halves its memory.
    jumps: Vec<f64>,
    /// For each row, the index of its next state among the `jumps`, if it is there.
    jump_of: Vec<Option<usize>>,
    /// For each row, its episode's ending if it is the last.
    pub(super) endings: Vec<Option<Ending>>,
}

impl Transitions {
    /// An empty log, with up to 128 states and 32 actions.
    pub fn new(states: usize, actions: usize) -> Result<Self, Error> {
        require_shape(states, actions)?;
        Ok(Self::empty(states, actions))
    }

    fn empty(states: usize, actions: usize) -> Self {
        let (pairs, jumps, jump_of, endings) = Default::default();
        Self { states, actions, pairs, jumps, jump_of, endings }
    }

    /// Adds a step to the current episode.
    pub fn push(&mut self, state: &[f64], action: &[f64], next: &[f64]) -> Result<(), Error> {
        for (name, values, width) in [
            ("states", state, self.states),
            ("actions", action, self.actions),
            ("next states", next, self.states),
        ] {
            check::count(name, width, values.len())?;
            if let Some(column) = values.iter().position(|value| !(-1e60..1e60).contains(value)) {
                let (row, value, range) = (self.len(), values[column], "finite and below 1e60");
                return Err(ArgumentError::Entry { name, row, column, value, range }.into());
            }
        }
        // Doubling would set aside too much for a log near the size of the memory.
        if self.pairs.capacity() < self.pairs.len() + self.width() {
            self.pairs.reserve_exact(self.width() + self.pairs.len() / 8);
        }
        self.append(state, action, next, None);
        Ok(())
    }

    fn append(&mut self, state: &[f64], action: &[f64], next: &[f64], ending: Option<Ending>) {
        if let Some(last) = self.jump_of.last_mut().filter(|_| self.jumps.ends_with(state)) {
            *last = None;
            self.jumps.truncate(self.jumps.len() - self.states);
        }
        self.pairs.extend(state.iter().chain(action));
        self.jump_of.push(Some(self.jumps.len() / self.states));
        self.jumps.extend(next);
        self.endings.push(ending);
    }

    fn next_state(&self, row: usize) -> &[f64] {
        match self.jump_of[row] {
            Some(jump) => &self.jumps[jump * self.states..][..self.states],
            None => &self.pairs[(row + 1) * self.width()..][..self.states],
        }
    }

    /// Row-major: the states that followed some rows.
    pub(super) fn next_states(&self, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f64> {
        let mut states = Vec::with_capacity(rows.len() * self.states);
        rows.for_each(|row| states.extend_from_slice(self.next_state(row)));
        states
    }

    /// Ends the current episode, if it has any steps.
    pub fn end_episode(&mut self, ending: Ending) {
        if let Some(last) = self.endings.last_mut() {
            last.get_or_insert(ending);
        }
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.endings.len()
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.endings.is_empty()
    }

    /// The numbers of states and of actions.
    pub fn shape(&self) -> (usize, usize) {
        (self.states, self.actions)
    }

    /// Row-major: each state, followed by its action.
    pub fn pairs(&self) -> &[f64] {
        &self.pairs
    }

    pub(super) fn width(&self) -> usize {
        self.states + self.actions
    }

    pub(super) fn columns(&self, columns: Range<usize>) -> Vec<f64> {
        let mut chosen = Vec::with_capacity(self.len() * columns.len());
        self.pairs.chunks(self.width()).for_each(|pair| chosen.extend(&pair[columns.clone()]));
        chosen
    }

    /// Whether the row after this one starts where this one ends.
    pub(super) fn continues(&self, row: usize) -> bool {
        self.endings[row].is_none() && self.jump_of[row].is_none()
    }

    pub(super) fn too_short(&self) -> Option<Refusal> {
        let (found, needed) = (self.len(), FEWEST_ROWS.max(ROWS_PER_COLUMN * self.width()));
        (found < needed).then_some(Refusal::TooFewTransitions { found, needed })
    }

    /// Rows to train on, and rows to hold out. Neighbouring rows are alike, so whole episodes are
    /// held out, or contiguous blocks if one episode has over a fifth of the rows.
    pub(super) fn split(&self, seed: u64) -> (Self, Self) {
        let rows: Vec<usize> = (0..self.len()).collect();
        let mut units: Vec<_> = rows.split_inclusive(|&row| self.endings[row].is_some()).collect();
        if units.iter().any(|episode| 5 * episode.len() > self.len()) {
            let block = self.len().div_ceil(BLOCKS);
            units = units.into_iter().flat_map(|episode| episode.chunks(block)).collect();
        }
        units.shuffle(&mut Stream::Split.of(seed));
        let mut wanted = HELD_OUT_SHARE * self.len() as f64;
        let (held_out, training): (Vec<_>, Vec<_>) = units.into_iter().partition(|unit| {
            let is_wanted = wanted > 0.0;
            wanted -= unit.len() as f64;
            is_wanted
        });
        (self.select(training), self.select(held_out))
    }

    fn select(&self, mut units: Vec<&[usize]>) -> Self {
        units.sort_unstable_by_key(|unit| unit[0]);
        let rows = units.concat();
        let mut chosen = Self::empty(self.states, self.actions);
        chosen.pairs.reserve_exact(rows.len() * self.width());
        for row in rows {
            let (state, action) =
                self.pairs[row * self.width()..][..self.width()].split_at(self.states);
            chosen.append(state, action, self.next_state(row), self.endings[row]);
        }
        chosen
    }
}

pub(super) fn require_shape(states: usize, actions: usize) -> Result<(), Error> {
    Setting::States.require_count(states, 1..=128, "from 1 to 128")?;
    Setting::Actions.require_count(actions, 1..=32, "from 1 to 32")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The state counts the rows, and the action is the episode's number.
    fn log(episodes: usize, length: usize) -> Transitions {
        let mut log = Transitions::new(1, 1).unwrap();
        for row in 0..episodes * length {
            log.push(&[row as f64], &[(row / length) as f64], &[row as f64 + 1.0]).unwrap();
            if (row + 1) % length == 0 {
                log.end_episode(Ending::Cut);
            }
        }
        log
    }

    #[test]
    fn a_next_state_is_stored_only_where_no_row_starts_from_it() {
        let (training, held_out) = log(1, 1000).split(3);
        assert_eq!(log(20, 50).jumps, [1000.0]);
        for part in [training, held_out] {
            let expected: Vec<_> = part.columns(0..1).iter().map(|state| state + 1.0).collect();
            assert_eq!(part.next_states(0..part.len()), expected);
            assert!(part.jumps.len() <= 7);
        }
    }

    #[test]
    fn whole_episodes_are_held_out() {
        let (training, held_out) = log(20, 50).split(3);
        assert_eq!((training.len(), held_out.len()), (850, 150));
        let seen = training.columns(1..2);
        assert!(held_out.columns(1..2).iter().all(|episode| !seen.contains(episode)));
    }

    #[test]
    fn one_episode_is_held_out_in_blocks_that_are_never_joined() {
        let (training, held_out) = log(1, 1000).split(3);
        assert_eq!((training.len(), held_out.len()), (850, 150));
        let breaks = (0..150).filter(|&row| !held_out.continues(row)).count();
        assert!((2..=6).contains(&breaks), "{breaks}");
    }
}
