//! The samples of a raw log.

use super::aligned::AlignedLog;
use super::options::LogOptions;
use super::run::Run;
use crate::error::Error;
use crate::evidence::DelayDoubt;
use crate::fault::Fault;
use crate::outcome::{Outcome, outcome_of};
use crate::samples::Samples;
use crate::screen::screening::Screening;

/// Where a sample came from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Origin {
    /// The index of its run.
    pub run: usize,
    /// The index of its stretch between gaps, counted through all the runs.
    pub segment: usize,
    /// Its time on the run's clock.
    pub time_s: f64,
}

/// Samples made from raw logs, and the choices that made them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Prepared {
    /// The samples, in the order recorded. Angles are unwrapped.
    pub samples: Samples,
    /// Where each sample came from.
    pub origins: Vec<Origin>,
    /// The quick regression of the samples. Call [`Screening::check`] before fitting a model.
    pub screening: Screening,
    /// The sampling rate of the slowest run.
    pub rate_hz: f64,
    /// The frequency that the filter passes at half its amplitude.
    pub cutoff_hz: f64,
    /// How long after it is logged the input acts, including the half sample of its hold.
    pub delay_s: f64,
    /// For each position, the period that was given or that its jumps showed.
    pub periods: Vec<Option<f64>>,
    /// How many samples were dropped because the plant was at rest.
    pub rest_rows: usize,
    /// Why `delay_s` can't be trusted, if it can't.
    pub delay_doubt: Option<DelayDoubt>,
    /// The logging faults that were left out, run by run and in the order of their rows.
    pub faults: Vec<Fault>,
}

/// Estimates states and highest derivatives from logged positions, and aligns the inputs with them.
///
/// Too little data, too much noise, a still position and a constant input are refused.
pub fn prepare(runs: &[Run], options: &LogOptions) -> Result<Outcome<Prepared>, Error> {
    outcome_of(|| Ok(AlignedLog::new(runs, options)?.prepared()))
}

impl AlignedLog {
    pub(crate) fn prepared(&self) -> Prepared {
        let rows = self.moving();
        let (grid, columns) = (rows.grid, &self.columns);
        let row_major = |columns: &[Vec<f64>]| {
            (0..rows.len()).flat_map(|row| columns.iter().map(move |column| column[row])).collect()
        };
        let origin = |&(segment, sample): &(usize, usize)| Origin {
            run: grid.segments[segment].run,
            segment,
            time_s: grid.segments[segment].start_s + sample as f64 * grid.period_s,
        };
        Prepared {
            samples: Samples {
                chains: columns.targets.len(),
                state_count: columns.states.len(),
                input_count: columns.inputs.len(),
                states: row_major(&columns.states),
                inputs: row_major(&columns.inputs),
                targets: row_major(&columns.targets),
            },
            origins: rows.at.iter().map(origin).collect(),
            screening: self.screening().clone(),
            rate_hz: grid.period_s.recip(),
            cutoff_hz: rows.cutoff_hz(),
            delay_s: self.delay() * grid.period_s,
            periods: grid.periods.clone(),
            rest_rows: self.rest_rows(),
            delay_doubt: self.delay_doubt(),
            faults: self.faults.clone(),
        }
    }
}
