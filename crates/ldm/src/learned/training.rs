//! Fitted iteration of the LDM's operator, T G(s, a) = max{E(s, a), min G(s′, ·)}.

use std::ops::ControlFlow;

use rand::{Rng, RngExt};

use super::adam::{Adam, BATCH};
use super::model::Squash;
use super::network::{Network, Tape};
use super::regression::draw_batch;
use super::scale::gather;
use super::{
    ClonedPolicy, Ending, HeldOut, LearnedDensity, LearnedLdm, NetworkOptions, Stream, Transitions,
    require_between,
};
use crate::error::{Error, require};

const POLICY_WIDTH: usize = 64;
/// Any constant above the maximal LDM is a fixed point too, so the squashed W starts low.
const START: f32 = -0.5;
const RATE: f32 = 5e-3;
/// The share of the way to the trained network that the targets' network moves at each step.
const FOLLOW: f32 = 0.3;
/// Added to the squashed W at the end, so that errors fall mostly on the safe side. For three
/// Gaussian columns it is a tenth of a nat.
const MARGIN: f32 = 0.015;

/// How to fit a [`LearnedLdm`].
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The largest mixture to try.
    pub most_components: usize,
    /// The units in each of the network's two hidden layers.
    pub width: usize,
    /// The steps of Adam, each on 256 rows. The cloned policy gets as many.
    pub steps: usize,
    /// Targets follow the recorded episode for this many steps before they take the best action.
    /// With 1, G estimates the maximal LDM. More carries danger back faster, but holds G to what
    /// the data's own policy did, so less is admitted.
    pub lookahead: usize,
    /// γ: each step shrinks later energies by this factor, towards the lowest in the data. Under
    /// unbounded noise every run strays in the end, so at 1 a long training admits less and less.
    /// Below 1, some irrecoverable pairs are admitted.
    pub discount: f64,
    /// Fixes every random choice.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { most_components: 64, width: 64, steps: 8000, lookahead: 1, discount: 1.0, seed: 0 }
    }
}

/// What a fit is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Fit a mixture.
    Density {
        /// Its size.
        components: usize,
    },
    /// Clone the policy.
    Policy,
    /// Take one step of the LDM's training.
    Ldm {
        /// The steps taken so far.
        step: usize,
    },
    /// Score the held-out rows.
    Check,
}

impl LearnedLdm {
    /// Fits the density, the cloned policy and the LDM to about 85% of the `log`, and checks them on
    /// the rest. `progress` may stop the fit.
    pub fn fit(
        log: &Transitions,
        options: &Options,
        mut progress: impl FnMut(Stage) -> ControlFlow<()>,
    ) -> Result<(Self, HeldOut), Error> {
        let &Options { most_components, width, steps, lookahead, discount, seed } = options;
        NetworkOptions { width, steps, seed }.validate()?;
        require_between("the largest mixture", most_components, 1..=1024, "from 1 to 1024")?;
        require_between("the lookahead", lookahead, 1..=1000, "from 1 to 1000")?;
        require(
            discount > 0.0 && discount <= 1.0,
            "the discount",
            discount,
            "above 0 and at most 1",
        )?;
        log.require_enough()?;
        let mut progress = |stage| progress(stage).continue_value().ok_or(Error::Interrupted);

        let (training, held_out) = log.split(seed);
        let (density, trials) = LearnedDensity::fit(&training, &held_out, options, &mut progress)?;
        progress(Stage::Policy)?;
        let policy =
            ClonedPolicy::of(&training, NetworkOptions { width: POLICY_WIDTH, steps, seed });
        let mut rng = Stream::Ldm.of(seed);
        let future = Network::new(log.width(), width, 1, &mut rng);
        let mut ldm = Self { squash: Squash::of(&density), density, policy, future };
        ldm.future.raise(START);
        ldm.train(&training, options, &mut rng, &mut progress)?;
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
        progress: &mut impl FnMut(Stage) -> Result<(), Error>,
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
            let next = gather(&log.next, log.states, &batch.map(|row| stretches[row].last));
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
