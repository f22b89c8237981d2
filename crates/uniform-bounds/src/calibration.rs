//! The quantile of the largest Mahalanobis norm over a set of nodes, from posterior samples.
//!
//! The samples come from the computed posterior. The exact one is no wider in any direction once
//! scaled by its error bound, and the event is convex and symmetric, so by Anderson's inequality
//! the quantile carries over.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use gp_core::Posterior;
use numerics::dot;
use numerics::small::whitener;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::error::BandError;
use crate::tails;

/// The multiply-adds that one calibration may take: a few tenths of a second.
const WORK: f64 = 8e9;
/// The numbers that the joint posterior may hold.
const MEMORY: f64 = 2e7;
/// The share of a node's deviation that may be left to the union bound.
const LEFTOVER: f64 = 0.004;
/// Covers the rounding of samples that are computed in single precision, at twice the speed.
const SINGLE_PRECISION: f64 = 1.0 + 1e-3;
/// Samples per task. Each batch has its own random stream.
const BATCH: usize = 96;
/// The samples that should pass the quantile, so that its confidence bound is close to it.
const EXCEEDANCES: f64 = 40.0;
/// Fewer samples would save little time, and widen the band.
const FEWEST_SAMPLES: f64 = 2000.0;
/// A thorough calibration draws up to this many times the fewest samples, within this share of the work.
const THOROUGH_FACTOR: f64 = 5.0;
const THOROUGH_SHARE: f64 = 0.4;
/// Below the first rank too much is left over to beat the union bound. Above the second little is gained.
const LEAST_USEFUL_RANK: usize = 40;
const MOST_USEFUL_RANK: f64 = 400.0;

/// Where and how [`LatticeBand::calibrated`](crate::LatticeBand::calibrated) samples the posterior.
///
/// The nodes and allowances must be chosen without looking at the samples of this seed.
#[derive(Clone, Copy, Debug)]
pub struct Draws<'a> {
    /// The nodes, row by row.
    pub nodes: &'a [f64],
    /// For each node, a factor of at least one on its band. A wider band where it does no harm
    /// leaves more of δ for the nodes that matter.
    pub allowances: &'a [f64],
    /// Whether to draw five times as many samples where that is affordable. It narrows the band by a few percent.
    pub thorough: bool,
    /// Fixes the samples.
    pub seed: u64,
}

pub(crate) struct Calibration {
    /// The chance that a plant passes the true quantile.
    pub(crate) risk: f64,
    /// The chance that the samples put it too low.
    pub(crate) sampling_risk: f64,
    /// The chance that what the samples leave out is larger than allowed for.
    pub(crate) leftover_risk: f64,
}

impl Calibration {
    fn fewest_samples(&self) -> f64 {
        (EXCEEDANCES / self.risk).max(FEWEST_SAMPLES)
    }

    /// The largest factor that the work allows for so many nodes, if that is of any use.
    pub(crate) fn affordable_rank(&self, posterior: &Posterior, nodes: usize) -> Option<usize> {
        let height = nodes as f64 * posterior.prior().components() as f64;
        let size = posterior.rank().unwrap_or(posterior.rows().len()) as f64;
        // A column of the factor is matrix–vector work, which runs several times slower.
        let per_column = height * (self.fewest_samples() + 10.0 * size + 1000.0);
        let rank = (WORK / per_column).min(MOST_USEFUL_RANK) as usize;
        (nodes > 0 && rank >= LEAST_USEFUL_RANK && height * size <= MEMORY).then_some(rank)
    }

    pub(crate) fn quantile(
        &self,
        posterior: &Posterior,
        draws: &Draws,
    ) -> Result<Option<f64>, BandError> {
        let components = posterior.prior().components();
        let (nodes, fewest) = (draws.allowances.len(), self.fewest_samples());
        let Some(max_rank) = self.affordable_rank(posterior, nodes) else { return Ok(None) };
        let height = (nodes * components) as f64;
        let (factor, leftover) = whitened_factor(posterior, draws.nodes, max_rank)?;
        let allowances = draws
            .allowances
            .iter()
            .flat_map(|&allowance| std::iter::repeat_n(allowance, components))
            .cycle();
        let factor: Vec<f32> = factor
            .iter()
            .zip(allowances)
            .map(|(value, allowance)| (value / allowance) as f32)
            .collect();
        let samples = if draws.thorough {
            (THOROUGH_SHARE * WORK / factor.len() as f64).clamp(fewest, THOROUGH_FACTOR * fewest)
        } else {
            fewest
        };
        let factor = MatRef::from_column_major_slice(
            &factor,
            height as usize,
            factor.len() / height as usize,
        );
        let mut maxima =
            sample_maxima(factor, components, (samples as usize).div_ceil(BATCH), draws.seed);
        maxima.sort_by(|a, b| b.total_cmp(a));
        let unsampled = leftover
            * (components as f64).sqrt()
            * tails::normal((height / self.leftover_risk).ln());
        Ok(self.confident_index(maxima.len()).map(|index| maxima[index] + unsampled))
    }

    /// The last index, largest first, whose sample is below the quantile with no more than the
    /// sampling risk. That happens when no more than `index` samples pass the quantile, which is binomial.
    fn confident_index(&self, samples: usize) -> Option<usize> {
        let mut log_term = samples as f64 * (-self.risk).ln_1p();
        let mut total = 0.0;
        let safe = (0..samples).take_while(|&index| {
            total += log_term.exp();
            log_term += ((samples - index) as f64 / (index + 1) as f64 * self.risk
                / (1.0 - self.risk))
                .ln();
            total <= self.sampling_risk
        });
        safe.last()
    }
}

/// Each sample's largest norm over the nodes.
fn sample_maxima(
    factor: MatRef<'_, f32>,
    components: usize,
    batches: usize,
    seed: u64,
) -> Vec<f64> {
    let batch_maxima = |batch: usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(batch as u64);
        let normals = Mat::<f32>::from_fn(BATCH, factor.ncols(), |_, _| rng.sample(StandardNormal));
        let (mut largest, step) = ([0.0; BATCH], 128 * components);
        let mut draws = vec![0.0; BATCH * step];
        for first in (0..factor.nrows()).step_by(step) {
            let rows = factor.subrows(first, step.min(factor.nrows() - first));
            let draws = &mut draws[..BATCH * rows.nrows()];
            matmul(
                MatMut::from_column_major_slice_mut(draws, BATCH, rows.nrows()),
                Accum::Replace,
                &normals,
                rows.transpose(),
                1.0,
                Par::Seq,
            );
            for node in draws.chunks_exact(BATCH * components) {
                let mut squared = [0.0; BATCH];
                for component in node.chunks_exact(BATCH) {
                    squared
                        .iter_mut()
                        .zip(component)
                        .for_each(|(sum, value)| *sum += value * value);
                }
                largest
                    .iter_mut()
                    .zip(squared)
                    .for_each(|(most, next)| *most = if next > *most { next } else { *most });
            }
        }
        largest.map(|squared| f64::from(squared).sqrt() * SINGLE_PRECISION)
    };
    (0..batches).into_par_iter().flat_map_iter(batch_maxima).collect()
}

/// A pivoted Cholesky factor, column by column, of the nodes' covariance after each node is
/// whitened, and the largest deviation that it leaves out.
fn whitened_factor(
    posterior: &Posterior,
    nodes: &[f64],
    max_rank: usize,
) -> Result<(Vec<f64>, f64), BandError> {
    let components = posterior.prior().components();
    let whiteners: Vec<f64> = posterior
        .predict(nodes)?
        .iter()
        .flat_map(|prediction| whitener(components, prediction.covariances()))
        .collect();
    let directions: Vec<&[f64]> = whiteners.chunks_exact(components).collect();
    let height = directions.len();
    let mut left: Vec<f64> = directions
        .iter()
        .map(|row| if row.iter().all(|&w| w == 0.0) { 0.0 } else { 1.0 })
        .collect();
    let (joint, mut raw, mut factor) = (posterior.joint(nodes)?, vec![0.0; height], Vec::new());
    for rank in 0..max_rank {
        let Some((pivot, &variance)) = left.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))
        else {
            break;
        };
        if variance <= LEFTOVER * LEFTOVER {
            break;
        }
        joint.covariances(pivot / components, directions[pivot], &mut raw)?;
        let at_node = |row: usize| &raw[row / components * components..][..components];
        factor.extend((0..height).map(|row| dot(directions[row], at_node(row))));
        let (earlier, new) = factor.split_at_mut(rank * height);
        let earlier = MatRef::from_column_major_slice(earlier, height, rank);
        let at_pivot = earlier.row(pivot).transpose().to_owned();
        matmul(
            MatMut::from_column_major_slice_mut(new, height, 1),
            Accum::Add,
            earlier,
            at_pivot.as_mat(),
            -1.0,
            Par::Seq,
        );
        new[pivot] = variance;
        for (new, left) in new.iter_mut().zip(&mut left) {
            *new /= variance.sqrt();
            *left -= *new * *new;
        }
    }
    // A negative variance is rounding, and counts as much as a positive one.
    let leftover =
        left.iter().map(|left| if left.is_nan() { 1.0 } else { left.abs() }).fold(0.0, f64::max);
    Ok((factor, leftover.sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_statistic_matches_scipys_binomial() {
        let index = |risk, samples| {
            Calibration { risk, sampling_risk: 4e-4, leftover_risk: 0.0 }.confident_index(samples)
        };
        assert_eq!(
            [index(0.0088, 5760), index(0.5, 2016), index(0.001, 100)],
            [Some(28), Some(932), None]
        );
    }
}
