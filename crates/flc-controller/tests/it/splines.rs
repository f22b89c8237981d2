//! References along given points.

use std::f64::consts::{FRAC_PI_2, PI};

use flc_controller::{ControlError, Spline};
use numerics::{Interval, Signal};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const EXACT: i32 = 20;

fn rounded(value: f64, decimals: i32) -> f64 {
    format!("{value:.*}", decimals as usize).parse().unwrap()
}

/// Times and positions of a curve, with so many decimals in each.
fn sampled(
    curve: impl Fn(f64) -> f64,
    rate: f64,
    duration: f64,
    decimals: [i32; 2],
) -> (Vec<f64>, Vec<f64>) {
    let times = (0..=(duration * rate).round() as u32).map(|row| f64::from(row) / rate);
    times.map(|t| (rounded(t, decimals[0]), rounded(curve(t), decimals[1]))).unzip()
}

fn at(spline: &Spline, t: f64) -> [f64; 9] {
    let mut derivatives = [0.0; 9];
    spline.derivatives(t, &mut derivatives);
    derivatives
}

fn over(spline: &Spline, from: f64, to: f64) -> [Interval; 9] {
    let mut ranges = [Interval::ZERO; 9];
    spline.enclose(Interval::new(from, to), &mut ranges);
    ranges
}

fn grid(from: f64, to: f64) -> impl Iterator<Item = f64> {
    (0..=997).map(move |step| from + (to - from) * f64::from(step) / 997.0)
}

fn sine(t: f64) -> f64 {
    0.5 * (PI * t).sin()
}

/// The worst error in derivative `k` of `sine`, as a share of its amplitude.
fn sine_error(spline: &Spline, k: usize, from: f64, to: f64) -> f64 {
    let exact = |t: f64| (PI * t + k as f64 * FRAC_PI_2).sin();
    let error = |t| (at(spline, t)[k] / (0.5 * PI.powi(k as i32)) - exact(t)).abs();
    grid(from, to).map(error).fold(0.0, f64::max)
}

/// Accelerates at 2 for half a second from 0.3003 s, and brakes likewise until 2.2 s.
fn trapezoid(t: f64) -> f64 {
    let since = |start: f64| (t.min(2.2) - start).max(0.0).powi(2);
    since(0.3003) - since(0.8003) - since(1.7)
}

#[test]
fn waypoints_are_joined_by_moves_and_rests() {
    for order in 1..=7 {
        let spline = Spline::new(&[0.0, 1.0, 1.1, 4.0], &[0.0, 0.0, 0.1, 0.1], order).unwrap();
        for (from, to, position) in [(0.0, 0.999, 0.0), (1.101, 1e9, 0.1)] {
            let ranges = over(&spline, from, to);
            assert_eq!(ranges[0], Interval::point(position));
            assert!(ranges[1..=order].iter().all(|&range| range == Interval::ZERO));
        }
        assert!((at(&spline, 1.05)[0] - 0.05).abs() < 1e-12 && spline.miss() == 0.0);
        assert_eq!((spline.end(), at(&spline, 1e6)[0]), (f64::INFINITY, 0.1));
        assert!(at(&spline, -0.01)[0].is_nan());
    }
    // The quintic of least jerk peaks at 10/√3 times the distance over the time squared.
    let spline = Spline::new(&[0.0, 1.0, 1.1, 4.0], &[0.0, 0.0, 0.1, 0.1], 2).unwrap();
    assert!((over(&spline, 0.0, 4.0)[2].hi() * 3_f64.sqrt() / 100.0 - 1.0).abs() < 0.01);
}

#[test]
fn a_sine_keeps_its_peaks_between_samples() {
    let (times, positions) = sampled(sine, 5.0, 4.2, [EXACT; 2]);
    assert!(positions.iter().all(|x| x.abs() < 0.48));
    for order in 1..=7 {
        let spline = Spline::new(&times, &positions, order).unwrap();
        assert!(sine_error(&spline, 0, 0.0, 4.2) < 0.005, "{order}");
        assert!(sine_error(&spline, order, 1.2, 3.0) < 0.05, "{order}");
    }
}

#[test]
fn a_rounded_sine_has_the_clean_ones_derivatives() {
    // The rate, the decimals, the miss, and the errors inside and at the ends for order 2.
    for (rate, decimals, miss, inside, ends) in [
        (1000.0, [EXACT, EXACT], 1e-9, 1e-8, 1e-3),
        (1000.0, [3, 6], 1e-6, 1e-4, 0.005),
        (1000.0, [3, 3], 1e-3, 1e-3, 0.06),
        (300.0, [3, 6], 1.6e-3, 1e-3, 0.08),
    ] {
        let (times, positions) = sampled(sine, rate, 4.2, decimals);
        for order in 1..=7 {
            let spline = Spline::new(&times, &positions, order).unwrap();
            assert!(spline.miss() <= miss && spline.end() == 4.2);
            // Each derivative costs digits: three decimals fix the sixth only roughly.
            let allowed = match order {
                ..=2 => inside,
                3 | 4 => 10.0 * inside,
                _ => 0.2_f64.min(1e4 * inside),
            };
            assert!(sine_error(&spline, order, 1.0, 3.2) < allowed, "{decimals:?}, order {order}");
            assert!(order > 2 || sine_error(&spline, order, 0.0, 4.2) < ends);
        }
    }
}

#[test]
fn a_trapezoid_keeps_its_acceleration_and_ends_at_rest() {
    for rate in [100.0, 1000.0] {
        for (decimals, overshoot) in [(EXACT, 0.035), (6, 0.035), (3, 0.07)] {
            for duration in [2.2, 2.6] {
                let (times, positions) = sampled(trapezoid, rate, duration, [EXACT, decimals]);
                let spline = Spline::new(&times, &positions, 2).unwrap();
                assert!(over(&spline, 0.0, 10.0)[2].magnitude() < 2.0 * (1.0 + overshoot));
                for (from, to, exact) in [(0.0, 0.15, 0.0), (0.45, 0.65, 2.0), (1.0, 1.5, 0.0)] {
                    assert!(
                        (over(&spline, from, to)[2] - Interval::point(exact)).magnitude() < 0.06
                    );
                }
                assert_eq!(at(&spline, 10.0)[..3], [positions[positions.len() - 1], 0.0, 0.0]);
                assert!(at(&spline, duration)[1].abs() < 1e-9);
            }
        }
    }
}

#[test]
fn a_rest_among_dense_samples_may_be_two_rows() {
    let there_and_back = |t: f64| trapezoid(t) - trapezoid(t - 10.0);
    let (mut times, mut positions) = sampled(there_and_back, 1000.0, 12.2, [3, 6]);
    times.drain(2201..10_300);
    positions.drain(2201..10_300);
    let (spline, top) = (Spline::new(&times, &positions, 2).unwrap(), positions[2200]);
    assert!((over(&spline, 2.2, 10.3)[0] - Interval::point(top)).magnitude() <= 1e-6);
    assert!(over(&spline, 0.0, 12.2)[2].magnitude() < 2.1);
}

#[test]
fn a_path_that_ends_moving_is_undefined_outside_its_times() {
    let spline = Spline::new(&[0.0, 1.0, 2.0], &[0.0, 1.0, 2.0], 2).unwrap();
    assert_eq!(spline.end(), 2.0);
    assert!((at(&spline, 2.0 + 1e-12)[1] - 1.0).abs() < 1e-12);
    for t in [-0.001, 2.001, 1.7e9, f64::NAN] {
        assert!(at(&spline, t).iter().all(|value| value.is_nan()));
        assert_eq!(over(&spline, 1.0, t), [Interval::ENTIRE; 9]);
    }
}

#[test]
fn bad_points_name_their_row() {
    assert_eq!(Spline::new(&[0.0, 1.0, 1.0], &[0.0; 3], 2), Err(ControlError::Knot { row: 2 }));
    let overflowing = Spline::new(&[0.0, 1e-300, 1.0], &[0.0, 1e300, 0.0], 2);
    assert_eq!(overflowing, Err(ControlError::Knot { row: 1 }));
}

/// Up to 15 points at uneven times, many of them at the position before.
fn waypoints() -> impl Strategy<Value = (Vec<f64>, Vec<f64>)> {
    let step = (0.05..3.0, prop_oneof![Just(0.0), -1.0..1.0, 0.0..1.0]);
    prop::collection::vec(step, 2..16).prop_map(|steps: Vec<(f64, f64)>| {
        let add = |sum: &mut (f64, f64), (gap, way)| {
            Some(std::mem::replace(sum, (sum.0 + gap, sum.1 + way)))
        };
        steps.into_iter().scan((0.0, 0.3), add).unzip()
    })
}

/// A sine and a trapezoid in any mix, with the decimals of the positions.
fn samples() -> impl Strategy<Value = ((Vec<f64>, Vec<f64>), i32)> {
    (prop_oneof![Just(0.0), 0.0..1.0], 1.0..3.0, 3..7).prop_map(|(size, duration, decimals)| {
        (sampled(|t| size * sine(t) + trapezoid(t), 1000.0, duration, [3, decimals]), decimals)
    })
}

fn any_points() -> impl Strategy<Value = (Vec<f64>, Vec<f64>)> {
    prop_oneof![3 => waypoints(), 1 => samples().prop_map(|(points, _)| points)]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn paths_stay_between_waypoints((times, positions) in waypoints(), order in 1..8usize) {
        let spline = Spline::new(&times, &positions, order).unwrap();
        prop_assert!(spline.miss() < 1e-6);
        let slopes: Vec<f64> = (1..times.len()).map(|i| (positions[i] - positions[i - 1]) / (times[i] - times[i - 1])).collect();
        let bends_one_way = |near: &[f64]| near.is_sorted() || near.iter().rev().is_sorted();
        prop_assume!(!slopes.windows(5).any(bends_one_way));
        for (span, ends) in times.windows(2).zip(positions.windows(2)) {
            let between = Interval::new(ends[0], ends[1]).widened(1e-6);
            prop_assert!(grid(span[0], span[1]).step_by(20).all(|t| between.contains(at(&spline, t)[0])));
        }
    }

    #[test]
    fn samples_are_missed_by_at_most_their_rounding(((times, positions), decimals) in samples(), order in 1..8usize) {
        let spline = Spline::new(&times, &positions, order).unwrap();
        let worst = times.iter().zip(positions).map(|(&t, x)| (at(&spline, t)[0] - x).abs()).fold(0.0, f64::max);
        prop_assert_eq!(worst, spline.miss());
        prop_assert!(worst <= 1.001 * 0.1_f64.powi(decimals), "{worst}");
    }

    #[test]
    fn enclosures_hold_and_are_tight((times, positions) in any_points(), order in 1..8usize, shares in [0.0..1.0f64, 0.0..1.2]) {
        let spline = Spline::new(&times, &positions, order).unwrap();
        let [from, to] = shares.map(|share| (share * times[times.len() - 1]).min(spline.end()));
        let ranges = over(&spline, from, to);
        let inside = times.windows(2).flat_map(|span| grid(span[0], span[1]).step_by(times.len().min(500)));
        let probes = grid(from, to).chain(inside).filter(|&t| Interval::new(from, to).contains(t));
        let values: Vec<_> = probes.map(|t| at(&spline, t)).collect();
        for (k, range) in ranges.iter().enumerate() {
            prop_assert!(values.iter().all(|value| range.contains(value[k])));
            let seen = values.iter().fold(0.0, |most: f64, value| most.max(value[k].abs()));
            let whole = over(&spline, 0.0, times[times.len() - 1])[k].magnitude();
            prop_assert!(k > order || range.magnitude() <= 1.1 * seen + 1e-6 * whole, "{k}: {range:?} for {seen}");
        }
    }

    #[test]
    fn derivatives_below_the_order_are_integrals_of_the_next((times, positions) in any_points(), order in 1..8usize) {
        let spline = Spline::new(&times, &positions, order).unwrap();
        let whole = over(&spline, 0.0, times[times.len() - 1]);
        // The mean value theorem, across every point and into the final rest.
        for (i, &t) in times.iter().enumerate().skip(1) {
            let reach = if times.len() > 16 { 1e-3 } else { 1e-5 };
            let (from, to) = (t - reach, (t + reach).min(spline.end()));
            let (before, after, ranges) = (at(&spline, from), at(&spline, to), over(&spline, from, to));
            for k in 0..order {
                let change = (ranges[k + 1] * (to - from)).widened(1e-6 * (1.0 + whole[k].magnitude()));
                prop_assert!(change.is_finite() && change.contains(after[k] - before[k]), "{k} at row {i}");
            }
        }
    }
}
