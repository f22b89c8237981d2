//! Dropping the points of a series that would not be seen.

use std::collections::HashSet;

use crate::canvas::Point;

/// The width of the columns whose extremes are kept, in pixels.
const COLUMN: f64 = 0.5;
/// How far a dropped point may be from the line, in pixels.
const TOLERANCE: f64 = 0.1;
/// Douglas–Peucker is quadratic at worst, so it works on pieces of this many points.
const PIECE: usize = 256;

/// A line that looks the same in a panel `width` pixels wide.
pub(crate) fn line(points: &[Point], width: f64) -> Vec<Point> {
    let column = |point: &Point| (point[0].clamp(-2.0, width + 2.0) / COLUMN).floor();
    let mut extremes = Vec::new();
    for run in points.chunk_by(|a, b| column(a) == column(b)) {
        let by_height = |a: &usize, b: &usize| run[*a][1].total_cmp(&run[*b][1]);
        let (top, bottom) = ((0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height));
        let mut kept = [0, top.unwrap_or(0), bottom.unwrap_or(0), run.len() - 1];
        kept.sort_unstable();
        extremes.extend(kept.map(|index| run[index]));
    }
    extremes.dedup();

    let mut thinned: Vec<Point> = extremes.first().copied().into_iter().collect();
    for start in (0..extremes.len().saturating_sub(1)).step_by(PIECE) {
        simplify(&extremes[start..extremes.len().min(start + PIECE + 1)], &mut thinned);
    }
    thinned
}

/// Douglas–Peucker. Appends the points that matter, all but the first.
fn simplify(points: &[Point], kept: &mut Vec<Point>) {
    let last = points.len() - 1;
    let strays = (1..last).map(|k| (k, distance(points[k], points[0], points[last])));
    match strays.max_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((k, stray)) if stray > TOLERANCE => {
            simplify(&points[..=k], kept);
            simplify(&points[k..], kept);
        }
        _ => kept.push(points[last]),
    }
}

/// From a point to the segment between `a` and `b`.
fn distance(point: Point, a: Point, b: Point) -> f64 {
    let ([x, y], [dx, dy]) = ([point[0] - a[0], point[1] - a[1]], [b[0] - a[0], b[1] - a[1]]);
    let share = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    ((x - share * dx).powi(2) + (y - share * dy).powi(2)).sqrt()
}

/// The dots that show between the origin and `corner`, less those almost on top of another.
pub(crate) fn dots(
    points: impl Iterator<Item = Point>,
    diameter: f64,
    corner: Point,
) -> Vec<Point> {
    let mut taken = HashSet::new();
    let cell = (diameter / 2.0).max(1.0);
    points
        .filter(|point| (0..2).all(|k| (-diameter..corner[k] + diameter).contains(&point[k])))
        .filter(|point| taken.insert(point.map(|pixel| (pixel / cell).floor() as i32)))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_point_stays_within_a_pixel_of_the_thinned_line(
            steps in prop::collection::vec((-0.1..0.2, -30.0..30.0), 2..900),
        ) {
            let mut x = 100.0;
            let points: Vec<Point> = steps.iter().map(|&(dx, y)| { x += dx; [x, y] }).collect();
            let thinned = line(&points, 400.0);
            for point in points {
                let near = |ends: &[Point]| distance(point, ends[0], ends[1]) <= COLUMN + TOLERANCE;
                prop_assert!(thinned.windows(2).any(near));
            }
        }
    }
}
