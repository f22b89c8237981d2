//! Any text is a formula or an error, and a formula's bounds hold its values.

#![no_main]

use formulas::{StateFormula, TimeFormula};
use numerics::{Interval, Signal, StateFunction};

fn assert_holds(range: Interval, value: f64) {
    assert!(
        !range.is_finite() || !value.is_finite() || range.contains(value),
        "{value} is outside {range:?}"
    );
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(formula) = StateFormula::parse(text, 2) {
        let domain = [Interval::new(-0.5, 0.25), Interval::new(1.0, 1.5)];
        let (a, b) = (formula.value(&[-0.01, 1.0]), formula.value(&[0.03, 1.05]));
        assert_holds(formula.range(&domain), a);
        let rounding = 1e-6 * (1.0 + a.abs());
        assert_holds(
            Interval::ZERO.widened(formula.variation(&domain, &[0.1, 0.1]) + rounding),
            a - b,
        );
    }
    if let Ok(formula) = TimeFormula::parse(text) {
        let (mut values, mut ranges) = ([0.0; 4], [Interval::ZERO; 4]);
        formula.derivatives(0.97, &mut values);
        formula.enclose(Interval::new(0.9, 1.1), &mut ranges);
        ranges.into_iter().zip(values).for_each(|(range, value)| assert_holds(range, value));
    }
});
