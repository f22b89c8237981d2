//! Fitted iteration of the LDM's operator, T G(s, a) = max{E(s, a), min G(s′, ·)}.

use std::ops::ControlFlow;

use rand::{Rng, RngExt};

use super::adam::{Adam, BATCH};
use super::density::LearnedDensity;
use super::held_out::HeldOut;
use super::model::{LearnedLdm, Squash};
use super::network::{Network, Tape};
use super::options::{NetworkOptions, Options, Stage};
use super::policy::ClonedPolicy;
use super::regression::{RATE, draw_batch};
use super::scale::gather;
use super::stream::Stream;
use super::transitions::{Ending, Transitions};
use crate::error::Error;
use crate::outcome::Outcome;

/// The cloned policy only starts the search over actions, so a small network will do.
const POLICY_WIDTH: usize = 64;
/// Any constant above the maximal LDM is a fixed point too, so the squashed W starts low.
const START: f32 = -0.5;
/// The share of the way to the trained network that the targets' network moves at each step.
const FOLLOW: f32 = 0.3;
/// Added to the squashed W at the end, so that errors fall mostly on the safe side. For three
/// Gaussian columns it is a tenth of a nat.
const MARGIN: f32 = 0.015;

impl LearnedLdm {
    /// Fits the density, the cloned policy and the LDM to about 85% of the `log`, and checks them on
    /// the rest. A log that is too short is refused. `progress` may stop the fit.
    pub fn fit(
        log: &Transitions,
        options: &Options,
        mut progress: impl FnMut(Stage) -> ControlFlow<()>,
    ) -> Result<Outcome<(Self, HeldOut)>, Error> {
        options.validate()?;
        if let Some(refusal) = log.too_short() {
            return Ok(Outcome::Refused(refusal));
        }
        let mut progress = |stage| progress(stage).continue_value().ok_or(Error::Interrupted);
        Self::learn(log, options, &mut progress).map(Outcome::Accepted)
    }

    /// Not generic, so that callers don't each compile the training again.
    fn learn(
        log: &Transitions,
        options: &Options,
        progress: &mut dyn FnMut(Stage) -> Result<(), Error>,
    ) -> Result<(Self, HeldOut), Error> {
        let &Options { width, steps, seed, .. } = options;
        let (training, held_out) = log.split(seed);
        let (density, trials) = LearnedDensity::fit(&training, &held_out, options, progress)?;
        let cloning = NetworkOptions { width: POLICY_WIDTH, steps, seed };
        let policy = ClonedPolicy::of(&training, cloning, &mut || progress(Stage::Policy))?;
        let mut rng = Stream::Ldm.of(seed);
        let future = Network::new(log.width(), width, 1, &mut rng);
        let mut ldm = Self { squash: Squash::of(&density), density, policy, future };
        ldm.future.raise(START);
        ldm.train(&training, options, &mut rng, progress)?;
        ldm.future.raise(MARGIN);

        progress(Stage::Check)?;
        let held_out = HeldOut::new(&ldm, &held_out, trials)?;
        Ok((ldm, held_out))
    }

    fn train(
        &mut self,
        log: &Transitions,
        options: &Options,
        rng: &mut impl Rng,
        progress: &mut dyn FnMut(Stage) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let inputs = self.density.scale.standardise(&log.pairs);
        let floor = self.squash.apply(self.density.quantiles[0] as f32);
        let mut heights = self.density.quadratics.energies(&inputs);
        heights.iter_mut().for_each(|energy| *energy = self.squash.apply(*energy) - floor);
        let stretches = stretches(log, &heights, options);
        // Thresholds cut through the rarest rows, so the rarest quarter fills half of each batch.
        let mut rare: Vec<_> = (0..log.len()).collect();
        rare.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
        rare.truncate(log.len() / 4);

        let (mut adam, mut tape) =
            (Adam::new(self.future.clone(), RATE, options.steps), Tape::default());
        for step in 0..options.steps {
            progress(Stage::Ldm { step })?;
            let mut batch = draw_batch(log.len(), rng);
            batch[..BATCH / 2].fill_with(|| rare[rng.random_range(0..rare.len())]);
            let next = log.next_states(batch.iter().map(|&row| stretches[row].last));
            // Evenly spread phases keep the search's error from moving the whole batch one way.
            let start = rng.random_range(0.0..1000.0);
            let phases: [f64; 16] = std::array::from_fn(|turn| start + 8.0625 * turn as f64);
            let mut targets = self.search(&next, &phases, &mut tape).values;
            for (target, row) in targets.iter_mut().zip(batch) {
                let Stretch { last, highest, weight } = stretches[row];
                let after = match log.endings[last] {
                    Some(Ending::Failed) => Squash::FAILED,
                    Some(Ending::Finished) => floor,
                    Some(Ending::Cut) | None => target.min(Squash::FAILED),
                };
                *target = floor + highest.max(weight * (after - floor));
            }
            adam.step(&gather(&inputs, log.width(), &batch), &targets);
            for (slow, fast) in self.future.parameters.iter_mut().zip(&adam.network.parameters) {
                *slow += FOLLOW * (fast - *slow);
            }
        }
        Ok(())
    }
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
