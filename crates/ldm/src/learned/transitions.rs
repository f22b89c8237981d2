//! Logged transitions, grouped in episodes.

use std::borrow::Cow;
use std::ops::Range;

use numerics::{ArgumentError, check};
use rand::seq::SliceRandom;

use super::scale::gather;
use super::selection::Selection;
use super::stream::Stream;
use crate::error::{Error, Setting};
use crate::outcome::Refusal;

/// Fewer rows than this leave too few to hold out.
const FEWEST_ROWS: usize = 200;
/// And a log needs this many rows for each column of a pair.
const ROWS_PER_COLUMN: usize = 20;
/// Enough to learn the check's own model from, while most rows are left for the LDM.
const HELD_OUT_SHARE: f64 = 0.25;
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

    pub(super) fn next_state(&self, row: usize) -> &[f64] {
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

    pub(super) fn pair(&self, row: usize) -> &[f64] {
        &self.pairs[row * self.width()..][..self.width()]
    }

    pub(super) fn pairs_of(&self, rows: &[usize]) -> Vec<f64> {
        gather(&self.pairs, self.width(), rows)
    }

    pub(super) fn states_of(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter().flat_map(|&row| &self.pair(row)[..self.states]).copied().collect()
    }

    pub(super) fn actions_of(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter().flat_map(|&row| &self.pair(row)[self.states..]).copied().collect()
    }

    /// The same log, with only the states that are used.
    pub(super) fn with_states(&self, selection: &Selection) -> Cow<'_, Self> {
        if selection.is_all() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self {
            states: selection.used.len(),
            actions: self.actions,
            pairs: selection.pick(&self.pairs, self.actions).into_owned(),
            jumps: selection.pick(&self.jumps, 0).into_owned(),
            jump_of: self.jump_of.clone(),
            endings: self.endings.clone(),
        })
    }

    /// Whether a row's next state is known. A log without them has an episode's end lead to itself.
    pub(super) fn shows_step(&self, row: usize) -> bool {
        matches!(self.endings[row], None | Some(Ending::Cut))
            || self.next_state(row) != &self.pair(row)[..self.states]
    }

    /// Whether the row after this one starts where this one ends.
    pub(super) fn continues(&self, row: usize) -> bool {
        self.endings[row].is_none() && self.jump_of[row].is_none()
    }

    pub(super) fn too_short(&self) -> Option<Refusal> {
        let (found, needed) = (self.len(), FEWEST_ROWS.max(ROWS_PER_COLUMN * self.width()));
        (found < needed).then_some(Refusal::TooFewTransitions { found, needed })
    }

    /// The stretches of rows in which each starts where the last ended.
    pub(super) fn runs(&self) -> Vec<Range<usize>> {
        self.cut_after(|row| !self.continues(row))
    }

    fn cut_after(&self, is_last: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let ends = (1..=self.len()).filter(|&end| end == self.len() || is_last(end - 1));
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
    }

    /// Neighbouring rows are alike, so rows are drawn and held out by whole episodes, or by
    /// contiguous blocks if one episode has over a fifth of them.
    pub(super) fn episodes(&self) -> Vec<Range<usize>> {
        let episodes = self.cut_after(|row| self.endings[row].is_some());
        if episodes.iter().all(|episode| 5 * episode.len() <= self.len()) {
            return episodes;
        }
        let block = self.len().div_ceil(BLOCKS);
        let blocks = |Range { start, end }| {
            (start..end).step_by(block).map(move |at: usize| at..end.min(at + block))
        };
        episodes.into_iter().flat_map(blocks).collect()
    }

    /// The episodes to train on, and those to hold out, each in the log's order.
    pub(super) fn split(&self, seed: u64) -> [Vec<Range<usize>>; 2] {
        let mut episodes = self.episodes();
        episodes.shuffle(&mut Stream::Split.of(seed));
        let mut wanted = HELD_OUT_SHARE * self.len() as f64;
        let (held_out, training): (Vec<_>, Vec<_>) = episodes.into_iter().partition(|episode| {
            let is_wanted = wanted > 0.0;
            wanted -= episode.len() as f64;
            is_wanted
        });
        [training, held_out].map(|mut side| {
            side.sort_unstable_by_key(|episode| episode.start);
            side
        })
    }

    pub(super) fn select(&self, episodes: &[Range<usize>]) -> Self {
        let rows: Vec<_> = episodes.iter().cloned().flatten().collect();
        let mut chosen = Self::empty(self.states, self.actions);
        chosen.pairs.reserve_exact(rows.len() * self.width());
        for row in rows {
            let (state, action) = self.pair(row).split_at(self.states);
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

    fn sides(log: &Transitions) -> [Transitions; 2] {
        log.split(3).map(|episodes| log.select(&episodes))
    }

    #[test]
    fn a_next_state_is_stored_only_where_no_row_starts_from_it() {
        let [training, held_out] = sides(&log(1, 1000));
        assert_eq!(log(20, 50).jumps, [1000.0]);
        for part in [training, held_out] {
            let expected: Vec<_> = part.pairs.chunks(2).map(|pair| pair[0] + 1.0).collect();
            assert_eq!(part.next_states(0..part.len()), expected);
            assert!(part.jumps.len() <= 11);
        }
    }

    #[test]
    fn whole_episodes_are_held_out() {
        let [training, held_out] = sides(&log(20, 50));
        assert_eq!((training.len(), held_out.len()), (750, 250));
        let seen: Vec<_> = training.pairs.chunks(2).map(|pair| pair[1]).collect();
        assert!(held_out.pairs.chunks(2).all(|pair| !seen.contains(&pair[1])));
    }

    #[test]
    fn one_episode_is_held_out_in_blocks_that_are_never_joined() {
        let [training, held_out] = sides(&log(1, 1000));
        assert_eq!((training.len(), held_out.len()), (750, 250));
        let breaks = (0..250).filter(|&row| !held_out.continues(row)).count();
        assert!((2..=10).contains(&breaks), "{breaks}");
    }
}
