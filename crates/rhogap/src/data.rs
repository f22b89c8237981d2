//! What a model is fitted to: raw logs, tables, or columns in memory.

use std::path::Path;

use identify::{LogOptions, LogSampling, Names, Run, Samples};
use logs::{ReadError, Table};

use crate::error::{Error, accepted};
use crate::files::Sources;
use crate::tables::{Timing, run_of, samples_of};
use crate::text::short;

/// Rows of state, input and highest derivative, ready for [`Fit::new`](crate::Fit::new).
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) rows: identify::Data,
    pub(crate) sources: Sources,
}

impl Data {
    /// Reads raw logs of positions and inputs, one file per run.
    ///
    /// Without `timing`, each file must have a column called `time` or `t`.
    pub fn read_logs(
        paths: &[impl AsRef<Path>],
        positions: &[String],
        inputs: &[String],
        timing: Option<Timing>,
        options: &LogOptions,
    ) -> Result<Self, Error> {
        let (mut runs, mut bare_times) = (Vec::new(), None);
        for path in paths {
            let table = Table::read(path)?;
            let timing = timing_of(&table, timing)?;
            runs.push(run_of(&table, positions, inputs, timing)?);
            if let Timing::Column(name) = timing
                && table.seconds_per_unit(name)?.is_none()
            {
                bare_times = Some(name);
            }
        }
        let unnamed = Self::from_runs(&runs, options)?.rows;
        let mut rows =
            unnamed.with_names(Names::of_log(positions, inputs.to_vec(), options.order))?;
        if let Some(doubt) = bare_times.zip(rows.sampling()).and_then(doubt_on_unit) {
            rows.add_warning(doubt);
        }
        Ok(Self { rows, sources: Sources::new(paths) })
    }

    /// Estimates derivatives from raw logs in memory. Positions are called `q`, and inputs `u`.
    pub fn from_runs(runs: &[Run], options: &LogOptions) -> Result<Self, Error> {
        let rows = accepted(identify::Data::from_runs(runs, options)?)?;
        Ok(Self { rows, sources: Sources::default() })
    }

    /// Reads tables that already hold the named states and highest derivatives.
    ///
    /// `periods` is as for [`from_samples`](Self::from_samples).
    pub fn read_tables(
        paths: &[impl AsRef<Path>],
        names: Names,
        periods: &[Option<f64>],
    ) -> Result<Self, Error> {
        let tables = paths.iter().map(Table::read).collect::<Result<Vec<_>, _>>()?;
        let rows = identify::Data::from_samples(samples_of(&tables, &names)?, periods)?;
        Ok(Self { rows: rows.with_names(names)?, sources: Sources::new(paths) })
    }

    /// Takes rows in memory, in the order recorded. They are called `x`, `u` and `y`.
    ///
    /// `periods` is empty, or has an entry for each chain's position, or one for each state.
    pub fn from_samples(samples: Samples, periods: &[Option<f64>]) -> Result<Self, Error> {
        let rows = identify::Data::from_samples(samples, periods)?;
        Ok(Self { rows, sources: Sources::default() })
    }
}

/// Whether a table has a column by this name, good or bad.
pub(crate) fn has_column(table: &Table, name: &str) -> bool {
    !matches!(table.column(name), Err(ReadError::NoSuchColumn { .. }))
}

pub(crate) fn time_column(table: &Table) -> Option<&'static str> {
    ["time", "t"].into_iter().find(|name| has_column(table, name))
}

/// The `given` timing, or else the table's own column of times.
pub(crate) fn timing_of<'a>(table: &Table, given: Option<Timing<'a>>) -> Result<Timing<'a>, Error> {
    given.or_else(|| time_column(table).map(Timing::Column)).ok_or_else(|| {
        let problem = format!(
            "{} has no column called `time` or `t`: name its time column, or give `dt`, the \
             seconds between its rows",
            table.path().display()
        );
        Error::setting("time", problem)
    })
}

/// A slow process and a clock that counts milliseconds write the same numbers.
fn doubt_on_unit((column, log): (&str, LogSampling)) -> Option<String> {
    (log.rate_hz < 1.1).then(|| {
        format!(
            "`{column}` has no unit, so its rows are taken to be {} seconds apart. If that is \
             right, give the time column as `{column} [s]`, and if not, as `{column} [ms]` or \
             `{column} [us]`",
            short(log.rate_hz.recip())
        )
    })
}
