//! The states that an LDM uses. The others are constant, or follow from one of these.

use std::borrow::Cow;

use numerics::quantile;
use serde::{Deserialize, Serialize};

use super::scale::Scale;

/// The rows that are looked at.
pub(super) const ROWS: usize = 4000;
/// A rule must hold on this share of the rows.
const NEARLY_ALL: f64 = 0.99;
/// A column follows from another if interpolation gives it to this share of its deviation…
const TOLERANCE: f64 = 0.005;
/// …and this many times better than a straight line does. Two states that merely move together
/// differ by little, but that little may be what goes unstable.
const CURVED: f64 = 20.0;
/// A straight line that misses by less than this is a copy, to single precision.
const COPY: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Selection {
    /// The number of states in the log.
    pub(super) states: usize,
    /// Those that are used, in rising order.
    pub(super) used: Vec<usize>,
}

impl Selection {
    pub(super) fn all(states: usize) -> Self {
        Self { states, used: (0..states).collect() }
    }

    /// Chooses among the columns of row-major `states`. Of two copies, the first is used.
    pub(super) fn of(rows: &[f64], states: usize) -> Self {
        let scale = Scale::of(rows, states);
        let column = |at: usize| -> Vec<f64> {
            let values = rows[at..].iter().step_by(states);
            values.map(|x| (x - scale.means[at]) / scale.deviations[at]).collect()
        };
        let columns: Vec<_> = (0..states).map(column).collect();
        let varies = |values: &[f64]| {
            let usual = quantile(values.iter().copied(), 0.5);
            let same = values.iter().filter(|&&value| value == usual).count();
            (same as f64) < NEARLY_ALL * values.len() as f64
        };
        let mut used: Vec<_> = (0..states).filter(|&at| varies(&columns[at])).collect();
        for source in 0..states {
            if used.contains(&source) {
                let x = &columns[source];
                let mut order: Vec<_> = (0..x.len()).collect();
                order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
                used.retain(|&other| other == source || !follows(&columns[other], x, &order));
            }
        }
        used.extend(used.is_empty().then_some(0));
        Self { states, used }
    }

    pub(super) fn is_all(&self) -> bool {
        self.used.len() == self.states
    }

    /// The used columns of row-major rows, each of which is a state and `extra` more entries.
    pub(super) fn pick<'a>(&self, rows: &'a [f64], extra: usize) -> Cow<'a, [f64]> {
        if self.is_all() {
            return Cow::Borrowed(rows);
        }
        let rows = rows.chunks_exact(self.states + extra);
        rows.flat_map(|row| self.used.iter().map(|&at| &row[at]).chain(&row[self.states..]))
            .copied()
            .collect()
    }

    pub(super) fn is_valid(&self) -> bool {
        self.used.is_sorted_by(|a, b| a < b)
            && self.used.last().is_some_and(|&last| last < self.states)
    }
}

/// Whether `y` is a function of `x`. Both are in standard units, and `order` sorts `x`.
fn follows(y: &[f64], x: &[f64], order: &[usize]) -> bool {
    let miss = |&[a, b, c]: &[usize; 3]| {
        let share = if x[c] > x[a] { (x[b] - x[a]) / (x[c] - x[a]) } else { 0.5 };
        (y[a] + share * (y[c] - y[a]) - y[b]).abs()
    };
    let allowed = ((1.0 - NEARLY_ALL) * order.len() as f64) as usize;
    if order.array_windows().filter(|rows| miss(rows) > TOLERANCE).nth(allowed).is_some() {
        return false;
    }
    let slope = numerics::dot(x, y) / x.len() as f64;
    let from_line = quantile(x.iter().zip(y).map(|(x, y)| (y - slope * x).abs()), 0.5);
    from_line < COPY || from_line > CURVED * quantile(order.array_windows().map(miss), NEARLY_ALL)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spiral::Data;

    #[test]
    fn constants_copies_and_cosines_are_dropped_but_near_copies_are_not() {
        let row = |[x, y, noise]: [f64; 3]| {
            let (sin, cos) = (0.05 * x).sin_cos();
            [cos, sin, 4.0, y, 2.0 * y + 1.0, y + 1e-3 * noise, f64::from(noise > 3.0)]
        };
        let rows: Vec<_> = Data::ZeroMean.samples(0).take(ROWS).flat_map(row).collect();
        assert_eq!(Selection::of(&rows, 7).used, [1, 3, 5]);
    }
}
