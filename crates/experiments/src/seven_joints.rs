//! An arm of seven joints, from a wrong URDF and a minute's log to a certificate.

use anyhow::Result;
use figures::Figure;
use flc_controller::{
    Certificate, Gains, Model, Sampling, Survey, Task, Trajectory, advise, certify,
};
use identify::{LogOptions, Robot, identify_arm};
use plants::SevenJointArm;
use rayon::prelude::*;
use rhogap::unobserved;

use crate::arm::tube;
use crate::output::Output;
use crate::trial::{Outcome, Tally, as_logged, pushed_loop, run_of, task};

const TOLERANCE: f64 = 0.01;

/// What became of one seed.
struct Trial {
    was_advised: bool,
    /// The certificate, and the true arm's run with no disturbance and with the certified one.
    found: Option<(Certificate, [Trajectory; 2])>,
}

pub(crate) fn run(output: &Output, quick: bool) -> Result<()> {
    let references = SevenJointArm::HOME
        .iter()
        .zip(5..)
        .map(|(home, rate)| format!("{home} + 0.4*sin({rate}*t/5)"));
    let references: Vec<String> = references.collect();
    let references: Vec<&str> = references.iter().map(String::as_str).collect();
    let base = task(&references, Gains { gain: 80.0, lambda: 80.0 }, 4.0, Sampling::Continuous)?;
    let base =
        Task { rigid_below: Some(5000.0), tolerance: vec![TOLERANCE; references.len()], ..base };
    let seeds = (0..if quick { 1 } else { 100 }).into_par_iter();
    let trials =
        seeds.map(|seed| trial(&Task { seed, ..base.clone() })).collect::<Result<Vec<_>>>()?;

    let outcome = |trial: &Trial, run: usize| {
        trial.found.as_ref().map(|(certificate, runs)| Outcome::new(certificate, &runs[run]))
    };
    let rows = trials.iter().enumerate().map(|(seed, trial)| {
        let [calm, pushed] = [0, 1].map(|run| outcome(trial, run));
        let violated = calm.zip(pushed).map(|(calm, pushed)| calm.violated || pushed.violated);
        (
            seed,
            trial.was_advised,
            calm.map(|o| o.bound),
            calm.map(|o| o.error),
            pushed.map(|o| o.error),
            violated,
        )
    });
    output.table(
        "seeds",
        &["seed", "advised", "bound", "true_error", "pushed_error", "violated"],
        rows,
    )?;
    let cases = ["undisturbed", "pushed"].into_iter().enumerate();
    let tallies = cases
        .map(|(run, case)| Tally::new(trials.iter().map(|trial| outcome(trial, run))).row(case));
    output.table("summary", &Tally::COLUMNS, tallies)?;
    let Some((certificate, [_, run])) = trials.iter().find_map(|trial| trial.found.as_ref()) else {
        return Ok(());
    };
    output.figure(
        "seven-joints",
        &Figure::grid(
            2,
            [1, 4].map(|joint| tube(certificate, run, joint).title(format!("Joint {}", joint + 1))),
        ),
    )
}

/// If the first log doesn't certify the task, the advised motion is recorded too.
fn trial(base: &Task) -> Result<Trial> {
    let rig = SevenJointArm::new(base.seed);
    let (robot, mut runs) = (Robot::from_urdf(rig.urdf())?, vec![run_of(rig.record(60.0)?)]);
    for was_advised in [false, true] {
        let Ok(fitted) =
            identify_arm(&robot, &runs, &LogOptions::default(), &unobserved)?.into_result()
        else {
            break;
        };
        let model = Model::identified(&fitted)?;
        let task = as_logged(base, &model);
        if let Ok(certificate) = certify(&model, &task, &unobserved)? {
            let run = |disturbance| {
                pushed_loop(&rig, &model, &task, SevenJointArm::HARDWARE, disturbance)
            };
            let runs = [run(&[])?, run(&certificate.disturbance)?];
            return Ok(Trial { was_advised, found: Some((certificate, runs)) });
        }
        let bandwidth_hz = fitted.sampling().map_or(1.0, |log| 0.5 * log.cutoff_hz);
        let advice = (!was_advised).then(|| {
            advise(&model, &task, &Survey { bandwidth_hz, ..Survey::default() }, &unobserved)
        });
        let Some(sweep) = advice.transpose()?.and_then(|advice| advice.sweep) else { break };
        let motion = |joint: usize, t| {
            sweep.swings[joint].derivative(0, t) + sweep.wobble[joint].derivative(0, t)
        };
        runs.push(run_of(rig.record_along(sweep.duration, motion)?));
    }
    Ok(Trial { was_advised: runs.len() > 1, found: None })
}
