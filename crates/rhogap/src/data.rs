//! What a model is fitted to: raw logs, tables, or columns in memory.

use std::path::Path;

use identify::{Fault, LogOptions, LogSampling, Names, Run, Samples};
use logs::{Channels, Places, ReadError, Signals, Span, Table, Timing};

use crate::error::{Error, accepted};
use crate::files::Sources;
use crate::tables::{clock_request, labels, run_of, samples_of, with_setting};
use crate::text::short;

/// Rows of bare times that are further apart than this may as well be in milliseconds.
const SLOWEST_PLAIN_RATE_HZ: f64 = 1.1;

/// Rows of state, input and highest derivative, ready for [`Fit::new`](crate::Fit::new).
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) rows: identify::Data,
    pub(crate) sources: Sources,
}

impl Data {
    /// Reads the whole of raw logs of positions and inputs, as [`read_channels`](Self::read_channels) does.
    ///
    /// Without `timing`, each file must have a column called `time` or `t`.
    pub fn read_logs(
        paths: &[impl AsRef<Path>],
        positions: &[String],
        inputs: &[String],
        timing: Option<Timing>,
        options: &LogOptions,
    ) -> Result<Self, Error> {
        let channels = Channels { positions, inputs, timing, span: Span::default() };
        Self::read_channels(paths, channels, options)
    }

    /// Reads raw logs. A file that has all the channels is a run. Files that each have only some are
    /// joined by time, in the order given. The model's notes count every row that was dropped,
    /// merged or reordered.
    pub fn read_channels(
        paths: &[impl AsRef<Path>],
        channels: Channels,
        options: &LogOptions,
    ) -> Result<Self, Error> {
        Self::of_logs(&Logs::read(paths, channels)?, options)
    }

    /// The same for one run in memory, such as a [`Table::from_columns`].
    pub fn from_log(table: Table, channels: Channels, options: &LogOptions) -> Result<Self, Error> {
        Self::of_logs(&Logs::from_table(table, channels)?, options)
    }

    fn of_logs(logs: &Logs, options: &LogOptions) -> Result<Self, Error> {
        let unnamed = Self::from_runs(&logs.runs, options)?.rows;
        let [positions, inputs] = logs.names.clone().unwrap_or_default();
        let mut rows = unnamed.with_names(Names::of_log(&positions, inputs, options.order))?;
        rows.prepend_notes(logs.notes.iter().cloned());
        rows.locate_faults(&|fault| logs.locate(fault));
        if let Some(doubt) = logs.doubt(rows.sampling()) {
            rows.add_warning(doubt);
        }
        Ok(Self { rows, sources: logs.sources.clone() })
    }

    /// Estimates derivatives from raw logs in memory. Positions are called `q`, and inputs `u`.
    pub fn from_runs(runs: &[Run], options: &LogOptions) -> Result<Self, Error> {
        let rows = accepted(identify::Data::from_runs(runs, options)?)?;
        Ok(Self { rows, sources: Sources::default() })
    }

    /// Reads tables that already hold the named states and highest derivatives. Files that each have
    /// only some of the columns are put side by side.
    ///
    /// `periods` is as for [`from_samples`](Self::from_samples).
    pub fn read_tables(
        paths: &[impl AsRef<Path>],
        names: Names,
        periods: &[Option<f64>],
    ) -> Result<Self, Error> {
        let columns = [&names.states[..], &names.inputs, &names.targets].concat();
        let tables = Table::read_runs(paths, &columns, &[]).collect::<Result<Vec<_>, _>>()?;
        let mended =
            |list: Vec<String>| tables.first().map(|first| first.regroup(&list)).unwrap_or(list);
        let [states, inputs, targets] = [names.states, names.inputs, names.targets].map(mended);
        let requests = Names { states, inputs, targets };
        let [states, inputs, targets] =
            [&requests.states, &requests.inputs, &requests.targets].map(|list| labels(list));
        let rows = identify::Data::from_samples(samples_of(&tables, &requests)?, periods)?;
        let mut rows = rows.with_names(Names { states, inputs, targets })?;
        rows.prepend_notes(tables.iter().flat_map(Table::notes).map(ToString::to_string));
        Ok(Self { rows, sources: Sources::new(paths) })
    }

    /// The same data under other names, which the model keeps.
    pub fn with_names(self, names: Names) -> Result<Self, Error> {
        Ok(Self { rows: self.rows.with_names(names)?, ..self })
    }

    /// The same data, whose model will have the order that was asked for. Otherwise a lag in the inputs
    /// that matters adds one to it.
    pub fn at_given_order(self) -> Self {
        Self { rows: self.rows.at_given_order(), ..self }
    }

    /// What the states, inputs and targets are called.
    pub fn names(&self) -> &Names {
        self.rows.names()
    }

    /// Takes rows in memory, in the order recorded. They are called `x`, `u` and `y`.
    ///
    /// `periods` is empty, or has an entry for each chain's position, or one for each state.
    pub fn from_samples(samples: Samples, periods: &[Option<f64>]) -> Result<Self, Error> {
        let rows = identify::Data::from_samples(samples, periods)?;
        Ok(Self { rows, sources: Sources::default() })
    }
}

/// Raw logs as they were read, ready for [`Fit::of_arm`](crate::Fit::of_arm).
#[derive(Clone, Debug, Default)]
pub struct Logs {
    pub(crate) runs: Vec<Run>,
    /// Of the positions and of the inputs.
    pub(crate) names: Option<[Vec<String>; 2]>,
    pub(crate) notes: Vec<String>,
    pub(crate) sources: Sources,
    /// The column of times, if it has no unit.
    bare_clock: Option<String>,
    /// For each run that was read from a table, its rows there and where those are.
    origins: Vec<(Vec<usize>, Places)>,
}

impl Logs {
    /// Reads files as [`Data::read_channels`] does.
    pub fn read(paths: &[impl AsRef<Path>], channels: Channels) -> Result<Self, Error> {
        let columns = [channels.positions, channels.inputs].concat();
        let clock = clock_request(channels.timing);
        let tables = Table::read_runs(paths, &columns, clock.as_slice());
        Ok(Self { sources: Sources::new(paths), ..Self::from_tables(tables, channels)? })
    }

    /// The same for one run in memory, such as a [`Table::from_columns`].
    pub fn from_table(table: Table, channels: Channels) -> Result<Self, Error> {
        Self::from_tables([Ok(table)], channels)
    }

    fn from_tables(
        tables: impl IntoIterator<Item = Result<Table, ReadError>>,
        channels: Channels,
    ) -> Result<Self, Error> {
        let (mut logs, mut notes) = (Self::default(), Vec::new());
        for table in tables {
            let table = table?;
            let [positions, inputs] =
                [channels.positions, channels.inputs].map(|list| table.regroup(list));
            let channels = Channels { positions: &positions, inputs: &inputs, ..channels };
            let signals = Signals::new(&table, channels).map_err(with_setting)?;
            notes.extend_from_slice(table.notes());
            let recording = signals.recording().map_err(with_setting)?;
            let (run, rows) = run_of(table.path().display().to_string(), recording, &mut notes);
            logs.origins.push((rows, table.places(&positions[0])?));
            logs.runs.push(run);
            logs.bare_clock = logs.bare_clock.or(signals.bare_clock().map(String::from));
            logs.names.get_or_insert([labels(&positions), labels(&inputs)]);
        }
        Ok(Self { notes: notes.iter().map(ToString::to_string).collect(), ..logs })
    }

    /// Places a fault in its file, if its run was read from one.
    pub(crate) fn locate(&self, fault: &mut Fault) {
        if let Some(origin) = self.origins.get(fault.run) {
            locate(fault, origin);
        }
    }

    /// A doubt about the unit of the times, given the `sampling` that they lead to.
    pub(crate) fn doubt(&self, sampling: Option<LogSampling>) -> Option<String> {
        self.bare_clock.as_deref().zip(sampling).and_then(doubt_on_unit)
    }
}

/// Runs in memory. Their positions are called `q`, and their inputs `u`.
impl From<Vec<Run>> for Logs {
    fn from(runs: Vec<Run>) -> Self {
        Self { runs, ..Self::default() }
    }
}

/// From a run's rows to those of its files. The `rows` are the first position's, so a channel in
/// another file is placed by that position's row at the same time.
pub(crate) fn locate(fault: &mut Fault, (rows, places): &(Vec<usize>, Places)) {
    let own = fault.rows.map(|row| rows[row - 1]);
    let [first, last] = [own[0].min(own[1]), own[0].max(own[1])];
    fault.file = places.path().display().to_string();
    fault.rows = [first + 1, last + 1];
    fault.lines = places.line(first).zip(places.line(last)).map(Into::into);
}

pub(crate) fn time_column(table: &Table) -> Option<&'static str> {
    ["time", "t"].into_iter().find(|name| table.has(name))
}

/// A slow process and a clock that counts milliseconds write the same numbers.
fn doubt_on_unit((column, log): (&str, LogSampling)) -> Option<String> {
    (log.rate_hz < SLOWEST_PLAIN_RATE_HZ).then(|| {
        format!(
            "`{column}` has no unit, so its rows are taken to be {} seconds apart. If that is \
             right, give the time column as `{column} [s]`, and if not, as `{column} [ms]` or \
             `{column} [us]` (for arrays in Python, give `time_unit`)",
            short(log.rate_hz.recip())
        )
    })
}
