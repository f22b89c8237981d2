//! Transitions from raw logs, through the filter that makes samples.

use super::aligned::AlignedLog;
use super::cutoff::SHORTEST_STRIDE;
use super::grid::Grid;
use super::instants::Instants;
use super::options::LogOptions;
use super::run::Run;
use super::timeline::Timeline;
use crate::error::{Argument, Error};
use crate::outcome::{Halt, Outcome, outcome_of};
use crate::samples::periods_per_chain;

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

impl LogOptions {
    /// These options, with whatever they leave open chosen from the `runs` as
    /// [`prepare`](crate::prepare) does.
    pub fn settled(&self, runs: &[Run]) -> Result<Outcome<Self>, Error> {
        outcome_of(|| {
            let prepared = AlignedLog::new(runs, self)?.prepared();
            let (cutoff_hz, delay_s) = (Some(prepared.cutoff_hz), Some(prepared.delay_s));
            Ok(Self { order: self.order, periods: prepared.periods, cutoff_hz, delay_s })
        })
    }
}

impl Motion {
    /// Filters one run. Use [`LogOptions::settled`], so that all runs are filtered alike: an open
    /// cutoff is taken to be a quarter of the run's rate, and an open delay to be half a sample.
    pub fn new(run: &Run, options: &LogOptions) -> Result<Outcome<Self>, Error> {
        outcome_of(|| Self::filtered(run, options))
    }

    fn filtered(run: &Run, options: &LogOptions) -> Result<Self, Halt> {
        let (order, chains) = (options.checked_order()?, run.positions.len());
        Argument::Chains.require(chains > 0, 0.0, "at least 1")?;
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
        let (stride, delay) = options.overrides(&grid)?;
        let stride = stride.unwrap_or(SHORTEST_STRIDE);
        let delay = delay.unwrap_or(0.5) - stride / 2.0;
        let clear = Instants::whole(&grid, order, stride, delay);

        let clock = Timeline::new(run)?.clock;
        for (index, segment) in grid.segments.iter().enumerate() {
            let sample = |&row: &usize| {
                let sample = (clock.at(row) - segment.start_s) / grid.period_s;
                (index, (sample.round() as usize).min(segment.len() - 1))
            };
            let rows = Instants {
                at: segment.rows.iter().map(sample).collect(),
                grid: &grid,
                order,
                stride,
                lead: None,
            };
            let columns = [rows.states(), rows.inputs(delay)].concat();
            for (at, &row) in segment.rows.iter().enumerate() {
                let pair = &mut motion.pairs[row * width..][..width];
                pair.iter_mut().zip(&columns).for_each(|(entry, column)| *entry = column[at]);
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

    /// For each stretch between gaps, the state and the action at each of its steps.
    pub fn stretches(
        &self,
    ) -> impl ExactSizeIterator<Item = impl Iterator<Item = (&[f64], &[f64])>> {
        let pair =
            |&row: &usize| self.pairs[row * self.width..][..self.width].split_at(self.states);
        self.steps.iter().map(move |steps| steps.iter().map(pair))
    }
}
