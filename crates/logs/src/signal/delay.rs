//! The input's delay, by least squares.

use super::rows::Rows;
use crate::scalar::minimise;
use crate::screen::Regression;

/// Enough rows to place the delay within a small part of a sample.
const SCAN_ROWS: usize = 3000;
/// Some loggers write each input beside the position that it led to, one row late.
pub(super) const EARLIEST: f64 = -1.0;
/// A later dip must shrink the residual variance by this factor to replace an earlier one.
/// Feedback and periodic inputs echo the true dip at other delays.
const DECISIVE: f64 = 0.7;

/// A delay in samples, and the share of the targets' variance that it leaves unexplained.
pub(super) struct Alignment {
    pub(super) delay: f64,
    pub(super) unexplained: f64,
}

/// Finds the delay, unless it is `given`.
pub(super) fn align(rows: &Rows, given: Option<f64>) -> Alignment {
    let rows = rows.at_most(SCAN_ROWS);
    let regression = |delay| Regression::new(&rows.columns(delay), &rows.grid.periods);
    let rough = given.unwrap_or_else(|| scan(&rows, &regression(0.5)));
    // Rebuilt, because an angle's period shows more clearly once the input is roughly in place.
    let regression = regression(rough);
    let varies = regression.gain_varies(&rows.inputs(rough));
    let unexplained = |delay| regression.unexplained(&rows.inputs(delay), varies);
    let delay = given.unwrap_or_else(|| {
        minimise((rough - rows.stride).max(EARLIEST), rough + rows.stride, 5e-3, unexplained)
    });
    Alignment { delay, unexplained: unexplained(delay) }
}

/// The best dip on a grid of four delays per period of the cutoff.
fn scan(rows: &Rows, regression: &Regression) -> f64 {
    let latest = (16.0 * rows.stride).max(100.0).min(rows.grid.longest() as f64 / 8.0);
    let spacing = rows.stride / 2.0;
    let rows_left = |k: usize| regression.unexplained(&rows.inputs(k as f64 * spacing), false);
    let left: Vec<f64> = (0..=(latest / spacing) as usize).map(rows_left).collect();
    let is_dip = |&k: &usize| {
        (k == 0 || left[k] <= left[k - 1]) && left.get(k + 1).is_none_or(|&next| left[k] <= next)
    };
    // Chance alone moves the residual of a long log very little.
    let best = (0..left.len()).filter(is_dip).reduce(|best, dip| {
        let explained = |k: usize| left.iter().copied().fold(0.0, f64::max) - left[k];
        let clear = explained(dip) > 4.0 * explained(best) + 30.0 * left[dip] / rows.len() as f64;
        if left[dip] < DECISIVE * left[best] || clear { dip } else { best }
    });
    best.unwrap_or(0) as f64 * spacing
}
