//! The latency of a control step: the input, and the variances at the same state.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use flc_controller::{Controller, Gains, Model, Spline, Tracking};
use gp_core::{Posterior, Solver};
use numerics::Constant;
use plants::PaperPlant;

use crate::data::{self, Case};
use crate::page::Outcome;
use crate::python::Python;
use crate::table::{duration, markdown};

pub fn run(_: &mut Python) -> Outcome {
    let case = Case::paper()?;
    let means = [0.0, PaperPlant::PRIOR_G].map(|mean| Arc::new(Constant(mean)) as _);
    let prior = case.prior()?.with_means(means.into())?;
    let table = PaperPlant::training_data(0);
    let rows = gp_core::Rows::new(2, 1, table.x, table.u, table.y)?;
    let mut lines = Vec::new();
    for (solver, steps) in [(Solver::Automatic, 200_000), (Solver::Dense, 20_000)] {
        let posterior = Posterior::with_solver(prior.clone(), rows.clone(), solver)?;
        let factor = data::factor(&posterior);
        let seconds = latencies(posterior, steps)?;
        let quantile = |share: f64| duration(seconds[(share * steps as f64) as usize]);
        lines.push([factor, steps.to_string(), quantile(0.5), quantile(0.999)]);
    }
    Ok(Some(markdown(["Factor", "Steps", "Median", "99.9th percentile"], lines).into()))
}

/// Sorted, along the reference 2 sin t.
fn latencies(posterior: Posterior, steps: usize) -> Result<Vec<f64>> {
    let times: Vec<f64> = (0..=100).map(|k| 0.1 * f64::from(k)).collect();
    let positions: Vec<f64> = times.iter().map(|t| 2.0 * t.sin()).collect();
    let reference = Arc::new(Spline::new(&times, &positions, 2)?);
    let (mut workspace, model) = (posterior.workspace(), Model::new(vec![posterior])?);
    let tracking = Tracking::single(reference, Gains { gain: 40.0, lambda: 1.0 });
    let mut controller = Controller::new(&model, tracking)?;
    let mut seconds = Vec::with_capacity(steps);
    for step in 0..steps {
        let t = 10.0 * step as f64 / steps as f64;
        let (x, start) = ([2.0 * t.sin(), 2.0 * t.cos()], Instant::now());
        let input = controller.input(t, &x)?;
        black_box(model.posteriors()[0].predict_into(&x, &mut workspace)?.sd_at(input));
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds)
}
