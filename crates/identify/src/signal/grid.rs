//! From runs to stretches of evenly spaced, unwrapped samples.

use std::borrow::Cow;

use super::angles;
use super::filter::white_noise_variance;
use super::run::{Clock, Run};
use super::timeline::Timeline;
use crate::error::{Argument, Error};
use crate::outcome::Halt;
use crate::refusal::Refusal;
use crate::scalar::range;
use crate::screen::span::square;

/// Stamps that are all within this share of a period of the grid need no resampling.
const ON_GRID: f64 = 1e-3;

/// Part of a run with no gap in it.
pub(super) struct Segment {
    pub(super) run: usize,
    /// The row of the run at which each value was logged, before any resampling.
    pub(super) rows: Vec<usize>,
    pub(super) start_s: f64,
    pub(super) positions: Vec<Vec<f64>>,
    pub(super) inputs: Vec<Vec<f64>>,
}

/// Every run's segments, at one sampling period.
pub(super) struct Grid {
    pub(super) period_s: f64,
    pub(super) segments: Vec<Segment>,
    /// The period of each position that is an angle.
    pub(super) periods: Vec<Option<f64>>,
    /// The variance of each position's sensor noise.
    pub(super) noise: Vec<f64>,
}

impl Grid {
    pub(super) fn new(runs: &[Run], periods: Vec<Option<f64>>) -> Result<Self, Halt> {
        Ok(Self::with_clocks(runs, periods)?.0)
    }

    /// The grid, and the clock that each run was taken to have.
    pub(super) fn with_clocks(
        runs: &[Run],
        mut periods: Vec<Option<f64>>,
    ) -> Result<(Self, Vec<Cow<'_, Clock>>), Halt> {
        let (mut segments, mut period_s) = (Vec::new(), 0.0_f64);
        let mut clocks = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let Timeline { clock, stretches, period_s: period, .. } = Timeline::new(run)?;
            let valid = stretches.is_empty() || (1e-12..=1e12).contains(&period);
            Argument::SamplingPeriod.require(valid, period, "from 1e-12 to 1e12 s")?;
            period_s = period_s.max(period);
            segments
                .extend(stretches.into_iter().map(|rows| Segment::new(index, run, &clock, rows)));
            clocks.push(clock);
        }
        for (chain, period) in periods.iter_mut().enumerate() {
            let stretches: Vec<_> = segments.iter().map(|s| &s.positions[chain][..]).collect();
            if !stretches.is_empty() && stretches.iter().all(|values| range(values) == 0.0) {
                return Err(Refusal::NoMotion { position: chain + 1 }.into());
            }
            *period = period.or_else(|| angles::evident_period(&stretches));
            for segment in &mut segments {
                let positions = &mut segment.positions[chain];
                if let Some(period) = *period {
                    angles::unwrap(positions, period);
                } else if let Some((at, size)) = angles::unexplained_jump(positions) {
                    let (run, row) = (runs[segment.run].name.clone(), segment.rows[at] + 1);
                    return Err(Error::Jump { run, row, position: chain + 1, size }.into());
                }
            }
        }
        let mut noise = vec![0.0; periods.len()];
        let total = segments.iter().map(Segment::len).sum::<usize>() as f64;
        for segment in &mut segments {
            let weight = segment.len() as f64 / total;
            let own = segment.resample(&clocks[segment.run], period_s);
            noise.iter_mut().zip(own).for_each(|(noise, own)| *noise += weight * own);
        }
        Ok((Self { period_s, segments, periods, noise }, clocks))
    }

    /// The variance of white noise that a position shows on the grid.
    pub(super) fn apparent_noise(&self, chain: usize) -> f64 {
        let (mut sum, mut samples) = (0.0, 0.0);
        for segment in &self.segments {
            sum += segment.len() as f64 * white_noise_variance(&segment.positions[chain]);
            samples += segment.len() as f64;
        }
        if samples > 0.0 { sum / samples } else { 0.0 }
    }

    /// The factor by which resampling has lowered the variance of a position's noise.
    pub(super) fn dulling(&self, chain: usize) -> f64 {
        let apparent = self.apparent_noise(chain);
        if apparent > 0.0 { (self.noise[chain] / apparent).max(1.0) } else { 1.0 }
    }

    pub(super) fn longest(&self) -> usize {
        self.segments.iter().map(Segment::len).max().unwrap_or(0)
    }
}

impl Clock {
    pub(super) fn at(&self, row: usize) -> f64 {
        match self {
            Self::Period(period) => period * row as f64,
            Self::Stamps(stamps) => stamps[row],
        }
    }
}

impl Segment {
    fn new(index: usize, run: &Run, clock: &Clock, rows: Vec<usize>) -> Self {
        let pick = |columns: &[Vec<f64>]| {
            columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect()
        };
        let (positions, inputs) = (pick(&run.positions), pick(&run.inputs));
        Self { run: index, start_s: clock.at(rows[0]), rows, positions, inputs }
    }

    pub(super) fn len(&self) -> usize {
        self.positions[0].len()
    }

    /// Puts the values on the grid, and returns the variance of each position's sensor noise.
    fn resample(&mut self, clock: &Clock, period_s: f64) -> Vec<f64> {
        let as_logged: Vec<f64> = self.positions.iter().map(|q| white_noise_variance(q)).collect();
        let times: Vec<f64> =
            self.rows.iter().map(|&row| (clock.at(row) - self.start_s) / period_s).collect();
        if times.iter().enumerate().all(|(k, time)| (time - k as f64).abs() < ON_GRID) {
            return as_logged;
        }
        let positions: Vec<_> = self.positions.iter().map(|q| interpolate(&times, q)).collect();

        // Interpolation dulls the highest frequencies, where the noise is measured.
        let zigzag: Vec<f64> =
            (0..times.len()).map(|k| if k % 2 == 0 { 1.0 } else { -1.0 }).collect();
        let zigzag = interpolate(&times, &zigzag);
        let kept = (square(&zigzag) / zigzag.len() as f64).max(0.25);
        let noise: Vec<f64> = positions.iter().map(|q| white_noise_variance(q) / kept).collect();

        // Often the sampling is even and only the stamps jitter. Believing them would add noise.
        let even_rate = (times[times.len() - 1] / (times.len() - 1) as f64 - 1.0).abs() < 2e-3;
        if even_rate && noise.iter().zip(&as_logged).all(|(new, old)| new > &(1.5 * old)) {
            return as_logged;
        }
        self.positions = positions;
        for input in &mut self.inputs {
            *input = mean_over_each_period(&times, input);
        }
        noise
    }
}

/// The cubic through the four nearest points, at times 0, 1, 2 and so on.
fn interpolate(times: &[f64], values: &[f64]) -> Vec<f64> {
    let mut first = 0;
    let at = |time: usize| {
        let time = time as f64;
        while first + 4 < times.len() && times[first + 2] < time {
            first += 1;
        }
        let (t, v) = (&times[first..first + 4], &values[first..first + 4]);
        let weight = |i: usize| -> f64 {
            (0..4).filter(|&j| j != i).map(|j| (time - t[j]) / (t[i] - t[j])).product()
        };
        v[0] + (1..4).map(|i| weight(i) * (v[i] - v[0])).sum::<f64>()
    };
    (0..=(times[times.len() - 1] + ON_GRID) as usize).map(at).collect()
}

/// Resamples a held input through its integral, which keeps both its timing and its impulse.
fn mean_over_each_period(times: &[f64], input: &[f64]) -> Vec<f64> {
    let mut integral = vec![0.0];
    for (k, step) in times.windows(2).enumerate() {
        integral.push(integral[k] + (input[k] - input[0]) * (step[1] - step[0]));
    }
    let integral = interpolate(times, &integral);
    let means = integral.windows(2).map(|w| input[0] + w[1] - w[0]);
    means.chain(input.last().copied()).collect()
}
