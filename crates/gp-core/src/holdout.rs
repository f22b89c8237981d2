//! How well a model predicts rows that it wasn't given.

use crate::error::GpError;
use crate::factor::{Factor, Goal, MAX_DENSE_ROWS};
use crate::posterior::{Conditioning, LOOSE_TRUNCATION, Posterior};
use crate::prior::Prior;
use crate::rows::Rows;

const FOLDS: usize = 5;
/// Each fold takes several blocks, so that no region of a log is left out whole.
pub(crate) const BLOCKS: usize = 8 * FOLDS;

/// Each row's error when it is predicted without its neighbours in time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// The target less its predicted mean.
    pub residuals: Vec<f64>,
    /// The predicted deviation of f + Σⱼ gⱼ uⱼ, without the noise.
    pub model_sds: Vec<f64>,
    /// The noise's deviation.
    pub noise_sd: f64,
}

impl HeldOut {
    /// The root of the mean squared residual.
    pub fn rmse(&self) -> f64 {
        (self.residuals.iter().map(|residual| residual * residual).sum::<f64>()
            / self.residuals.len() as f64)
            .sqrt()
    }

    /// For each row, whether its residual is within two deviations, the noise's included.
    pub fn covered(&self) -> impl Iterator<Item = bool> {
        self.residuals
            .iter()
            .zip(&self.model_sds)
            .map(|(residual, sd)| residual.abs() <= 2.0 * sd.hypot(self.noise_sd))
    }

    /// The share of the rows that are [`covered`](Self::covered).
    pub fn coverage(&self) -> f64 {
        self.covered().filter(|&covered| covered).count() as f64 / self.residuals.len() as f64
    }
}

impl Posterior {
    /// Cross-validates the posterior's own rows, with the hyperparameters held fixed.
    ///
    /// Neighbouring rows of a log are alike, so a random split would flatter. The rows are cut into
    /// 40 contiguous blocks instead, and every fifth block is held out at a time.
    pub fn held_out(&self) -> Result<HeldOut, GpError> {
        let (residuals, model_sds) = match self.factor.centres() {
            Some(points) => {
                cross_validate(self.prior(), self.rows(), &|data| data.on_centres(&points))?
            }
            None => held_out(self.prior(), self.rows())?,
        };
        Ok(HeldOut { residuals, model_sds, noise_sd: self.data.noise.sqrt() })
    }
}

/// Each row's held-out residual, and the model's deviation there.
pub(crate) fn held_out(prior: &Prior, rows: &Rows) -> Result<(Vec<f64>, Vec<f64>), GpError> {
    let goal = [Goal::new(10.0 * LOOSE_TRUNCATION, rows.len())];
    cross_validate(prior, rows, &|data| Factor::new(data.problem(), &goal, MAX_DENSE_ROWS))
}

fn cross_validate(
    prior: &Prior,
    rows: &Rows,
    factorise: &dyn Fn(&Conditioning) -> Result<Factor, GpError>,
) -> Result<(Vec<f64>, Vec<f64>), GpError> {
    let count = rows.len();
    if count < FOLDS {
        return Err(GpError::TooFewRows { rows: count, needed: FOLDS });
    }
    let fold_of = |row: usize| row * BLOCKS.min(count) / count % FOLDS;
    let (mut residuals, mut model_sds) = (vec![0.0; count], vec![0.0; count]);
    for fold in 0..FOLDS {
        let (hidden, given): (Vec<usize>, Vec<usize>) =
            (0..count).partition(|&row| fold_of(row) == fold);
        let data = Conditioning::new(prior.clone(), rows.select(given.iter().copied()))?;
        let factor = factorise(&data)?;
        // In batches, so that the predictions of a long log are never all held.
        for batch in hidden.chunks(1 << 15) {
            let test: Rows = rows.select(batch.iter().copied());
            for ((&row, (_, u, y)), prediction) in
                batch.iter().zip(test.iter()).zip(data.predict(&factor, test.x()).iter())
            {
                residuals[row] = y - prediction.mean_at(u);
                model_sds[row] = prediction.sd_at(u);
            }
        }
    }
    Ok((residuals, model_sds))
}
