//! A smooth reference through given positions.

use numerics::{Interval, Signal};

use crate::error::check_count;
use crate::{ControlError, MAX_ORDER};

/// The interpolating spline with not-a-knot ends, of the least odd degree above the plant's order
/// and at least cubic, so that the derivative which the law feeds forward is continuous.
///
/// Source: de Boor, *A Practical Guide to Splines*, chapters X and XIII. Outside its times it
/// extends its end pieces, but offers no enclosure, so nothing is certified there.
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    degree: usize,
    /// Where each piece starts, and last where the spline ends.
    breaks: Vec<f64>,
    /// For each piece, derivatives 0 to `degree` at its start.
    pieces: Vec<f64>,
}

impl Spline {
    /// The spline through `positions` at rising `times`, for chains of the given order.
    ///
    /// With too few points for that degree, it is the one polynomial through them.
    pub fn new(times: &[f64], positions: &[f64], order: usize) -> Result<Self, ControlError> {
        let count = times.len();
        check_count("positions", count, positions.len())?;
        check_count("least number of reference points", count.max(2), count)?;
        let is_bad = |row: usize| {
            !(times[row].is_finite()
                && positions[row].is_finite()
                && (row == 0 || times[row] > times[row - 1]))
        };
        if let Some(row) = (0..count).find(|&row| is_bad(row)) {
            return Err(ControlError::Knot { row });
        }
        let degree = ((order.clamp(2, MAX_ORDER) + 1) | 1).min(count - 1);
        let inner = &times[degree.div_ceil(2)..][..count - degree - 1];
        let knots =
            [&vec![times[0]; degree + 1], inner, &vec![times[count - 1]; degree + 1]].concat();
        let coefficients = interpolate(&knots, degree, times, positions);

        let mut pieces = Vec::with_capacity((count - degree) * (degree + 1));
        for span in degree..count {
            let mut local = coefficients[span - degree..=span].to_vec();
            for lower in (0..=degree).rev() {
                pieces.push(crate::small::dot(&basis(&knots, lower, span, knots[span]), &local));
                let slope = |i: usize| {
                    lower as f64 * (local[i + 1] - local[i])
                        / (knots[span + i + 1] - knots[span + i + 1 - lower])
                };
                local = (0..lower).map(slope).collect();
            }
        }
        Ok(Self { degree, breaks: knots[degree..=count].to_vec(), pieces })
    }

    fn piece_at(&self, t: f64) -> usize {
        self.breaks[1..self.breaks.len() - 1].partition_point(|&start| start <= t)
    }

    /// The Taylor coefficients of derivative `k` on a piece, highest first, each with the divisor of Horner's rule.
    fn terms(&self, piece: usize, k: usize) -> impl Iterator<Item = (f64, f64)> {
        let derivatives = self.pieces[piece * (self.degree + 1)..][..=self.degree].iter().skip(k);
        derivatives.enumerate().rev().map(|(power, &derivative)| (derivative, (power + 1) as f64))
    }
}

impl Signal for Spline {
    fn derivatives(&self, t: f64, out: &mut [f64]) {
        let piece = self.piece_at(t);
        for (k, out) in out.iter_mut().enumerate() {
            *out = self
                .terms(piece, k)
                .fold(0.0, |sum, (term, divisor)| term + sum * (t - self.breaks[piece]) / divisor);
        }
    }

    fn enclose(&self, times: Interval, out: &mut [Interval]) {
        // A duration that was computed from the ends may pass them by rounding.
        let span = Interval::new(self.breaks[0], self.breaks[self.breaks.len() - 1]);
        let span = span.widened(1e-9 * span.width());
        out.fill(Interval::ENTIRE);
        if !(span.contains(times.lo()) && span.contains(times.hi())) {
            return;
        }
        let (first, last) = (self.piece_at(times.lo().next_down()), self.piece_at(times.hi()));
        let known = if first == last { out.len() } else { self.degree + 1 };
        for (k, out) in out.iter_mut().enumerate().take(known) {
            let on_piece = |piece: usize| {
                let lo = if piece == first { times.lo() } else { self.breaks[piece] };
                let hi = if piece == last { times.hi() } else { self.breaks[piece + 1] };
                let offset = Interval::new(lo, hi) - Interval::point(self.breaks[piece]);
                self.terms(piece, k).fold(Interval::ZERO, |sum, (term, divisor)| {
                    Interval::point(term) + sum * offset / Interval::point(divisor)
                })
            };
            *out = (first + 1..=last).map(on_piece).fold(on_piece(first), Interval::hull);
        }
    }
}

/// The `degree + 1` B-splines that aren't zero on knot interval `span`, at `t`.
fn basis(knots: &[f64], degree: usize, span: usize, t: f64) -> Vec<f64> {
    let mut values = vec![1.0];
    for level in 1..=degree {
        let mut carried = 0.0;
        for (i, value) in values.iter_mut().enumerate() {
            let (left, right) = (knots[span + i + 1 - level], knots[span + i + 1]);
            let share = *value / (right - left);
            (*value, carried) = (carried + (right - t) * share, (t - left) * share);
        }
        values.push(carried);
    }
    values
}

/// The B-spline coefficients. The banded matrix is totally positive, so it needs no pivoting.
fn interpolate(knots: &[f64], degree: usize, times: &[f64], positions: &[f64]) -> Vec<f64> {
    let (count, width) = (times.len(), 2 * degree + 1);
    let at = |row: usize, column: usize| row * width + column + degree - row;
    let (mut band, mut solution) = (vec![0.0; count * width], positions.to_vec());
    for (row, &t) in times.iter().enumerate() {
        let span = (knots.partition_point(|&knot| knot <= t) - 1).min(count - 1);
        band[at(row, span - degree)..][..=degree].copy_from_slice(&basis(knots, degree, span, t));
    }
    let later = |k: usize| k + 1..count.min(k + degree + 1);
    for k in 0..count {
        for row in later(k) {
            let factor = band[at(row, k)] / band[at(k, k)];
            later(k).for_each(|column| band[at(row, column)] -= factor * band[at(k, column)]);
            solution[row] -= factor * solution[k];
        }
    }
    for k in (0..count).rev() {
        solution[k] = (solution[k]
            - later(k).map(|column| band[at(k, column)] * solution[column]).sum::<f64>())
            / band[at(k, k)];
    }
    solution
}
