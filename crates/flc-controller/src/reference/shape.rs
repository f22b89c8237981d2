//! Keeping a path between its points, and bringing it to rest.

use super::pieces::{Pieces, Terms, control_points};
use super::points::Points;

/// A path has stopped if its last derivatives would carry it on by this share of its recent speed.
const STOPPED_SHARE: f64 = 0.05;
/// The last piece of a gentle stop hardly moves, so the recent speed is the mean over a few.
const RECENT_PIECES: usize = 4;

/// Keeps an interpolating path within `slack` of each corridor.
///
/// The derivatives at each point shrink until the control points that they give to both
/// neighbouring pieces lie in those pieces' corridors, and a Bézier curve stays among its control
/// points. This is Hyman's filter (1983), carried to any order. Other pieces stay as they are.
pub(super) fn confine(pieces: &mut Pieces, points: Points, slack: f64) {
    let order = pieces.order;
    let limited = |pieces: &Pieces, node: usize| {
        let mut jet = pieces.jet(node);
        jet[0] = 0.0;
        let before = node.checked_sub(1).map(|piece| (piece, -1.0));
        let after = (node < pieces.count()).then_some((node, 1.0));
        let mut share = 1.0_f64;
        for (piece, direction) in before.into_iter().chain(after) {
            let corridor = points.corridor(piece);
            let room = |edge: f64| (edge - points.positions[node]).abs() + slack;
            let steps =
                control_points(&jet[..=order], 2 * order + 1, direction * points.gap(piece));
            for step in steps.into_iter().filter(|&step| step != 0.0) {
                share = share
                    .min(room(if step > 0.0 { corridor.hi() } else { corridor.lo() }) / step.abs());
            }
        }
        jet = jet.map(|derivative| share * derivative);
        jet[0] = points.positions[node];
        (jet, share < 1.0)
    };
    let mut start = limited(pieces, 0);
    for piece in 0..pieces.count() {
        let end = limited(pieces, piece + 1);
        if start.1 || end.1 {
            pieces.clear(piece);
            pieces.add_hermite(piece, &start.0, &end.0);
        }
        start = end;
    }
}

/// If the path all but stops at its end, makes it stop exactly, on `position`.
///
/// The speed and every derivative below the order must vanish. The order's own may jump to zero.
pub(super) fn settle(pieces: &mut Pieces, position: f64, tolerance: f64) -> Option<f64> {
    let (count, highest) = (pieces.count(), pieces.order.max(2) - 1);
    let (end, length) = (pieces.jet(count), pieces.times(count - 1).width());
    let earlier = count.saturating_sub(RECENT_PIECES);
    let recent_speed =
        (end[0] - pieces.jet(earlier)[0]).abs() / (pieces.breaks[count] - pieces.breaks[earlier]);
    let way = (1..=highest).rfold(0.0, |sum, k| (end[k].abs() + sum) * length / k as f64);
    (way <= tolerance + STOPPED_SHARE * recent_speed * length).then(|| {
        let mut change = end.map(|derivative| -derivative);
        change[0] += position;
        change[highest + 1..].fill(0.0);
        pieces.add_hermite(count - 1, &Terms::default(), &change);
        position
    })
}
