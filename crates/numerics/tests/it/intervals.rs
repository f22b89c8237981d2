use std::f64::consts::{FRAC_PI_2, PI};

use numerics::Interval;
use proptest::prelude::*;

type Pair = (&'static str, fn(Interval) -> Interval, fn(f64) -> f64);

const FUNCTIONS: [Pair; 19] = [
    ("abs", Interval::abs, f64::abs),
    ("square", Interval::square, |x| x * x),
    ("cube", |x| x.powi(3), |x| x.powf(3.0)),
    ("sixth", |x| x.powi(6), |x| x.powf(6.0)),
    ("inverse cube", |x| x.powi(-3), |x| x.powf(-3.0)),
    ("power", |x| x.pow(Interval::point(1.7)), |x| x.powf(1.7)),
    ("inverse root", |x| x.pow(Interval::point(-0.5)), |x| x.powf(-0.5)),
    ("sqrt", Interval::sqrt, f64::sqrt),
    ("exp", Interval::exp, f64::exp),
    ("ln", Interval::ln, f64::ln),
    ("sin", Interval::sin, f64::sin),
    ("cos", Interval::cos, f64::cos),
    ("tan", Interval::tan, f64::tan),
    ("asin", Interval::asin, f64::asin),
    ("acos", Interval::acos, f64::acos),
    ("atan", Interval::atan, f64::atan),
    ("sinh", Interval::sinh, f64::sinh),
    ("cosh", Interval::cosh, f64::cosh),
    ("tanh", Interval::tanh, f64::tanh),
];

/// An interval of any scale, and a point of it that is often an end.
fn interval_and_point() -> impl Strategy<Value = (Interval, f64)> {
    let number = || {
        prop_oneof![
            4 => -8.0..8.0,
            1 => Just(0.0),
            2 => (-1.0..1.0, -320..308).prop_map(|(m, e): (f64, i32)| m * 10f64.powf(e.into())),
        ]
    };
    (number(), number(), -0.2..1.2).prop_map(|(start, length, share): (f64, f64, f64)| {
        let x = Interval::new(start, start + length);
        (x, (start + share * length).clamp(x.lo(), x.hi()))
    })
}

/// Whether `x` holds `rounded + error`, where `error` is less than a unit in the last place.
fn holds_exactly(x: Interval, rounded: f64, error: f64) -> bool {
    x.contains(rounded) && !(error > 0.0 && x.hi() == rounded || error < 0.0 && x.lo() == rounded)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn arithmetic_holds_the_exact_result(
        (x, a) in interval_and_point(),
        (y, b) in interval_and_point(),
    ) {
        let (large, small) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
        prop_assert!(holds_exactly(x + y, a + b, small - (a + b - large)));
        prop_assert!((x - y).contains(a - b));
        prop_assert!((x * y).contains(a * b));
        if (a * b).is_finite() {
            prop_assert!(holds_exactly(x * y, a * b, a.mul_add(b, -(a * b))));
        }
        if b != 0.0 && (a / b).is_finite() {
            prop_assert!(holds_exactly(x / y, a / b, (-a / b).mul_add(b, a) * b.signum()));
        }
        prop_assert!(x.min(y).contains(a.min(b)) && x.max(y).contains(a.max(b)));
    }

    #[test]
    fn functions_hold_their_values((x, a) in interval_and_point()) {
        for (name, on_interval, on_point) in FUNCTIONS {
            let (image, value) = (on_interval(x), on_point(a));
            let holds = if value.is_nan() { image == Interval::ENTIRE } else { image.contains(value) };
            prop_assert!(holds, "{name}({a}) = {value}, outside {image:?}");
        }
    }
}

proptest! {
    #[test]
    fn images_are_no_wider_than_the_values(start in -7.0..7.0, length in 0.0..4.0) {
        for (name, on_interval, on_point) in FUNCTIONS {
            let image = on_interval(Interval::new(start, start + length));
            let values = (0..=2000).map(|i| on_point(start + length * f64::from(i) / 2000.0));
            let seen = values.map(Interval::point).reduce(Interval::hull).unwrap();
            let tight = image.width() <= seen.width() + 2e-3 * (1.0 + seen.magnitude());
            prop_assert!(tight || image == Interval::ENTIRE, "{name}: {image:?}, {seen:?}");
        }
    }
}

#[test]
fn a_pole_or_the_edge_of_a_domain_gives_the_entire_line() {
    let unit = Interval::new(0.0, 1.0);
    let around_pole = Interval::new(FRAC_PI_2, FRAC_PI_2.next_up());
    for image in [
        unit.ln(),
        unit.powi(-2),
        unit.pow(Interval::point(-0.5)),
        Interval::point(1.0) / unit,
        Interval::new(-1e-300, 1.0).sqrt(),
        Interval::new(0.0, 1.0f64.next_up()).asin(),
        around_pole.tan(),
        Interval::new(0.0, PI).tan(),
    ] {
        assert_eq!(image, Interval::ENTIRE);
    }
}

#[test]
fn zero_ends_are_kept_only_when_exact() {
    let x = Interval::new(-1.0, 2.0);
    assert_eq!((x.square() * 3.0 + x.powi(4)).sqrt().lo(), 0.0);
    let tiny = Interval::point(1e-200);
    for positive in
        [tiny * tiny, tiny.square(), tiny.pow(Interval::point(2.5)), (x - x.exp() * 1e4).exp()]
    {
        assert!(positive.lo() == 0.0 && positive.hi() > 0.0);
    }
    assert!((tiny * -tiny).lo() < 0.0);
}

#[test]
fn unbounded_intervals_have_bounded_images_under_bounded_functions() {
    for function in [Interval::sin, Interval::cos, Interval::tanh] {
        assert_eq!(function(Interval::ENTIRE), Interval::new(-1.0, 1.0));
    }
    assert!(Interval::point(1000.0).exp().lo().is_finite());
}

#[test]
fn an_interval_is_stored_as_its_ends() {
    for (interval, json) in
        [(Interval::new(-0.1, 2.0), "[-0.1,2.0]"), (Interval::ENTIRE, "[null,null]")]
    {
        assert_eq!(serde_json::to_string(&interval).unwrap(), json);
        assert_eq!(serde_json::from_str::<Interval>(json).unwrap(), interval);
    }
    assert!(serde_json::from_str::<Interval>("[2,1]").is_err());
}
