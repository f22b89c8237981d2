//! Wrapped angles.

use std::f64::consts::TAU;

use crate::scalar::range;

/// A wrapped angle spans at most this many periods: one, and its noise.
const WRAPPED_RANGE: f64 = 1.05;
/// Across a wrap, the step from row to row changes by less than this share of the period.
const SMOOTH: f64 = 0.125;
/// A step across this share of the range, between two steps under `BESIDE_A_JUMP` of it, is no motion.
const JUMP: f64 = 0.75;
const BESIDE_A_JUMP: f64 = 0.1;

/// Removes the jumps of a whole period.
pub(super) fn unwrap(angles: &mut [f64], period: f64) {
    for row in 1..angles.len() {
        angles[row] -= period * ((angles[row] - angles[row - 1]) / period).round();
    }
}

/// 2π or 360, if the stretches jump by that much, and carry on smoothly once the jumps are removed.
pub(super) fn evident_period(stretches: &[&[f64]]) -> Option<f64> {
    [TAU, 360.0].into_iter().find(|&period| {
        let wrapped = |step: f64| step - period * (step / period).round();
        let mut jumps = (stretches.iter().flat_map(|angles| angles.windows(3)))
            .map(|w| (w[1] - w[0], w[2] - w[1]))
            .filter(|(before, after)| {
                (0.5..WRAPPED_RANGE).contains(&(before.abs().max(after.abs()) / period))
            })
            .peekable();
        stretches.iter().all(|angles| usual_range(angles) < WRAPPED_RANGE * period)
            && jumps.peek().is_some()
            && jumps
                .all(|(before, after)| (wrapped(after) - wrapped(before)).abs() < SMOOTH * period)
    })
}

/// The range without the values that stand alone, which may be wild.
fn usual_range(values: &[f64]) -> f64 {
    let median = |&[a, b, c]: &[f64; 3]| a.min(b).max(a.max(b).min(c));
    range(&values.array_windows().map(median).collect::<Vec<_>>())
}

/// The index and size of a lone step across most of the range, which no plant could make.
pub(super) fn unexplained_jump(positions: &[f64]) -> Option<(usize, f64)> {
    let range = range(positions);
    let lone = |w: &[f64]| {
        let [before, step, after] = [0, 1, 2].map(|k| w[k + 1] - w[k]);
        // A sensor that flickers between two counts is still on both sides of its jumps.
        let beside = before.abs().max(after.abs());
        step.abs() > JUMP * range && beside > 0.0 && beside < BESIDE_A_JUMP * range
    };
    let at = positions.windows(4).position(lone)? + 2;
    Some((at, positions[at] - positions[at - 1]))
}
