//! Whether the fitted G can be inverted on the data.

use gp_core::{Posterior, Prediction};
use numerics::small::determinant;

use crate::error::Error;
use crate::refusal::Refusal;

/// The share of the rows on which the band may hold zero.
const MOST_DOUBTFUL: f64 = 0.25;
/// The share of the rows on which the band may lie on the other side of zero.
const MOST_REVERSED: f64 = 0.02;

/// Enough rows to measure those shares.
const CHECKED_ROWS: usize = 2000;

/// Looks at det G ± 2 deviations on the rows. With one chain, that is the band on g.
pub(super) fn refusal(posteriors: &[Posterior]) -> Result<Option<Refusal>, Error> {
    let first = &posteriors[0];
    if first.rows().inputs() != posteriors.len() || first.rows().is_empty() {
        return Ok(None);
    }
    let (rows, count) = (first.rows(), first.rows().len().min(CHECKED_ROWS));
    let points = rows.select((0..count).map(|index| index * rows.len() / count));
    let predicted = posteriors.iter().map(|posterior| posterior.predict(points.x()));
    let predicted = predicted.collect::<Result<Vec<_>, _>>()?;
    let (mut positive, mut negative) = (0, 0);
    for point in 0..count {
        let chains: Vec<Prediction> = predicted.iter().map(|all| all.at(point)).collect();
        let (mean, sd) = determinant_with_sd(&chains);
        positive += usize::from(mean > 2.0 * sd);
        negative += usize::from(mean < -2.0 * sd);
    }
    let chains = posteriors.len();
    let reversed = positive.min(negative) as f64 / count as f64;
    let doubtful = (count - positive - negative) as f64 / count as f64;
    Ok(if reversed > MOST_REVERSED {
        Some(Refusal::GainChangesSign { chains, share: reversed })
    } else {
        (doubtful > MOST_DOUBTFUL).then_some(Refusal::GainMayVanish { chains, share: doubtful })
    })
}

/// det μ_G, and its deviation to first order: the variance is Σ_I c_Iᵀ Σ_I c_I, where c_I holds the
/// cofactors of row I and Σ_I is that row's covariance.
fn determinant_with_sd(chains: &[Prediction]) -> (f64, f64) {
    let size = chains.len();
    let mut matrix: Vec<f64> =
        chains.iter().flat_map(|chain| chain.means()[1..].to_vec()).collect();
    let mut variance = 0.0;
    for (row, chain) in chains.iter().enumerate() {
        let cofactor = |column| {
            let mut replaced = matrix.clone();
            replaced[row * size..][..size].fill(0.0);
            replaced[row * size + column] = 1.0;
            determinant(size, &mut replaced)
        };
        let cofactors: Vec<f64> = (0..size).map(cofactor).collect();
        for (a, left) in (1..).zip(&cofactors) {
            for (b, right) in (1..).zip(&cofactors) {
                variance += left * right * chain.covariance(a, b);
            }
        }
    }
    (determinant(size, &mut matrix), variance.max(0.0).sqrt())
}
