//! What is new in each reading of a position, given the readings before it.

use numerics::{dot, quantile, small};

use crate::scalar::{evenly, robust_sd};
use crate::signal::filter::convolve;

/// The past differences from which the next is predicted.
const MEMORY: usize = 6;
/// Enough windows to fit that prediction, and to measure its error.
const MOST_WINDOWS: usize = 20_000;
/// The share of the windows, the roughest, that the fit leaves out, since faults are among them.
const TRIMMED: f64 = 0.02;
/// Keeps the fit defined for a sensor with no noise.
const RIDGE: f64 = 1e-9;

/// A filter that makes a log's positions white: an autoregression on their differences.
pub(super) struct Whitener {
    /// The weights on a reading and on those before it, the latest last.
    weights: Vec<f64>,
    /// The usual size of its output.
    pub(super) sd: f64,
    /// The smallest change between two readings.
    pub(super) resolution: f64,
}

impl Whitener {
    /// `logged` holds the position's readings before any resampling.
    pub(super) fn new(stretches: &[&[f64]], logged: &[&[f64]], order: usize) -> Self {
        let difference: &[f64] = if order > 1 { &[1.0, -2.0, 1.0] } else { &[-1.0, 1.0] };
        let width = MEMORY + difference.len();
        let total: usize = stretches.iter().map(|stretch| stretch.len()).sum();
        let windows = stretches.iter().flat_map(|stretch| {
            let count = (stretch.len() + 1).saturating_sub(width);
            let starts = evenly(count, (MOST_WINDOWS * count).div_ceil(total));
            starts.into_iter().map(move |start| &stretch[start..start + width])
        });
        let windows: Vec<&[f64]> = windows.collect();
        let mut weights = convolve(difference, &[1.0, -4.0, 6.0, -4.0, 1.0]);
        let roughness = |window: &[f64]| {
            let parts = window.windows(weights.len());
            parts.map(|part| filtered(&weights, part).abs()).fold(0.0, f64::max)
        };
        let roughest = quantile(windows.iter().map(|window| roughness(window)), 1.0 - TRIMMED);

        let (mut gram, mut predictor) = ([0.0; MEMORY * MEMORY], [0.0; MEMORY]);
        for window in windows.iter().filter(|window| roughness(window) <= roughest) {
            let changes: [f64; MEMORY + 1] =
                std::array::from_fn(|k| filtered(difference, &window[k..k + difference.len()]));
            for (row, sums) in gram.chunks_exact_mut(MEMORY).enumerate() {
                sums.iter_mut().zip(changes).for_each(|(sum, other)| *sum += changes[row] * other);
                predictor[row] += changes[row] * changes[MEMORY];
            }
        }
        let ridge = (RIDGE * gram[0]).max(f64::MIN_POSITIVE);
        gram.iter_mut().step_by(MEMORY + 1).for_each(|entry| *entry += ridge);
        small::solve(MEMORY, &mut gram, &mut predictor);
        let error: Vec<f64> = predictor.iter().map(|weight| -weight).chain([1.0]).collect();
        weights = convolve(difference, &error);

        let changes = logged.iter().flat_map(|run| run.windows(2)).map(|w| (w[1] - w[0]).abs());
        let resolution = changes.filter(|&change| change > 0.0).fold(f64::INFINITY, f64::min);
        // A slow encoder is mostly still, and its single counts are no faults.
        let rounding = resolution * (dot(&weights, &weights) / 12.0).sqrt();
        let sd = robust_sd(windows.iter().map(|window| filtered(&weights, window))).max(rounding);
        Self { weights, sd, resolution }
    }

    /// How many readings come before the first that has an innovation.
    pub(super) fn memory(&self) -> usize {
        self.weights.len() - 1
    }

    /// The innovation of each reading from the [`memory`](Self::memory) on.
    pub(super) fn apply(&self, readings: &[f64]) -> Vec<f64> {
        readings.windows(self.weights.len()).map(|part| filtered(&self.weights, part)).collect()
    }

    /// The deviation of the white noise on the readings that would give the usual innovations.
    pub(super) fn noise_sd(&self) -> f64 {
        self.sd / dot(&self.weights, &self.weights).sqrt()
    }
}

/// For weights that sum to zero. Working from the first value keeps a large offset out of the result.
fn filtered(weights: &[f64], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * (value - values[0])).sum()
}
