//! Machines with the imperfections of real ones, each at the rate and delay of its log, from a cold
//! start and through its encoder.

use anyhow::Result;
use flc_controller::{Certificate, Controller, Model, Reference, Task, TaskSettings, certify};
use identify::LogOptions;
use numerics::{quantile, unobserved};
use plants::{Rig, StandardRig};
use rayon::prelude::*;

use crate::output::Output;
use crate::trial::{Outcome, Tally, fit_by_default, from_log};

const SEED_COLUMNS: [&str; 13] = [
    "rig",
    "seed",
    "refusal",
    "bound",
    "forecast",
    "true_error",
    "position_over_tube",
    "speed_over_tube",
    "input_over_range",
    "model_share",
    "disturbance_share",
    "sampling_share",
    "sensor_share",
];

/// A certificate beside its rig.
struct Trial {
    outcome: Outcome,
    forecast: f64,
    /// The largest shares of their bounds that the position, the speed and the input reached.
    shares: [f64; 3],
    /// The shares of the position's bound that its causes take.
    causes: [f64; 4],
}

pub(super) fn run(output: &Output, quick: bool) -> Result<()> {
    let (mut summary, mut each) = (Vec::new(), Vec::new());
    for standard in StandardRig::all() {
        let seeds = (0..if quick { 4 } else { 100 }).into_par_iter();
        let trials = seeds.map(|seed| trial(&standard, seed)).collect::<Result<Vec<_>>>()?;
        let tally =
            Tally::new(trials.iter().map(|trial| trial.as_ref().ok().map(|trial| trial.outcome)));
        let median = |read: fn(&Trial) -> f64| quantile(trials.iter().flatten().map(read), 0.5);
        let ratio = median(|trial| trial.outcome.bound / trial.outcome.error);
        summary.push((tally.row(standard.name), median(|trial| trial.forecast), ratio));
        each.extend(trials.into_iter().zip(0..).map(|(trial, seed)| match trial {
            Ok(Trial { outcome, forecast, shares, causes }) => (
                standard.name,
                seed,
                String::new(),
                [outcome.bound, forecast, outcome.error],
                shares,
                causes,
            ),
            Err(reason) => {
                (standard.name, seed, reason, [f64::NAN; 3], [f64::NAN; 3], [f64::NAN; 4])
            }
        }));
    }
    let columns = [&Tally::COLUMNS[..], &["median_forecast", "median_bound_over_error"]].concat();
    output.table("rigs-seeds", &SEED_COLUMNS, each)?;
    output.table("rigs", &columns, summary)
}

/// The trial with every default, or why it was refused.
fn trial(
    StandardRig { rig, recording, task, .. }: &StandardRig,
    seed: u64,
) -> Result<Result<Trial, String>> {
    let Some(model) =
        fit_by_default(from_log(rig.record(recording, seed)?, &LogOptions::default()))?
    else {
        return Ok(Err("The log was refused.".into()));
    };
    let settings = TaskSettings {
        duration: Some(task.duration),
        gain: vec![task.gain],
        lambda: vec![task.lambda],
        seed,
        ..TaskSettings::new(Reference::Formulas(vec![task.reference.into()]))
    };
    let task = settings.task(&model)?;
    Ok(match certify(&model, &task, &unobserved)? {
        Ok(certificate) => Ok(against(&certificate, rig, &model, &task)?),
        Err(refusal) => Err(refusal.to_string()),
    })
}

fn against(certificate: &Certificate, rig: &Rig, model: &Model, task: &Task) -> Result<Trial> {
    let mut controller = Controller::for_task(model, task)?;
    let control = |position| controller.step(&[position]).map_or(f64::NAN, |inputs| inputs[0]);
    let range = certificate.input_range[0];
    let (mut error, mut shares) = (0.0_f64, [0.0_f64; 3]);
    let watch = |t: f64, position: f64, speed: f64, input: f64| {
        if t > rig.hardware.delay * (1.0 + 1e-9) {
            shares[2] = shares[2].max((input - range.mid()).abs() / (0.5 * range.width()));
        }
        let (desired, bounds) = (task.tracking.state(2, t), certificate.error_at(t));
        error = error.max((position - desired[0]).abs());
        for (state, x) in [position, speed].into_iter().enumerate() {
            shares[state] = shares[state].max((x - desired[state]).abs() / bounds[state]);
        }
    };
    let start = task.tracking.state(2, 0.0);
    let diverged = rig.run([start[0], start[1]], task.duration, task.seed, control, watch).is_err();
    let violated = diverged || shares.iter().any(|&share| share > 1.0);
    let outcome = Outcome { bound: certificate.error[0], error, violated };
    let parts = certificate.causes[0];
    let causes = [parts.model, parts.disturbance, parts.sampling, parts.state_error]
        .map(|part| part / outcome.bound);
    Ok(Trial { outcome, forecast: certificate.forecast.error[0], shares, causes })
}
