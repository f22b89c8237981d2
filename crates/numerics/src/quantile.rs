//! Order statistics.

/// The least of `values` that at least a `share` of them don't exceed. It never interpolates.
///
/// It is NaN if there are no values, if one is NaN, or if `share` is outside [0, 1].
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    select(values.into_iter().collect(), share)
}

/// [`quantile`] of values that are already in rising order, in constant time.
pub fn quantile_of_sorted(sorted: &[f64], share: f64) -> f64 {
    position(sorted.len(), share).map_or(f64::NAN, |at| sorted[at])
}

fn select(mut values: Vec<f64>, share: f64) -> f64 {
    match position(values.len(), share) {
        Some(at) if !values.iter().any(|value| value.is_nan()) => {
            *values.select_nth_unstable_by(at, f64::total_cmp).1
        }
        _ => f64::NAN,
    }
}

fn position(len: usize, share: f64) -> Option<usize> {
    // 0.07 × 100 rounds to just above 7.
    let held = (share * len as f64 * (1.0 - 2.0 * f64::EPSILON)).ceil() as usize;
    (len > 0 && (0.0..=1.0).contains(&share)).then(|| held.clamp(1, len) - 1)
}
