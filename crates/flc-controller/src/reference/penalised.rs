//! Least squares on equal pieces, with a penalty on differences of the coefficients.
//!
//! Source: Eilers and Marx, "Flexible smoothing with B-splines and penalties" (1996).

use numerics::dot;

use super::b_spline::{Banded, Basis};
use super::pieces::{Pieces, difference_weight};
use super::points::Points;

/// The weight of stopping, against the weight of 1 that the points of one piece have together.
const STOP_WEIGHT: f64 = 1e5;
/// Rounds of reweighting. Each costs one banded solve.
const ROUNDS: usize = 8;
/// The weight on the largest jump. Below 1, the calmed path follows jumps more closely than the
/// smooth one does, which leaves it room in the tolerance.
const JUMP_WEIGHT: f64 = 0.1;
/// The most that a flat stretch weighs, over the largest jump. More would cost digits.
const FLAT_WEIGHT: f64 = 1e4;

/// The normal equations for the points, to which a penalty is yet to be added.
pub(super) struct Penalised {
    order: usize,
    basis: Basis,
    system: Banded,
    /// The last position. The unknowns count from it, so that an offset costs no digits.
    origin: f64,
}

impl Penalised {
    /// For `count` pieces, and points that typically lie `gap` apart.
    pub(super) fn new(points: Points, order: usize, count: usize, gap: f64) -> Self {
        let (last, width) = (points.count() - 1, points.span() / count as f64);
        let mut basis = Basis::uniform(order + 3, points.times[0], width, count);
        basis.knots[basis.degree + count] = points.times[last];
        let (mut system, origin) =
            (Banded::new(basis.count(), basis.degree), points.positions[last]);
        let mut observe = |t: f64, position: f64, weight: f64| {
            let (first, values) = basis.at(t);
            system.observe(first, &values[..=basis.degree], position - origin, weight);
        };
        for (i, (&t, &position)) in points.times.iter().zip(points.positions).enumerate() {
            observe(t, position, gap / width);
            // A long rest may be written as its two ends alone.
            if points.positions.get(i + 1) == Some(&position) {
                let parts = (points.gap(i) / gap.max(0.25 * width)).floor();
                let part = points.gap(i) / parts;
                (1..parts as usize)
                    .for_each(|j| observe(t + j as f64 * part, position, part / width));
            }
        }
        Self { order, basis, system, origin }
    }

    /// Asks the path to end on the last position, with no speed and no derivative below the order.
    pub(super) fn stopping(mut self) -> Self {
        let degree = self.basis.degree;
        let unit = Basis::uniform(degree, 0.0, 1.0, 1);
        let at_end = |spline: usize| {
            let alone: Vec<f64> = (0..=degree).map(|i| f64::from(i == spline)).collect();
            unit.pieces(&alone, &[0.0, 1.0], self.order).jet(1)
        };
        let jets: Vec<_> = (0..=degree).map(at_end).collect();
        for k in 0..self.order.max(2) {
            let row: Vec<f64> = jets.iter().map(|jet| jet[k]).collect();
            self.system.observe(self.basis.count() - row.len(), &row, 0.0, STOP_WEIGHT);
        }
        self
    }

    /// The coefficients under a penalty on the square of derivative m = order + 2.
    ///
    /// With pieces of width w, this passes a frequency ω with the gain 1/(1 + (ωw)²ᵐ). It flattens
    /// derivative m at the ends, which leaves the order's own derivative its slope there.
    pub(super) fn smooth(&self) -> Vec<f64> {
        self.solve(self.order + 2, std::iter::repeat(1.0))
    }

    /// The coefficients under a penalty on [`variation`](Self::variation), by iteratively reweighted
    /// least squares from `start`. A jump costs no more than a ramp, but an overshoot does.
    pub(super) fn calm(&self, start: &[f64]) -> Vec<f64> {
        let largest = self.steps(start).fold(f64::MIN_POSITIVE, f64::max);
        (0..ROUNDS).fold(start.to_vec(), |coefficients, _| {
            let weight = |step: f64| JUMP_WEIGHT * (largest / step).min(FLAT_WEIGHT);
            self.solve(self.order + 1, self.steps(&coefficients).map(weight))
        })
    }

    /// The total variation of the order's own derivative, up to a factor.
    pub(super) fn variation(&self, coefficients: &[f64]) -> f64 {
        self.steps(coefficients).sum()
    }

    pub(super) fn pieces(&self, coefficients: &[f64]) -> Pieces {
        let shifted: Vec<f64> = coefficients.iter().map(|c| c + self.origin).collect();
        let breaks = &self.basis.knots[self.basis.degree..=self.basis.count()];
        self.basis.pieces(&shifted, breaks, self.order)
    }

    fn steps<'a>(&self, coefficients: &'a [f64]) -> impl Iterator<Item = f64> + use<'a> {
        let row = difference(self.order + 1);
        coefficients.windows(row.len()).map(move |near| dot(&row, near).abs())
    }

    fn solve(&self, penalised: usize, weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let (mut system, row) = (self.system.clone(), difference(penalised));
        for (first, weight) in (0..self.basis.count() - penalised).zip(weights) {
            system.observe(first, &row, 0.0, weight);
        }
        system.solve()
    }
}

fn difference(k: usize) -> Vec<f64> {
    (0..=k).map(|i| difference_weight(k, i)).collect()
}
