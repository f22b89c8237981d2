use fill_distance::{Coverage, Error, KdTree, Metric, Window};
use numerics::ArgumentError;
use proptest::collection::vec;
use proptest::prelude::*;

/// A scale, and perhaps a period, per axis.
type Axes = Vec<(f64, Option<f64>)>;

fn metric(axes: &Axes) -> Metric {
    let plain = Metric::scaled(&axes.iter().map(|axis| axis.0).collect::<Vec<_>>()).unwrap();
    axes.iter().enumerate().fold(plain, |metric, (axis, &(_, period))| match period {
        Some(period) => metric.with_period(axis, period).unwrap(),
        None => metric,
    })
}

fn distance(axes: &Axes, a: &[f64], b: &[f64]) -> f64 {
    let steps = axes.iter().zip(a.iter().zip(b)).map(|(&(scale, period), (a, b))| {
        (a - b - period.map_or(0.0, |period| period * ((a - b) / period).round())) / scale
    });
    steps.map(|step| step * step).sum::<f64>().sqrt()
}

fn scan(axes: &Axes, points: &[f64], query: &[f64]) -> Vec<f64> {
    let mut all: Vec<_> = points.chunks(axes.len()).map(|p| distance(axes, p, query)).collect();
    all.sort_by(f64::total_cmp);
    all
}

fn close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() < 1e-12
}

/// Scattered points, points on a lattice with many repeats, or points on one line.
fn cloud() -> impl Strategy<Value = (Axes, Vec<f64>)> {
    let axes = vec((0.3..3.0, proptest::option::weighted(0.15, 1.0..7.0)), 1..=6);
    (axes, prop_oneof![0..20usize, 0..400usize], 0..3).prop_flat_map(|(axes, rows, kind)| {
        let dimension = axes.len();
        let shaped = vec(-4.0..4.0f64, rows * dimension).prop_map(move |values| {
            let shape = |at: usize| match kind {
                0 => values[at],
                1 => (values[at] / 2.0).round(),
                _ => values[at - at % dimension] * (at % dimension) as f64,
            };
            (0..values.len()).map(shape).collect::<Vec<_>>()
        });
        (Just(axes), shaped)
    })
}

fn neighbours() -> impl Strategy<Value = usize> {
    prop_oneof![Just(1), 1..14usize, 1..50usize]
}

proptest! {
    #[test]
    fn queries_equal_brute_force_however_the_points_arrived(
        (axes, points) in cloud(),
        queries in vec(-6.0..6.0f64, 60),
        built in 0.0..1.5f64,
        m in neighbours(),
    ) {
        let dimension = axes.len();
        let at_once = ((points.len() / dimension) as f64 * built.min(1.0)) as usize * dimension;
        let mut tree = KdTree::new(&points[..at_once], metric(&axes))?;
        for point in points[at_once..].chunks(dimension) {
            tree.insert(point)?;
        }
        let queries = [&queries, &points[..points.len().min(3 * dimension)]].concat();
        let batch = tree.fill_distances(&queries, m)?;
        let mut searcher = tree.searcher();
        for (query, batched) in queries.chunks(dimension).zip(batch) {
            let all = scan(&axes, &points, query);
            prop_assert!(close(batched, all.get(m - 1).copied().unwrap_or(f64::INFINITY)));
            prop_assert_eq!(searcher.fill_distance(query, m)?, batched);
            let found = searcher.nearest(query, m)?;
            let rows: std::collections::BTreeSet<_> = found.iter().map(|n| n.row).collect();
            prop_assert_eq!((found.len(), rows.len()), (m.min(all.len()), m.min(all.len())));
            for (neighbour, &expected) in found.iter().zip(&all) {
                let point = &points[neighbour.row * dimension..][..dimension];
                prop_assert!(close(neighbour.distance, expected));
                prop_assert!(close(distance(&axes, point, query), expected));
            }
        }
    }

    #[test]
    fn a_grid_equals_its_points_bit_for_bit(
        (axes, points) in cloud(),
        lines in vec((-5.0..5.0f64, prop_oneof![-0.05..0.05f64, -1.0..1.0f64], 0.0..1.0f64), 6),
        m in neighbours(),
    ) {
        let longest = 3000f64.powf(1.0 / axes.len() as f64);
        let grid: Vec<Vec<f64>> = (lines[..axes.len()].iter())
            .map(|&(start, step, size)| {
                (0..=(size * longest) as u32).map(|i| start + step * f64::from(i)).collect()
            })
            .collect();
        let listed = grid.iter().fold(vec![vec![]], |heads: Vec<Vec<f64>>, axis| {
            heads.iter().flat_map(|head| axis.iter().map(|&x| [head, &[x][..]].concat())).collect()
        });
        let tree = KdTree::new(&points, metric(&axes))?;
        prop_assert_eq!(
            tree.fill_distances_on_grid(&grid, m)?,
            tree.fill_distances(&listed.concat(), m)?
        );
    }

    #[test]
    fn only_rows_in_the_window_count(
        (axes, states) in cloud(),
        inputs in vec(-3..=3, 800),
        m in neighbours(),
    ) {
        let dimension = axes.len();
        let rows = states.len() / dimension;
        let inputs: Vec<f64> = inputs[..2 * rows].iter().map(|&u| f64::from(u)).collect();
        let window = Window::for_g(1, 2.0, &[1.0, 2.0])?;
        let (first, later) = (states.split_at(rows / 2 * dimension), inputs.split_at(rows / 2 * 2));
        let mut coverage = Coverage::new(first.0, later.0, metric(&axes), window)?;
        for (state, input) in first.1.chunks(dimension).zip(later.1.chunks(2)) {
            coverage.insert(state, input)?;
        }
        let counts = |&row: &usize| inputs[2 * row].abs() <= 1.0 && inputs[2 * row + 1].abs() == 2.0;
        let eligible: Vec<_> = (0..rows).filter(counts).collect();
        prop_assert_eq!(coverage.rows(), &eligible);
        let kept: Vec<_> =
            eligible.iter().flat_map(|row| states[row * dimension..][..dimension].to_vec()).collect();
        let query = vec![0.3; dimension];
        let expected = scan(&axes, &kept, &query).get(m - 1).copied().unwrap_or(f64::INFINITY);
        prop_assert!(close(coverage.tree().searcher().fill_distance(&query, m)?, expected));
    }
}

#[test]
fn ten_thousand_points_on_a_vertical_line_or_all_equal() {
    let axes = vec![(1.0, None); 2];
    for step in [1e-3, 0.0] {
        let points: Vec<_> = (0..10_000).flat_map(|i| [2.0, step * f64::from(i)]).collect();
        let tree = KdTree::new(&points, metric(&axes)).unwrap();
        let (xs, ys) = ([-1.0, 2.0, 2.5], [-3.0, 0.0, 4.4444, 20.0]);
        for m in [1, 10, 100, 10_000] {
            let found = tree.fill_distances_on_grid(&[&xs[..], &ys], m).unwrap();
            for (at, found) in found.into_iter().enumerate() {
                assert!(close(found, scan(&axes, &points, &[xs[at / 4], ys[at % 4]])[m - 1]));
            }
        }
    }
}

#[test]
fn points_far_from_zero_give_the_same_distances() {
    let fill = |shift: f64| {
        let points: Vec<_> = (0..200).map(|i| shift + f64::from(i * i % 97) / 64.0).collect();
        let tree = KdTree::new(&points, Metric::scaled(&[0.3, 0.7]).unwrap()).unwrap();
        tree.fill_distances(&[shift + 0.25, shift + 1.0, shift - 2.0, shift], 3).unwrap()
    };
    assert_eq!(fill(1e9), fill(0.0));
}

#[test]
fn faults_are_named_and_change_nothing() {
    let plane = || Metric::euclidean(2).unwrap();
    let nan = KdTree::new(&[0.0, 0.0, 1.0, f64::NAN], plane());
    assert!(matches!(nan, Err(Error::Argument(ArgumentError::Entry { row: 1, column: 1, .. }))));
    assert!(matches!(
        KdTree::new(&[0.0; 3], plane()),
        Err(Error::Argument(ArgumentError::Ragged { len: 3, .. }))
    ));
    assert!(Metric::euclidean(0).is_err() && Metric::scaled(&[1.0, 0.0]).is_err());
    assert!(plane().with_period(2, 1.0).is_err() && plane().with_period(0, -1.0).is_err());
    assert!(Window::for_g(0, 2.0, &[1.0]).is_err() && Window::for_f(&[f64::NAN]).is_err());

    let mut tree = KdTree::new(&[0.0, 0.0], plane()).unwrap();
    assert!(tree.insert(&[f64::INFINITY, 0.0]).is_err() && tree.insert(&[1.0]).is_err());
    assert_eq!(tree.len(), 1);
    assert!(tree.fill_distances(&[0.0, 0.0], 0).is_err());
    assert_eq!(tree.searcher().nearest(&[3.0, 4.0], usize::MAX).unwrap()[0].distance, 5.0);
    let long = vec![0.0; 100_000];
    let refused = tree.fill_distances_on_grid(&[&long, &long], 1);
    assert_eq!(refused, Err(Error::GridTooLarge { points: 1e10 }));
}
