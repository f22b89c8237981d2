//! What a model is fitted to: raw logs, tables, or columns in memory.

use std::path::Path;

use gp_core::Rows;
use kernels::MAX_STATES;
use logs::{DataError, ReadError, Run, Samples, Screening, Table, Timing};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::require_count;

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
        let read = |path: &Path| {
            let table = Table::read(path)?;
            Ok(Run::from_table(&table, positions, inputs, timing_of(&table, timing)?)?)
        };
        let runs: Result<Vec<Run>, Error> = paths.iter().map(|path| read(path.as_ref())).collect();
        let names = Names::of_log(positions, inputs.to_vec(), options.order.min(MAX_STATES));
        Ok(Self { names, ..Self::from_runs(&runs?, options)? })
    }

    /// Estimates derivatives from raw logs in memory. Positions are called `q`, and inputs `u`.
    pub fn from_runs(runs: &[Run], options: &logs::Options) -> Result<Self, Error> {
        if let (Some(run), 1..) = (runs.first(), options.periods.len()) {
            require_count("period", options.periods.len(), run.positions.len(), "position")?;
        }
        let logs::Prepared { samples, screening, rate_hz, cutoff_hz, delay_s, periods, .. } =
            logs::prepare(runs, options)?;
        let (positions, inputs) =
            (numbered("q", samples.chains), numbered("u", samples.input_count));
        Ok(Self {
            names: Names::of_log(&positions, inputs, options.order),
            sampling: Some(LogSampling { rate_hz, cutoff_hz, input_delay_s: delay_s }),
            periods: periods_of_states(&periods, options.order),
            samples,
            screening: Ok(screening),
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
        Ok(Self { names, ..Self::from_samples(samples, periods)? })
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
            states: (1..=states).map(|state| format!("x{state}")).collect(),
            inputs: numbered("u", samples.input_count),
            targets: numbered("y", chains),
        };
        Ok(Self { names, sampling: None, periods, samples, screening })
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

fn periods_of_states(of_positions: &[Option<f64>], order: usize) -> Vec<Option<f64>> {
    let chain = |&period| std::iter::once(period).chain(vec![None; order - 1]);
    of_positions.iter().flat_map(chain).collect()
}

fn numbered(name: &str, count: usize) -> Vec<String> {
    let name = |index| if count == 1 { name.to_owned() } else { format!("{name}{index}") };
    (1..=count).map(name).collect()
}
