//! How closely the points themselves fix the path.

use super::points::{Points, hull};

/// The points in a divided difference. Order 8 leaves nothing of a densely sampled smooth curve.
const STENCIL: usize = 9;
/// The tolerance over the roughness. A lone step of the rounding has a roughness of 35/256 of its
/// size, so this allows for one whole step.
const ROUGHNESS_FACTOR: f64 = 8.0;
/// With fewer points, roughness can't be told from shape.
const FEWEST_SAMPLES: usize = 16;
/// The most that samples may be missed by, as a share of their range. Rougher points are waypoints.
const LARGEST_SHARE: f64 = 1.0 / 300.0;
/// The same, where the rounding accounts for all of the roughness.
const LARGEST_ROUNDED_SHARE: f64 = 0.1;
/// That share is reached at so many points. With few, short decimals may be typed, not rounded.
const PLENTY: f64 = 100.0;
/// The share of the range below which the smoother's own arithmetic would show.
const SMALLEST_SHARE: f64 = 1e-9;

/// By how much a path may miss samples of a curve, the least first. None for waypoints.
///
/// Rounded positions, rounded times and a jump in the acceleration all leave a roughness that no
/// smooth curve has. A path that followed it would turn it into large derivatives.
pub(super) fn tolerances(points: Points) -> Vec<f64> {
    if points.count() < FEWEST_SAMPLES {
        return Vec::new();
    }
    let range = hull(points.positions.iter().copied());
    let stencils = points.times.windows(STENCIL).zip(points.positions.windows(STENCIL));
    let roughness = stencils.map(|(times, values)| roughness(times, values)).fold(0.0, f64::max);
    let (wanted, step) = (ROUGHNESS_FACTOR * roughness, rounding_step(points));
    let mut tolerances = Vec::new();
    let rounded_share = LARGEST_ROUNDED_SHARE * (points.count() as f64 / PLENTY).min(1.0);
    if roughness <= 0.5 * step && wanted.min(step) < rounded_share * range.width() {
        tolerances.push(wanted.min(step));
    }
    // A jump may be no rougher than the rounding, and yet need more room.
    if wanted < LARGEST_SHARE * range.width() && tolerances != [wanted] {
        tolerances.push(wanted);
    }
    tolerances.into_iter().map(|tolerance| tolerance.max(SMALLEST_SHARE * range.width())).collect()
}

/// The least by which a polynomial of degree 7 must miss one of nine points: |Σ wᵢyᵢ| / Σ |wᵢ|,
/// with the weights of their divided difference (de la Vallée Poussin's levelled error).
fn roughness(times: &[f64], values: &[f64]) -> f64 {
    let scale = (times[STENCIL - 1] - times[0]).recip();
    let (mut sum, mut size) = (0.0, 0.0);
    for (i, value) in values.iter().enumerate() {
        let others = (0..STENCIL).filter(|&j| j != i);
        let weight = others.map(|j| (times[i] - times[j]) * scale).product::<f64>().recip();
        sum += weight * (value - values[0]);
        size += weight.abs();
    }
    sum.abs() / size
}

/// The last decimal of the positions, plus the way covered in that of the times if these are a
/// steady clock's, rounded.
fn rounding_step(points: Points) -> f64 {
    let intervals = 0..points.count() - 1;
    let jitter = hull(intervals.clone().map(|i| points.gap(i))).width();
    let is_steady = jitter < 1.5 * last_decimal(points.times);
    let speed = hull(intervals.map(|i| points.slope(i))).magnitude();
    last_decimal(points.positions) + if is_steady { speed * jitter } else { 0.0 }
}

/// The largest of 1, 0.1, …, 10⁻⁹ of which all values are multiples, or zero.
fn last_decimal(values: &[f64]) -> f64 {
    let divides = |scale: &f64| {
        let is_whole = |units: f64| (units - units.round()).abs() <= 1e-4 * units.abs().min(1.0);
        values.iter().all(|value| is_whole(value * scale))
    };
    (0..10).map(|decimals| 10_f64.powi(decimals)).find(divides).map_or(0.0, f64::recip)
}
