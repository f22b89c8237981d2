//! How much wider the posterior is under hyperparameters that the rows don't rule out.
//!
//! A fit is overconfident when its length scales are too long, and a band for the shortest credible
//! ones covers that case (Capone, Lederer and Hirche, ICML 2022). A *rival* has shorter length scales
//! in f, or in g, with the deviations and the noise that suit them best. It lies at the edge of the
//! credible set, as the profile of the fit's own cost marks it. If the plant is a draw from a rival r,
//! the fitted mean's error has the second moment σ_r² + (μ_r − μ)². The widening is the root of the
//! largest ratio of that to σ².

use numerics::quantile;

use super::minimise::Range;
use super::stage::Stage;
use crate::error::GpError;
use crate::posterior::Conditioning;
use crate::prediction::Prediction;
use crate::spread::representative;

/// The error in a rival's cost that doesn't matter.
pub(super) const TOLERANCE: f64 = 0.03;
/// The rise in the cost at the edge of the credible set: half of χ²(1) at 99%.
const CREDIBLE: f64 = 3.32;
/// The profile is measured with the length scales shorter by this logarithm, a factor of √2.
const PROBE: f64 = 0.5 * std::f64::consts::LN_2;
/// Its parabola is followed for at most this many such steps. A rival that is rougher still has to be
/// so small, to pass unseen, that it differs from noise only in name.
const FARTHEST: f64 = 2.0;
/// The rows at which the posteriors are compared.
const COMPARED_ROWS: usize = 400;
/// The share of them at which the ratio is covered. The rest are lone rows at the edge of the data.
const COVERED: f64 = 0.99;

/// The widening for the optimum `best` of a stage, from the rivals in f and in g, if those are `wanted`.
pub(super) fn widening(stage: &Stage, best: &[f64], wanted: [bool; 2]) -> Result<f64, GpError> {
    let compared = representative(stage.rows, COMPARED_ROWS);
    let predict = |parameters: &[f64]| {
        Conditioning::new(stage.space.prior(parameters)?, stage.rows.clone())?
            .predict_roughly(compared.x())
    };
    let (fitted, mut widest) = (predict(best)?, 1.0_f64);
    let groups = stage.space.groups().into_iter().zip(wanted);
    for (components, _) in groups.filter(|(components, wanted)| *wanted && !components.is_empty()) {
        let places = &stage.space.lengthscale_places(components);
        let Some(rival) = rival(stage, best, places)?.and_then(|at| predict(&at).ok()) else {
            continue;
        };
        let ratios = fitted.iter().zip(rival.iter()).zip(compared.iter());
        let ratios = ratios.map(|((own, other), (_, u, _))| ratio(&own, &other, u));
        widest = widest.max(quantile(ratios, COVERED));
    }
    Ok(widest)
}

/// The rival in which the length scales at `places` are shorter, unless its cost can't be computed.
fn rival(stage: &Stage, best: &[f64], places: &[usize]) -> Result<Option<Vec<f64>>, GpError> {
    let (mut start, mut ranges, dense_limit) =
        (best.to_vec(), stage.ranges(), stage.dense_limit(best));
    for place in stage.space.lengthscale_places(0..stage.rows.inputs() + 1) {
        start[place] -= if places.contains(&place) { PROBE } else { 0.0 };
        ranges[place] = Range { lo: start[place], hi: start[place], ..ranges[place] };
    }
    let least = stage.cost(best, dense_limit)?;
    let Some(((least, _), (cost, probe))) =
        least.zip(stage.descend(&start, &ranges, dense_limit)?)
    else {
        return Ok(None);
    };
    let steps = (CREDIBLE / (cost - least).max(f64::MIN_POSITIVE)).sqrt().min(FARTHEST);
    Ok(Some(best.iter().zip(probe).map(|(best, probe)| best + steps * (probe - best)).collect()))
}

/// The root of the second moment of `own`'s error in f + g·u if `other` is right, over its deviation.
fn ratio(own: &Prediction, other: &Prediction, u: &[f64]) -> f64 {
    other.sd_at(u).hypot(other.mean_at(u) - own.mean_at(u)) / own.sd_at(u).max(f64::MIN_POSITIVE)
}
