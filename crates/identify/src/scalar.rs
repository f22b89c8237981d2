//! Small tools for one variable.

/// The largest value less the smallest.
pub(crate) fn range(values: &[f64]) -> f64 {
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
    extreme(f64::max) - extreme(f64::min)
}

/// A deviation about zero that the largest tenth of the values doesn't affect.
pub(crate) fn robust_sd(values: impl IntoIterator<Item = f64>) -> f64 {
    /// Nine tenths of a Gaussian's values are within this many deviations.
    const NINE_TENTHS: f64 = 1.645;
    numerics::quantile(values.into_iter().map(f64::abs), 0.9) / NINE_TENTHS
}

/// A local minimum of `cost` between `low` and `high`, by golden-section search.
pub(crate) fn minimise(
    mut low: f64,
    mut high: f64,
    tolerance: f64,
    cost: impl Fn(f64) -> f64,
) -> f64 {
    const SHORT: f64 = 0.381_966_011_250_105;
    let mut best = low + SHORT * (high - low);
    let mut least = cost(best);
    while high - low > tolerance {
        let far = if high - best > best - low { high } else { low };
        let mut other = best + SHORT * (far - best);
        let value = cost(other);
        if value < least {
            (best, other, least) = (other, best, value);
        }
        if other < best { low = other } else { high = other }
    }
    best
}

/// At most `most` indices, spread over `0..count` with no fixed stride to beat against the data.
pub(crate) fn evenly(count: usize, most: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let kept = count.min(most);
    let pick = |k: usize| {
        let (start, end) = (k * count / kept, (k + 1) * count / kept);
        start + ((k as f64 * GOLDEN).fract() * (end - start) as f64) as usize
    };
    (0..kept).map(pick).collect()
}
