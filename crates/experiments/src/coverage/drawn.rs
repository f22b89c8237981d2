//! Plants drawn from the prior, with the hyperparameters known: the case that δ is a promise about.

use std::sync::Arc;

use anyhow::Result;
use flc_controller::{Band, Gains, Model, Sampling, Task, certify};
use gp_core::{Posterior, Prior, Rows, unobserved};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Constant;
use plants::{FnPlant, Multisine, Recorder, SmoothDraw};
use rayon::prelude::*;

use crate::output::Output;
use crate::trial::{Outcome, Tally, closed_loop, task};

const F_SD: f64 = 2.0;
const G_MEAN: f64 = 6.0;
const G_SD: f64 = 1.0;
const LENGTHSCALE: f64 = 2.0;
const NOISE: f64 = 0.3;
const CASES: [(&str, Band, f64); 4] = [
    ("union", Band::Union, 0.01),
    ("calibrated", Band::Calibrated, 0.01),
    ("union", Band::Union, 0.2),
    ("calibrated", Band::Calibrated, 0.2),
];

/// Each case's name, δ and tally.
pub(super) fn run(output: &Output, quick: bool) -> Result<Vec<(String, f64, Tally)>> {
    let trials = (0..if quick { 10 } else { 1000 })
        .into_par_iter()
        .map(trial)
        .collect::<Result<Vec<_>>>()?;
    let tally = |(case, (name, _, delta)): (usize, &(&str, Band, f64))| {
        (format!("{name} {delta}"), *delta, Tally::new(trials.iter().map(|trial| trial[case])))
    };
    let cases: Vec<_> = CASES.iter().enumerate().map(tally).collect();
    output.table("drawn-plants", &Tally::COLUMNS, cases.iter().map(|case| case.2.row(&case.0)))?;
    Ok(cases)
}

fn trial(seed: u64) -> Result<Vec<Option<Outcome>>> {
    let (f, g) = (
        SmoothDraw::new(2, F_SD, LENGTHSCALE, 2 * seed),
        SmoothDraw::new(2, G_SD, LENGTHSCALE, 2 * seed + 1),
    );
    let plant = FnPlant::new(2, |x: &[f64]| f.at(x), |x: &[f64]| G_MEAN + g.at(x));
    // Closed-loop data, so the rows depend on the plant, as they do in practice.
    let dither = Multisine::new(0.5, 0.3..3.0, seed);
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        u[0] = 4.0 * (t.sin() - x[0]) + 1.5 * (t.cos() - x[1]) + dither.at(t)
    };
    let table = Recorder { seed, max_step: 0.02, ..Recorder::new(300, 0.04) }
        .table(&plant, policy, NOISE)?;

    let kernel = |sd| Kernel::isotropic(Profile::SquaredExponential, sd, LENGTHSCALE, 2);
    let prior = Prior::new(ControlAffineKernel::new(kernel(F_SD)?, vec![kernel(G_SD)?])?, NOISE)?;
    let prior = prior.with_means(vec![Arc::new(Constant(0.0)), Arc::new(Constant(G_MEAN))])?;
    let model =
        Model::new(vec![Posterior::new(prior, Rows::new(2, 1, table.x, table.u, table.y)?)?])?;

    let task = task(&["sin(t)"], Gains { gain: 20.0, lambda: 2.0 }, 3.0, Sampling::Continuous)?;
    let run = closed_loop(&plant, &model, &task)?;
    let outcome = |&(_, band, delta): &(&str, Band, f64)| {
        let verdict = certify(&model, &Task { band, delta, seed, ..task.clone() }, &unobserved)?;
        Ok(verdict.ok().map(|certificate| Outcome::new(&certificate, &run)))
    };
    CASES.iter().map(outcome).collect()
}
