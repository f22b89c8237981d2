//! What cross-validation says about one chain, and the disturbance that follows from it.

use gp_core::{GpError, HeldOut, Posterior, Rows};
use serde::{Deserialize, Serialize};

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
    /// The default w̄: the largest residual.
    ///
    /// Where the model's deviation on a held-out row exceeds the noise's, that residual measures
    /// missing data and not disturbance. Such a row counts with its residual in the full fit.
    pub disturbance: f64,
    /// The number of such rows.
    pub extrapolated_rows: usize,
    /// Each row's target less its held-out prediction.
    pub residuals: Vec<f64>,
}

impl HeldOutCheck {
    /// `given` holds any rows that the posterior omitted too. Too few rows give `None`.
    pub(super) fn new(
        posterior: &Posterior,
        given: &Rows,
        velocity: Option<usize>,
    ) -> Result<Option<Self>, GpError> {
        let held_out = match posterior.held_out() {
            Err(GpError::TooFewRows { .. }) => return Ok(None),
            other => other?,
        };
        let rows = posterior.rows();
        let (disturbance, extrapolated_rows) = disturbance(posterior, given, &held_out)?;
        let coverage_where = |slow: bool| {
            let speeds = rows.x().iter().skip(velocity?).step_by(rows.states());
            let limit = SLOW * root_mean_square(speeds.clone().copied());
            let region = speeds.zip(held_out.covered()).filter(|(v, _)| (v.abs() < limit) == slow);
            let covered: Vec<f64> = region.map(|(_, covered)| f64::from(covered)).collect();
            (!covered.is_empty()).then(|| covered.iter().sum::<f64>() / covered.len() as f64)
        };
        let mean = rows.y().iter().sum::<f64>() / rows.len() as f64;
        Ok(Some(Self {
            rmse: held_out.rmse(),
            target_sd: root_mean_square(rows.y().iter().map(|y| y - mean)),
            coverage: held_out.coverage(),
            coverage_near_rest: coverage_where(true),
            coverage_moving: coverage_where(false),
            disturbance,
            extrapolated_rows,
            residuals: held_out.residuals,
        }))
    }

    pub(crate) fn is_valid(&self) -> bool {
        let shares = [Some(self.coverage), self.coverage_near_rest, self.coverage_moving];
        [self.rmse, self.target_sd, self.disturbance].iter().all(|size| *size >= 0.0)
            && shares.iter().flatten().all(|share| (0.0..=1.0).contains(share))
    }
}

fn disturbance(
    posterior: &Posterior,
    given: &Rows,
    held_out: &HeldOut,
) -> Result<(f64, usize), GpError> {
    let mut means = vec![0.0; posterior.prior().components()];
    let mut fitted_residual = |(x, u, y): (&[f64], &[f64], f64)| {
        posterior.means(x, &mut means)?;
        Ok::<_, GpError>(y - means[0] - means[1..].iter().zip(u).map(|(g, u)| g * u).sum::<f64>())
    };
    let (mut largest, mut extrapolated) = (0.0_f64, 0);
    let judged = held_out.residuals.iter().zip(&held_out.model_sds);
    for (row, (&residual, &model_sd)) in posterior.rows().iter().zip(judged) {
        let far = model_sd > held_out.noise_sd;
        extrapolated += usize::from(far);
        largest = largest.max(if far { fitted_residual(row)? } else { residual }.abs());
    }
    // Omitted rows were held out of the full fit itself.
    if posterior.omitted_rows() > 0 {
        for row in given.iter() {
            largest = largest.max(fitted_residual(row)?.abs());
        }
    }
    Ok((largest, extrapolated))
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}
