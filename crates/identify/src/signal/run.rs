//! One uninterrupted recording, as logged.

use std::ops::Range;

use crate::error::Error;

/// When a run's rows were taken.
#[derive(Debug, Clone, PartialEq)]
pub enum Clock {
    /// At a fixed period, in seconds.
    Period(f64),
    /// At these times, in seconds. They may jitter, have gaps, and start again.
    Stamps(Vec<f64>),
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
    /// Some of the rows, as a run of their own. Rows past the end are left out.
    pub fn part(&self, rows: Range<usize>) -> Self {
        let pick =
            |column: &Vec<f64>| column.iter().take(rows.end).skip(rows.start).copied().collect();
        Self {
            name: format!("{} from row {}", self.name, rows.start.saturating_add(1)),
            clock: match &self.clock {
                Clock::Stamps(stamps) => Clock::Stamps(pick(stamps)),
                period => period.clone(),
            },
            positions: self.positions.iter().map(pick).collect(),
            inputs: self.inputs.iter().map(pick).collect(),
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.positions.first().map_or(0, Vec::len)
    }

    pub(crate) fn validate(&self, chains: usize, inputs: usize) -> Result<(), Error> {
        Error::require_count(&self.name, "positions", chains, self.positions.len())?;
        Error::require_count(&self.name, "inputs", inputs, self.inputs.len())?;
        let stamps = match &self.clock {
            Clock::Stamps(stamps) => std::slice::from_ref(stamps),
            Clock::Period(_) => &[],
        };
        for (what, columns) in
            [("position", &*self.positions), ("input", &self.inputs), ("time", stamps)]
        {
            for (column, values) in (1..).zip(columns) {
                Error::require_count(&self.name, "rows in each column", self.rows(), values.len())?;
                Error::require_finite(&self.name, what, values, (column, 1))?;
            }
        }
        Ok(())
    }
}
