//! The task's controller, simulated on plants drawn from the posterior.

mod arms;
mod batch;
mod influences;
pub(crate) mod outcome;
mod plants;

use numerics::quantile;
use rayon::prelude::*;

use crate::divergence::lost_beyond;
use crate::error::ControlError;
use crate::law::design::Design;
use crate::model::Model;
use crate::nearby::Nearby;
use crate::pace::Pace;
use crate::task::conditions::Conditions;
use crate::task::resolved::Task;
use batch::{Batch, Drawn, Setup};
use influences::Records;
use outcome::{BATCHES, Forecast, LANES, RUNS};
use plants::Plants;

/// `None` if the reference is undefined somewhere. The `task` must have been checked.
pub(crate) fn run(
    model: &Model,
    task: &Task,
    design: &Design,
    sources: &[Nearby],
    pace: &Pace,
) -> Result<Option<Forecast>, ControlError> {
    let conditions = Conditions::new(model, task)?;
    let plants = match model.arm() {
        Some(arm) => arms::draw(arm, task).map(|drawn| Drawn::Arms(arm, drawn)),
        None => Plants::draw(model, task, sources)?.map(Drawn::Anchored),
    };
    let Some(plants) = plants else { return Ok(None) };
    let task = &task.with_counted_limits(model);
    let setup = Setup::new(task, design, &conditions, plants, Records::new(task, &conditions))?;
    let batches = (0..BATCHES).into_par_iter().map(|batch| Batch::new(&setup, batch).run(pace));
    let mut batches = batches.collect::<Result<Vec<_>, _>>()?;

    batches[0].traces.iter_mut().for_each(|trace| model.add_origins(&mut trace.inputs));

    let runs = || (0..RUNS).map(|run| (&batches[run / LANES], run % LANES));
    let errors = |state: usize| runs().map(move |(batch, lane)| batch.errors[state].0[lane]);
    let lost = lost_beyond(model, &task.tracking, task.duration, &task.initial_error);
    let diverged = runs().filter(|(batch, lane)| {
        batch.errors.iter().step_by(model.order()).zip(&lost).any(|(e, lost)| e.0[*lane] > *lost)
    });
    let saturated = runs().filter(|(batch, lane)| batch.clipped.0[*lane] > 0.0);
    let states = 0..model.states();
    Ok(Some(Forecast {
        runs: RUNS,
        median_error: states.clone().map(|state| quantile(errors(state), 0.5)).collect(),
        error: states.map(|state| errors(state).fold(0.0, f64::max)).collect(),
        diverged: diverged.count() as f64 / RUNS as f64,
        saturated: saturated.count() as f64 / RUNS as f64,
        traces: std::mem::take(&mut batches[0].traces),
    }))
}
