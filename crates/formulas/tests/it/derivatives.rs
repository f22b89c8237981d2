use formulas::{StateFormula, TimeFormula};
use numerics::{Interval, Signal, StateFunction};
use proptest::prelude::*;

use crate::texts;

fn derivatives(formula: &TimeFormula, t: f64) -> [f64; 9] {
    let mut out = [0.0; 9];
    formula.derivatives(t, &mut out);
    out
}

#[test]
fn high_derivatives_match_their_closed_forms() {
    let at = |text, t| derivatives(&TimeFormula::parse(text).unwrap(), t);
    for (found, expected) in [
        (at("t^3", 0.0), [0.0, 0.0, 0.0, 6.0, 0.0, 0.0, 0.0, 0.0, 0.0]),
        (at("sin(2*t)", 0.0), [0.0, 2.0, 0.0, -8.0, 0.0, 32.0, 0.0, -128.0, 0.0]),
        (at("tan(t)", 0.0), [0.0, 1.0, 0.0, 2.0, 0.0, 16.0, 0.0, 272.0, 0.0]),
        (at("asin(t)", 0.0), [0.0, 1.0, 0.0, 1.0, 0.0, 9.0, 0.0, 225.0, 0.0]),
        (at("1/cosh(t)", 0.0), [1.0, 0.0, -1.0, 0.0, 5.0, 0.0, -61.0, 0.0, 1385.0]),
        (at("log(t)", 1.0), [0.0, 1.0, -1.0, 2.0, -6.0, 24.0, -120.0, 720.0, -5040.0]),
        (at("exp(exp(t) - 1)", 0.0), [1.0, 1.0, 2.0, 5.0, 15.0, 52.0, 203.0, 877.0, 4140.0]),
        (at("t^t", 1.0), [1.0, 1.0, 2.0, 3.0, 8.0, 10.0, 54.0, -42.0, 944.0]),
    ] {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?}");
    }
}

#[test]
fn every_length_gives_the_same_derivatives_and_none_past_the_eighth() {
    let formula = TimeFormula::parse("exp(-t)*sin(3*t)^2").unwrap();
    let all = derivatives(&formula, 0.7);
    for length in 0..12 {
        let mut out = vec![0.0; length];
        formula.derivatives(0.7, &mut out);
        let (known, rest) = out.split_at(length.min(9));
        assert_eq!(known, &all[..known.len()]);
        assert!(rest.iter().all(|value| value.is_nan()));
    }
}

#[test]
fn jumps_are_flat_and_one_steep_axis_leaves_the_others_alone() {
    let mut gradient = [0.0; 3];
    StateFormula::parse("sqrt(x1) + 2*x2 + sign(x3)", 3)
        .unwrap()
        .gradient(&[0.0; 3], &mut gradient);
    assert_eq!(gradient, [f64::INFINITY, 2.0, 0.0]);
}

#[test]
fn evaluation_never_allocates() {
    let prior = StateFormula::parse("max(x1, x2^3)/cosh(x1) + sign(x2)", 2).unwrap();
    let reference = TimeFormula::parse("atan(t)*2^t - abs(sqrt(t))").unwrap();
    let span = Interval::new(1.0, 2.0);
    let allocations = allocation_counter::measure(|| {
        prior.gradient(&[prior.value(&[1.0; 2]); 2], &mut [0.0; 2]);
        assert!(prior.variation(&[prior.range(&[span; 2]); 2], &[0.1; 2]) > 0.0);
        reference.derivatives(1.0, &mut [0.0; 9]);
        reference.enclose(span, &mut [Interval::ZERO; 9]);
    });
    assert_eq!(allocations.count_total, 0);
}

const STEP: f64 = 1e-6;

/// Whether `slope` is the central difference, to within that difference's own error.
fn matches(slope: f64, before: f64, after: f64, scale: f64) -> bool {
    (slope - (after - before) / (2.0 * STEP)).abs() <= 1e-5 * (1.0 + scale)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(10_000))]

    #[test]
    fn each_derivative_is_the_finite_difference_of_the_last(
        text in texts::formula(&["t"]),
        t in -2.0..2.0,
    ) {
        let Ok(formula) = TimeFormula::parse(&text) else { return Ok(()) };
        let mut bounds = [Interval::ZERO; 9];
        formula.enclose(Interval::point(t).widened(1e-3), &mut bounds);
        let [before, here, after] = [t - STEP, t, t + STEP].map(|t| derivatives(&formula, t));
        for k in 1..9 {
            let curvature = (after[k] - 2.0 * here[k] + before[k]).abs();
            // Finite differences mean nothing next to a kink or a pole, or across a whole wave.
            let (size, steepness) = (bounds[k - 1].magnitude(), bounds[k].magnitude());
            let scale = size + steepness;
            prop_assert!(
                scale > 1e12
                    || steepness * STEP > 0.1 * size
                    || matches(here[k], before[k - 1], after[k - 1], scale + 1e5 * curvature),
                "derivative {k} is {}", here[k]
            );
        }
    }

    #[test]
    fn gradients_are_finite_differences(
        text in texts::formula(&["x1", "x2"]),
        x in [-2.0..2.0, -2.0..2.0],
    ) {
        let Ok(formula) = StateFormula::parse(&text, 2) else { return Ok(()) };
        let nearby = x.map(|x| Interval::point(x).widened(1e-3));
        let scale = formula.range(&nearby).magnitude() + formula.variation(&nearby, &[STEP; 2]) / STEP;
        let mut gradient = [0.0; 2];
        formula.gradient(&x, &mut gradient);
        for (slope, [a, b]) in gradient.into_iter().zip([[STEP, 0.0], [0.0, STEP]]) {
            let before = formula.value(&[x[0] - a, x[1] - b]);
            let after = formula.value(&[x[0] + a, x[1] + b]);
            prop_assert!(scale > 1e4 || matches(slope, before, after, scale), "slope {slope}");
        }
    }
}
