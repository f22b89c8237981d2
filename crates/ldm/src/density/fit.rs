//! Fitting a Gaussian mixture by expectation–maximisation.

use std::ops::ControlFlow;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use numerics::{check, dot};
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::mixture::{Component, GaussianMixture, require_dimension};
use crate::error::{Error, check_finite};

/// Rows per matrix product, so that the products stay in cache.
const BLOCK: usize = 128;
/// The rows are summed in this many runs whatever the thread count, which fixes the rounding.
const RUNS: usize = 64;
/// A component this many nats below a row's best takes no share of it.
const NEGLIGIBLE: f64 = 20.0;
/// Rounds of k-means before the covariances are let go.
const K_MEANS_ROUNDS: usize = 10;

/// How to fit a [`GaussianMixture`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MixtureOptions {
    /// The number of Gaussians. There are fewer if the data has fewer distinct rows.
    pub components: usize,
    /// Added to each covariance's diagonal, as a share of the column's variance (of 1 for a
    /// constant column).
    pub ridge: f64,
    /// The fit stops when a round gains less than this mean log-likelihood.
    pub tolerance: f64,
    /// The most rounds to run.
    pub rounds: usize,
    /// Fixes the k-means++ start.
    pub seed: u64,
}

impl Default for MixtureOptions {
    fn default() -> Self {
        Self { components: 16, ridge: 1e-3, tolerance: 1e-4, rounds: 200, seed: 0 }
    }
}

impl GaussianMixture {
    /// Fits row-major `pairs` of `dimension` columns. After each round, `progress` gets the mean
    /// log-likelihood of the rows before it, and may stop the fit. It needs the feature `learned`.
    pub fn fit(
        pairs: &[f64],
        dimension: usize,
        options: MixtureOptions,
        mut progress: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Self, Error> {
        let MixtureOptions { components, ridge, tolerance, rounds, seed } = options;
        let rows = check_finite("the pairs", pairs, dimension)?;
        let usable = (1..=rows).contains(&components);
        check::require(
            usable,
            "the number of components",
            components as f64,
            "from 1 to the row count",
        )?;
        require_dimension(dimension)?;
        check::require(
            ridge > 0.0 && ridge.is_finite(),
            "the ridge",
            ridge,
            "positive and finite",
        )?;
        check::require(tolerance >= 0.0, "the tolerance", tolerance, "at least 0")?;
        check::require(rounds > 0, "the number of rounds", 0.0, "at least 1")?;

        let columns = Columns::of(pairs, dimension);
        let standard = columns.standardise(pairs);
        let mut mixture = spheres(spread_means(&standard, dimension, components, seed))?;
        for _ in 0..if components > 1 { K_MEANS_ROUNDS } else { 0 } {
            let moved = Moments::of(&mixture, &standard, 0.0).components(ridge);
            mixture = spheres(moved.into_iter().map(|component| component.mean).collect())?;
        }
        mixture = Self::new(Moments::of(&mixture, &standard, 0.0).components(ridge))?;

        let log_scale: f64 = columns.deviations.iter().map(|deviation| deviation.ln()).sum();
        let mut previous = f64::NEG_INFINITY;
        for _ in 0..rounds {
            let moments = Moments::of(&mixture, &standard, NEGLIGIBLE);
            mixture = Self::new(moments.components(ridge))?;
            let likelihood = moments.log_likelihood / rows as f64 - log_scale;
            progress(likelihood).continue_value().ok_or(Error::Interrupted)?;
            if likelihood - previous < tolerance {
                break;
            }
            previous = likelihood;
        }
        Self::new(mixture.components().iter().map(|part| columns.restore(part)).collect())
    }
}

/// Each column's mean and deviation, so that the fit doesn't depend on units.
pub(crate) struct Columns {
    pub(crate) means: Vec<f64>,
    pub(crate) deviations: Vec<f64>,
}

impl Columns {
    pub(crate) fn of(pairs: &[f64], dimension: usize) -> Self {
        let rows = (pairs.len() / dimension) as f64;
        let describe = |column: usize| {
            // Offsets from the first row are exactly zero in a constant column.
            let offsets = || pairs[column..].iter().step_by(dimension).map(|x| x - pairs[column]);
            let mean = offsets().sum::<f64>() / rows;
            let deviation = (offsets().map(|x| (x - mean).powi(2)).sum::<f64>() / rows).sqrt();
            (pairs[column] + mean, if deviation > 0.0 { deviation } else { 1.0 })
        };
        let (means, deviations) = (0..dimension).map(describe).unzip();
        Self { means, deviations }
    }

    fn standardise(&self, pairs: &[f64]) -> Vec<f64> {
        let columns = self.means.iter().zip(&self.deviations).cycle();
        pairs.iter().zip(columns).map(|(x, (mean, deviation))| (x - mean) / deviation).collect()
    }

    fn restore(&self, standard: &Component) -> Component {
        let (d, scale) = (self.means.len(), &self.deviations);
        Component {
            weight: standard.weight,
            mean: (0..d).map(|i| self.means[i] + scale[i] * standard.mean[i]).collect(),
            covariance: (0..d * d)
                .map(|at| standard.covariance[at] * (scale[at / d] * scale[at % d]))
                .collect(),
        }
    }
}

/// k-means++ (Arthur and Vassilvitskii 2007): each mean is a row, drawn in proportion to its
/// squared distance from the earlier ones.
fn spread_means(rows: &[f64], dimension: usize, count: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut squares = vec![1e200; rows.len() / dimension];
    let mut means = Vec::new();
    while means.len() < count
        && let Ok(weights) = WeightedIndex::new(&squares)
    {
        let mean = &rows[rng.sample(weights) * dimension..][..dimension];
        for (square, row) in squares.iter_mut().zip(rows.chunks_exact(dimension)) {
            *square =
                row.iter().zip(mean).map(|(x, mu)| (x - mu).powi(2)).sum::<f64>().min(*square);
        }
        means.push(mean.to_vec());
    }
    means
}

/// Equal unit Gaussians, under which a row's likeliest component is its nearest.
fn spheres(means: Vec<Vec<f64>>) -> Result<GaussianMixture, Error> {
    let sphere = |mean: Vec<f64>| {
        let d = mean.len();
        let covariance = (0..d * d).map(|at| f64::from(at / d == at % d)).collect();
        Component { weight: 1.0, mean, covariance }
    };
    GaussianMixture::new(means.into_iter().map(sphere).collect())
}

/// For each component, the lower triangle of Σ responsibility × [1 z][1 z]ᵀ.
struct Moments {
    dimension: usize,
    sums: Vec<f64>,
    log_likelihood: f64,
}

impl Moments {
    /// Shares each row among the components within `window` nats of its best.
    fn of(mixture: &GaussianMixture, rows: &[f64], window: f64) -> Self {
        let (parts, d) = (mixture.components(), mixture.components()[0].mean.len());
        // Every Wₖ (z − μₖ) at once, as one matrix times [1 z].
        let stacked = Mat::from_fn(parts.len() * d, d + 1, |row, column| {
            let w = &mixture.whitened[row / d].matrix[row % d * d..][..d];
            let offset = || -dot(w, &parts[row / d].mean);
            if column == 0 { offset() } else { w[column - 1] }
        });
        let empty = || Self {
            dimension: d,
            sums: vec![0.0; parts.len() * (d + 1) * (d + 1)],
            log_likelihood: 0.0,
        };
        let run = (rows.len() / d).div_ceil(RUNS).next_multiple_of(BLOCK);
        let sum_run = |rows: &[f64]| {
            let mut moments = empty();
            for block in rows.chunks(BLOCK * d) {
                moments.add_block(mixture, stacked.as_ref(), block, window);
            }
            moments
        };
        let runs: Vec<_> = rows.par_chunks(run * d).map(sum_run).collect();
        runs.into_iter().fold(empty(), |mut total, run| {
            total.sums.iter_mut().zip(run.sums).for_each(|(total, sum)| *total += sum);
            total.log_likelihood += run.log_likelihood;
            total
        })
    }

    fn add_block(
        &mut self,
        mixture: &GaussianMixture,
        stacked: MatRef<f64>,
        block: &[f64],
        window: f64,
    ) {
        let d = self.dimension;
        let lifted = Mat::from_fn(d + 1, block.len() / d, |i, row| match i {
            0 => 1.0,
            _ => block[row * d + i - 1],
        });
        let mut white = Mat::zeros(stacked.nrows(), lifted.ncols());
        matmul(&mut white, Accum::Replace, stacked, &lifted, 1.0, Par::Seq);
        let mut shares = vec![0.0; mixture.whitened.len()];
        for row in 0..lifted.ncols() {
            let parts = white.col_as_slice(row).chunks_exact(d).zip(&mixture.whitened);
            for (share, (y, part)) in shares.iter_mut().zip(parts) {
                *share = part.log_peak - 0.5 * y.iter().map(|y| y * y).sum::<f64>();
            }
            let best = shares.iter().copied().fold(f64::MIN, f64::max);
            for share in &mut shares {
                *share = if best - *share <= window { (*share - best).exp() } else { 0.0 };
            }
            let total: f64 = shares.iter().sum();
            self.log_likelihood += best + total.ln();
            let z = lifted.col_as_slice(row);
            let components = self.sums.chunks_exact_mut((d + 1) * (d + 1)).zip(&shares);
            for (sums, share) in components.filter(|(_, share)| **share > 0.0) {
                for (i, sums) in sums.chunks_exact_mut(d + 1).enumerate() {
                    let weighted = share / total * z[i];
                    sums[..=i].iter_mut().zip(z).for_each(|(sum, z)| *sum += weighted * z);
                }
            }
        }
    }

    /// The likeliest components, less any that no row chose.
    fn components(&self, ridge: f64) -> Vec<Component> {
        let d = self.dimension;
        let component = |sums: &[f64]| {
            let moment = |i: usize, j: usize| sums[i.max(j) * (d + 1) + i.min(j)] / sums[0];
            let mean: Vec<_> = (1..=d).map(|i| moment(i, 0)).collect();
            let entry = |i, j| moment(i + 1, j + 1) - mean[i] * mean[j] + ridge * f64::from(i == j);
            let covariance = (0..d * d).map(|at| entry(at / d, at % d)).collect();
            Component { weight: sums[0], mean, covariance }
        };
        self.sums
            .chunks_exact((d + 1) * (d + 1))
            .filter(|sums| sums[0] > 0.0)
            .map(component)
            .collect()
    }
}
