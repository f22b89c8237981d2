//! The smoothest spline that stays within a tolerance of the points.

use numerics::Interval;

use super::penalised::Penalised;
use super::pieces::Pieces;
use super::points::Points;

/// The narrowest pieces, in typical gaps between points. Narrower ones would only interpolate.
const NARROWEST: f64 = 0.75;
/// The search ends when it knows the number of pieces within this factor.
const PRECISION: f64 = 1.15;
/// Bounds the memory for a file whose gaps differ widely.
const MOST_PIECES_PER_POINT: usize = 16;
/// Ringing makes a jump vary over a third more than it must, while a smooth curve has next to
/// nothing to lose. So the calmed path is taken if it has at most this share of the variation.
const CALMER: f64 = 0.85;

/// The penalised spline with the fewest equal pieces that stays within `tolerance`, if any does.
///
/// Then, each only if the tolerance allows, it is made to stop at its end, and is freed
/// of the ringing around jumps in derivative `order`.
pub(super) fn smooth(points: Points, order: usize, tolerance: f64) -> Option<Pieces> {
    let mut gaps: Vec<f64> = (0..points.count() - 1).map(|i| points.gap(i)).collect();
    let middle = gaps.len() / 2;
    let gap = *gaps.select_nth_unstable_by(middle, f64::total_cmp).1;
    let most = (points.span() / (NARROWEST * gap)) as usize;
    let most = most.min(MOST_PIECES_PER_POINT * points.count());
    let accepted = |problem: &Penalised, coefficients: Vec<f64>| {
        let pieces = problem.pieces(&coefficients);
        is_within(&pieces, points, tolerance).then_some((coefficients, pieces))
    };
    let solved = |problem: Penalised| {
        let (coefficients, pieces) = accepted(&problem, problem.smooth())?;
        Some((problem, coefficients, pieces))
    };

    let (mut too_few, mut enough, mut best) = (0, most + 1, None);
    while enough > too_few + 1 && enough as f64 > PRECISION * too_few as f64 {
        let count = (too_few.max(1) * enough).isqrt().clamp(too_few + 1, enough - 1);
        match solved(Penalised::new(points, order, count, gap)) {
            Some(found) => (enough, best) = (count, Some(found)),
            None => too_few = count,
        }
    }
    let moving = best?;
    // Stopping uses up some of the tolerance, so it may take narrower pieces.
    let stopping = |count| solved(Penalised::new(points, order, count, gap).stopping());
    let counts = [enough, (4 * enough).div_ceil(3), 2 * enough];
    let (problem, coefficients, pieces) = counts.into_iter().find_map(stopping).unwrap_or(moving);
    let calm = problem.calm(&coefficients);
    if problem.variation(&calm) > CALMER * problem.variation(&coefficients) {
        return Some(pieces);
    }
    // Steps that the points really hold also fit them better. Steps cut into a smooth curve don't.
    let misfit = |pieces: &Pieces| pieces.misses(points).map(|miss| miss * miss).sum::<f64>();
    let calm = accepted(&problem, calm).filter(|(_, calm)| misfit(calm) < misfit(&pieces));
    Some(calm.map_or(pieces, |(_, calm)| calm))
}

/// Whether the path is near every point, and near the corridor of every gap that it could swing in.
fn is_within(pieces: &Pieces, points: Points, tolerance: f64) -> bool {
    let width = pieces.times(0).width();
    let keeps_to_corridor = |i: usize| {
        let corridor = points.corridor(i).widened(tolerance);
        let times = Interval::new(points.times[i], points.times[i + 1]);
        (pieces.piece_at(times.lo())..=pieces.piece_at(times.hi()))
            .all(|piece| corridor.hull(pieces.range(piece, 0, times)) == corridor)
    };
    pieces.misses(points).all(|miss| miss <= tolerance)
        && (0..points.count() - 1).filter(|&i| points.gap(i) > 2.0 * width).all(keeps_to_corridor)
}
