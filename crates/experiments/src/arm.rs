//! A two-link arm, from a raw log of two angles and two torques to a certificate.

use std::f64::consts::TAU;
use std::time::Instant;

use anyhow::Result;
use figures::{Colour, Figure, Layer, Panel};
use flc_controller::{Certificate, Gains, Sampling, Task, Trajectory, certify};
use identify::LogOptions;
use plants::{Hardware, Multisine, RawLog, Recorder, TwoLinkArm};
use rhogap::unobserved;

use crate::output::Output;
use crate::trial::{Outcome, Tally, as_logged, fit_by_default, from_log, pushed_loop, task};

/// 14-bit encoders and a late input, in the log and in the run.
const HARDWARE: Hardware = Hardware { delay: 0.004, resolution: TAU / 16384.0, noise_sd: 0.0 };

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    let arm = TwoLinkArm::default();
    let base = task(
        &["0.4*sin(2*t)", "0.5*cos(2*t)"],
        Gains { gain: 30.0, lambda: 15.0 },
        4.0,
        Sampling::Continuous,
    )?;
    let (mut outcomes, mut rows, mut shown) = (Vec::new(), Vec::new(), None);
    let seeds = if quick { 1 } else { 100 };
    // One at a time, so that each is timed on all the cores.
    for seed in 0..seeds {
        let log = record(&arm, seed)?;
        let started = Instant::now();
        let mut found = None;
        if let Some(model) = fit_by_default(from_log(log, &LogOptions::default()))? {
            let task = Task { seed, rigid_below: Some(100.0), ..as_logged(&base, &model) };
            found = certify(&model, &task, &unobserved)?
                .ok()
                .map(|certificate| (certificate, model, task));
        }
        let seconds = started.elapsed().as_secs_f64();
        let mut outcome = None;
        if let Some((certificate, model, task)) = found {
            let run = pushed_loop(&arm, &model, &task, HARDWARE, &certificate.disturbance)?;
            outcome = Some(Outcome::new(&certificate, &run));
            shown.get_or_insert((certificate, run));
        }
        rows.push((
            seed,
            outcome.map(|o| o.bound),
            outcome.map(|o| o.error),
            outcome.map(|o| o.violated),
            seconds,
        ));
        outcomes.push(outcome);
    }
    output.table(
        "seeds",
        &["seed", "bound", "true_error", "violated", "seconds_to_fit_and_certify"],
        rows,
    )?;
    output.table(
        "summary",
        &Tally::COLUMNS,
        [Tally::new(outcomes.into_iter()).row("two-link arm")],
    )?;
    shown.map_or(Ok(()), |(certificate, run)| {
        output.figure(
            "arm",
            &Figure::grid(
                2,
                [0, 1].map(|joint| {
                    tube(&certificate, &run, joint).title(["Shoulder", "Elbow"][joint])
                }),
            ),
        )
    })
}

/// 30 s at 100 Hz under light feedback and a multisine.
fn record(arm: &TwoLinkArm, seed: u64) -> Result<RawLog> {
    let dithers =
        [Multisine::new(2.5, 0.1..3.0, 2 * seed), Multisine::new(1.2, 0.1..3.0, 2 * seed + 1)];
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        u[0] = dithers[0].at(t) - 0.8 * x[1];
        u[1] = dithers[1].at(t) - 0.3 * x[3];
    };
    Ok(Recorder { seed, max_step: 5e-3, ..Recorder::new(3000, 0.01) }.log(arm, policy, HARDWARE)?)
}

pub(crate) fn tube(certificate: &Certificate, run: &Trajectory, joint: usize) -> Panel {
    let bounds = run
        .times
        .iter()
        .map(|&t| (t, 1e3 * certificate.error_at(t)[2 * joint]))
        .map(|(t, bound)| (t, -bound, bound));
    let errors = run
        .times
        .iter()
        .zip(run.errors.chunks_exact(certificate.error.len()))
        .map(|(&t, errors)| (t, 1e3 * errors[2 * joint]));
    Panel::new("time (s)", "angle error (mrad)")
        .layer(Layer::band(bounds).colour(Colour::Blue).label("certified"))
        .layer(Layer::line(errors).colour(Colour::Vermilion).label("true arm"))
}
