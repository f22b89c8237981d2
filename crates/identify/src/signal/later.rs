//! The rows of a later log, through the filter and the delay of a model's own.

use super::cutoff::SHORTEST_STRIDE;
use super::faults::confirm::Filtering;
use super::faults::mend::Mended;
use super::grid::Grid;
use super::instants::Instants;
use super::run::Run;
use crate::error::Argument;
use crate::evidence::LogSampling;
use crate::fault::Fault;
use crate::outcome::Halt;
use crate::refusal::Refusal;
use crate::screen::columns::Columns;
use crate::screen::screening::require_rows;

/// Fewer rows than this say nothing.
pub(crate) const FEWEST_ROWS: usize = 16;

/// Where a row came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) run: usize,
    /// The seconds after its run's first row, or a table's row.
    pub(crate) time: f64,
    pub(crate) is_resting: bool,
}

pub(crate) struct LaterRows {
    pub(crate) columns: Columns,
    pub(crate) places: Vec<Place>,
    pub(crate) faults: Vec<Fault>,
}

/// What a later log is read with.
pub(crate) struct Reading {
    pub(crate) order: usize,
    pub(crate) inputs: usize,
    /// One for each position.
    pub(crate) periods: Vec<Option<f64>>,
    pub(crate) logged: LogSampling,
    /// From measuring to acting, without the hold.
    pub(crate) delay_s: f64,
}

pub(crate) fn too_few(rows: usize) -> Halt {
    Refusal::TooFewSamples { rows, needed: FEWEST_ROWS }.into()
}

impl Reading {
    /// Half a period of the cutoff, and the delay, in the `grid`'s samples.
    pub(super) fn stride_and_delay(&self, grid: &Grid) -> Result<(f64, f64), Halt> {
        let (logged, delay_s, period) = (self.logged, self.delay_s, grid.period_s);
        let (stride, delay) = (0.5 / (logged.cutoff_hz * period), 0.5 + delay_s / period);
        if grid.segments.is_empty() || stride.max(delay.abs()) >= grid.longest() as f64 {
            return Err(too_few(0));
        }
        let longest = 0.5 / (SHORTEST_STRIDE * logged.cutoff_hz);
        let allowed =
            format!("at most {longest:.3e} s, for the filter that the model was fitted with");
        Argument::SamplingPeriod.require(0.99 * period <= longest, period, allowed)?;
        Ok((stride, delay))
    }
}

impl LaterRows {
    /// Unlike a fit, this keeps the rows at which the plant rests, and needs no excitation.
    pub(crate) fn new(runs: &[Run], reading: Reading) -> Result<Self, Halt> {
        let (order, inputs, chains) = (reading.order, reading.inputs, reading.periods.len());
        Argument::Runs.require(!runs.is_empty(), 0.0, "at least 1")?;
        runs.iter().try_for_each(|run| run.validate(chains, inputs))?;
        let mut log = Mended::new(runs, reading.periods.clone(), order)?;
        let period = log.grid.period_s;
        let (stride, delay) = reading.stride_and_delay(&log.grid)?;
        let moving = Instants::new(&log.grid, order, stride, delay).moving().len();
        if require_rows(moving, chains * order, inputs).is_ok() {
            log.confirm(Filtering { order, stride, delay });
        } else {
            log.restore_pulses();
        }
        let Mended { grid, mut faults, .. } = log;
        faults.sort_by_key(|fault| (fault.run, fault.rows));
        faults.iter_mut().for_each(|fault| fault.file.clone_from(&runs[fault.run].name));

        let rows = Instants::whole(&grid, order, stride, delay);
        if rows.len() < FEWEST_ROWS {
            return Err(too_few(rows.len()));
        }
        let moving = rows.moving().at;
        let place = |at: &(usize, usize)| {
            let segment = &grid.segments[at.0];
            let start = segment.start_s - runs[segment.run].clock.at(0);
            let time = start + at.1 as f64 * period;
            Place { run: segment.run, time, is_resting: moving.binary_search(at).is_err() }
        };
        Ok(Self {
            columns: rows.columns(delay),
            places: rows.at.iter().map(place).collect(),
            faults,
        })
    }
}
