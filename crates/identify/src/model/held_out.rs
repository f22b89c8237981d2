//! What cross-validation says about one chain, and the disturbance that follows from it.

use gp_core::{GpError, HeldOut, Posterior, Rows};
use serde::{Deserialize, Serialize};

use super::noise::rows_per_witness;

/// A speed under this share of the root mean square speed is near zero.
const SLOW: f64 = 0.2;

/// How well one chain predicts contiguous blocks of rows that it wasn't given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOutCheck {
    /// The root of the mean squared residual.
    pub rmse: f64,
    /// The standard deviation of the targets, to compare it with.
    pub target_sd: f64,
    /// The share of the residuals within two deviations, the noise's included.
    pub coverage: f64,
    /// The same for rows whose speed is under a fifth of the root mean square, if there are any.
    pub coverage_near_rest: Option<f64>,
    /// The same for the other rows, if the chain has a velocity.
    pub coverage_moving: Option<f64>,
    /// The size of the largest residual, which bounds the disturbance that the log shows.
    ///
    /// Where the model's deviation on a held-out row exceeds the noise's, that residual measures
    /// missing data and not disturbance. Such a row counts with its residual in the full fit.
    pub disturbance: f64,
    /// The number of such rows.
    pub extrapolated_rows: usize,
    /// Each row's target less its held-out prediction.
    pub residuals: Vec<f64>,
    /// How many rows the model counts as one, since neighbouring residuals are alike. The posterior's
    /// noise has this many times the variance of one row's.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub rows_per_witness: f64,
}

fn one() -> f64 {
    1.0
}

fn is_one(value: &f64) -> bool {
    *value == 1.0
}

/// A check, and the residuals behind its disturbance.
pub(super) struct CrossValidation {
    pub(super) check: HeldOutCheck,
    /// For each row that was given, the residual that it counts with.
    pub(super) disturbances: Vec<f64>,
    /// The deviation of independent noise that would leave the model as uncertain as those do.
    pub(super) equivalent_noise: f64,
}

impl CrossValidation {
    /// `given` holds any rows that the posterior omitted too. Too few rows give `None`.
    pub(super) fn new(
        posterior: &Posterior,
        given: &Rows,
        velocity: Option<usize>,
    ) -> Result<Option<Self>, GpError> {
        let mut held_out = match posterior.held_out() {
            Err(GpError::TooFewRows { .. }) => return Ok(None),
            other => other?,
        };
        let rows = posterior.rows();
        let disturbances = disturbances(posterior, given, &held_out)?;
        let noise_sd = held_out.noise_sd;
        let far = held_out.model_sds.iter().filter(|&&sd| is_extrapolated(sd, noise_sd)).count();
        let (size, alike) = (
            root_mean_square(disturbances.iter().copied()),
            rows_per_witness(given, &disturbances),
        );
        let allowed_for =
            if posterior.prior().is_fitted() { (noise_sd / size).powi(2) } else { 1.0 };
        let rows_per_witness = allowed_for.min(alike).max(1.0);
        held_out.noise_sd /= rows_per_witness.sqrt();
        let coverage_where = |slow: bool| {
            let speeds = rows.x().iter().skip(velocity?).step_by(rows.states());
            let limit = SLOW * root_mean_square(speeds.clone().copied());
            let region = speeds.zip(held_out.covered()).filter(|(v, _)| (v.abs() < limit) == slow);
            let covered: Vec<f64> = region.map(|(_, covered)| f64::from(covered)).collect();
            (!covered.is_empty()).then(|| covered.iter().sum::<f64>() / covered.len() as f64)
        };
        let mean = rows.y().iter().sum::<f64>() / rows.len() as f64;
        let check = HeldOutCheck {
            rmse: held_out.rmse(),
            target_sd: root_mean_square(rows.y().iter().map(|y| y - mean)),
            coverage: held_out.coverage(),
            coverage_near_rest: coverage_where(true),
            coverage_moving: coverage_where(false),
            disturbance: disturbances.iter().fold(0.0, |largest, next| next.abs().max(largest)),
            extrapolated_rows: far,
            residuals: held_out.residuals,
            rows_per_witness,
        };
        Ok(Some(Self { check, disturbances, equivalent_noise: size * alike.sqrt() }))
    }
}

impl HeldOutCheck {
    /// The size of the largest held-out residual, also where the other rows say little.
    pub fn largest_residual(&self) -> f64 {
        self.residuals.iter().fold(self.disturbance, |largest, next| next.abs().max(largest))
    }

    pub(super) fn is_valid(&self) -> bool {
        let shares = [Some(self.coverage), self.coverage_near_rest, self.coverage_moving];
        [self.rmse, self.target_sd, self.disturbance].iter().all(|size| *size >= 0.0)
            && self.rows_per_witness >= 1.0
            && shares.iter().flatten().all(|share| (0.0..=1.0).contains(share))
    }
}

/// Whether the other rows say less about a row than its own noisy target does.
pub(super) fn is_extrapolated(model_sd: f64, noise_sd: f64) -> bool {
    model_sd > noise_sd
}

fn disturbances(
    posterior: &Posterior,
    given: &Rows,
    held_out: &HeldOut,
) -> Result<Vec<f64>, GpError> {
    let mut means = vec![0.0; posterior.prior().components()];
    let mut fitted_residual = |(x, u, y): (&[f64], &[f64], f64)| {
        posterior.means(x, &mut means)?;
        Ok::<_, GpError>(y - means[0] - means[1..].iter().zip(u).map(|(g, u)| g * u).sum::<f64>())
    };
    // The posterior's rows are some of those given, in the same order.
    let judged = held_out.residuals.iter().zip(&held_out.model_sds);
    let mut kept = posterior.rows().iter().zip(judged).peekable();
    let counted = |row| match kept.next_if(|(own, _)| *own == row) {
        Some((_, (&residual, &sd))) if !is_extrapolated(sd, held_out.noise_sd) => Ok(residual),
        // An omitted row was held out of the full fit itself.
        _ => fitted_residual(row),
    };
    given.iter().map(counted).collect()
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}
