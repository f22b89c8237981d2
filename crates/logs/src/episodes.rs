//! Transitions from tables: each state, the action taken in it, and the state that followed.

use std::ops::Range;

use crate::error::ReadError;
use crate::table::Table;

/// A step longer than this many of the usual ones is a gap.
const GAP: f64 = 1.75;

/// Consecutive transitions. Each list is row-major, with one row per transition.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Episode {
    /// The states.
    pub states: Vec<f64>,
    /// The actions taken in them.
    pub actions: Vec<f64>,
    /// The states that followed.
    pub next: Vec<f64>,
    /// Whether the last transition was a failure.
    pub failed: bool,
    /// Whether the last transition finished the job, as a landing does.
    pub finished: bool,
}

/// The columns that cut a table into episodes. The end of a file always ends one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cuts<'a> {
    /// An episode ends wherever this number changes.
    pub episode: Option<&'a str>,
    /// A row where this isn't 0 is a failure, and ends its episode.
    pub terminal: Option<&'a str>,
    /// A row where this isn't 0 finished the job, and ends its episode.
    pub finished: Option<&'a str>,
    /// A row where this isn't 0 is the last that was recorded of its episode, as at a time limit.
    pub truncated: Option<&'a str>,
    /// An episode ends at a gap in these times, and where they run backwards.
    pub time: Option<&'a str>,
}

impl Cuts<'_> {
    /// The rows of each episode, and whether it failed. `column` is any column of those rows.
    pub fn apply(
        self,
        table: &Table,
        column: &str,
    ) -> Result<Vec<(Range<usize>, bool)>, ReadError> {
        let read = |name| flags(table, name, column);
        let [episodes, terminals, times]: [Result<_, ReadError>; 3] =
            [self.episode, self.terminal, self.time].map(read);
        let (episodes, terminals, times) = (episodes?, terminals?, times?);
        let ends = [read(self.finished)?, read(self.truncated)?];
        let [episodes, terminals, times] = [&episodes, &terminals, &times].map(Option::as_deref);
        // Where no times show what a skipped row cost, nothing is paired across it.
        let breaks = if times.is_none() { table.resolve(column)?.breaks() } else { &[] };
        let longest = GAP * times.map_or(0.0, usual_step);
        let (rows, mut first, mut cuts) = (table.row_count(column)?, 0, Vec::new());
        for next in 1..=rows {
            let change = |values: &[f64]| values[next] - values[next - 1];
            let failed = terminals.is_some_and(|terminals| terminals[next - 1] != 0.0);
            if failed
                || next == rows
                || ends.iter().flatten().any(|ends| ends[next - 1] != 0.0)
                || breaks.binary_search(&next).is_ok()
                || episodes.is_some_and(|episodes| change(episodes) != 0.0)
                || times.is_some_and(|times| !(0.0..=longest).contains(&change(times)))
            {
                cuts.push((first..next, failed));
                first = next;
            }
        }
        Ok(cuts)
    }
}

/// The values of a marker, if one is named. It must have the rows of `column`.
fn flags(table: &Table, name: Option<&str>, column: &str) -> Result<Option<Vec<f64>>, ReadError> {
    let values = |name: &str| {
        table.resolve(name)?.require_rows_of(&table.resolve(column)?)?;
        Ok(table.columns(&[name])?.swap_remove(0).into_owned())
    };
    name.map(values).transpose()
}

fn usual_step(times: &[f64]) -> f64 {
    let steps = times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&step| step > 0.0);
    numerics::quantile(steps, 0.5).max(0.0)
}

impl Episode {
    /// Reads a table that holds the states.
    ///
    /// If `next` is empty, each row leads to the one after it. An episode's last row is then
    /// dropped, unless it failed or finished: nothing need follow that, so it leads to itself.
    pub fn from_table(
        table: &Table,
        [states, actions, next]: [&[String]; 3],
        cuts: Cuts,
    ) -> Result<Vec<Self>, ReadError> {
        let Some(first) = states.first() else { return Ok(Vec::new()) };
        let columns = table.columns(&[states, actions, next].concat())?;
        let (states, rest) = columns.split_at(states.len());
        let (actions, next) = rest.split_at(actions.len());
        let finishes = flags(table, cuts.finished, first)?;
        let episode = |(rows, failed): (Range<usize>, bool)| {
            let last = rows.end - 1;
            let finished = !failed && finishes.as_ref().is_some_and(|flags| flags[last] != 0.0);
            let mut episode = Self { failed, finished, ..Self::default() };
            episode.states.reserve_exact(rows.len() * states.len());
            episode.actions.reserve_exact(rows.len() * actions.len());
            episode.next.reserve_exact(rows.len() * states.len());
            for row in rows.filter(|&row| row < last || failed || finished || !next.is_empty()) {
                let (next, next_row) =
                    if next.is_empty() { (states, last.min(row + 1)) } else { (next, row) };
                episode.states.extend(states.iter().map(|column| column[row]));
                episode.actions.extend(actions.iter().map(|column| column[row]));
                episode.next.extend(next.iter().map(|column| column[next_row]));
            }
            episode
        };
        Ok(cuts.apply(table, first)?.into_iter().map(episode).collect())
    }
}
