//! Contour lines, by marching squares.

use std::collections::BTreeMap;

use crate::grid::Grid;

/// The side of a cell, as the nodes at its ends, the lower first.
type Side = [(usize, usize); 2];

/// The curves between the nodes that are above `level` and those that are not, in data coordinates.
/// They stop at cells with a NaN corner, and pass halfway to an infinite one.
pub(crate) fn curves(grid: &Grid, level: f64) -> Vec<Vec<(f64, f64)>> {
    let mut links = links(grid, level);
    // Open curves first, each from an end, so that no curve is drawn in two pieces.
    let mut starts: Vec<Side> = links.keys().copied().collect();
    starts.sort_by_key(|side| links[side].len());
    let mut curves = Vec::new();
    for mut side in starts {
        let mut curve = vec![crossing(grid, level, side)];
        while let Some(next) = links.get_mut(&side).and_then(Vec::pop) {
            links.entry(next).or_default().retain(|&other| other != side);
            curve.push(crossing(grid, level, next));
            side = next;
        }
        if curve.len() > 1 {
            curves.push(curve);
        }
    }
    curves
}

/// For each side that the level crosses, the one or two sides where its curve goes next.
fn links(grid: &Grid, level: f64) -> BTreeMap<Side, Vec<Side>> {
    let mut links: BTreeMap<Side, Vec<Side>> = BTreeMap::new();
    let [columns, rows] = grid.shape();
    for (i, j) in (1..rows).flat_map(|j| (1..columns).map(move |i| (i, j))) {
        let corners = [(i - 1, j - 1), (i, j - 1), (i, j), (i - 1, j)];
        let values = corners.map(|(i, j)| grid.at(i, j));
        if values.iter().any(|value| value.is_nan()) {
            continue;
        }
        let mut crossed: Vec<Side> = [(0, 1), (1, 2), (3, 2), (0, 3)]
            .into_iter()
            .filter(|&(a, b)| (values[a] > level) != (values[b] > level))
            .map(|(a, b)| [corners[a], corners[b]])
            .collect();
        // At a saddle, the centre says which pair of opposite corners is joined.
        let centre = values.iter().sum::<f64>() / 4.0;
        if crossed.len() == 4 && (centre > level) != (values[0] > level) {
            crossed.rotate_left(1);
        }
        for pair in crossed.chunks_exact(2) {
            links.entry(pair[0]).or_default().push(pair[1]);
            links.entry(pair[1]).or_default().push(pair[0]);
        }
    }
    links
}

fn crossing(grid: &Grid, level: f64, [(i, j), (k, l)]: Side) -> (f64, f64) {
    let (start, rise) = (grid.at(i, j), grid.at(k, l) - grid.at(i, j));
    let share = if rise.is_finite() { (level - start) / rise } else { 0.5 };
    let along = |axis, from: usize, to: usize| {
        grid.coordinate(axis, from as f64 + share * (to - from) as f64)
    };
    (along(0, i, k), along(1, j, l))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square(value: fn(f64, f64) -> f64) -> Grid {
        Grid::from_fn([-2.0, 2.0], [-2.0, 2.0], [60, 50], value)
    }

    #[test]
    fn a_cone_gives_one_closed_circle() {
        let found = curves(&square(f64::hypot), 1.0);
        assert_eq!(found.len(), 1);
        assert_eq!(found[0].first(), found[0].last());
        assert!(found[0].iter().all(|(x, y)| (x.hypot(*y) - 1.0).abs() < 1e-3));
    }

    #[test]
    fn a_saddle_gives_two_branches_that_keep_to_their_quadrants() {
        for level in [1e-4, -1e-4] {
            let found = curves(&square(|x, y| x * y), level);
            assert_eq!(found.len(), 2);
            assert!(found.iter().all(|curve| curve.iter().all(|(x, _)| x * curve[0].0 > 0.0)));
        }
    }

    #[test]
    fn curves_follow_a_wall_of_infinity_and_stop_at_nan() {
        let wall = curves(&square(|x, _| if x > 0.0 { f64::INFINITY } else { 0.0 }), 1.0);
        assert!(wall.len() == 1 && wall[0].iter().all(|(x, _)| x.abs() < 1e-12));
        assert_eq!(curves(&square(|x, y| if y.abs() < 0.5 { f64::NAN } else { x }), 0.0).len(), 2);
    }
}
