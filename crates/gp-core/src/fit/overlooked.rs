//! What the residuals of a regression show, and a search from its optimum wouldn't find.

use numerics::dot;
use rayon::prelude::*;

use super::space::IGNORED;
use crate::error::GpError;
use crate::posterior::Posterior;
use crate::rows::Rows;

/// A pattern counts if it stands out by this many standard errors.
const SIGNIFICANT: f64 = 4.0;
/// The fewest rows in a bin, and the fewest bins, in which a ripple is looked for.
const ROWS_PER_BIN: usize = 5;
const FEWEST_BINS: usize = 4;
/// The range of evenly spread values, over their spread.
const RANGE_PER_SPREAD: f64 = 3.5;

/// A start that can follow the ripple along one state that the `residuals` at `best` show most plainly.
///
/// The rows are binned along each state, ever more finely, and the bins' means are compared with chance.
pub(super) fn ripple(rows: &Rows, residuals: &[f64], best: &[f64]) -> Option<Vec<f64>> {
    let (count, mut found) = (rows.len(), Vec::new());
    let variance = dot(residuals, residuals) / count as f64;
    for state in 0..rows.states() {
        let mut pairs: Vec<(f64, f64)> =
            rows.iter().zip(residuals).map(|((x, ..), &residual)| (x[state], residual)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let doubling = std::iter::successors(Some(FEWEST_BINS), |bins| Some(2 * bins));
        for bins in doubling.take_while(|bins| bins * ROWS_PER_BIN <= count) {
            let square = |bin: usize| {
                let own = &pairs[bin * count / bins..(bin + 1) * count / bins];
                own.iter().map(|pair| pair.1).sum::<f64>().powi(2) / own.len() as f64
            };
            let ratio = (0..bins).map(square).sum::<f64>() / (bins as f64 * variance);
            // The cube root of χ² is nearly normal (Wilson and Hilferty, 1931).
            let scatter = 2.0 / (9.0 * bins as f64);
            let score = (ratio.cbrt() - 1.0 + scatter) / scatter.sqrt();
            let log_length = (RANGE_PER_SPREAD / bins as f64).ln();
            if score > SIGNIFICANT && log_length < best[1 + state] {
                found.push((score, state, log_length));
            }
        }
    }
    let (_, state, log_length) = found.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut start = best.to_vec();
    (start[0], start[1 + state]) = (best[0].min(0.0), log_length);
    Some(start)
}

/// Gives each ignored state that the posterior's residuals follow the length scale that this calls for.
/// Returns whether there was one. They may slope or bend with it, or slope in proportion to the mean.
pub(super) fn revive(posterior: &Posterior, parameters: &mut [f64]) -> Result<bool, GpError> {
    let (rows, signal) = (posterior.rows(), posterior.prior().kernel().f().sd());
    let ignored: Vec<usize> = (0..rows.states()).filter(|i| parameters[1 + i] >= IGNORED).collect();
    if ignored.is_empty() {
        return Ok(false);
    }
    let mean = |row: usize| {
        let mut mean = [0.0];
        posterior.means(rows.state(row), &mut mean).map(|()| mean[0])
    };
    let means: Vec<f64> = (0..rows.len()).into_par_iter().map(mean).collect::<Result<_, _>>()?;
    let residuals: Vec<f64> = rows.y().iter().zip(&means).map(|(y, mean)| y - mean).collect();
    let (count, means) = (rows.len() as f64, standardised(means));
    let scatter = (dot(&residuals, &residuals) / count).sqrt().max(posterior.prior().noise_sd());
    for &state in &ignored {
        let slope = standardised(rows.iter().map(|(x, ..)| x[state]).collect());
        let times =
            |other: &[f64]| standardised(slope.iter().zip(other).map(|(a, b)| a * b).collect());
        for (degree, shape) in [(2.0, times(&slope)), (1.0, times(&means)), (1.0, slope.clone())] {
            let size = dot(&shape, &residuals).abs() / count;
            if size > SIGNIFICANT * scatter / count.sqrt() {
                // Under the prior, the term of this degree has a size of about s (spread/l)^degree.
                parameters[1 + state] = parameters[1 + state].min((signal / size).ln() / degree);
            }
        }
    }
    Ok(ignored.iter().any(|state| parameters[1 + state] < IGNORED))
}

/// With a mean of zero and a mean square of one, or all zero if they are equal.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let (count, size) = (values.len() as f64, dot(&values, &values).sqrt());
    let mean = values.iter().sum::<f64>() / count;
    values.iter_mut().for_each(|value| *value -= mean);
    let spread = dot(&values, &values).sqrt();
    let scale = if spread > 1e-9 * size { count.sqrt() / spread } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= scale);
    values
}
