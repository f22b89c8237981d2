//! Whether the fitted G can be inverted on the data.

use gp_core::{Posterior, Prediction};

use super::typical_states;
use crate::{Error, Objection};

/// The share of the rows on which the band may hold zero.
const MOST_DOUBTFUL: f64 = 0.25;
/// The share of the rows on which the band may lie on the other side of zero.
const MOST_REVERSED: f64 = 0.02;

/// Looks at det G ± 2 deviations on the rows. With one chain, that is the band on g.
pub(super) fn objection(posteriors: &[Posterior]) -> Result<Option<Objection>, Error> {
    let first = &posteriors[0];
    if first.rows().inputs() != posteriors.len() || first.rows().is_empty() {
        return Ok(None);
    }
    let points = typical_states(first);
    let predicted = posteriors.iter().map(|posterior| posterior.predict_as_is(&points));
    let predicted = predicted.collect::<Result<Vec<_>, _>>()?;
    let (count, mut positive, mut negative) = (predicted[0].len(), 0, 0);
    for point in 0..count {
        let chains: Vec<Prediction> = predicted.iter().map(|all| all.at(point)).collect();
        let (mean, sd) = determinant_with_sd(&chains);
        positive += usize::from(mean > 2.0 * sd);
        negative += usize::from(mean < -2.0 * sd);
    }
    let gain = if posteriors.len() == 1 { "g" } else { "the determinant of G" };
    let reversed = positive.min(negative) as f64 / count as f64;
    let doubtful = (count - positive - negative) as f64 / count as f64;
    Ok(if reversed > MOST_REVERSED {
        Some(Objection::GainChangesSign { gain, share: reversed })
    } else {
        (doubtful > MOST_DOUBTFUL).then_some(Objection::GainMayVanish { gain, share: doubtful })
    })
}

/// det μ_G, and its deviation to first order: the variance is Σ_I c_Iᵀ Σ_I c_I, where c_I holds the
/// cofactors of row I and Σ_I is that row's covariance.
fn determinant_with_sd(chains: &[Prediction]) -> (f64, f64) {
    let size = chains.len();
    let matrix: Vec<Vec<f64>> = chains.iter().map(|chain| chain.means()[1..].to_vec()).collect();
    let mut variance = 0.0;
    for (row, chain) in chains.iter().enumerate() {
        let cofactor = |column| {
            let mut replaced = matrix.clone();
            replaced[row] = (0..size).map(|j| f64::from(j == column)).collect();
            determinant(replaced)
        };
        let cofactors: Vec<f64> = (0..size).map(cofactor).collect();
        for (a, left) in (1..).zip(&cofactors) {
            for (b, right) in (1..).zip(&cofactors) {
                variance += left * right * chain.covariance(a, b);
            }
        }
    }
    (determinant(matrix), variance.max(0.0).sqrt())
}

/// By elimination with partial pivoting.
fn determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut product = 1.0;
    while let Some(last) = rows.len().checked_sub(1) {
        let larger = |&a: &usize, &b: &usize| rows[a][last].abs().total_cmp(&rows[b][last].abs());
        let best = (0..=last).max_by(larger).unwrap_or(last);
        let pivot = rows.swap_remove(best);
        product *= if best == last { pivot[last] } else { -pivot[last] };
        if pivot[last] == 0.0 {
            return 0.0;
        }
        for row in &mut rows {
            let ratio = row[last] / pivot[last];
            row.iter_mut().zip(&pivot).for_each(|(entry, above)| *entry -= ratio * above);
        }
    }
    product
}

#[cfg(test)]
mod tests {
    #[test]
    fn determinants_match_the_rule_of_sarrus() {
        let rows = vec![vec![2.0, -3.0, 7.0], vec![2.0, 0.0, -1.0], vec![1.0, 4.0, 5.0]];
        assert!((super::determinant(rows) - 97.0).abs() < 1e-12);
        assert_eq!(super::determinant(vec![vec![0.0, 1.0], vec![1.0, 0.0]]), -1.0);
    }
}
