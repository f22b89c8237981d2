//! What an LDM is fitted to: tables of states, raw logs, or rows in memory.

use std::path::Path;

use identify::{LogOptions, Motion, Names, Run};
use ldm::learned::{Ending, Transitions};
use logs::{Cuts, Episode, Table};
use serde::{Deserialize, Serialize};

use crate::columns::numbered;
use crate::data::{has_column, time_column, timing_of};
use crate::error::{Error, accepted, require_count};
use crate::files::Sources;
use crate::tables::{Timing, episodes_of, run_of};

/// The columns of a log. Give either `states` or `positions`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LdmColumns {
    /// The states.
    pub states: Vec<String>,
    /// Positions, whose derivatives are estimated as [`Data::read_logs`](crate::Data::read_logs) does.
    pub positions: Vec<String>,
    /// The actions.
    pub actions: Vec<String>,
    /// The next states. Without them, each row leads to the one after it.
    pub next: Vec<String>,
    /// An episode ends wherever this number changes, and at the end of each file.
    pub episode: Option<String>,
    /// A row where this isn't 0 is a failure, and ends its episode.
    pub terminal: Option<String>,
    /// The times, if not in a column called `time` or `t`. Rows are never paired across a gap.
    pub time: Option<String>,
    /// The seconds between the rows of positions, in place of times.
    pub dt: Option<f64>,
}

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
}

impl LdmData {
    /// Takes transitions in memory. Their states are called `x1..xn`, and their actions `u1..um`.
    pub fn from_transitions(transitions: Transitions) -> Self {
        let (states, actions) = transitions.shape();
        let (states, actions) = (numbered("x", states).collect(), numbered("u", actions).collect());
        let columns = LdmColumns { states, actions, ..LdmColumns::default() };
        Self { origin: Origin { columns, filter: None }, transitions, sources: Sources::default() }
    }

    /// Reads logs. The `options` apply only to positions.
    pub fn read(
        paths: &[impl AsRef<Path>],
        columns: LdmColumns,
        options: &LogOptions,
    ) -> Result<Self, Error> {
        if columns.states.is_empty() == columns.positions.is_empty() {
            return Err(Error::setting("state", "name either the states or the positions"));
        }
        if !columns.next.is_empty() {
            require_count("next", columns.next.len(), columns.states.len(), "state")?;
        }
        let (mut episodes, mut runs, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let table = Table::read(path)?;
            let cuts = Cuts {
                episode: columns.episode.as_deref(),
                terminal: columns.terminal.as_deref(),
                time: None,
            };
            if columns.positions.is_empty() {
                let time = columns.time.as_deref();
                let time = time.or_else(|| time_column(&table).filter(|_| columns.next.is_empty()));
                let names = [&*columns.states, &columns.actions, &columns.next];
                episodes.extend(Episode::from_table(&table, names, Cuts { time, ..cuts })?);
            } else {
                for (run, failed) in columns.runs(&table, cuts)? {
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
        for Episode { states, actions, next, failed } in episodes {
            for ((state, action), next) in
                states.chunks(n).zip(actions.chunks(m)).zip(next.chunks(n))
            {
                transitions.push(state, action, next)?;
            }
            transitions.end_episode(if failed { Ending::Failed } else { Ending::Cut });
        }
        Ok(Self { origin, transitions, sources: Sources::new(paths) })
    }
}

impl LdmColumns {
    /// Each episode of a raw log, and whether it failed.
    fn runs(&self, table: &Table, cuts: Cuts) -> Result<Vec<(Run, bool)>, Error> {
        let timing = self.dt.map(Timing::Period).or(self.time.as_deref().map(Timing::Column));
        let run = run_of(table, &self.positions, &self.actions, timing_of(table, timing)?)?;
        let parts = cuts.apply(table, &self.positions[0])?;
        Ok(parts.into_iter().map(|(rows, failed)| (run.part(rows), failed)).collect())
    }
}

impl Origin {
    /// A position's derivatives are named with primes.
    pub(super) fn states(&self) -> Vec<String> {
        match &self.filter {
            Some(filter) => Names::of_log(&self.columns.positions, Vec::new(), filter.order).states,
            None => self.columns.states.clone(),
        }
    }

    /// One pair for each row of the table. A raw log is filtered, unless it holds the states too.
    pub(super) fn pairs(&self, table: &Table) -> Result<Vec<f64>, Error> {
        let (states, columns) = (self.states(), &self.columns);
        let estimated = || states.iter().any(|state| !has_column(table, state));
        let Some(filter) = self.filter.as_ref().filter(|filter| filter.order == 1 || estimated())
        else {
            return Ok(table.rows(&[states, columns.actions.clone()].concat())?);
        };
        let Filter { order, periods, cutoff_hz, input_delay_s } = filter.clone();
        let options =
            LogOptions { order, periods, cutoff_hz: Some(cutoff_hz), delay_s: Some(input_delay_s) };
        let [episode, terminal] = [&columns.episode, &columns.terminal]
            .map(|name| name.as_deref().filter(|name| has_column(table, name)));
        let mut pairs = Vec::new();
        for (run, _) in columns.runs(table, Cuts { episode, terminal, time: None })? {
            pairs.extend(accepted(Motion::new(&run, &options)?)?.pairs());
        }
        Ok(pairs)
    }
}
