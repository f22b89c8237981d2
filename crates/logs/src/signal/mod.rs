//! From raw logs of positions and inputs to samples of the dynamics.

mod angles;
mod cutoff;
mod delay;
mod filter;
mod grid;
mod motion;
mod rows;
mod run;

pub use motion::Motion;
pub use run::{Clock, Run, Timing};

use crate::samples::{periods_per_chain, require_width};
use crate::screen::{Regression, require_rows, screened_rows};
use crate::{DataError, Refusal, Samples, Screening};
use grid::Grid;
use rows::Rows;

/// How [`prepare`] reads its runs. The default is order 2, with all else found from the data.
#[derive(Debug, Clone, PartialEq)]
pub struct Options {
    /// The derivative of each position that the inputs drive, from 1 to 4.
    pub order: usize,
    /// Empty, or for each position its period if it is an angle.
    pub periods: Vec<Option<f64>>,
    /// The filter's cutoff, at most a quarter of the log's rate.
    pub cutoff_hz: Option<f64>,
    /// The input's delay, including the half sample that its hold adds.
    pub delay_s: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { order: 2, periods: Vec::new(), cutoff_hz: None, delay_s: None }
    }
}

impl Options {
    fn checked_order(&self) -> Result<usize, DataError> {
        let order = self.order;
        DataError::require((1..=4).contains(&order), "the order", order as f64, "from 1 to 4")?;
        Ok(order)
    }
}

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
    /// The simple regression of the samples. Call [`Screening::check`] before fitting a model.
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
/// Too little data, too much noise, a still position and a constant input give
/// [`DataError::Refused`].
pub fn prepare(runs: &[Run], options: &Options) -> Result<Prepared, DataError> {
    let order = options.checked_order()?;
    DataError::require(!runs.is_empty(), "the number of runs", 0.0, "at least 1")?;
    let (chains, inputs) = (runs[0].positions.len(), runs[0].inputs.len());
    require_width("the number of states", chains * order)?;
    require_width("the number of inputs", inputs)?;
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

    let (stride, delay) = overrides(options, &grid)?;
    let (stride, alignment) = match stride {
        Some(stride) => {
            let rows = Rows::new(&grid, order, stride, delay.unwrap_or(0.0)).moving();
            enough(rows.len())?;
            (stride, delay::align(&rows, delay))
        }
        None => cutoff::choose(&grid, order, delay, enough)?,
    };
    let all = Rows::new(&grid, order, stride, alignment.delay);
    let rows = all.moving();
    enough(rows.len())?;
    if options.cutoff_hz.is_none() {
        cutoff::require_motion_kept(&rows)?;
    }
    Ok(assemble(&rows, alignment.delay, all.len() - rows.len()))
}

/// The user's cutoff as a stride, and the user's delay in samples.
fn overrides(options: &Options, grid: &Grid) -> Result<(Option<f64>, Option<f64>), DataError> {
    let (period, longest) = (grid.period_s, grid.longest() as f64);
    let stride = options.cutoff_hz.map(|cutoff| 0.5 / (cutoff * period));
    if let (Some(cutoff), Some(stride)) = (options.cutoff_hz, stride) {
        let valid = (0.99 * cutoff::SHORTEST_STRIDE..=longest).contains(&stride);
        let (lowest, highest) = (0.5 / (longest * period), 0.25 / period);
        let allowed =
            format!("from {lowest:.3e} Hz to a quarter of the log's rate, {highest:.4} Hz");
        DataError::require(valid, "the cutoff", cutoff, allowed)?;
    }
    if let Some(delay) = options.delay_s {
        DataError::require(
            delay.abs() < longest * period,
            "the delay",
            delay,
            "shorter than the log",
        )?;
    }
    Ok((stride, options.delay_s.map(|delay| delay / period)))
}

fn assemble(rows: &Rows, delay: f64, rest_rows: usize) -> Prepared {
    let grid = rows.grid;
    let data = rows.columns(delay);
    let screened = screened_rows(rows.len());
    let (some_rows, some_data) = (rows.select(&screened), data.select(&screened));
    let regression = Regression::new(&some_data, &grid.periods);
    let mut screening = Screening::new(&regression, &some_data.inputs);
    // Feedback is a function of the state at or just before the time it is logged. Once shifted
    // by the delay, it would pass for excitation.
    for lead in [0.0, 0.5, 1.0, 2.0, 4.0] {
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
