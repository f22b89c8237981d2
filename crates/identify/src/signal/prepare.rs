//! Choosing the filter and the delay for a log, and making its samples.

use kernels::MAX_STATES;

use super::grid::Grid;
use super::instants::Instants;
use super::options::LogOptions;
use super::run::Run;
use super::{cutoff, delay};
use crate::error::{Argument, Error};
use crate::outcome::{Halt, Outcome, outcome_of};
use crate::refusal::Refusal;
use crate::samples::{Samples, periods_per_chain};
use crate::screen::regression::Regression;
use crate::screen::screening::{Screening, require_rows, screened_rows};

/// How many samples old the state may be that a controller computed an input from.
const FEEDBACK_AGES: [f64; 5] = [0.0, 0.5, 1.0, 2.0, 4.0];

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
}

/// Estimates states and highest derivatives from logged positions, and aligns the inputs with them.
///
/// Too little data, too much noise, a still position and a constant input are refused.
pub fn prepare(runs: &[Run], options: &LogOptions) -> Result<Outcome<Prepared>, Error> {
    outcome_of(|| Ok(AlignedLog::new(runs, options)?.prepared()))
}

/// A log on an even grid, with its filter and its delay chosen.
pub(crate) struct AlignedLog {
    grid: Grid,
    order: usize,
    /// Samples per half-period of the cutoff.
    stride: f64,
    /// In samples.
    pub(crate) delay: f64,
    /// The instants at which the plant moves.
    moving: Vec<(usize, usize)>,
    rest_rows: usize,
}

impl AlignedLog {
    pub(crate) fn new(runs: &[Run], options: &LogOptions) -> Result<Self, Halt> {
        let order = options.checked_order()?;
        Argument::Runs.require(!runs.is_empty(), 0.0, "at least 1")?;
        let (chains, inputs) = (runs[0].positions.len(), runs[0].inputs.len());
        Argument::States.require_up_to(MAX_STATES, chains * order)?;
        Argument::Inputs.require_up_to(MAX_STATES, inputs)?;
        runs.iter().try_for_each(|run| run.validate(chains, inputs))?;

        let grid = Grid::new(runs, periods_per_chain(&options.periods, chains)?)?;
        let enough = |rows: usize| require_rows(rows, chains * order, inputs);
        if grid.segments.is_empty() {
            enough(0)?;
        }
        let constant = |&input: &usize| {
            let mut values = runs.iter().flat_map(|run| &run.inputs[input]);
            let first = values.next();
            values.all(|value| Some(value) == first)
        };
        if let Some(index) = (0..inputs).find(constant) {
            return Err(Refusal::ConstantInput { input: index + 1 }.into());
        }

        let (stride, delay) = options.overrides(&grid)?;
        let (stride, alignment) = match stride {
            Some(stride) => {
                let rows = Instants::new(&grid, order, stride, delay.unwrap_or(0.0)).moving();
                enough(rows.len())?;
                (stride, delay::align(&rows, delay))
            }
            None => cutoff::choose(&grid, order, delay, enough)?,
        };
        let all = Instants::new(&grid, order, stride, alignment.delay);
        let rows = all.moving();
        enough(rows.len())?;
        if options.cutoff_hz.is_none() {
            cutoff::require_motion_kept(&rows)?;
        }
        let (rest_rows, moving) = (all.len() - rows.len(), rows.at);
        Ok(Self { grid, order, stride, delay: alignment.delay, moving, rest_rows })
    }

    /// The instants that become samples.
    pub(crate) fn moving(&self) -> Instants<'_> {
        Instants {
            grid: &self.grid,
            order: self.order,
            stride: self.stride,
            at: self.moving.clone(),
        }
    }

    pub(crate) fn prepared(&self) -> Prepared {
        let Self { ref grid, delay, rest_rows, .. } = *self;
        let rows = self.moving();
        let data = rows.columns(delay);
        let screened = screened_rows(rows.len());
        let (some_rows, some_data) = (rows.select(&screened), data.select(&screened));
        let regression = Regression::new(&some_data, &grid.periods);
        let mut screening = Screening::new(&regression, &some_data.inputs);
        // Feedback is a function of the state at or just before the time it is logged. Once shifted
        // by the delay, it would pass for excitation.
        for lead in FEEDBACK_AGES {
            let shares = regression.excitation(&some_rows.inputs(-lead));
            screening
                .excitation
                .iter_mut()
                .zip(shares)
                .for_each(|(least, share)| *least = least.min(share));
        }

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
                chains: data.targets.len(),
                state_count: data.states.len(),
                input_count: data.inputs.len(),
                states: row_major(&data.states),
                inputs: row_major(&data.inputs),
                targets: row_major(&data.targets),
            },
            origins: rows.at.iter().map(origin).collect(),
            screening,
            rate_hz: grid.period_s.recip(),
            cutoff_hz: rows.cutoff_hz(),
            delay_s: delay * grid.period_s,
            periods: grid.periods.clone(),
            rest_rows,
        }
    }
}
