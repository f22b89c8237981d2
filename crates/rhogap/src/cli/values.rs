//! Readers of the numbers that flags take.

/// A number, or a formula without variables such as `2*pi` or `1/40`.
pub(super) fn finite(text: &str) -> Result<f64, &'static str> {
    formulas::constant(text).ok_or("it must be a finite number")
}

pub(super) fn positive(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|&value| value > 0.0).ok_or("it must be positive")
}

pub(super) fn size(text: &str) -> Result<f64, &'static str> {
    Some(finite(text)?).filter(|&value| value >= 0.0).ok_or("it must not be negative")
}
