//! One step of a learned LDM's filter, beside a filter on the distance to the fifth-nearest pair.

use std::ops::ControlFlow;

use anyhow::Result;
use ldm::learned::{Ending, LearnedLdm, Options, Transitions};
use plants::Lander;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::page::Outcome;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison};
use crate::timing::time;

const STATES: usize = 6;
const ACTIONS: usize = 2;
const PAIR: usize = STATES + ACTIONS;
const ROWS: usize = 40_000;
const EPISODE: usize = 500;
/// Steps are timed this many at a time.
const STEPS: usize = 100;

type State = [f64; STATES];
type Action = [f64; ACTIONS];

pub fn run(python: &mut Python) -> Outcome {
    let rows = [
        row("Linear", &record(linear_hover)?, python)?,
        row("With dead zones", &record(hover)?, python)?,
    ];
    Ok(Some(comparison(&rows).into()))
}

/// Half of the actions are as logged, and half are random.
fn row(name: &str, log: &Transitions, python: &mut Python) -> Result<Row> {
    let (ldm, _) =
        LearnedLdm::fit(log, &Options::default(), |_| ControlFlow::Continue(()))?.into_result()?;
    let filter = ldm.checked_filter(None)?.into_result()?;
    let (mut asked, mut rng) = (Vec::new(), ChaCha8Rng::seed_from_u64(2));
    for (step, pair) in log.pairs().chunks(PAIR).step_by(ROWS / STEPS - 1).take(STEPS).enumerate() {
        let action =
            |&logged: &f64| if step % 2 == 0 { logged } else { rng.random_range(-1.0..1.0) };
        asked.extend(pair[..STATES].iter().copied().chain(pair[STATES..].iter().map(action)));
    }
    let ours = time(|| {
        let step = |pair: &[f64]| {
            let mut action = [pair[STATES], pair[STATES + 1]];
            Ok(filter.apply(&pair[..STATES], &mut action).map(|_| action[0])?)
        };
        asked.chunks(PAIR).map(step).collect()
    })?;
    let arguments = [
        ("pairs", Argument::matrix(log.pairs(), PAIR)),
        ("asked", Argument::matrix(&asked, PAIR)),
        ("states", Argument::Value(STATES.into())),
    ];
    let theirs = python.time("with_scipy.neighbour_filter", &arguments)?.each_of(STEPS);
    let work = format!("{name}: a {} backup, {} steps ahead", ldm.method().name(), ldm.horizon());
    Ok(Row::new(work, ours.each_of(STEPS)).goal(10.0).yardstick("SciPy", theirs.seconds))
}

/// A lander whose engines answer in proportion, about its hover.
fn linear_hover([x, y, vx, vy, angle, spin]: State, [main, side]: Action) -> State {
    let slopes = [vx, vy, -10.0 * angle + 2.4 * side, 8.7 * (main - 0.14), spin, -5.0 * side];
    std::array::from_fn(|at| [x, y, vx, vy, angle, spin][at] + 0.06 * slopes[at])
}

fn hover([x, y, vx, vy, angle, spin]: State, action: Action) -> State {
    let mut lander = Lander { position: [x, y], velocity: [vx, vy], angle, spin };
    (0..3).for_each(|_| lander.step(action));
    let Lander { position: [x, y], velocity: [vx, vy], angle, spin } = lander;
    [x, y, vx, vy, angle, spin]
}

/// A noisy pilot holds the lander at the origin.
fn record(step: fn(State, Action) -> State) -> Result<Transitions> {
    let (mut log, mut rng) = (Transitions::new(STATES, ACTIONS)?, ChaCha8Rng::seed_from_u64(1));
    for _ in 0..ROWS / EPISODE {
        let mut state = [0.0; STATES];
        for _ in 0..EPISODE {
            let [x, y, vx, vy, angle, spin] = state;
            let law = [0.3 - 0.5 * (y + vy), 6.0 * (angle - 0.15 * (vx + 0.5 * x)) + 2.0 * spin];
            let action =
                law.map(|a| (a + 0.3 * rng.sample::<f64, _>(StandardNormal)).clamp(-1.0, 1.0));
            let next = step(state, action);
            log.push(&std::mem::replace(&mut state, next), &action, &next)?;
        }
        log.end_episode(Ending::Cut);
    }
    Ok(log)
}
