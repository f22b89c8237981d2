//! The path as a signal.

use numerics::{Interval, Signal};

use super::b_spline::interpolate;
use super::pieces::Pieces;
use super::points::Points;
use super::ranges::Ranges;
use super::shape::{confine, settle};
use super::smoothing::smooth;
use super::tolerance::tolerances;
use crate::error::ControlError;
use crate::model::MAX_ORDER;

/// A time that was computed from the ends may pass them by this share of the span.
const TIME_ROUNDING: f64 = 1e-9;

/// A path along given points, whose derivatives up to the plant's order are continuous.
///
/// Dense samples are smoothed as far as their own roughness allows, which comes from rounding or
/// from jumps in the acceleration. [`Signal::miss`] gives the most by which that misses a point.
/// Other points are met exactly, by a path that stays between each two and rests where they are
/// equal. It peaks between two only where the six points around show a smooth bend.
///
/// A path that ends at rest holds its position for ever. At any other time outside its points,
/// the derivatives are NaN and the enclosures are [`Interval::ENTIRE`].
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    pieces: Pieces,
    /// For derivatives 0 to one above the order.
    ranges: Vec<Ranges>,
    final_rest: Option<f64>,
    miss: f64,
}

impl Spline {
    /// The path along `positions` at rising `times`, for chains of the given order.
    pub fn new(times: &[f64], positions: &[f64], order: usize) -> Result<Self, ControlError> {
        let count = times.len();
        numerics::check::count("positions", count, positions.len())?;
        numerics::check::count("least number of reference points", count.max(2), count)?;
        let is_bad = |row: usize| {
            !((times[row] - times[0]).is_finite()
                && positions[row].is_finite()
                && (row == 0 || times[row] > times[row - 1]))
        };
        if let Some(row) = (0..count).find(|&row| is_bad(row)) {
            return Err(ControlError::Knot { row });
        }
        let (points, order) = (Points { times, positions }, order.clamp(1, MAX_ORDER));
        let tolerances = tolerances(points);
        let slack = tolerances.first().copied().unwrap_or(0.0);
        let smoothed = tolerances.iter().find_map(|&tolerance| smooth(points, order, tolerance));
        let is_interpolated = smoothed.is_none();
        let mut pieces = smoothed.unwrap_or_else(|| interpolate(points, order));
        if is_interpolated {
            confine(&mut pieces, points, slack);
        }
        let final_rest = settle(&mut pieces, positions[count - 1], slack);
        if is_interpolated && final_rest.is_some() {
            // Stopping has moved the last piece's control points.
            confine(&mut pieces, points, slack);
        }
        if !pieces.is_finite() {
            let steepest =
                |&a: &usize, &b: &usize| points.slope(a).abs().total_cmp(&points.slope(b).abs());
            return Err(ControlError::Knot {
                row: (0..count - 1).max_by(steepest).unwrap_or(0) + 1,
            });
        }
        let miss = pieces.misses(points).fold(0.0, f64::max);
        let ranges = (0..=order + 1).map(|k| Ranges::new(&pieces, k)).collect();
        Ok(Self { pieces, ranges, final_rest, miss })
    }

    /// From the first point to the last.
    fn span(&self) -> Interval {
        Interval::new(self.pieces.breaks[0], self.pieces.breaks[self.pieces.count()])
    }

    fn is_defined_at(&self, t: f64) -> bool {
        let margin = TIME_ROUNDING * self.span().width();
        self.span().lo() - margin <= t && t <= self.end() + margin
    }

    /// Derivative `k` of the final rest, if `t` lies in it.
    fn resting(&self, t: f64, k: usize) -> Option<f64> {
        let position = self.final_rest.filter(|_| t > self.span().hi())?;
        Some(if k == 0 { position } else { 0.0 })
    }
}

impl Signal for Spline {
    fn derivatives(&self, t: f64, out: &mut [f64]) {
        if !self.is_defined_at(t) {
            return out.fill(f64::NAN);
        }
        let (piece, within) =
            (self.pieces.piece_at(t), t.clamp(self.span().lo(), self.span().hi()));
        for (k, out) in out.iter_mut().enumerate() {
            *out = self.resting(t, k).unwrap_or_else(|| self.pieces.derivative(piece, k, within));
        }
    }

    fn enclose(&self, times: Interval, out: &mut [Interval]) {
        out.fill(Interval::ENTIRE);
        if !(self.is_defined_at(times.lo()) && self.is_defined_at(times.hi())) {
            return;
        }
        for (k, (out, ranges)) in out.iter_mut().zip(&self.ranges).enumerate() {
            let rest = |t| self.resting(t, k).map(Interval::point);
            *out = match (rest(times.lo()), rest(times.hi())) {
                (Some(rest), _) => rest,
                (None, None) => ranges.over(&self.pieces, times),
                // The order's own derivative may jump where the rest begins.
                (None, Some(_)) if k > self.pieces.order => Interval::ENTIRE,
                (None, Some(rest)) => rest.hull(ranges.over(&self.pieces, times)),
            };
        }
    }

    fn end(&self) -> f64 {
        if self.final_rest.is_some() { f64::INFINITY } else { self.span().hi() }
    }

    fn miss(&self) -> f64 {
        self.miss
    }
}
