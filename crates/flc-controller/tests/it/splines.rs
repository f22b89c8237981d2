//! References through given points.

use flc_controller::{ControlError, Spline};
use numerics::{Interval, Signal};
use proptest::prelude::*;

#[test]
fn derivatives_match_scipy() {
    let (times, positions) =
        ([0.0, 0.4, 1.0, 1.3, 2.2, 2.5, 3.1, 4.0], [0.0, 1.0, 0.5, -0.2, 0.3, 2.0, 1.0, -1.0]);
    for (order, expected) in [2, 3].into_iter().zip([
        [-0.8097253906, -0.3572600756, 7.822634304, 14.9052547415],
        [-0.9302371258, -0.4843367269, 9.9368492962, 21.3030837541],
    ]) {
        let mut found = [0.0; 4];
        Spline::new(&times, &positions, order).unwrap().derivatives(1.7, &mut found);
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-9),
            "{found:?}"
        );
    }
    assert_eq!(Spline::new(&[0.0, 1.0, 1.0], &[0.0; 3], 2), Err(ControlError::Knot { row: 2 }));
}

proptest! {
    #[test]
    fn splines_interpolate_and_are_enclosed(points in prop::collection::vec((0.1..1.0f64, -1.0..1.0f64), 2..20), order in 1..6usize, shares in [0.0..1.0f64, 0.0..1.0, 0.0..1.0]) {
        let times: Vec<f64> = points.iter().scan(0.0, |t, point| Some(std::mem::replace(t, *t + point.0))).collect();
        let positions: Vec<f64> = points.iter().map(|point| point.1).collect();
        let (spline, end) = (Spline::new(&times, &positions, order).unwrap(), times[times.len() - 1]);
        let (mut values, mut ranges) = ([0.0; 7], [Interval::ZERO; 7]);
        for (&t, position) in times.iter().zip(positions) {
            spline.derivatives(t, &mut values);
            prop_assert!((values[0] - position).abs() < 1e-7);
        }
        let window = Interval::new(end * shares[0], end * shares[1]);
        spline.enclose(window, &mut ranges);
        spline.derivatives(window.lo() + shares[2] * window.width(), &mut values);
        prop_assert!(ranges.iter().zip(values).all(|(range, value)| range.contains(value)) && ranges[order].is_finite());
        spline.enclose(Interval::new(0.0, 1.01 * end), &mut ranges);
        prop_assert!(!ranges[0].is_finite());
    }
}
