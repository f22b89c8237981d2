//! Small tools for one variable.

/// The largest value less the smallest.
pub(crate) fn range(values: &[f64]) -> f64 {
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap_or(0.0);
    extreme(f64::max) - extreme(f64::min)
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
