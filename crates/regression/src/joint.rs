//! The posterior at many points together, and draws from it.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use gp_core::{GpError, Joint, Posterior, Predictions, Prior};
use numerics::{Progress, check};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::error::Error;

/// The most numbers in any one table, which is a gibibyte.
pub(crate) const MOST_NUMBERS: f64 = (1 << 27) as f64;
/// The share of a value's variance that draws may leave out.
const LEFT_OUT: f64 = 1e-8;
/// A covariance is the difference of two numbers as large as the prior's, so below this share of
/// that it is rounding.
const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// Draws that are made by one matrix product.
const BATCH: usize = 32;

/// Refuses points whose joint posterior would be too large to hold.
pub(crate) fn check_size(posterior: &Posterior, points: usize) -> Result<(), Error> {
    let basis = posterior.rank().unwrap_or(posterior.rows().len());
    let most = MOST_NUMBERS / (2 * basis.max(1) * posterior.prior().components()) as f64;
    Ok(check::limit("points", points as f64, most.floor())?)
}

/// `count` joint draws of f and each gⱼ at `points`, without noise, from each of the `posteriors`.
///
/// The values run draw by draw, then point by point, then posterior by posterior, with f first.
/// The draws have the posterior's covariance, without its [widening](Prior::widening). They come
/// from a pivoted Cholesky factor, so for a smooth function the time grows only linearly with the
/// points. Asking for more draws leaves the first ones as they were, up to rounding.
pub fn draw(
    posteriors: &[Posterior],
    points: &[f64],
    count: usize,
    seed: u64,
    progress: Progress,
) -> Result<Vec<f64>, Error> {
    let Some(first) = posteriors.first().map(Posterior::prior) else { return Ok(Vec::new()) };
    let (components, outputs) = (first.components(), posteriors.len());
    let size = check::table("X", points, first.states())? * components;
    check::limit("drawn values", (size * outputs) as f64 * count as f64, MOST_NUMBERS)?;
    let mut draws = vec![0.0; size * outputs * count];
    if draws.is_empty() {
        return Ok(draws);
    }
    for (output, posterior) in posteriors.iter().enumerate() {
        check::count("states", first.states(), posterior.prior().states())?;
        check::count("components", components, posterior.prior().components())?;
        let posterior = posterior.on_every_row()?;
        check_size(posterior, size / components)?;
        let (joint, predicted) = (posterior.joint(points)?, posterior.predict(points)?);
        let report = |share| progress((output as f64 + share) / outputs as f64);
        let root = Root::new(&joint, &predicted, &floors(posterior.prior(), points), &report)?;
        draws.par_chunks_mut(BATCH * size * outputs).enumerate().for_each(|(batch, draws)| {
            let indices = (batch * BATCH..).take(draws.len() / (size * outputs));
            let departures = root.departures(seed, indices.map(|index| index * outputs + output));
            let places = draws.chunks_exact_mut(components).skip(output).step_by(outputs).flatten();
            let means = (0..predicted.len()).flat_map(|point| predicted.at(point).means()).cycle();
            places
                .zip(means.zip(departures))
                .for_each(|(place, (mean, away))| *place = mean + away);
        });
    }
    Ok(draws)
}

/// For each component at each point, the variance that is lost in rounding.
fn floors(prior: &Prior, points: &[f64]) -> Vec<f64> {
    let at = |x: &[f64]| {
        let kernels = prior.kernel().components().iter();
        let mut variances: Vec<f64> = kernels.map(|kernel| kernel.variance()).collect();
        for trend in prior.trends() {
            variances[trend.component] += (trend.sd * trend.shape.value(x)).powi(2);
        }
        variances
    };
    points.chunks_exact(prior.states()).flat_map(at).map(|variance| ROUNDING * variance).collect()
}

/// Σ = L Lᵀ + diag(d²), where d is only what rounding hides from the factor L.
struct Root {
    /// L, column by column.
    factor: Vec<f64>,
    hidden_sds: Vec<f64>,
}

impl Root {
    fn new(
        joint: &Joint,
        predicted: &Predictions,
        floors: &[f64],
        progress: Progress,
    ) -> Result<Self, Error> {
        let (size, components) = (floors.len(), predicted.at(0).components());
        let variances: Vec<f64> = (0..size)
            .map(|entry| predicted.at(entry / components).sd(entry % components).powi(2))
            .collect();
        let (mut left, mut factor) = (variances.clone(), Vec::new());
        let is_open =
            |entry: usize, left: f64| left > floors[entry].max(LEFT_OUT * variances[entry]);
        for rank in 0..size {
            // The largest first, since dividing by a small pivot would magnify its rounding.
            let open = left.iter().enumerate().filter(|&(entry, &left)| is_open(entry, left));
            let Some((pivot, &variance)) = open.max_by(|a, b| a.1.total_cmp(b.1)) else { break };
            if (factor.len() + size) as f64 > MOST_NUMBERS {
                return Err(Error::TooRough { values: size, rank });
            }
            if progress(rank as f64 / size as f64).is_break() {
                return Err(GpError::Interrupted.into());
            }
            factor.resize((rank + 1) * size, 0.0);
            let (earlier, column) = factor.split_at_mut(rank * size);
            let unit: Vec<f64> =
                (0..components).map(|c| f64::from(c == pivot % components)).collect();
            joint.covariances(pivot / components, &unit, column)?;
            let weights: Vec<f64> = earlier.chunks_exact(size).map(|own| -own[pivot]).collect();
            add_product(column, earlier, &weights, size);
            for (entry, left) in column.iter_mut().zip(&mut left) {
                // No covariance explains more than is left, whatever rounding says.
                *entry = (*entry / variance.sqrt()).abs().min(left.sqrt()).copysign(*entry);
                *left = (*left - *entry * *entry).max(0.0);
            }
            (column[pivot], left[pivot]) = (variance.sqrt(), 0.0);
        }
        let hidden =
            |(left, own): (&f64, &f64)| if *left > LEFT_OUT * own { left.sqrt() } else { 0.0 };
        Ok(Self { hidden_sds: left.iter().zip(&variances).map(hidden).collect(), factor })
    }

    /// A draw less the mean for each of the `streams`, one after another.
    fn departures(&self, seed: u64, streams: impl Iterator<Item = usize>) -> Vec<f64> {
        let (size, mut weights, mut departures) = (self.hidden_sds.len(), Vec::new(), Vec::new());
        for stream in streams {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(stream as u64);
            let mut normal = || random.sample::<f64, _>(StandardNormal);
            weights.extend(self.factor.chunks(size).map(|_| normal()));
            departures.extend(
                self.hidden_sds.iter().map(|&sd| if sd > 0.0 { sd * normal() } else { 0.0 }),
            );
        }
        add_product(&mut departures, &self.factor, &weights, size);
        departures
    }
}

/// `sums` += `factor` × `weights`. Each is stored column by column, and the first two have `size` rows.
fn add_product(sums: &mut [f64], factor: &[f64], weights: &[f64], size: usize) {
    let (rank, count) = (factor.len() / size, sums.len() / size);
    matmul(
        MatMut::from_column_major_slice_mut(sums, size, count),
        Accum::Add,
        MatRef::from_column_major_slice(factor, size, rank),
        MatRef::from_column_major_slice(weights, rank, count),
        1.0,
        Par::Seq,
    );
}
