//! What an LDM is fitted to: tables of states, raw logs, or rows in memory.

use std::path::Path;

use identify::{LogOptions, Motion, Names, Run};
use ldm::learned::{Ending, Transitions};
use logs::{Channels, Cuts, Episode, Note, ReadError, Signals, Span, Table, Timing};
use serde::{Deserialize, Serialize};

use super::columns::{ACTIONS, LdmColumns, STATES, USUAL_COLUMNS, completed};
use crate::columns::numbered;
use crate::data::time_column;
use crate::error::{Error, accepted, require_count};
use crate::files::Sources;
use crate::tables::{episodes_of, labels, run_of, with_setting};

/// How positions were turned into states, as a [`LogOptions`] with nothing left open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Filter {
    pub(super) order: usize,
    periods: Vec<Option<f64>>,
    pub(super) cutoff_hz: f64,
    pub(super) input_delay_s: f64,
}

/// Where the pairs came from, so that new ones can be read in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) columns: LdmColumns,
    pub(super) filter: Option<Filter>,
}

/// Transitions, ready for [`LdmFit::new`](crate::LdmFit::new).
#[derive(Clone, Debug)]
pub struct LdmData {
    pub(super) origin: Origin,
    pub(super) transitions: Transitions,
    pub(super) sources: Sources,
    /// The counts of the rows that were dropped, merged or reordered, and what was assumed of the columns.
    pub(super) notes: Vec<String>,
}

impl LdmData {
    /// Takes transitions in memory. Their states are called `x1..xn`, and their actions `u1..um`.
    pub fn from_transitions(transitions: Transitions) -> Self {
        let (states, actions) = transitions.shape();
        let (states, actions) = (numbered("x", states).collect(), numbered("u", actions).collect());
        let columns = LdmColumns { states, actions, ..LdmColumns::default() };
        let (sources, notes) = Default::default();
        Self { origin: Origin { columns, filter: None }, transitions, sources, notes }
    }

    /// Reads logs. The `options` apply only to positions.
    pub fn read(
        paths: &[impl AsRef<Path>],
        mut columns: LdmColumns,
        options: &LogOptions,
    ) -> Result<Self, Error> {
        match (columns.states.is_empty(), columns.positions.is_empty()) {
            (true, true) => columns.states.push(STATES.into()),
            (false, false) => {
                return Err(Error::setting("state", "name either the states or the positions"));
            }
            (_, false) if columns.finished.is_some() => {
                return Err(Error::setting("finished", "it needs the states, not the positions"));
            }
            _ => {}
        }
        if columns.actions.is_empty() {
            columns.actions.push(ACTIONS.into());
        }
        let (mut episodes, mut runs, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        let (mut notes, mut assumed, asked) = (Vec::new(), Vec::new(), columns.clone());
        let mut markers = asked.markers();
        markers.extend(USUAL_COLUMNS.into_iter().flatten());
        for table in Table::read_runs(paths, &asked.channels(), &markers) {
            let table = table.map_err(LdmColumns::explain)?;
            let LdmColumns { states, positions, actions, next, .. } = &mut columns;
            [states, positions, actions, next]
                .into_iter()
                .for_each(|list| *list = table.expand(&table.regroup(list)));
            if !columns.next.is_empty() {
                require_count("next", columns.next.len(), columns.states.len(), "state")?;
            }
            notes.extend_from_slice(table.notes());
            if columns.positions.is_empty() {
                let columns = completed(columns.clone(), &table, &mut assumed);
                let time = columns.time.as_deref();
                let time = time.or_else(|| time_column(&table).filter(|_| columns.next.is_empty()));
                let names = [&*columns.states, &columns.actions, &columns.next];
                episodes.extend(Episode::from_table(
                    &table,
                    names,
                    Cuts { time, ..columns.cuts() },
                )?);
            } else {
                for Part { run, failed, .. } in columns.parts(&table, columns.cuts(), &mut notes)? {
                    runs.push(run);
                    failures.push(failed);
                }
            }
        }

        let mut origin = Origin { columns, filter: None };
        if !origin.columns.positions.is_empty() {
            let options = accepted(options.settled(&runs)?)?;
            for (run, failed) in runs.iter().zip(failures) {
                episodes.extend(episodes_of(&accepted(Motion::new(run, &options)?)?, failed));
            }
            let LogOptions { order, periods, cutoff_hz, delay_s } = options;
            let filter =
                |(cutoff_hz, input_delay_s)| Filter { order, periods, cutoff_hz, input_delay_s };
            origin.filter = cutoff_hz.zip(delay_s).map(filter);
        }

        let (n, m) = (origin.states().len(), origin.columns.actions.len());
        let mut transitions = Transitions::new(n, m)?;
        for Episode { states, actions, next, failed, finished } in episodes {
            for ((state, action), next) in
                states.chunks(n).zip(actions.chunks(m)).zip(next.chunks(n))
            {
                transitions.push(state, action, next)?;
            }
            transitions.end_episode(match (failed, finished) {
                (true, _) => Ending::Failed,
                (_, true) => Ending::Finished,
                _ => Ending::Cut,
            });
        }
        let mut notes: Vec<_> = notes.iter().map(ToString::to_string).chain(assumed).collect();
        notes.extend(identify::clock_notes(&runs)?);
        Ok(Self { origin, transitions, sources: Sources::new(paths), notes })
    }
}

/// One episode of a raw log.
struct Part {
    run: Run,
    /// The table's row for each of the run's.
    rows: Vec<usize>,
    failed: bool,
}

impl LdmColumns {
    /// The columns that every run must have.
    fn channels(&self) -> Vec<String> {
        [&self.states[..], &self.positions, &self.actions, &self.next].concat()
    }

    /// The columns that say where episodes end.
    fn markers(&self) -> Vec<&str> {
        [&self.episode, &self.terminal, &self.finished, &self.truncated, &self.time]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .collect()
    }

    fn cuts(&self) -> Cuts<'_> {
        let [episode, terminal, finished, truncated] =
            [&self.episode, &self.terminal, &self.finished, &self.truncated].map(Option::as_deref);
        Cuts { episode, terminal, finished, truncated, time: None }
    }

    /// Names the setting, where a column is missing that the user may never have asked for.
    fn explain(fault: ReadError) -> Error {
        match &fault {
            ReadError::NoSuchColumn { name, .. } if name == STATES => {
                Error::setting("state", fault)
            }
            ReadError::NoSuchColumn { name, .. } if name == ACTIONS => {
                Error::setting("action", fault)
            }
            _ => fault.into(),
        }
    }

    fn parts(&self, table: &Table, cuts: Cuts, notes: &mut Vec<Note>) -> Result<Vec<Part>, Error> {
        let timing = self.dt.map(Timing::Period).or(self.time.as_deref().map(Timing::Column));
        let (positions, inputs) = (&self.positions, &self.actions);
        let channels = Channels { positions, inputs, timing, span: Span::default() };
        let signals = Signals::new(table, channels).map_err(with_setting)?;
        let mut parts = Vec::new();
        let episodes = match cuts == Cuts::default() {
            true => vec![(0..usize::MAX, false)],
            false => cuts.apply(table, &positions[0])?,
        };
        for (rows, failed) in episodes {
            let name = match rows.start {
                0 => table.path().display().to_string(),
                start => format!("{} from row {}", table.path().display(), start + 1),
            };
            let (run, rows) = run_of(name, signals.recording_of(rows)?, notes);
            parts.push(Part { run, rows, failed });
        }
        Ok(parts)
    }
}

impl Origin {
    /// A position's derivatives are named with primes.
    pub(super) fn states(&self) -> Vec<String> {
        match &self.filter {
            Some(filter) => {
                Names::of_log(&labels(&self.columns.positions), Vec::new(), filter.order).states
            }
            None => labels(&self.columns.states),
        }
    }

    /// One pair for each row of a file. A raw log is filtered, unless it holds the states too.
    pub(super) fn pairs(&self, path: &Path) -> Result<Vec<f64>, Error> {
        let columns = &self.columns;
        let labelled = [self.states(), labels(&columns.actions)].concat();
        let markers = columns.markers().into_iter().map(String::from).collect();
        let requests = [labelled.clone(), columns.channels(), markers].concat();
        let table = &Table::read_columns(path, &requests)?.with_width(labelled.len());
        let has_all = |names: &[String]| names.iter().all(|name| table.has(name));
        let estimated = || !has_all(&self.states());
        let Some(filter) = self.filter.as_ref().filter(|filter| filter.order == 1 || estimated())
        else {
            // A table has the columns that were fitted, or else their results under their labels.
            let fitted = [&columns.states[..], &columns.actions].concat();
            let as_fitted = self.filter.is_none() && (has_all(&fitted) || !has_all(&labelled));
            return Ok(table.rows(if as_fitted { &fitted } else { &labelled })?);
        };
        let Filter { order, periods, cutoff_hz, input_delay_s } = filter.clone();
        let options =
            LogOptions { order, periods, cutoff_hz: Some(cutoff_hz), delay_s: Some(input_delay_s) };
        let [episode, terminal, truncated] =
            [&columns.episode, &columns.terminal, &columns.truncated]
                .map(|name| name.as_deref().filter(|name| table.has(name)));
        let width = labelled.len();
        let mut pairs = vec![f64::NAN; width * table.row_count(&columns.positions[0])?];
        let cuts = Cuts { episode, terminal, truncated, ..Cuts::default() };
        for Part { run, rows, .. } in columns.parts(table, cuts, &mut Vec::new())? {
            let motion = accepted(Motion::new(&run, &options)?)?;
            for (row, pair) in rows.into_iter().zip(motion.pairs().chunks(width)) {
                pairs[row * width..][..width].copy_from_slice(pair);
            }
        }
        Ok(pairs)
    }
}
