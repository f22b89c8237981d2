//! One uninterrupted recording, as logged.

use crate::{DataError, ReadError, Table};

/// When a run's rows were taken.
#[derive(Debug, Clone, PartialEq)]
pub enum Clock {
    /// At a fixed period, in seconds.
    Period(f64),
    /// At these times, in seconds. They may jitter, have gaps, and start again.
    Stamps(Vec<f64>),
}

/// Where [`Run::from_table`] gets its [`Clock`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing<'a> {
    /// A fixed period, in seconds.
    Period(f64),
    /// A column of times, read by [`Table::seconds`], or a scalar such as `Ts` that holds the period.
    Column(&'a str),
}

/// The positions and inputs of one recording. Rows of different runs are never combined.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// What errors call this run, such as its file's path.
    pub name: String,
    /// When its rows were taken.
    pub clock: Clock,
    /// One column per chain.
    pub positions: Vec<Vec<f64>>,
    /// One column per input. Each value is taken to be held until the next row.
    pub inputs: Vec<Vec<f64>>,
}

impl Run {
    /// Takes the named columns of a table.
    pub fn from_table(
        table: &Table,
        positions: &[impl AsRef<str>],
        inputs: &[impl AsRef<str>],
        timing: Timing,
    ) -> Result<Self, ReadError> {
        let mut names: Vec<&str> = positions.iter().map(AsRef::as_ref).collect();
        names.extend(inputs.iter().map(AsRef::as_ref));
        let clock = match timing {
            Timing::Period(period) => Clock::Period(period),
            Timing::Column(name) => match table.scalar(name) {
                Ok(period) => Clock::Period(period * table.seconds_per_unit(name)?.unwrap_or(1.0)),
                Err(_) => {
                    names.push(name);
                    Clock::Stamps(table.seconds(name)?)
                }
            },
        };
        let mut columns = table.columns(&names)?.into_iter().map(<[f64]>::to_vec);
        Ok(Self {
            name: table.path().display().to_string(),
            clock,
            positions: columns.by_ref().take(positions.len()).collect(),
            inputs: columns.take(inputs.len()).collect(),
        })
    }

    pub(super) fn rows(&self) -> usize {
        self.positions.first().map_or(0, Vec::len)
    }

    pub(super) fn validate(&self, chains: usize, inputs: usize) -> Result<(), DataError> {
        DataError::require_count(&self.name, "positions", chains, self.positions.len())?;
        DataError::require_count(&self.name, "inputs", inputs, self.inputs.len())?;
        let stamps = match &self.clock {
            Clock::Stamps(stamps) => std::slice::from_ref(stamps),
            Clock::Period(_) => &[],
        };
        for (what, columns) in
            [("position", &*self.positions), ("input", &self.inputs), ("time", stamps)]
        {
            for (column, values) in (1..).zip(columns) {
                DataError::require_count(
                    &self.name,
                    "rows in each column",
                    self.rows(),
                    values.len(),
                )?;
                DataError::require_finite(&self.name, what, values, (column, 1))?;
            }
        }
        Ok(())
    }
}
