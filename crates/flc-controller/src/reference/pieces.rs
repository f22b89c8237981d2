//! Polynomials laid end to end.

use numerics::Interval;

use super::points::{Points, hull};
use crate::model::MAX_ORDER;

/// Enough for the polynomial that meets derivatives 0 to `MAX_ORDER` at both of its ends.
const MAX_TERMS: usize = 2 * MAX_ORDER + 2;
/// A range is refined until it passes the values at its ends by at most this share of its width.
const LOOSENESS: f64 = 0.01;
/// Each halving brings control points four times closer to the curve.
const MOST_HALVINGS: usize = 6;
/// Covers the rounding of an evaluation and of a range, as a share of the sum of the terms' sizes.
const ARITHMETIC: f64 = 16.0 * MAX_TERMS as f64 * f64::EPSILON;

/// A polynomial's coefficients or derivatives, with zeros after them.
pub(super) type Terms = [f64; MAX_TERMS];

const BINOMIALS: [Terms; MAX_TERMS] = {
    let mut rows = [[0.0; MAX_TERMS]; MAX_TERMS];
    let mut place = 0;
    while place < MAX_TERMS * MAX_TERMS {
        let (n, k) = (place / MAX_TERMS, place % MAX_TERMS);
        if k == 0 {
            rows[n][k] = 1.0;
        } else if n > 0 {
            rows[n][k] = rows[n - 1][k - 1] + rows[n - 1][k];
        }
        place += 1;
    }
    rows
};

/// The `k`th forward difference's weight on its `i`th value.
pub(super) fn difference_weight(k: usize, i: usize) -> f64 {
    if (k - i).is_multiple_of(2) { BINOMIALS[k][i] } else { -BINOMIALS[k][i] }
}

/// The first Bézier control points of a polynomial of `degree`, one for each of its given
/// `derivatives`, over a `length` that may be negative: bⱼ = Σₖ C(j, k)/C(degree, k) x⁽ᵏ⁾ lengthᵏ/k!.
pub(super) fn control_points(derivatives: &[f64], degree: usize, length: f64) -> Terms {
    let (mut points, mut scale) = (Terms::default(), 1.0);
    for (k, derivative) in derivatives.iter().enumerate() {
        (k..derivatives.len()).for_each(|j| points[j] += BINOMIALS[j][k] * derivative * scale);
        scale *= length / (degree - k) as f64;
    }
    points
}

/// Σₖ x⁽ᵏ⁾ offsetᵏ/k!.
fn taylor<'a>(
    derivatives: impl DoubleEndedIterator<Item = &'a f64> + ExactSizeIterator,
    offset: f64,
) -> f64 {
    derivatives.enumerate().rfold(0.0, |sum, (k, term)| term + sum * (offset / (k + 1) as f64))
}

/// The range of a Bézier curve, which lies within the hull of its control points.
fn bezier_range(points: &[f64], halvings: usize) -> Interval {
    let (all, degree) = (hull(points.iter().copied()), points.len() - 1);
    let excess = all.width() - (points[degree] - points[0]).abs();
    if halvings == 0 || !all.is_finite() || excess <= LOOSENESS * all.width() {
        return all;
    }
    // De Casteljau's halving leaves the second half in place.
    let (mut first, mut second) = (Terms::default(), Terms::default());
    second[..=degree].copy_from_slice(points);
    for (level, point) in first[..=degree].iter_mut().enumerate() {
        *point = second[0];
        (0..degree - level).for_each(|i| second[i] = second[i].midpoint(second[i + 1]));
    }
    let range = |half: Terms| bezier_range(&half[..=degree], halvings - 1);
    range(first).hull(range(second))
}

/// A piecewise polynomial whose derivatives 0 to `order` are continuous.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pieces {
    pub(super) order: usize,
    /// Where each piece starts, and last where the path ends.
    pub(super) breaks: Vec<f64>,
    terms: usize,
    /// For each piece, `terms` derivatives at its start.
    derivatives: Vec<f64>,
}

impl Pieces {
    /// `fill(start, derivatives)` writes each piece in turn, up to derivative `degree`.
    pub(super) fn new(
        breaks: &[f64],
        degree: usize,
        order: usize,
        mut fill: impl FnMut(f64, &mut [f64]),
    ) -> Self {
        let terms = degree.max(2 * order + 1) + 1;
        let mut derivatives = vec![0.0; (breaks.len() - 1) * terms];
        derivatives.chunks_mut(terms).zip(breaks).for_each(|(piece, &start)| fill(start, piece));
        Self { order, breaks: breaks.to_vec(), terms, derivatives }
    }

    pub(super) fn count(&self) -> usize {
        self.breaks.len() - 1
    }

    pub(super) fn is_finite(&self) -> bool {
        self.derivatives.iter().all(|derivative| derivative.is_finite())
    }

    pub(super) fn times(&self, piece: usize) -> Interval {
        Interval::new(self.breaks[piece], self.breaks[piece + 1])
    }

    pub(super) fn piece_at(&self, t: f64) -> usize {
        self.breaks[1..self.count()].partition_point(|&start| start <= t)
    }

    /// Derivative `k` and the higher ones at the start of a piece, without the last zeros.
    fn from(&self, piece: usize, k: usize) -> &[f64] {
        let all = &self.derivatives[piece * self.terms..][k.min(self.terms)..self.terms];
        &all[..all.iter().rposition(|&term| term != 0.0).map_or(0, |last| last + 1)]
    }

    pub(super) fn derivative(&self, piece: usize, k: usize, t: f64) -> f64 {
        taylor(self.from(piece, k).iter(), t - self.breaks[piece])
    }

    /// Derivatives 0 to `order` at a break.
    pub(super) fn jet(&self, node: usize) -> Terms {
        let (piece, t) = (node.min(self.count() - 1), self.breaks[node]);
        std::array::from_fn(|k| if k <= self.order { self.derivative(piece, k, t) } else { 0.0 })
    }

    /// The distance from each point, in order.
    pub(super) fn misses(&self, points: Points) -> impl Iterator<Item = f64> {
        let mut piece = 0;
        points.times.iter().zip(points.positions).map(move |(&t, position)| {
            while piece + 1 < self.count() && self.breaks[piece + 1] <= t {
                piece += 1;
            }
            (self.derivative(piece, 0, t) - position).abs()
        })
    }

    /// Holds derivative `k` at those `times` that lie on a piece.
    pub(super) fn range(&self, piece: usize, k: usize, times: Interval) -> Interval {
        let (terms, own) = (self.from(piece, k), self.times(piece));
        if terms.len() < 2 {
            return Interval::point(terms.first().copied().unwrap_or(0.0));
        }
        let [lo, hi] = [times.lo(), times.hi()].map(|t| t.clamp(own.lo(), own.hi()) - own.lo());
        let (mut shifted, mut sizes) = (Terms::default(), Terms::default());
        for (j, term) in terms.iter().enumerate() {
            shifted[j] = if lo == 0.0 { *term } else { taylor(terms[j..].iter(), lo) };
            sizes[j] = term.abs();
        }
        let points = control_points(&shifted[..terms.len()], terms.len() - 1, hi - lo);
        let margin = ARITHMETIC * taylor(sizes[..terms.len()].iter(), hi);
        bezier_range(&points[..terms.len()], MOST_HALVINGS).widened(margin)
    }

    /// Makes a piece zero.
    pub(super) fn clear(&mut self, piece: usize) {
        self.derivatives[piece * self.terms..][..self.terms].fill(0.0);
    }

    /// Adds to a piece the polynomial of degree 2·`order` + 1 with these jets at its two ends.
    pub(super) fn add_hermite(&mut self, piece: usize, start: &Terms, end: &Terms) {
        let (order, length) = (self.order, self.times(piece).width());
        let degree = 2 * order + 1;
        let (mut from, mut to) = (*start, *end);
        (from[0], to[0]) = (0.0, end[0] - start[0]);
        let mut points = control_points(&from[..=order], degree, length);
        let last = control_points(&to[..=order], degree, -length);
        (0..=order).for_each(|j| points[degree - j] = last[j]);
        let mut scale = 1.0;
        for (k, term) in self.derivatives[piece * self.terms..][..=degree].iter_mut().enumerate() {
            let difference: f64 = (0..=k).map(|i| difference_weight(k, i) * points[i]).sum();
            *term += if k <= order { start[k] } else { scale * difference };
            scale *= (degree - k) as f64 / length;
        }
    }
}
