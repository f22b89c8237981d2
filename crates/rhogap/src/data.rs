//! What a model is fitted to: raw logs, tables, or columns in memory.

use std::path::Path;

use gp_core::Rows;
use kernels::MAX_STATES;
use logs::{DataError, ReadError, Run, Samples, Screening, Table, Timing};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::columns::numbered;
use crate::error::require_count;
use crate::files::Sources;
use crate::text::short;

/// What the user calls each quantity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    /// Chain after chain: a position, then its derivatives below the highest.
    pub states: Vec<String>,
    /// The inputs.
    pub inputs: Vec<String>,
    /// The highest derivative of each chain.
    pub targets: Vec<String>,
}

impl Names {
    /// The number of states in each chain.
    pub(crate) fn order(&self) -> usize {
        self.states.len() / self.targets.len()
    }

    pub(crate) fn of_log(positions: &[String], inputs: Vec<String>, order: usize) -> Self {
        let derivative = |name: &String, count: usize| format!("{name}{}", "'".repeat(count));
        let chain = |name| (0..order).map(move |count| derivative(name, count));
        Self {
            states: positions.iter().flat_map(chain).collect(),
            inputs,
            targets: positions.iter().map(|name| derivative(name, order)).collect(),
        }
    }
}

/// How a raw log was sampled and filtered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogSampling {
    /// The log's rate.
    pub rate_hz: f64,
    /// The cutoff of the filter through which derivatives were estimated.
    pub cutoff_hz: f64,
    /// How long after it is logged the input acts, including the half period of its hold.
    pub input_delay_s: f64,
}

/// Rows of state, input and highest derivative, ready for [`Fit::new`](crate::Fit::new).
#[derive(Clone, Debug)]
pub struct Data {
    pub(crate) names: Names,
    pub(crate) sampling: Option<LogSampling>,
    /// One entry per state.
    pub(crate) periods: Vec<Option<f64>>,
    pub(crate) samples: Samples,
    /// A failure here doesn't stop the plain model.
    pub(crate) screening: Result<Screening, DataError>,
    pub(crate) warnings: Vec<String>,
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
        options: &logs::Options,
    ) -> Result<Self, Error> {
        let (mut runs, mut bare_times) = (Vec::new(), None);
        for path in paths {
            let table = Table::read(path)?;
            let timing = timing_of(&table, timing)?;
            runs.push(Run::from_table(&table, positions, inputs, timing)?);
            if let Timing::Column(name) = timing
                && table.seconds_per_unit(name)?.is_none()
            {
                bare_times = Some(name);
            }
        }
        let mut data = Self::from_runs(&runs, options)?;
        data.names = Names::of_log(positions, inputs.to_vec(), options.order);
        data.warnings.extend(bare_times.zip(data.sampling).and_then(doubt_on_unit));
        Ok(Self { sources: Sources::new(paths), ..data })
    }

    /// Estimates derivatives from raw logs in memory. Positions are called `q`, and inputs `u`.
    pub fn from_runs(runs: &[Run], options: &logs::Options) -> Result<Self, Error> {
        if let (Some(run), 1..) = (runs.first(), options.periods.len()) {
            require_count("period", options.periods.len(), run.positions.len(), "position")?;
        }
        let logs::Prepared { samples, screening, rate_hz, cutoff_hz, delay_s, periods, .. } =
            logs::prepare(runs, options)?;
        let (positions, inputs) = (named("q", samples.chains), named("u", samples.input_count));
        Ok(Self {
            names: Names::of_log(&positions, inputs, options.order),
            sampling: Some(LogSampling { rate_hz, cutoff_hz, input_delay_s: delay_s }),
            periods: periods_of_states(&periods, options.order),
            samples,
            screening: Ok(screening),
            warnings: Vec::new(),
            sources: Sources::default(),
        })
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
        let samples = Samples::from_tables(&tables, &names.states, &names.inputs, &names.targets)?;
        Ok(Self { names, sources: Sources::new(paths), ..Self::from_samples(samples, periods)? })
    }

    /// Takes rows in memory, in the order recorded. They are called `x`, `u` and `y`.
    ///
    /// `periods` is empty, or has an entry for each chain's position, or one for each state.
    pub fn from_samples(samples: Samples, periods: &[Option<f64>]) -> Result<Self, Error> {
        let (chains, states) = (samples.chains, samples.state_count);
        if chains == 0 || !(1..=MAX_STATES).contains(&states) || !states.is_multiple_of(chains) {
            let problem = format!(
                "give the same number for each target, and at most {MAX_STATES} in all, \
                 not {states} for {chains}"
            );
            return Err(Error::setting("state", problem));
        }
        if !(1..=MAX_STATES).contains(&samples.input_count) {
            return Err(Error::setting("input", format!("give from 1 to {MAX_STATES}")));
        }
        let order = states / chains;
        let periods = match periods.len() {
            0 => vec![None; states],
            given if given == states => periods.to_vec(),
            given => {
                require_count("period", given, chains, "state, or for each position")?;
                periods_of_states(periods, order)
            }
        };
        let of_positions: Vec<_> = periods.iter().step_by(order).copied().collect();
        let screening = match logs::screen(&samples, &of_positions) {
            Err(fault) if !matches!(fault, DataError::Refused(_)) => return Err(fault.into()),
            screening => screening,
        };
        let names = Names {
            states: numbered("x", states).collect(),
            inputs: named("u", samples.input_count),
            targets: named("y", chains),
        };
        let (warnings, sources) = Default::default();
        Ok(Self { names, sampling: None, periods, samples, screening, warnings, sources })
    }

    pub(crate) fn rows(&self, chain: usize) -> Result<Rows, Error> {
        let Samples { chains, state_count, input_count, states, inputs, targets } = &self.samples;
        let targets = targets.iter().skip(chain).step_by(*chains).copied().collect();
        Ok(Rows::new(*state_count, *input_count, states.clone(), inputs.clone(), targets)?)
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

fn periods_of_states(of_positions: &[Option<f64>], order: usize) -> Vec<Option<f64>> {
    let chain = |&period| std::iter::once(period).chain(vec![None; order - 1]);
    of_positions.iter().flat_map(chain).collect()
}

/// A single name needs no number.
fn named(stem: &'static str, count: usize) -> Vec<String> {
    if count == 1 { vec![stem.into()] } else { numbered(stem, count).collect() }
}
