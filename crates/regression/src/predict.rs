//! A regressor's means, deviations, covariances and draws.

use numerics::{Progress, check};
use rayon::prelude::*;

use crate::error::Error;
use crate::joint;
use crate::regressor::{Regressor, column, count_rows};

/// Fewer points than this aren't worth another thread.
const POINTS_PER_TASK: usize = 256;

/// Whether a deviation is that of the function, or of a new measurement of it.
///
/// Neither includes the [widening](gp_core::Prior::widening) that a band has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    /// The function's own uncertainty.
    Excluded,
    /// The same, with the noise's variance added.
    Included,
}

impl Noise {
    fn sd(self, prior: &gp_core::Prior) -> f64 {
        if self == Self::Included { prior.noise_sd() } else { 0.0 }
    }
}

impl Regressor {
    /// The posterior mean, point by point and then output by output.
    pub fn predict(&self, points: &[f64]) -> Result<Vec<f64>, Error> {
        let (features, outputs) = (self.features(), self.outputs());
        let mut means = vec![0.0; check::table("X", points, features)? * outputs];
        let rows = points.par_chunks(features).zip(means.par_chunks_mut(outputs));
        rows.with_min_len(POINTS_PER_TASK).try_for_each(|(x, means)| {
            let mut each = self.posteriors.iter().zip(means.chunks_mut(1));
            each.try_for_each(|(posterior, mean)| posterior.means(x, mean))
        })?;
        Ok(means)
    }

    /// The posterior standard deviations, in the order of [`predict`](Self::predict).
    pub fn deviations(&self, points: &[f64], noise: Noise) -> Result<Vec<f64>, Error> {
        let outputs = self.outputs();
        let mut sds = vec![0.0; check::table("X", points, self.features())? * outputs];
        for (output, posterior) in self.posteriors.iter().enumerate() {
            let (predicted, noise) = (posterior.predict(points)?, noise.sd(posterior.prior()));
            let own = sds.iter_mut().skip(output).step_by(outputs).zip(predicted.iter());
            own.for_each(|(sd, at)| *sd = at.sd(0).hypot(noise));
        }
        Ok(sds)
    }

    /// Each output's covariance matrix over the points, one after another. There may be 2²⁷ entries in all.
    pub fn covariances(&self, points: &[f64], noise: Noise) -> Result<Vec<f64>, Error> {
        let (count, outputs) = (check::table("X", points, self.features())?, self.outputs());
        let entries = (count as f64).powi(2) * outputs as f64;
        check::limit("covariances", entries, joint::MOST_NUMBERS)?;
        self.posteriors.iter().try_for_each(|posterior| joint::check_size(posterior, count))?;
        let mut matrices = vec![0.0; count * count * outputs];
        let each = self.posteriors.iter().zip(matrices.chunks_mut((count * count).max(1)));
        for (posterior, matrix) in each {
            posterior.covariance_matrix(points, 0, matrix)?;
            let variance = noise.sd(posterior.prior()).powi(2);
            // Rounding can leave a variance just below zero.
            matrix.iter_mut().step_by(count + 1).for_each(|own| *own = own.max(0.0) + variance);
        }
        Ok(matrices)
    }

    /// `count` joint draws of the function at the points, without noise. Each is laid out as the means are.
    pub fn draw(
        &self,
        points: &[f64],
        count: usize,
        seed: u64,
        progress: Progress,
    ) -> Result<Vec<f64>, Error> {
        joint::draw(&self.posteriors, points, count, seed, progress)
    }

    /// R² = 1 − Σ w (y − μ)² / Σ w (y − ȳ)², averaged over the outputs. Empty `weights` are all one.
    ///
    /// An output that is constant scores 1 if it is predicted exactly, and otherwise 0.
    pub fn score(&self, x: &[f64], y: &[f64], weights: &[f64]) -> Result<f64, Error> {
        let outputs = self.outputs();
        let rows = count_rows((x, self.features()), (y, outputs))?;
        check::sizes("sample_weight", rows, weights)?;
        let weight = |row: usize| weights.get(row).copied().unwrap_or(1.0);
        let total: f64 = (0..rows).map(weight).sum();
        check::require(total > 0.0, "the rows' total weight", total, "above 0")?;
        let means = self.predict(x)?;
        let score = |output: usize| {
            let targets = || column(y, outputs, output).enumerate();
            let level = targets().map(|(row, y)| weight(row) * y).sum::<f64>() / total;
            let squares = |guess: &dyn Fn(usize) -> f64| -> f64 {
                targets().map(|(row, y)| weight(row) * (y - guess(row)).powi(2)).sum()
            };
            let (missed, spread) =
                (squares(&|row| means[row * outputs + output]), squares(&|_| level));
            if spread > 0.0 { 1.0 - missed / spread } else { f64::from(missed == 0.0) }
        };
        Ok((0..outputs).map(score).sum::<f64>() / outputs as f64)
    }
}
