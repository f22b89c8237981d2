//! A first-order lag between the inputs and the plant, such as a motor that must spin up.
//!
//! To first order in the frequency a lag is a delay, so the two are fitted together.

use super::delay::{EARLIEST, HOLD, SCAN_ROWS, geometric_mean};
use super::instants::Instants;
use crate::evidence::Lag;
use crate::scalar::minimise;
use crate::screen::regression::Regression;

/// The lags that are tried, in strides, double from the shortest to the longest.
const SHORTEST: f64 = 0.25;
const LONGEST: f64 = 64.0;
/// A lag is found if it leaves this share of what the best delay leaves, and more than chance would:
/// `CHANCE` rows' part of the misfit.
const BETTER: f64 = 0.85;
const CHANCE: f64 = 30.0;
/// The time constant is placed within this share of itself, and its delay within this share of a stride.
const PRECISION: f64 = 0.02;

/// A held `input` after the lag 1/(1 + `lag` s), as its mean over each period. `lag` is in samples.
pub(super) fn lagged(input: impl Iterator<Item = f64>, lag: f64) -> Vec<f64> {
    let (rise, mut state) = (-(-1.0 / lag).exp_m1(), None);
    let mean = |input: f64| {
        let behind = input - *state.get_or_insert(input);
        state = state.map(|state| state + rise * behind);
        input - behind * lag * rise
    };
    input.map(mean).collect()
}

impl Instants<'_> {
    /// For each input and segment, what `filter` makes of it.
    pub(super) fn inputs_after(&self, filter: impl Fn(&[f64]) -> Vec<f64>) -> Vec<Vec<Vec<f64>>> {
        let segments = &self.grid.segments;
        let of_input = |input: usize| segments.iter().map(|s| filter(&s.inputs[input])).collect();
        (0..self.input_count()).map(of_input).collect()
    }

    /// A column for each of the signals of [`inputs_after`](Self::inputs_after).
    pub(super) fn as_inputs(&self, delay: f64, signals: &[Vec<Vec<f64>>]) -> Vec<Vec<f64>> {
        signals.iter().map(|signal| self.as_input(delay, |segment| &signal[segment])).collect()
    }
}

/// The lag and the delay that together explain the log clearly better than the best `delay` alone.
pub(super) fn lag(rows: &Instants, delay: f64) -> Option<Lag> {
    // Any lag would have passed for some delay.
    if delay <= HOLD {
        return None;
    }
    let rows = rows.at_most(SCAN_ROWS);
    let data = rows.columns(delay);
    let regression = Regression::new(&data, &rows.grid.periods);
    let varies = regression.gain_varies(&data.inputs);
    let left = |inputs: &[Vec<f64>]| geometric_mean(regression.unexplained(inputs, varies));
    let with_lag = |lag: f64| {
        let signals = rows.inputs_after(|input| lagged(input.iter().copied(), lag));
        let misfit = |delay: f64| left(&rows.as_inputs(delay, &signals));
        // A lag looks like a delay of less than its time constant.
        let earliest = (delay - lag - 0.25 * rows.stride).max(EARLIEST);
        let delay = minimise(earliest, delay, PRECISION * rows.stride, misfit);
        (misfit(delay), delay)
    };
    let unlagged = left(&data.inputs);
    let (mut best, mut lag) = ((unlagged, 0.0), SHORTEST * rows.stride);
    while lag <= LONGEST * rows.stride {
        let (misfit, _) = with_lag(lag);
        if misfit < best.0 {
            best = (misfit, lag);
        } else if BETTER * misfit > best.0 {
            break;
        }
        lag *= 2.0;
    }
    if best.0 > unlagged * BETTER.min(1.0 - CHANCE / rows.len() as f64) {
        return None;
    }
    let [low, high] = [0.5, 2.0].map(|factor| (factor * best.1).ln());
    let lag = minimise(low, high, PRECISION, |log| with_lag(log.exp()).0).exp();
    let (misfit, delay) = with_lag(lag);
    Some(Lag {
        time_constant_s: lag * rows.grid.period_s,
        delay_s: delay.max(HOLD) * rows.grid.period_s,
        share: ((unlagged - misfit) / (left(&[]) - misfit)).max(0.0).sqrt().min(1.0),
        is_state: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_comes_out_as_the_mean_of_the_closed_form() {
        let (lag, step) = (3.7, std::iter::once(0.0).chain([1.0; 20]));
        for (k, mean) in (0..).zip(&lagged(step, lag)[1..]) {
            let integral = |t: f64| t + lag * (-t / lag).exp();
            assert!((mean - (integral(f64::from(k + 1)) - integral(f64::from(k)))).abs() < 1e-12);
        }
    }
}
