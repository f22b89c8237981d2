//! Rows in which a logger only copied the last position, because no new one had come.
//!
//! A sensor that resolves q repeats itself by chance in about q/d of the steps, where d is the change
//! in a step. Repeats that are several times as common as that are copies.

use super::series::{GAP_STEPS, Series, quantile};

/// Fewer holds than this, for each change, are left alone.
const LEAST_SHARE: f64 = 0.05;
/// Fewer holds than this show nothing.
const LEAST_HOLDS: usize = 8;
/// How many times as common as by chance the holds must be.
const BEYOND_CHANCE: f64 = 3.0;
/// While the plant rests, a row is a new sample after this share of the sensor's period.
const NEARLY_DUE: f64 = 0.9;

/// The rows that are samples of their own, or `None` if all are.
pub(super) fn fresh_rows(position: Series) -> Option<Vec<usize>> {
    let repeats = position.len().saturating_sub(1) - position.changes().count();
    if repeats < LEAST_HOLDS {
        return None;
    }
    let changes: Vec<usize> = position.changes().collect();
    let size = |sample: usize| (position.value(sample) - position.value(sample - 1)).abs();
    let resolution = changes.iter().map(|&sample| size(sample)).reduce(f64::min)?;
    let holds = changes.windows(2).filter(|pair| pair[1] > pair[0] + 1);
    let around_holds: Vec<f64> = holds.map(|pair| size(pair[0]).min(size(pair[1]))).collect();
    let share = around_holds.len() as f64 / changes.len() as f64;
    let chance = resolution / quantile(around_holds.iter().copied(), 0.5);
    if around_holds.len() < LEAST_HOLDS || share < LEAST_SHARE.max(BEYOND_CHANCE * chance) {
        return None;
    }
    let between = |pair: &[usize]| position.time(pair[1]) - position.time(pair[0]);
    let period = quantile(changes.windows(2).map(between), 0.5);
    if period <= 0.0 {
        return None;
    }

    let (mut fresh, mut start) = (Vec::with_capacity(changes.len()), 0);
    for end in changes.iter().copied().chain([position.len()]) {
        let (mut last, is_last) = (position.time(start), end == position.len());
        let next = if is_last { f64::INFINITY } else { position.time(end) };
        fresh.push(position.rows[start]);
        if next - last > GAP_STEPS * period {
            for sample in start + 1..end {
                let time = position.time(sample);
                if (time - last).min(next - time) >= NEARLY_DUE * period {
                    fresh.push(position.rows[sample]);
                    last = time;
                }
            }
        }
        start = end;
    }
    (fresh.len() < position.len()).then_some(fresh)
}
