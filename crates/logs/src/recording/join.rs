//! A channel's values at the times of another. NaN stands where it has none.

use super::series::{GAP_STEPS, Series, quantile};

/// An input that keeps step with the positions belongs to the row before it, unless it comes within
/// this share of a step before the next. The time that computing it took then counts as delay.
const EARLY: f64 = 0.25;
/// It keeps step if its changes all fall within this share of a step of one another.
const IN_STEP: f64 = 0.25;
/// The share of the changes, at each extreme, that may stray.
const STRAYS: f64 = 0.02;

/// A position by the cubic through its four nearest samples, which keeps its amplitude as a line would not.
pub(super) fn interpolate(position: Series, at: Series) -> Vec<f64> {
    const POINTS: usize = 4;
    let mut rows = position.rows.to_vec();
    rows.dedup_by(|a, b| position.clock[*a] == position.clock[*b]);
    let position = Series { rows: &rows, ..position };
    let longest = GAP_STEPS * position.usual_step();
    let value = |time: f64| {
        let after = rows.partition_point(|&row| position.clock[row] < time);
        if position.time(Some(after).filter(|&after| after < rows.len())?) == time {
            return Some(position.value(after));
        }
        let first = after.checked_sub(1)?.saturating_sub(1).min(rows.len().checked_sub(POINTS)?);
        let near = Series { rows: &rows[first..first + POINTS], ..position };
        let weight = |i: usize| -> f64 {
            let factor = |j| (time - near.time(j)) / (near.time(i) - near.time(j));
            (0..POINTS).filter(|&j| j != i).map(factor).product()
        };
        let has_gap = near.steps().any(|step| step > longest);
        (!has_gap).then(|| (0..POINTS).map(|i| weight(i) * near.value(i)).sum())
    };
    (0..at.len()).map(|sample| value(at.time(sample)).unwrap_or(f64::NAN)).collect()
}

/// The input that acts from each of the times to the next. Each of its values holds until its next one.
///
/// One that keeps step with the times is moved onto them. Any other is averaged over each step,
/// which keeps its timing and its impulse.
pub(super) fn hold(input: Series, at: Series) -> Vec<f64> {
    let step = at.usual_step();
    let in_step = keeps_step(input, at, step);
    let known_by = |time: f64| input.rows.partition_point(|&row| input.clock[row] <= time);
    let value = |sample: usize| {
        let start = at.time(sample);
        let next = (sample + 1 < at.len()).then(|| at.time(sample + 1));
        let end = next.filter(|next| next - start <= GAP_STEPS * step).unwrap_or(start + step);
        if in_step || end <= start {
            return Some(input.value(known_by(end - EARLY * (end - start)).checked_sub(1)?));
        }
        let first = known_by(start).checked_sub(1)?;
        let jumps = (first + 1..known_by(end))
            .map(|at| (input.value(at) - input.value(at - 1)) * (end - input.time(at)));
        Some(input.value(first) + jumps.sum::<f64>() / (end - start))
    };
    (0..at.len()).map(|sample| value(sample).unwrap_or(f64::NAN)).collect()
}

fn keeps_step(input: Series, at: Series, step: f64) -> bool {
    let phase = |change: usize| {
        let time = input.time(change);
        let owner =
            at.rows.partition_point(|&row| at.clock[row] < time + EARLY * step).checked_sub(1)?;
        Some((time - at.time(owner)) / step).filter(|&phase| phase < 1.0)
    };
    let phases: Vec<f64> = input.changes().filter_map(phase).collect();
    quantile(phases.iter().copied(), 1.0 - STRAYS) - quantile(phases, STRAYS) < IN_STEP
}

/// The last value of a column at or before each of the rows `at`, which are among the `rows`, in order.
pub(super) fn fill_forward(values: &[f64], rows: &[usize], at: &[usize]) -> Vec<f64> {
    let (mut filled, mut last) = (Vec::with_capacity(at.len()), f64::NAN);
    for &row in rows {
        if !values[row].is_nan() {
            last = values[row];
        }
        if at.get(filled.len()) == Some(&row) {
            filled.push(last);
        }
    }
    filled
}
