//! Transitions from raw logs, through the filter that makes samples.

use std::ops::Range;

use super::grid::Grid;
use super::rows::Rows;
use super::{Clock, Options, Run, overrides, prepare};
use crate::samples::periods_per_chain;
use crate::{DataError, Episode};

/// A run's states and actions at each of its rows.
///
/// A state is each position followed by its derivatives, and one step lasts half a period of the
/// cutoff. An action is the filtered input that acts over the step.
#[derive(Debug, Clone, PartialEq)]
pub struct Motion {
    states: usize,
    width: usize,
    pairs: Vec<f64>,
    /// For each stretch between gaps, the rows one step apart that the filter's edges don't touch.
    steps: Vec<Vec<usize>>,
}

impl Options {
    /// These options, with whatever they leave open chosen from the `runs` as [`prepare`] does.
    pub fn settled(&self, runs: &[Run]) -> Result<Self, DataError> {
        let prepared = prepare(runs, self)?;
        let (cutoff_hz, delay_s) = (Some(prepared.cutoff_hz), Some(prepared.delay_s));
        Ok(Self { order: self.order, periods: prepared.periods, cutoff_hz, delay_s })
    }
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
}

impl Motion {
    /// Filters one run. Use [`Options::settled`], so that all runs are filtered alike: an open
    /// cutoff is taken to be a quarter of the run's rate, and an open delay to be half a sample.
    pub fn new(run: &Run, options: &Options) -> Result<Self, DataError> {
        let (order, chains) = (options.checked_order()?, run.positions.len());
        DataError::require(chains > 0, "the number of positions", 0.0, "at least 1")?;
        run.validate(chains, run.inputs.len())?;
        let (states, width) = (chains * order, chains * order + run.inputs.len());
        let mut motion =
            Self { states, width, pairs: vec![f64::NAN; run.rows() * width], steps: Vec::new() };
        let grid =
            Grid::new(std::slice::from_ref(run), periods_per_chain(&options.periods, chains)?)?;
        let longer_than_the_run = |hz| hz > 0.0 && 0.5 / hz > grid.period_s * grid.longest() as f64;
        if grid.segments.is_empty() || options.cutoff_hz.is_some_and(longer_than_the_run) {
            return Ok(motion);
        }
        let (stride, delay) = overrides(options, &grid)?;
        let stride = stride.unwrap_or(super::cutoff::SHORTEST_STRIDE);
        let delay = delay.unwrap_or(0.5) - stride / 2.0;
        let clear = Rows::new(&grid, order, stride, delay);

        for (index, segment) in grid.segments.iter().enumerate() {
            let sample = |&row: &usize| {
                let sample = (run.clock.at(row) - segment.start_s) / grid.period_s;
                (index, (sample.round() as usize).min(segment.len() - 1))
            };
            let rows =
                Rows { at: segment.rows.iter().map(sample).collect(), grid: &grid, order, stride };
            let columns = rows.columns(delay);
            for (at, &row) in segment.rows.iter().enumerate() {
                let pair = &mut motion.pairs[row * width..][..width];
                let values = columns.states.iter().chain(&columns.inputs);
                pair.iter_mut().zip(values).for_each(|(entry, column)| *entry = column[at]);
                // Angles go back to the turn on which they were logged.
                for ((chain, logged), period) in
                    pair.chunks_mut(order).zip(&run.positions).zip(&grid.periods)
                {
                    chain[0] +=
                        period.map_or(0.0, |turn| turn * ((logged[row] - chain[0]) / turn).round());
                }
            }
            let own = clear.at[clear.at.partition_point(|at| at.0 < index)..]
                .iter()
                .take_while(|at| at.0 == index);
            let nearest = |instant| segment.rows.get(rows.at.partition_point(|at| at < instant));
            motion.steps.push(own.filter_map(nearest).copied().collect());
        }
        Ok(motion)
    }

    /// Row-major: the state and then the action, for each row of the run. They are rough within six
    /// steps of an end or a gap, and NaN for a repeated row or a stretch too short to filter.
    pub fn pairs(&self) -> &[f64] {
        &self.pairs
    }

    /// One episode for each stretch between gaps. If the run `failed`, so did its last episode.
    pub fn episodes(&self, failed: bool) -> Vec<Episode> {
        let pair = |row: usize| self.pairs[row * self.width..][..self.width].split_at(self.states);
        let episode = |(number, steps): (usize, &Vec<usize>)| {
            let mut episode =
                Episode { failed: failed && number == self.steps.len(), ..Episode::default() };
            for &[row, next] in steps.array_windows() {
                episode.states.extend(pair(row).0);
                episode.actions.extend(pair(row).1);
                episode.next.extend(pair(next).0);
            }
            episode
        };
        (1..).zip(&self.steps).map(episode).collect()
    }
}
