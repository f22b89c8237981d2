//! Terms for an actuator that isn't linear, such as one with a dead zone or a droop.
//!
//! What the regression can't explain counts as noise, and hides the slight bend that a mode makes.

use numerics::quantile;

use crate::screen::span::{Span, centred};
use crate::signal::filter::Taps;
use crate::signal::instants::Instants;

/// Corners of the actuator's curve. Each piece between them has as many samples.
const CORNERS: usize = 8;
/// The curve's terms are left out if there are fewer rows than this for each.
const ROWS_PER_CORNER: usize = 20;

/// Columns that span a piecewise linear function of one input, filtered as the input is.
///
/// They are orthogonal to the `filtered` input, or together they could stand in for it.
pub(super) fn distortion(
    rows: &Instants,
    input: usize,
    delay: f64,
    filtered: &[f64],
) -> Vec<Vec<f64>> {
    let signal = |segment: usize| &rows.grid.segments[segment].inputs[input];
    let logged: Vec<f64> = rows.at.iter().map(|&(segment, at)| signal(segment)[at]).collect();
    let taps = Taps::input(rows.stride, rows.order, delay);
    let corners = CORNERS.min(rows.len() / ROWS_PER_CORNER);
    let ramp = |corner: usize| {
        let corner = quantile(logged.iter().copied(), corner as f64 / (corners + 1) as f64);
        let mut column = Vec::with_capacity(rows.len());
        for same in rows.at.chunk_by(|a, b| a.0 == b.0) {
            let bent: Vec<f64> = signal(same[0].0).iter().map(|u| (u - corner).max(0.0)).collect();
            column.extend(same.iter().map(|&(_, sample)| taps.at(&bent, sample)));
        }
        centred(&column)
    };
    let straight = Span::default().with([centred(filtered)]);
    straight.extension().with((1..=corners).map(ramp)).added().to_vec()
}
