use formulas::{Fault, StateFormula, TimeFormula};
use numerics::{Interval, Signal, StateFunction};
use proptest::prelude::*;

/// Evaluates in every way, and returns the value at t = 1.
fn exercise(formula: &TimeFormula) -> f64 {
    let mut values = [0.0; 10];
    formula.enclose(Interval::new(0.5, 1.0), &mut [Interval::ZERO; 10]);
    formula.derivatives(1.0, &mut values);
    values[0]
}

#[test]
fn precedence_is_that_of_mathematics() {
    for (text, expected) in [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**3", 8.0),
        ("2^-1", 0.5),
        ("2^-1*4", 2.0),
        ("exp(-x1^2)", (-9.0f64).exp()),
        ("x2^3", -8.0),
        ("x2^(1+1)", 4.0),
        ("2^x1", 8.0),
        ("1 - x1 - x2", 0.0),
        ("12/x1/x2", -2.0),
        ("(x1 + 1)*x2 + 2*x1", -2.0),
        ("x1*-x2 - -+1", 7.0),
        (" .5e1 +\t2. + 1E-1\n", 7.1),
        ("ln(e) + log(e^2) + cos(pi)", 2.0),
        ("max(x1, x2)*min(x1, x2) + sign(0) + sign(x2)*abs(x2)", -8.0),
    ] {
        let value = StateFormula::parse(text, 2).unwrap().value(&[3.0, -2.0]);
        assert!((value - expected).abs() < 1e-14, "{text} gave {value}");
    }
}

#[test]
fn errors_point_at_the_character() {
    for (text, column) in [
        ("", 1),
        ("2 x1", 3),
        ("2e", 2),
        ("x1 + * 2", 6),
        ("sin x1", 5),
        ("sin(x1", 7),
        ("sin(x1, 2)", 7),
        ("min(x1)", 7),
        ("x1)", 3),
        ("1 + x0", 5),
        ("\u{a0}x1 − 2", 5),
        ("nan", 1),
        ("x1 + 1e999", 6),
        ("x1 + 1/0", 7),
        ("x1*sqrt(-1)", 4),
    ] {
        assert_eq!(StateFormula::parse(text, 2).unwrap_err().column, column, "{text}");
    }
}

#[test]
fn an_unknown_name_lists_the_valid_ones() {
    let message = StateFormula::parse("1 + x3", 2).unwrap_err().to_string();
    assert!(message.contains("`x3`; the names are x1, x2, pi, e, sin,"), "{message}");
    assert!(message.ends_with("\n  1 + x3\n      ^"), "{message}");
    assert!(TimeFormula::parse("x1").unwrap_err().to_string().contains("are t, pi"));
}

#[test]
fn the_longest_and_deepest_formulas_fit_on_a_small_stack() {
    let nested = |depth| format!("{}t{}", "1+0*sin(".repeat(depth), ")^2".repeat(depth));
    let work = move || {
        let flat = format!("t{}", "+t".repeat(49_999));
        assert_eq!(exercise(&TimeFormula::parse(&flat).unwrap().clone()), 50_000.0);
        assert_eq!(exercise(&TimeFormula::parse(&nested(100)).unwrap().clone()), 1.0);

        assert_eq!(TimeFormula::parse(&(flat + "+t")).unwrap_err().fault, Fault::TooLong);
        for text in [nested(101), "(".repeat(9999), "-".repeat(9999), "t^".repeat(9999)] {
            assert_eq!(TimeFormula::parse(&text).unwrap_err().fault, Fault::TooDeep);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_characters(
        text in r".{0,20}|(t|e|1|0|9e99|\.|[-+*/^(), ]|sin\(|max\(|é){0,12}",
    ) {
        match TimeFormula::parse(&text) {
            Ok(formula) => {
                exercise(&formula);
                prop_assert_eq!(formula.text(), text);
            }
            Err(error) => prop_assert!((1..=text.chars().count() + 1).contains(&error.column)),
        }
    }
}
