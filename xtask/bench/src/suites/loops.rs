//! Certificates, refusals and tuning for two coupled joints, and the forecast beside NumPy.

use std::f64::consts::TAU;

use anyhow::{Context, Result, ensure};
use flc_controller::{Model, Reference, Task, TaskSettings, certify, forecast, tune, unobserved};
use numerics::Plant;
use plants::{Hardware, Multisine, Pendulum, Recorder, TwoLinkArm};
use rhogap::{Clock, Data, Fit, FitSettings, LogOptions, Run};

use crate::page::Outcome;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison, duration, markdown, times, verdict};
use crate::timing::time;

/// The states at which NumPy draws its plants, as many as rhogap may take.
const ANCHORS: usize = 96;

pub fn run(python: &mut Python) -> Outcome {
    let pendulum = pendulum()?;
    let forecasts = [(200.0, 4.0), (1000.0, 10.0)]
        .map(|(rate, length)| beside_numpy(python, &pendulum, rate, length));
    let forecasts = forecasts.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(Some(format!("{}\n\n{}", two_joints()?, comparison(&forecasts)).into()))
}

fn model_of(
    plant: &dyn Plant,
    policy: impl FnMut(f64, &[f64], &mut [f64]),
    recorder: Recorder,
    hardware: Hardware,
) -> Result<Model> {
    let log = recorder.log(plant, policy, hardware)?;
    let run = Run {
        name: "log".into(),
        clock: Clock::Stamps(log.time),
        positions: log.positions,
        inputs: log.inputs,
    };
    let data = Data::from_runs(&[run], &LogOptions::default())?;
    Ok(Fit::new(&data, &FitSettings::default(), &unobserved)?.model()?)
}

fn settings(references: &[&str], gain: f64, lambda: f64, length: f64) -> TaskSettings {
    let reference = Reference::Formulas(references.iter().map(|&text| text.into()).collect());
    TaskSettings {
        duration: Some(length),
        gain: vec![gain],
        lambda: vec![lambda],
        rigid_below: Some(1000.0),
        ..TaskSettings::new(reference)
    }
}

fn two_joints() -> Result<String> {
    let dithers = [Multisine::new(2.5, 0.1..3.0, 0), Multisine::new(1.2, 0.1..3.0, 1)];
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        u.copy_from_slice(&[dithers[0].at(t) - 0.8 * x[1], dithers[1].at(t) - 0.3 * x[3]]);
    };
    let recorder = Recorder { max_step: 5e-3, ..Recorder::new(17_400, 0.01) };
    let hardware = Hardware { delay: 0.004, resolution: TAU / 16384.0, noise_sd: 0.0 };
    let model = model_of(&TwoLinkArm::default(), policy, recorder, hardware)?;
    let task = settings(&["0.4*sin(2*t)", "0.5*cos(2*t)"], 60.0, 30.0, 4.0).task(&model)?;
    let one = time(|| Ok(certify(&model, &task, &unobserved)??.error))?;

    let within = |share: f64| Task {
        tolerance: vec![share * one.answer[0], share * one.answer[2]],
        ..task.clone()
    };
    let mut lines = vec![["Certify".into(), duration(one.seconds), String::new(), String::new()]];
    let jobs = [
        ("Refuse half that bound", 0.5, false, 3.0),
        ("Refuse a twentieth of it", 0.05, false, 3.0),
        ("Tune for twice that bound", 2.0, true, 10.0),
        ("Tune for a twentieth of it, in vain", 0.05, true, 10.0),
    ];
    for (work, share, is_tuned, goal) in jobs {
        let task = within(share);
        let timed = time(|| {
            Ok(if is_tuned {
                tune(&model, &task, None, &unobserved)?.outcome
            } else {
                certify(&model, &task, &unobserved)?
            })
        })?;
        ensure!(timed.answer.is_ok() == (share > 1.0), "{work}: another answer");
        let ratio = timed.seconds / one.seconds;
        lines.push([
            work.into(),
            duration(timed.seconds),
            times(ratio),
            verdict(&format!("Within {goal}×"), ratio <= goal),
        ]);
    }
    Ok(markdown(["Two joints", "rhogap", "Over one certificate", "Goal"], lines))
}

fn pendulum() -> Result<Model> {
    let torque = Multisine::new(0.7, 0.1..6.0, 0);
    let hardware = Hardware { delay: 0.003, resolution: TAU / 8192.0, noise_sd: 0.0 };
    model_of(
        &Pendulum::default(),
        |t, _, u| u[0] = torque.at(t),
        Recorder::new(12_000, 0.005),
        hardware,
    )
}

/// NumPy is handed the model along the reference, which rhogap works out within its own time.
fn beside_numpy(python: &mut Python, model: &Model, rate: f64, length: f64) -> Result<Row> {
    let (gain, delay) = (40.0, 0.6 / rate);
    let task = TaskSettings {
        rate: Some(rate),
        delay: Some(delay),
        ..settings(&["0.5*sin(pi*t)"], gain, gain, length)
    };
    let task = task.task(model)?;
    let ours =
        time(|| Ok(forecast(model, &task, &unobserved)?.context("no forecast")?.median_error))?;

    let (posterior, shown) = (&model.posteriors()[0], &model.evidence().chains[0]);
    let is_friction = |(trend, _): &(gp_core::Trend, f64)| matches!(trend.shape, gp_core::Shape::Sign(_));
    let friction = posterior.trend_sizes().into_iter().find(is_friction).context("no friction")?.1;
    // For each hold: the position at its sample, and the reference, f, g and their slopes at its middle.
    let mut holds = Vec::new();
    for hold in 0..=(length * rate) as usize + 1 {
        let middle = task.tracking.state(3, (delay + (hold as f64 - 0.5) / rate).max(0.0));
        let mut means = [0.0; 2];
        posterior.means(&middle[..2], &mut means)?;
        means[0] -= friction * middle[1].signum();
        holds.push(task.tracking.state(1, hold as f64 / rate)[0]);
        holds.extend(
            [middle[1], middle[2]]
                .into_iter()
                .chain(means)
                .chain(posterior.mean_gradients(&middle[..2])?),
        );
    }
    let one_lap = (0..ANCHORS)
        .flat_map(|anchor| task.tracking.state(2, 2.0 * anchor as f64 / ANCHORS as f64));
    let anchors: Vec<f64> = one_lap.collect();
    let (joint, mut covariance) = (posterior.joint(&anchors)?, vec![0.0; 4 * ANCHORS * ANCHORS]);
    for (index, column) in covariance.chunks_exact_mut(2 * ANCHORS).enumerate() {
        joint.covariances(
            index / 2,
            &[f64::from(index % 2 == 0), f64::from(index % 2 == 1)],
            column,
        )?;
    }
    let (residuals, sensor) = shown.residuals.as_ref().zip(shown.sensor).context("no evidence")?;
    let (series, value) = (residuals.runs.concat(), |number: f64| Argument::Value(number.into()));
    let arguments = [
        ("holds", Argument::matrix(&holds, 9)),
        ("covariance", Argument::matrix(&covariance, 2 * ANCHORS)),
        ("residuals", Argument::Array(&series, vec![series.len()])),
        ("row_period", value(residuals.period_s)),
        ("friction", value(friction)),
        ("step", value(sensor.step)),
        ("rate", value(rate)),
        ("delay", value(delay)),
        ("gain", value(gain)),
    ];
    let theirs = python.time("with_numpy_loop.forecast", &arguments)?;
    let ratio = ours.answer[0] / theirs.answer[0];
    ensure!((0.85..1.15).contains(&ratio), "the median errors differ by a factor of {ratio}");
    let work = format!("The forecast, {length} s at {rate} Hz");
    Ok(Row::new(work, ours).yardstick("NumPy", theirs.seconds).goal(20.0))
}
