//! Numbers for people.

/// Three significant digits, or every digit before the point.
pub(crate) fn short(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        return size.copysign(if size == 0.0 { 1.0 } else { value }).to_string();
    }
    if !(1e-4..1e7).contains(&size) {
        return format!("{value:.2e}");
    }
    let decimals = (2.0 - size.log10().floor()).max(0.0) as usize;
    let digits = format!("{value:.decimals$}");
    if decimals == 0 { digits } else { digits.trim_end_matches('0').trim_end_matches('.').into() }
}

/// Like [`short`], but rounded up, so that a bound stays true.
pub(crate) fn at_most(bound: f64) -> String {
    let unit = 10f64.powf(bound.log10().floor() - 2.0);
    short(if unit.is_normal() { (bound / unit).ceil() * unit } else { bound })
}

/// With a capital and a full stop.
#[cfg(feature = "report")]
pub(crate) fn as_sentence(message: impl ToString) -> String {
    let message = message.to_string();
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

pub(crate) fn list(values: &[f64]) -> String {
    values.iter().map(|&value| short(value)).collect::<Vec<_>>().join(", ")
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_bounds_are_rounded_up() {
        let values = [0.0, -0.0, 0.12345, 40.0, 1000.0, -28.64, 3e-9, f64::INFINITY];
        assert_eq!(list(&values), "0, 0, 0.123, 40, 1000, -28.6, 3.00e-9, inf");
        assert_eq!([0.12301, 0.0, 1234.1].map(at_most), ["0.124", "0", "1240"]);
    }
}
