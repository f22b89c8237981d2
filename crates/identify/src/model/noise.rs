//! What a row is worth when its residual is like its neighbours'.
//!
//! A posterior takes its rows' noise to be independent. If a gust lasts for ten rows, it sees ten
//! witnesses of a bump in f where there is one. So the noise's variance is raised to the residuals'
//! long-run variance, which makes every average over the rows as uncertain as it really is.

use gp_core::Rows;
use numerics::dot;

use crate::screen::span::{centred, square};

/// Enough neighbouring rows to measure a correlation.
const MOST_ROWS: usize = 40_000;
/// The longest correlation that is followed, in rows, and as a share of all the rows.
const LONGEST: usize = 200;
const LONGEST_SHARE: usize = 10;
/// What the estimate reaches by chance for independent residuals, times the root of their number.
const CHANCE: f64 = 6.0;

/// How many rows say as much as one independent row would. It is at least 1.
///
/// This is the largest design effect (the sandwich variance over the naive one) among the averages
/// that a linear model takes: of the residuals alone, and of their products with each state and input.
pub(super) fn rows_per_witness(rows: &Rows, residuals: &[f64]) -> f64 {
    let count = residuals.len().min(MOST_ROWS);
    let first = (residuals.len() - count) / 2;
    let residuals = centred(&residuals[first..first + count]);
    let column = |values: &[f64], width: usize, index: usize| {
        centred(
            &values[first * width + index..]
                .iter()
                .step_by(width)
                .take(count)
                .copied()
                .collect::<Vec<_>>(),
        )
    };
    let states = (0..rows.states()).map(|state| column(rows.x(), rows.states(), state));
    let inputs = (0..rows.inputs()).map(|input| column(rows.u(), rows.inputs(), input));
    let effect = |probe: Vec<f64>| {
        let products: Vec<f64> = probe.iter().zip(&residuals).map(|(h, r)| h * r).collect();
        long_run_square(&centred(&products)) * count as f64 / (square(&probe) * square(&residuals))
    };
    let largest = states.chain(inputs).chain([vec![1.0; count]]).map(effect).fold(1.0, f64::max);
    (largest - CHANCE / (count as f64).sqrt()).max(1.0)
}

/// The sum of the autocovariances over all lags, times the length, by the initial positive sequence of
/// Geyer, Statistical Science 7, 1992.
fn long_run_square(values: &[f64]) -> f64 {
    let at = |lag: usize| dot(values, &values[lag..]);
    let lags = (0..LONGEST.min(values.len() / LONGEST_SHARE)).step_by(2);
    let pairs = lags.map(|lag| at(lag) + at(lag + 1)).take_while(|&pair| pair > 0.0);
    2.0 * pairs.sum::<f64>() - at(0)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The mean of an autoregression with coefficient a has (1 + a)/(1 − a) times the variance.
    #[test]
    fn an_autoregression_is_worth_what_its_closed_form_says() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut draw = || random.random_range(-1.0..1.0);
        let x: Vec<f64> = (0..30_000).map(|_| draw()).collect();
        let rows = Rows::new(1, 0, x.clone(), Vec::new(), x).unwrap();
        for (a, expected) in [(0.0, 1.0), (0.5, 3.0), (0.9, 19.0), (-0.6, 1.0)] {
            let next = |last: &mut f64, _| {
                *last = a * *last + draw();
                Some(*last)
            };
            let residuals: Vec<f64> = (0..rows.len()).scan(0.0, next).collect();
            let found = rows_per_witness(&rows, &residuals);
            assert!((found / expected - 1.0).abs() < 0.2, "{a}: {found}");
        }
    }
}
