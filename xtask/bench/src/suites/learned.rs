//! One step of fitted iteration and one of MPC, at the hopper's size and on one thread.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use ldm::learned::{
    Ensemble, LearnedLdm, Limit, Method, Mpc, MpcOptions, NetworkOptions, Options, Stage,
    Transitions,
};

use crate::data;
use crate::page::Outcome;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison};
use crate::timing::{Timed, time};

const STATES: usize = 11;
const PAIR: usize = STATES + 3;
const ROWS: usize = 20_000;
/// Steps are timed this many at a time, here and in Python.
const STEPS: usize = 10;

pub fn run(python: &mut Python) -> Outcome {
    let (log, next) = clusters()?;
    let mut times = Vec::new();
    let options =
        Options { method: Some(Method::Iteration), width: 128, steps: 1000, ..Options::default() };
    let (ldm, _) = LearnedLdm::fit(&log, &options, |stage| {
        times.extend(matches!(stage, Stage::Ldm { step: 500.. }).then(Instant::now));
        ControlFlow::Continue(())
    })?
    .into_result()?;
    let spans = times.windows(STEPS + 1).map(|run| (run[STEPS] - run[0]).as_secs_f64());
    let training = Timed { seconds: spans.fold(f64::INFINITY, f64::min), answer: Vec::new() };

    let network = NetworkOptions { width: 128, steps: 300, seed: 0 };
    let ensemble = Ensemble::fit(&log, 3, network, &gp_core::unobserved)?.into_result()?;
    let mut mpc = Mpc::new(&ensemble, ldm.policy(), MpcOptions::default())?;
    let limit = Limit { constraint: &ldm, highest: ldm.density().threshold(0.9)?.energy() };
    let task = |states: &[f64]| states.iter().step_by(STATES).sum();
    let planning = time(|| {
        let act = |pair: &[f64]| Ok(mpc.act(&pair[..STATES], &task, Some(limit))?.action[0]);
        log.pairs().chunks(PAIR).take(STEPS).map(act).collect()
    })?;

    let arguments = [
        ("stored", Argument::Value(serde_json::to_value(&ldm)?)),
        ("pairs", Argument::matrix(log.pairs(), PAIR)),
        ("successors", Argument::matrix(&next, STATES)),
    ];
    let mut row = |work, ours: Timed, job| {
        let theirs = python.time(job, &arguments)?.each_of(STEPS);
        anyhow::Ok(
            Row::new(work, ours.each_of(STEPS)).goal(2.0).yardstick("PyTorch", theirs.seconds),
        )
    };
    let rows = [
        row("A training step", training, "with_torch.train")?,
        row("An MPC step", planning, "with_torch.plan")?,
    ];
    Ok(Some(comparison(&rows).into()))
}

/// Pairs about 32 centres, whose states move a little with the first action. Also the next states.
fn clusters() -> Result<(Transitions, Vec<f64>)> {
    let (centres, noise) = (data::uniform(32 * PAIR, 3.0, 1), data::uniform(ROWS * PAIR, 1.0, 2));
    let (mut log, mut next) = (Transitions::new(STATES, PAIR - STATES)?, Vec::new());
    for (noise, centre) in noise.chunks(PAIR).zip(centres.chunks(PAIR).cycle()) {
        let pair: Vec<_> = noise.iter().zip(centre).map(|(noise, centre)| centre + noise).collect();
        next.extend(pair[..STATES].iter().map(|state| state + 0.1 * noise[STATES]));
        log.push(&pair[..STATES], &pair[STATES..], &next[next.len() - STATES..])?;
    }
    Ok((log, next))
}
