//! A log of joints, from which any function of the motion can be filtered just as the inputs are.
//!
//! There are two filters. The first is fast, and estimates the motion at many *instants*. Whatever is
//! computed from that goes through the second, which gives the *rows*. So a term that isn't linear,
//! such as friction's jump, is smoothed exactly as the torque that it caused.

use super::cutoff::SHORTEST_STRIDE;
use super::faults::mend::Mended;
use super::filter::{Taps, white_noise_variance};
use super::grid::Grid;
use super::instants::Instants;
use super::later::Reading;
use super::options::LogOptions;
use super::run::Run;
use super::step::step;
use crate::error::{Argument, Error};
use crate::evidence::Sensor;
use crate::fault::Fault;
use crate::outcome::Halt;
use crate::refusal::Refusal;
use crate::samples::periods_per_chain;
use crate::screen::span::square;

/// The first filter's cutoff over the second's. It then passes all that the second does.
const FASTER: f64 = 3.0;
/// The instants from one row to the next, at the least.
const INSTANTS_PER_ROW: f64 = 6.0;
/// More rows would add time and memory, and nothing to a few hundred parameters.
const MOST_ROWS: f64 = 50_000.0;
/// A lower cutoff must leave this many rows if noise calls for it, and otherwise this many.
const FEWEST_ROWS: (usize, usize) = (60, 400);
/// Enough rows to compare two powers within a percent or so, even where the motion comes in bursts.
const PROBE_ROWS: usize = 4000;
/// The share of an acceleration's power that may be the sensor's noise, which makes inertias look small.
const NOISE_SHARE: f64 = 0.002;
/// The share of each acceleration's power that the cutoff keeps.
const POWER_KEPT: f64 = 0.9;

/// Runs on an even grid.
pub(crate) struct SmoothLog {
    grid: Grid,
    /// What was left out or mended, run by run and in the order of the rows.
    pub(crate) faults: Vec<Fault>,
    /// The user's cutoff as a stride, and the user's delay in samples.
    pub(crate) given: (Option<f64>, Option<f64>),
}

impl SmoothLog {
    pub(crate) fn new(runs: &[Run], options: &LogOptions, joints: usize) -> Result<Self, Halt> {
        Argument::Runs.require(!runs.is_empty(), 0.0, "at least 1")?;
        runs.iter().try_for_each(|run| run.validate(joints, joints))?;
        let mut mended = Mended::new(runs, periods_per_chain(&options.periods, joints)?, 2)?;
        // A pulse in a torque may be real, so it stays, and counts as a disturbance if it isn't.
        mended.restore_pulses();
        let Mended { grid, mut faults, .. } = mended;
        faults.sort_by_key(|fault| (fault.run, fault.rows));
        faults.iter_mut().for_each(|fault| fault.file.clone_from(&runs[fault.run].name));
        if grid.segments.is_empty() {
            return Err(Refusal::TooFewSamples { rows: 0, needed: FEWEST_ROWS.0 }.into());
        }
        Ok(Self { given: options.overrides(&grid)?, grid, faults })
    }

    pub(crate) fn period_s(&self) -> f64 {
        self.grid.period_s
    }

    /// The period of each position that was logged wrapped, or that was given one.
    pub(crate) fn periods(&self) -> &[Option<f64>] {
        &self.grid.periods
    }

    pub(crate) fn samples(&self) -> usize {
        self.grid.segments.iter().map(|segment| segment.len()).sum()
    }

    pub(crate) fn sensor(&self, runs: &[Run], joint: usize) -> Sensor {
        let readings: Vec<&[f64]> = runs.iter().map(|run| &run.positions[joint][..]).collect();
        let samples: usize = readings.iter().map(|run| run.len()).sum();
        let as_logged = readings
            .iter()
            .map(|run| white_noise_variance(run) * run.len() as f64 / samples as f64);
        // Both hold all of the noise. Resampling adds to one what is faster than the grid, and uneven
        // sampling adds to the other.
        let (step, variance) = (step(&readings), self.grid.noise[joint].min(as_logged.sum()));
        Sensor { step, noise_sd: variance.sqrt().max(step / 12.0_f64.sqrt()) }
    }

    /// The samples in half a period of the cutoff: the user's, or the lowest that keeps the motion.
    ///
    /// The motion is what remains at the highest cutoff at which the sensor's noise is slight.
    pub(crate) fn stride(&self) -> Result<f64, Error> {
        let shortest = (self.samples() as f64 / MOST_ROWS).max(SHORTEST_STRIDE);
        if let Some(stride) = self.given.0 {
            let hertz = |stride: f64| 0.5 / (stride * self.period_s());
            let allowed = format!("at most {:.3} Hz for a log this long", hertz(shortest));
            Argument::Cutoff.require(stride >= 0.99 * shortest, hertz(stride), allowed)?;
            return Ok(stride);
        }
        let (mut chosen, mut quiet) = (shortest, vec![None; self.periods().len()]);
        for stride in std::iter::successors(Some(shortest), |stride| Some(stride * 2f64.sqrt())) {
            let rows = Instants::whole(&self.grid, 2, stride, 0.0);
            if rows.len() < if quiet.contains(&None) { FEWEST_ROWS.0 } else { FEWEST_ROWS.1 } {
                break;
            }
            // Both filters are judged on the same instants, so that chance plays no part.
            let rows = rows.at_most(PROBE_ROWS);
            let is_kept = |(joint, quiet): (usize, &mut Option<f64>)| {
                let power =
                    |stride| square(&Instants { stride, ..rows.clone() }.derivative(joint, 2));
                let (own, noise) = (power(stride), self.noise_sd(joint, stride, 2).powi(2));
                if noise * rows.len() as f64 <= NOISE_SHARE * own {
                    quiet.get_or_insert(stride);
                }
                // A joint that is still noisy counts against a filter that already takes its speed.
                let speed =
                    |stride| square(&Instants { stride, ..rows.clone() }.derivative(joint, 1));
                match *quiet {
                    Some(quiet) => own >= POWER_KEPT * power(quiet),
                    None => {
                        let noise =
                            self.noise_sd(joint, 0.5 * stride, 1).powi(2) * rows.len() as f64;
                        speed(stride) >= POWER_KEPT * (speed((0.5 * stride).max(shortest)) - noise)
                    }
                }
            };
            if !quiet.iter_mut().enumerate().all(is_kept) {
                break;
            }
            chosen = stride;
        }
        Ok(chosen)
    }

    /// The same for a later log, with its delay in samples.
    pub(crate) fn stride_and_delay(&self, reading: &Reading) -> Result<(f64, f64), Halt> {
        reading.stride_and_delay(&self.grid)
    }

    /// The deviation of a filtered derivative that is due to the sensor.
    pub(crate) fn noise_sd(&self, joint: usize, stride: f64, order: usize) -> f64 {
        let scale = self.period_s().powi(-(order as i32));
        (self.grid.noise[joint] * Taps::noise_gain(&[(scale, &Taps::derivative(stride, order))]))
            .sqrt()
    }

    /// The two filters for a cutoff whose half-period is `stride` samples.
    pub(crate) fn filters(&self, stride: f64) -> Filters<'_> {
        let (spacing, fast) =
            ((stride / INSTANTS_PER_ROW).floor().max(1.0), (stride / FASTER).max(SHORTEST_STRIDE));
        let slow = Taps::derivative(stride / spacing, 0);
        let (reach, spacing) = (slow.reach().0, spacing as usize);
        let per_row = (stride / spacing as f64).round() as usize;
        let response = |instant: usize| {
            slow.at(&(0..=2 * reach).map(|k| f64::from(k == instant)).collect::<Vec<_>>(), reach)
        };
        let margin = Taps::derivative(fast, 2).reach().0;
        let (mut at, mut starts, mut stretches) = (Vec::new(), Vec::new(), Vec::new());
        for (index, segment) in self.grid.segments.iter().enumerate() {
            let samples = (margin..segment.len().saturating_sub(margin)).step_by(spacing);
            let rows = (0..samples.len().saturating_sub(2 * reach)).step_by(per_row);
            if rows.len() > 0 {
                stretches.push(rows.len());
                starts.extend(rows.map(|first| at.len() + first));
                at.extend(samples.map(|sample| (index, sample)));
            }
        }
        Filters {
            log: self,
            instants: Instants { grid: &self.grid, order: 2, stride: fast, at, lead: None },
            weights: (0..=2 * reach).map(response).collect(),
            starts,
            stretches,
            instant_period_s: spacing as f64 * self.period_s(),
            row_period_s: (spacing * per_row) as f64 * self.period_s(),
        }
    }
}

pub(crate) struct Filters<'a> {
    log: &'a SmoothLog,
    instants: Instants<'a>,
    /// The second filter.
    weights: Vec<f64>,
    /// The first instant that each row is made from.
    starts: Vec<usize>,
    /// The number of rows in each unbroken stretch.
    pub(crate) stretches: Vec<usize>,
    pub(crate) instant_period_s: f64,
    pub(crate) row_period_s: f64,
}

impl Filters<'_> {
    pub(crate) fn rows(&self) -> usize {
        self.starts.len()
    }

    /// The instant in the middle of a row.
    pub(crate) fn middle(&self, row: usize) -> usize {
        self.starts[row] + self.weights.len() / 2
    }

    /// Which of the `runs` a row is from, and the seconds after that run's first row.
    pub(crate) fn place(&self, row: usize, runs: &[Run]) -> (usize, f64) {
        let (segment, sample) = self.instants.at[self.middle(row)];
        let segment = &self.log.grid.segments[segment];
        let start = segment.start_s - runs[segment.run].clock.at(0);
        (segment.run, start + sample as f64 * self.log.period_s())
    }

    /// The last row whose middle isn't after an instant of `other` filters, or else the first row.
    pub(crate) fn row_near(&self, other: &Filters, instant: usize) -> usize {
        let (place, half) = (other.instants.at[instant], self.weights.len() / 2);
        self.starts
            .partition_point(|start| self.instants.at[start + half] <= place)
            .saturating_sub(1)
    }

    /// A derivative of a joint's position at each instant.
    pub(crate) fn derivative(&self, joint: usize, order: usize) -> Vec<f64> {
        self.instants.derivative(joint, order)
    }

    /// The deviation of a joint's speed at an instant that is due to the sensor.
    pub(crate) fn speed_noise_sd(&self, joint: usize) -> f64 {
        self.log.noise_sd(joint, self.instants.stride, 1)
    }

    /// Each input at each instant, if it acts `delay` samples after it is logged.
    pub(crate) fn inputs(&self, delay: f64) -> Vec<Vec<f64>> {
        self.instants.inputs(delay)
    }

    /// The rows of a signal that is given at each instant.
    pub(crate) fn smooth(&self, signal: &[f64]) -> Vec<f64> {
        self.starts.iter().map(|&start| numerics::dot(&self.weights, &signal[start..])).collect()
    }

    /// The rows of `width` signals, row by row. `values` writes them at an instant, over zeros.
    pub(crate) fn smooth_all(
        &self,
        width: usize,
        mut values: impl FnMut(usize, &mut [f64]),
    ) -> Vec<f64> {
        let (mut rows, mut here) = (vec![0.0; width * self.rows()], vec![0.0; width]);
        for instant in 0..self.instants.len() {
            here.fill(0.0);
            values(instant, &mut here);
            let first = self.starts.partition_point(|start| start + self.weights.len() <= instant);
            let reached = self.starts[first..].iter().take_while(|&&start| start <= instant);
            for (row, start) in rows.chunks_exact_mut(width).skip(first).zip(reached) {
                let weight = self.weights[instant - start];
                row.iter_mut().zip(&here).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        rows
    }
}
