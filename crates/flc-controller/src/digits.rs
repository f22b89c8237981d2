//! Numbers short enough to read and to type in.

/// The nearest number with three significant digits.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// The same as text, with an exponent where it would otherwise be long.
pub(crate) fn brief(value: f64) -> String {
    let rounded = rounded(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

pub(crate) fn list(values: &[f64]) -> String {
    values.iter().map(|&value| brief(value)).collect::<Vec<_>>().join(", ")
}
