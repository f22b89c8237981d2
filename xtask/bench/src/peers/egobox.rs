//! egobox-gp's ordinary kriging. It estimates the variance itself, so only its mean is compared.

use anyhow::Result;
use egobox_gp::correlation_models::SquaredExponentialCorr;
use egobox_gp::mean_models::ConstantMean;
use egobox_gp::{GaussianProcess, Kriging, ParamTuning, ThetaTuning};
use linfa::Dataset;
use linfa::traits::Fit;
use ndarray::{Array1, Array2, ArrayView2};

use crate::data::Case;
use crate::timing::{Timed, time};

fn factor(case: &Case) -> Result<GaussianProcess<f64, ConstantMean, SquaredExponentialCorr>> {
    let (rows, [sd, length]) = (&case.rows, case.kernels[0]);
    let x = Array2::from_shape_vec((rows.len(), rows.states()), rows.x().to_vec())?;
    let parameters = Kriging::params()
        .unscaled_columns(&Vec::from_iter(0..rows.states()))
        .theta_tuning(ThetaTuning::Fixed(Array1::from_elem(rows.states(), 1.0 / length)))
        .noise_ratio(ParamTuning::Fixed((case.noise / sd).powi(2)));
    Ok(parameters.fit(&Dataset::new(x, Array1::from(rows.y().to_vec())))?)
}

/// The times to factorise and to predict at `x` with its variance. Both answer with the mean at `x`.
pub fn factorise_and_predict(case: &Case, x: &[f64]) -> Result<[Timed; 2]> {
    let (model, x) = (time(|| factor(case))?, ArrayView2::from_shape((1, x.len()), x)?);
    let point = time(|| Ok(model.answer.predict_valvar(&x)?))?.map(|(mean, _)| mean.to_vec());
    Ok([model.map(|_| point.answer.clone()), point])
}
