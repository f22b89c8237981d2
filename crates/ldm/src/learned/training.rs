//! Fitted iteration of the LDM's operator, T G(s, a) = max{E(s, a), min G(s′, ·)}.

use rand::RngExt;
use rayon::prelude::*;

use super::adam::{Adam, BATCH};
use super::density::LearnedDensity;
use super::lanes::WIDEST;
use super::network::{Loss, Network, Tape};
use super::options::{NetworkOptions, Options, Stage};
use super::policy::Law;
use super::regression::{RATE, draw_batch};
use super::scale::{gather, thinned};
use super::search::Iterated;
use super::squash::Squash;
use super::stream::Stream;
use super::study::Study;
use super::transitions::{Ending, Transitions};
use crate::error::Error;

/// The learned backup is fitted to the best actions in at most this many states.
const MOST_STATES: usize = 30_000;
/// Any constant above the maximal LDM is a fixed point too, so the squashed W starts low.
const START: f32 = -0.5;
/// The share of the way to the trained network that the targets' network moves at each step.
const FOLLOW: f32 = 0.3;
/// Added to the squashed W at the end, so that errors fall mostly on the safe side. For three
/// Gaussian columns it is a tenth of a nat.
const MARGIN: f32 = 0.015;
/// W errs low, so a backup must push harder than it says. One is learned with each of these margins.
const PUSHES: [f32; 4] = [0.0, 0.012, 0.025, 0.045];

/// The network W, and the learned backups: `policy` networks that take the action with the least G.
pub(super) fn iterate(
    study: &Study,
    density: &LearnedDensity,
    clone: &Law,
    options: &Options,
    policy: NetworkOptions,
    progress: &(dyn Fn(Stage) -> Result<(), Error> + Sync),
) -> Result<(Network, Vec<Law>), Error> {
    let log = study.log.select(&study.training.episodes);
    let mut future = train(&log, density, clone, options, progress)?;
    let states = study.log.states_of(&thinned(study.training.modelled.clone(), MOST_STATES));
    let backup = |push| {
        let mut raised = future.clone();
        raised.raise(push);
        let iterated = Iterated::new(density, clone, &raised);
        let best = |states| iterated.search(states, &[0.5], &mut Tape::default()).actions;
        let actions: Vec<_> = states.chunks(BATCH * log.states).flat_map(best).collect();
        clone.refitted([&states, &actions], policy, &|| progress(Stage::Policy))
    };
    let backups = PUSHES.into_par_iter().map(backup).collect::<Result<_, _>>()?;
    future.raise(MARGIN);
    Ok((future, backups))
}

fn train(
    log: &Transitions,
    density: &LearnedDensity,
    clone: &Law,
    options: &Options,
    progress: &(dyn Fn(Stage) -> Result<(), Error> + Sync),
) -> Result<Network, Error> {
    let (squash, mut rng) = (Squash::of(density), Stream::Ldm.of(options.seed));
    let mut future = Network::new(log.width(), options.width.min(WIDEST), 1, &mut rng);
    future.raise(START);
    let inputs = density.scale.standardise(&log.pairs);
    let floor = squash.apply(density.quantiles[0] as f32);
    let mut heights = density.quadratics.energies(&inputs);
    heights.iter_mut().for_each(|energy| *energy = squash.apply(*energy) - floor);
    let stretches = stretches(log, &heights, options);
    // Thresholds cut through the rarest rows, so the rarest quarter fills half of each batch.
    let mut rare: Vec<_> = (0..log.len()).collect();
    rare.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
    rare.truncate(log.len().div_ceil(4));

    let (mut adam, mut tape) = (Adam::new(future.clone(), RATE, options.steps), Tape::default());
    for step in 0..options.steps {
        progress(Stage::Ldm { step })?;
        let mut batch = draw_batch(log.len(), &mut rng);
        batch[..BATCH / 2].fill_with(|| rare[rng.random_range(0..rare.len())]);
        let next = log.next_states(batch.iter().map(|&row| stretches[row].last));
        // Evenly spread phases keep the search's error from moving the whole batch one way.
        let start = rng.random_range(0.0..1000.0);
        let phases: [f64; 16] = std::array::from_fn(|turn| start + 8.0625 * turn as f64);
        let mut targets =
            Iterated::new(density, clone, &future).search(&next, &phases, &mut tape).values;
        for (target, row) in targets.iter_mut().zip(batch) {
            let Stretch { last, highest, weight } = stretches[row];
            let after = match log.endings[last] {
                Some(Ending::Failed) => Squash::FAILED,
                Some(Ending::Finished) => floor,
                Some(Ending::Cut) | None => target.min(Squash::FAILED),
            };
            *target = floor + highest.max(weight * (after - floor));
        }
        adam.step(&gather(&inputs, log.width(), &batch), &targets, Loss::Squared);
        for (slow, fast) in future.parameters.iter_mut().zip(&adam.network.parameters) {
            *slow += FOLLOW * (fast - *slow);
        }
    }
    Ok(future)
}

/// The recorded rows that follow a row, up to the lookahead.
#[derive(Clone, Copy)]
struct Stretch {
    last: usize,
    /// The highest of their heights, discounted.
    highest: f32,
    /// The discount on what follows the last.
    weight: f32,
}

/// A row's height is its squashed energy, above the lowest.
fn stretches(log: &Transitions, heights: &[f32], options: &Options) -> Vec<Stretch> {
    let continues: Vec<_> = (0..log.len()).map(|row| log.continues(row)).collect();
    let discount = options.discount as f32;
    let stretch = |first: usize| {
        let (mut last, mut highest, mut weight) = (first, 0f32, discount);
        while last + 1 < first + options.lookahead && continues[last] {
            last += 1;
            highest = highest.max(weight * heights[last]);
            weight *= discount;
        }
        Stretch { last, highest, weight }
    };
    (0..log.len()).map(stretch).collect()
}
