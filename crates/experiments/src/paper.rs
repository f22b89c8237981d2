//! The model of Section V of Lederer et al. (2020), which several experiments start from.

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use flc_controller::Model;
use gp_core::{FitOptions, Rows, fit, unobserved};
use numerics::Constant;
use plants::PaperPlant;
use uniform_bounds::{Lipschitz, SeparateBands};

/// The radius of the paper's state set X.
pub(crate) const DISC: f64 = 2.5;

/// The likelihood's maximum on the paper's data, with the noise of `seed`.
pub(crate) fn model(seed: u64) -> Result<Model> {
    let table = PaperPlant::training_data(seed);
    let means = vec![Arc::new(Constant(0.0)) as _, Arc::new(Constant(PaperPlant::PRIOR_G)) as _];
    let options = FitOptions::plain().with_means(means);
    Ok(Model::new(vec![fit(Rows::new(2, 1, table.x, table.u, table.y)?, &options, &unobserved)?])?)
}

/// Lemma 1 with the paper's constants.
pub(crate) fn bands(model: &Model) -> Result<SeparateBands> {
    let posterior = &model.posteriors()[0];
    // Twice the steepest slopes of the true f and g.
    let constants = Lipschitz::estimate(posterior, &disc(), &[2.0 * 0.25f64.hypot(1.0), 5.0])?;
    Ok(SeparateBands::new(posterior, 2.0 * DISC, 1e-4, 0.01, &constants)?)
}

/// A grid over X, with its edge.
pub(crate) fn disc() -> Vec<f64> {
    let square = (0..31 * 31).map(|k| [k / 31, k % 31].map(|i| DISC * f64::from(i - 15) / 15.0));
    let edge =
        (0..120).map(|k| f64::from(k) * TAU / 120.0).map(|a| [DISC * a.cos(), DISC * a.sin()]);
    square.filter(|[a, b]| a.hypot(*b) < DISC).chain(edge).flatten().collect()
}
