//! Tail bounds for Gaussian variables, and their unions over many points.

use std::f64::consts::{LN_2, PI};

/// The z with P(|N(0, 1)| > z) ≤ δ/M, from log(M/δ): z = √(2 log(2M/δ)).
pub(crate) fn normal(log_odds: f64) -> f64 {
    (2.0 * (LN_2 + log_odds)).sqrt()
}

/// The root of the χ² quantile that is passed with probability δ/M, from log(M/δ).
pub(crate) fn chi(freedom: usize, log_odds: f64) -> f64 {
    let (mut lo, mut hi) = (0.0, (freedom as f64).sqrt() + normal(log_odds));
    for _ in 0..60 {
        let middle = 0.5 * (lo + hi);
        if log_survival(freedom, 0.5 * middle * middle) > -log_odds {
            lo = middle
        } else {
            hi = middle
        }
    }
    hi
}

/// log P(χ² > 2y), by the finite series of Abramowitz and Stegun, 26.4.4 and 26.4.5.
fn log_survival(freedom: usize, y: f64) -> f64 {
    let (mut sum, mut term, mut order) = if freedom.is_multiple_of(2) {
        (0.0, 1.0, 1.0)
    } else {
        // e^y erfc √y, or its upper bound where erfc would underflow.
        let scaled =
            if y < 500.0 { y.exp() * libm::erfc(y.sqrt()) } else { (PI * y).sqrt().recip() };
        (scaled, 2.0 * (y / PI).sqrt(), 1.5)
    };
    for _ in 0..freedom / 2 {
        sum += term;
        term *= y / order;
        order += 1.0;
    }
    sum.ln() - y
}

/// Carries a bound from M grid nodes to every point, from log(M/δ).
///
/// If a Gaussian process's increment from any point to its node has deviation at most S, in
/// proportion to the distance, then with probability 1 − δ no increment exceeds S times this. It is
/// Σₖ 16^(1−k) √(2 log(2Mₖ/δₖ)) over grids that each cut the last one's cells 16 ways along every
/// axis, with δₖ = δ/2ᵏ (Dudley's chaining).
pub(crate) fn chain(dimension: usize, log_odds: f64) -> f64 {
    let per_level = dimension as f64 * 16f64.ln() + LN_2;
    let term = |level: i32| 16f64.powi(1 - level) * normal(log_odds + f64::from(level) * per_level);
    // Each term is under half the last, so the last one again covers all the rest.
    (1..=8).map(term).sum::<f64>() + term(8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_scipy() {
        for (freedom, risk, expected) in [
            (1, 0.05, 1.9599639845),
            (2, 1e-09, 6.4378980789),
            (3, 1e-06, 5.5375851873),
            (5, 0.3, 2.4626063397),
            (6, 1e-30, 12.4177746877),
        ] {
            assert!((chi(freedom, -f64::ln(risk)) - expected).abs() < 1e-9, "{freedom} {risk}");
        }
    }
}
