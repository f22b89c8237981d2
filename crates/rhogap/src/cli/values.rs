//! Readers of the numbers that flags take.

use formulas::StateFormula;
use numerics::StateFunction;

/// A number, or a formula without variables such as `2*pi` or `1/40`.
pub(super) fn finite(text: &str) -> Result<f64, &'static str> {
    let value = StateFormula::parse(text, 0).map_or(f64::NAN, |formula| formula.value(&[]));
    if value.is_finite() { Ok(value) } else { Err("it must be a finite number") }
}

pub(super) fn positive(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|&value| value > 0.0).ok_or("it must be positive")
}

pub(super) fn size(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|&value| value >= 0.0).ok_or("it must not be negative")
}
