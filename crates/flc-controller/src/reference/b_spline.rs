//! B-splines, and the banded systems that fit them.
//!
//! Source: de Boor, *A Practical Guide to Splines*, chapters X and XIII.

use super::pieces::{Pieces, Terms};
use super::points::Points;

/// The splines of one degree on given knots, of which `degree` lie beyond each end or on it.
pub(super) struct Basis {
    pub(super) degree: usize,
    pub(super) knots: Vec<f64>,
}

impl Basis {
    /// For `pieces` of one `width` from `start`.
    pub(super) fn uniform(degree: usize, start: f64, width: f64, pieces: usize) -> Self {
        let knot = |i: usize| start + (i as f64 - degree as f64) * width;
        Self { degree, knots: (0..=pieces + 2 * degree).map(knot).collect() }
    }

    pub(super) fn count(&self) -> usize {
        self.knots.len() - self.degree - 1
    }

    /// The first B-spline that isn't zero at `t`, and the values of it and the next `degree`.
    pub(super) fn at(&self, t: f64) -> (usize, Terms) {
        let first = self.knots[self.degree + 1..self.count()].partition_point(|&knot| knot <= t);
        (first, self.values(self.degree, first + self.degree, t))
    }

    /// The B-splines of any `degree` that aren't zero on knot interval `span`, at `t`.
    fn values(&self, degree: usize, span: usize, t: f64) -> Terms {
        let mut values = Terms::default();
        values[0] = 1.0;
        for level in 1..=degree {
            let mut carried = 0.0;
            for (i, value) in values[..level].iter_mut().enumerate() {
                let (left, right) = (self.knots[span + i + 1 - level], self.knots[span + i + 1]);
                let share = *value / (right - left);
                (*value, carried) = (carried + (right - t) * share, (t - left) * share);
            }
            values[level] = carried;
        }
        values
    }

    /// The spline with these coefficients, cut at `breaks`, which include its knots.
    pub(super) fn pieces(&self, coefficients: &[f64], breaks: &[f64], order: usize) -> Pieces {
        let mut span = self.degree;
        Pieces::new(breaks, self.degree, order, |start, derivatives| {
            while self.knots[span + 1] <= start {
                span += 1;
            }
            let mut local = Terms::default();
            local[..=self.degree].copy_from_slice(&coefficients[span - self.degree..=span]);
            for (derivative, lower) in derivatives.iter_mut().zip((0..=self.degree).rev()) {
                let values = self.values(lower, span, start);
                *derivative = (0..=lower).map(|i| values[i] * local[i]).sum();
                for i in 0..lower {
                    let support = self.knots[span + i + 1] - self.knots[span + i + 1 - lower];
                    local[i] = lower as f64 * (local[i + 1] - local[i]) / support;
                }
            }
        })
    }
}

/// A square system whose entries lie within `reach` of the diagonal.
#[derive(Clone)]
pub(super) struct Banded {
    reach: usize,
    entries: Vec<f64>,
    right: Vec<f64>,
}

impl Banded {
    pub(super) fn new(size: usize, reach: usize) -> Self {
        Self { reach, entries: vec![0.0; size * (2 * reach + 1)], right: vec![0.0; size] }
    }

    /// A row from `column` to the end of the band.
    fn row(&mut self, row: usize, column: usize) -> &mut [f64] {
        let width = 2 * self.reach + 1;
        &mut self.entries[row * width..][column + self.reach - row..width]
    }

    /// Adds to normal equations the wish that `row`, times the unknowns from `first` on, be `target`.
    pub(super) fn observe(&mut self, first: usize, row: &[f64], target: f64, weight: f64) {
        for (i, value) in row.iter().enumerate() {
            let entries = self.row(first + i, first).iter_mut();
            entries.zip(row).for_each(|(entry, other)| *entry += weight * value * other);
            self.right[first + i] += weight * value * target;
        }
    }

    /// Eliminates with no pivoting, which totally positive and positive definite matrices allow.
    pub(super) fn solve(self) -> Vec<f64> {
        let Self { reach, mut entries, right: mut x } = self;
        let size = x.len();
        let at = |row: usize, column: usize| row * 2 * reach + column + reach;
        let later = |k: usize| k + 1..size.min(k + reach + 1);
        for k in 0..size {
            for row in later(k) {
                let factor = entries[at(row, k)] / entries[at(k, k)];
                later(k).for_each(|j| entries[at(row, j)] -= factor * entries[at(k, j)]);
                x[row] -= factor * x[k];
            }
        }
        for k in (0..size).rev() {
            let known: f64 = later(k).map(|j| entries[at(k, j)] * x[j]).sum();
            x[k] = (x[k] - known) / entries[at(k, k)];
        }
        x
    }
}

/// The interpolating spline with not-a-knot ends, of the least odd degree above `order` and at
/// least cubic, with a piece from each point to the next. Too few points give one polynomial.
pub(super) fn interpolate(points: Points, order: usize) -> Pieces {
    let (times, count) = (points.times, points.count());
    let degree = ((order + 1) | 1).min(count - 1);
    let inner = &times[degree.div_ceil(2)..][..count - degree - 1];
    let knots = [&vec![times[0]; degree + 1], inner, &vec![times[count - 1]; degree + 1]].concat();
    let basis = Basis { degree, knots };
    let mut system = Banded::new(count, degree);
    system.right.copy_from_slice(points.positions);
    for (row, &t) in times.iter().enumerate() {
        let (first, values) = basis.at(t);
        system.row(row, first)[..=degree].copy_from_slice(&values[..=degree]);
    }
    basis.pieces(&system.solve(), times, order)
}
