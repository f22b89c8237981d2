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
        let columns = [channels.positions, channels.inputs].concat();
        let clock = clock_request(channels.timing);
        let tables = Table::read_runs(paths, &columns, clock.as_slice());
        Ok(Self { sources: Sources::new(paths), ..Self::from_logs(tables, channels, options)? })
    }

    /// The same for one run in memory, such as a [`Table::from_columns`].
    pub fn from_log(table: Table, channels: Channels, options: &LogOptions) -> Result<Self, Error> {
        Self::from_logs([Ok(table)], channels, options)
    }

    fn from_logs(
        tables: impl IntoIterator<Item = Result<Table, ReadError>>,
        channels: Channels,
        options: &LogOptions,
    ) -> Result<Self, Error> {
        let (mut runs, mut notes, mut bare_clock) = (Vec::new(), Vec::new(), None);
        let (mut names, mut origins) = (None, Vec::new());
        for table in tables {
            let table = table?;
            let [positions, inputs] =
                [channels.positions, channels.inputs].map(|list| table.regroup(list));
            let channels = Channels { positions: &positions, inputs: &inputs, ..channels };
            let signals = Signals::new(&table, channels).map_err(with_setting)?;
            notes.extend_from_slice(table.notes());
            let recording = signals.recording().map_err(with_setting)?;
            let (run, rows) = run_of(table.path().display().to_string(), recording, &mut notes);
            origins.push((rows, table.places(&positions[0])?));
            runs.push(run);
            bare_clock = bare_clock.or(signals.bare_clock().map(String::from));
            names.get_or_insert([labels(&positions), labels(&inputs)]);
        }
        let unnamed = Self::from_runs(&runs, options)?.rows;
        let [positions, inputs] = names.unwrap_or_default();
        let mut rows = unnamed.with_names(Names::of_log(&positions, inputs, options.order))?;
        rows.prepend_notes(notes.iter().map(ToString::to_string));
        rows.locate_faults(&|fault| locate(fault, &origins[fault.run]));
        if let Some(doubt) = bare_clock.as_deref().zip(rows.sampling()).and_then(doubt_on_unit) {
            rows.add_warning(doubt);
        }
        Ok(Self { rows, sources: Sources::default() })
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
