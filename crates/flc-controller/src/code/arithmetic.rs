//! Bounds on the rounding of sums, which hold in any order and with or without fused multiply-adds.
//!
//! Source: Higham, *Accuracy and Stability of Numerical Algorithms*, chapter 3.

use formulas::Precision;
use numerics::absolute_dot;

/// The error of a sum whose terms add up to `magnitude` in size, and each pass `roundings` roundings.
/// It is infinite if the sum may overflow.
pub(super) fn sum_error(precision: Precision, roundings: usize, magnitude: f64) -> f64 {
    if magnitude < precision.largest() {
        let count = roundings as f64;
        (count * precision.unit()).exp_m1() * magnitude + count * count * precision.tiny()
    } else {
        f64::INFINITY
    }
}

/// The error of Σ wᵢ xᵢ for |xᵢ| ≤ `sizes[i]`, where the `weights` and the xᵢ may both have been rounded.
pub(super) fn dot_error(precision: Precision, weights: &[f64], sizes: &[f64]) -> f64 {
    let flushed = precision.tiny() * weights.iter().chain(sizes).map(|x| x.abs()).sum::<f64>();
    sum_error(precision, weights.len() + 2, absolute_dot(weights, sizes)) + flushed
}
