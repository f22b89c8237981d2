//! The band in which modes are tested for.
//!
//! Above the excitation a log holds only the sensor's noise, which differentiating has made far larger
//! than a mode's bend. So the test filters the log again, just above its inputs.

use std::f64::consts::PI;

use crate::screen::span::square;
use crate::signal::instants::Instants;

/// Enough rows to measure a frequency within a few percent.
const PROBE_ROWS: usize = 2000;
/// The cutoff, in multiples of the highest of the [`excited_frequencies`]. That is about twice the
/// top of a multisine, which the filter then passes whole.
const HEADROOM: f64 = 3.0;
/// The cutoff is never lowered so far that fewer rows than this remain, per chain.
const FEWEST_ROWS: usize = 200;

/// Where each input has the most to say of a mode, in radians per sample: the root mean square frequency
/// of its slope. `delay` is in samples.
pub(super) fn excited_frequencies(rows: &Instants, delay: f64) -> Vec<f64> {
    let (rows, spacing) = (rows.at_most(PROBE_ROWS), 0.25 * rows.stride);
    let [early, now, late] = [spacing, 0.0, -spacing].map(|shift| rows.inputs(delay + shift));
    let less = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
    let frequency = |input: usize| {
        let (before, after) = (less(&now[input], &early[input]), less(&late[input], &now[input]));
        let ratio = square(&less(&after, &before)) / square(&after).max(f64::MIN_POSITIVE);
        (ratio.sqrt() / spacing).min(PI / rows.stride)
    };
    (0..now.len()).map(frequency).collect()
}

/// The instants at which the plant moves, under a filter that just passes the `excited` frequencies.
pub(in crate::signal) fn narrowed<'a>(
    rows: &Instants<'a>,
    excited: &[f64],
    delay: f64,
) -> Instants<'a> {
    let fewest = FEWEST_ROWS * rows.grid.periods.len();
    let wanted = PI / (HEADROOM * excited.iter().copied().fold(0.0, f64::max));
    let stride = wanted.min(rows.stride * rows.len() as f64 / fewest as f64).floor();
    let lower =
        (stride > rows.stride).then(|| Instants::whole(rows.grid, rows.order, stride, delay));
    // A longer filter also loses more at the ends of each stretch.
    lower
        .map(|lower| lower.moving())
        .filter(|lower| 2 * lower.len() >= fewest)
        .unwrap_or_else(|| rows.clone())
}
