use formulas::{StateFormula, TimeFormula};
use numerics::{Interval, Signal, StateFunction};
use proptest::prelude::*;

use crate::texts;

fn enclose(text: &str, start: f64, end: f64) -> [Interval; 9] {
    let mut bounds = [Interval::ZERO; 9];
    TimeFormula::parse(text).unwrap().enclose(Interval::new(start, end), &mut bounds);
    bounds
}

#[test]
fn an_undefined_step_is_never_forgotten() {
    let domain = [Interval::new(0.0, 2.0)];
    for part in ["1/V", "log(V)", "sqrt(V-1)", "tan(V)", "asin(V)", "V^-2", "(V-1)^1.5", "(V-1)^V"]
    {
        for outer in ["tanh(_)", "0*(_)", "(_)^0", "sign(_)", "min(-9, abs(_))", "0/(1+(_)^2)"] {
            let text = outer.replace('_', part);
            assert_eq!(enclose(&text.replace('V', "t"), 0.0, 2.0), [Interval::ENTIRE; 9], "{text}");
            let formula = StateFormula::parse(&text.replace('V', "x1"), 1).unwrap();
            assert_eq!(formula.range(&domain), Interval::ENTIRE, "{text}");
            assert_eq!(formula.variation(&domain, &[0.0]), f64::INFINITY, "{text}");
        }
    }
}

#[test]
fn kinks_and_jumps_end_the_derivatives_even_at_an_end() {
    for (text, bounded) in [
        ("abs(t - 1)", 2),
        ("min(t, 1)", 2),
        ("cos(max(t, 1) - 1)", 2),
        ("sqrt((t - 1)^2)", 1),
        ("sign(t - 1)", 1),
        ("(t - 1)^2*sign(t - 1)", 1),
        ("abs(t + 1) + sign(t + 1) + max(t + 3, sign(t - 1))", 9),
    ] {
        for (start, end) in [(0.5, 1.5), (1.0, 1.5), (0.5, 1.0), (1.0, 1.0)] {
            let bounds = enclose(text, start, end);
            assert!(bounds[..bounded].iter().all(|bound| bound.is_finite()), "{text}");
            assert!(bounds[bounded..].iter().all(|&bound| bound == Interval::ENTIRE), "{text}");
        }
    }
    assert_eq!(enclose("abs(t)", 0.0, 1.0)[1], Interval::new(-1.0, 1.0));
    assert_eq!(enclose("sign(t)", 0.0, 1.0)[0], Interval::new(-1.0, 1.0));
}

#[test]
fn a_fractional_power_keeps_the_derivatives_that_it_has_at_zero() {
    let finite = enclose("(2*t)^2.5", 0.0, 1.0).map(Interval::is_finite);
    assert_eq!(finite[..5], [true, true, true, false, false]);
}

#[test]
fn variation_is_the_smaller_of_slope_and_jump() {
    let domain = [Interval::new(-1.0, 1.0); 2];
    for (text, expected) in [
        ("3*sin(x1) - x2/2", 0.04),
        ("x1 + 0.2*tanh(x2/0.001)", 0.41),
        ("x1 + 0.2*sign(x2)", 0.41),
        ("1/(1 + exp(-x2/0.0001))", 1.0),
        ("x2*abs(x2)", 0.04),
        ("max(x1, x2)", 0.02),
        ("sqrt(x1^2 + x2^2)", 2f64.sqrt()),
        ("7", 0.0),
    ] {
        let found = StateFormula::parse(text, 2).unwrap().variation(&domain, &[0.01, 0.02]);
        assert!((found - expected).abs() < 1e-12, "{text} gave {found}");
    }
}

#[test]
fn slopes_span_a_kink_and_give_up_at_a_jump() {
    let slopes = |text: &str| {
        let mut slopes = [Interval::ZERO; 2];
        StateFormula::parse(text, 2).unwrap().slopes(&[Interval::new(-1.0, 1.0); 2], &mut slopes);
        slopes
    };
    assert_eq!(slopes("abs(x1)"), [Interval::new(-1.0, 1.0), Interval::ZERO]);
    assert_eq!(slopes("x1 + sign(x2)"), [Interval::ENTIRE; 2]);
    assert_eq!(slopes("x1 + 0*log(x2)"), [Interval::ENTIRE; 2]);
    let [first, second] = slopes("3*x1 + x2^2");
    assert!(first.contains(3.0) && first.width() < 1e-12 && (second.width() - 4.0).abs() < 1e-12);
}

#[test]
fn missing_states_are_unknown() {
    let formula = StateFormula::parse("max(1, tanh(x2))", 2).unwrap();
    assert!(formula.value(&[0.0]).is_nan());
    assert_eq!(formula.range(&[]), Interval::point(1.0));
}

/// An interval, often with round ends, and two points of it that are often its ends.
fn span() -> impl Strategy<Value = (Interval, [f64; 2])> {
    let start = prop_oneof![-3.0..3.0, (-2..2).prop_map(f64::from)];
    let length = prop_oneof![0.0..0.01, 0.0..2.0, Just(1.0)];
    (start, length, [-0.2..1.2, -0.2..1.2]).prop_map(|(start, length, shares): (f64, f64, _)| {
        let points = shares.map(|share: f64| start + length * share.clamp(0.0, 1.0));
        (Interval::new(start, start + length), points)
    })
}

/// After an overflow a point's value may be NaN where the exact one is merely large.
fn holds(bound: Interval, value: f64) -> bool {
    bound.contains(value) || (value.is_nan() && !bound.is_finite())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn enclosures_hold_the_derivatives_and_their_changes(
        text in texts::formula(&["t"]),
        (times, [a, b]) in span(),
    ) {
        let Ok(formula) = TimeFormula::parse(&text) else { return Ok(()) };
        let bounds = enclose(&text, times.lo(), times.hi());
        let (mut at_a, mut at_b) = ([0.0; 9], [0.0; 9]);
        formula.derivatives(a, &mut at_a);
        formula.derivatives(b, &mut at_b);
        for k in 0..9 {
            prop_assert!(holds(bounds[k], at_a[k]), "{k}: {} outside {:?}", at_a[k], bounds[k]);
            if k > 0 && bounds[k].is_finite() && bounds[k - 1].is_finite() {
                // The mean value theorem, which an unreported jump would break.
                let rounding = 1e-9 * (1.0 + bounds[k - 1].magnitude());
                let change = (bounds[k] * (b - a)).widened(rounding);
                prop_assert!(change.contains(at_b[k - 1] - at_a[k - 1]), "derivative {k}");
            }
        }
    }

    #[test]
    fn slopes_hold_the_gradients_and_the_difference_quotients(
        text in texts::formula(&["x1", "x2"]),
        spans in [span(), span()],
    ) {
        let Ok(formula) = StateFormula::parse(&text, 2) else { return Ok(()) };
        let domain = spans.map(|(interval, _)| interval);
        let [a, b] = [0, 1].map(|i| spans.map(|(_, points)| points[i]));
        let (mut slopes, mut gradient) = ([Interval::ZERO; 2], [0.0; 2]);
        formula.slopes(&domain, &mut slopes);
        formula.gradient(&a, &mut gradient);
        prop_assert!(holds(slopes[0], gradient[0]) && holds(slopes[1], gradient[1]), "{slopes:?}");
        // The mean value theorem, which an unreported jump would break.
        let rounding = 1e-9 * (1.0 + formula.range(&domain).magnitude());
        let change = (slopes[0] * (b[0] - a[0]) + slopes[1] * (b[1] - a[1])).widened(rounding);
        prop_assert!(holds(change, formula.value(&b) - formula.value(&a)), "{slopes:?}");
    }

    #[test]
    fn range_and_variation_hold_the_values(
        text in texts::formula(&["x1", "x2"]),
        spans in [span(), span()],
    ) {
        let Ok(formula) = StateFormula::parse(&text, 2) else { return Ok(()) };
        let domain = spans.map(|(interval, _)| interval);
        let [a, b] = [0, 1].map(|i| formula.value(&spans.map(|(_, points)| points[i])));
        let range = formula.range(&domain);
        prop_assert!(holds(range, a), "{a} outside {range:?}");
        let variation = formula.variation(&domain, &spans.map(|(_, [a, b])| (a - b).abs()));
        let rounding = 1e-9 * (1.0 + range.magnitude());
        prop_assert!(holds(Interval::ZERO.widened(variation + rounding), a - b), "{variation}");
    }
}
