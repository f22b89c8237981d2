//! One training seed: its data, its models, and episodes under each controller.

use std::ops::ControlFlow;

use anyhow::Result;
use ldm::learned::{
    Constraint, Ending, Ensemble, LearnedLdm, Limit, Mpc, MpcOptions, NetworkOptions, Options,
    Summary, Transitions,
};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::world::{Settings, World};

const MEMBERS: usize = 3;

/// A way to choose actions. A constraint's threshold is a percentile of the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Controller {
    Ldm(usize),
    Density(usize),
    Variance(usize),
    Unconstrained,
    Cloned,
}

impl Controller {
    pub(super) fn percentile(self) -> Option<usize> {
        match self {
            Self::Ldm(percentile) | Self::Density(percentile) | Self::Variance(percentile) => {
                Some(percentile)
            }
            Self::Unconstrained | Self::Cloned => None,
        }
    }
}

pub(super) struct Models {
    pub(super) ldm: LearnedLdm,
    pub(super) dynamics: Ensemble,
    /// The ensemble's variance on the data, sorted.
    pub(super) variances: Vec<f64>,
    /// At the level 0.9.
    pub(super) held_out: Summary,
}

#[derive(Default)]
pub(super) struct Episode {
    /// The mean merit. It is 0 after a failure, and stays as it was after a finish.
    pub(super) reward: f64,
    pub(super) failed: bool,
    /// The steps whose density is below the data's first percentile.
    pub(super) rare_steps: usize,
    /// The steps at which no plan kept the limit.
    pub(super) infeasible_steps: usize,
    /// One point for each step.
    pub(super) trace: Vec<[f64; 2]>,
}

impl Models {
    pub(super) fn fit(log: &Transitions, settings: Settings, seed: u64) -> Result<Self> {
        let Settings { components: most_components, width, steps, lookahead, discount, .. } =
            settings;
        let options = Options { most_components, width, steps, lookahead, discount, seed };
        let (ldm, held_out) =
            LearnedLdm::fit(log, &options, |_| ControlFlow::Continue(()))?.into_result()?;
        let dynamics = Ensemble::fit(
            log,
            MEMBERS,
            NetworkOptions { width, steps, seed },
            &numerics::unobserved,
        )?
        .into_result()?;
        let mut variances = dynamics.values(log.pairs())?;
        variances.sort_unstable_by(f64::total_cmp);
        let held_out = held_out.summary(ldm.density().threshold(0.9)?);
        Ok(Self { ldm, dynamics, variances, held_out })
    }

    fn energy(&self, percentile: usize) -> Result<f64> {
        Ok(self.ldm.density().threshold(percentile as f64 / 100.0)?.energy())
    }

    /// The `seed` fixes the start and the planner's samples, alike for every controller.
    pub(super) fn episode<W: World>(
        &self,
        world: &mut W,
        controller: Controller,
        planner: MpcOptions,
        seed: u64,
    ) -> Result<Episode> {
        let limit = |constraint, highest| Some(Limit { constraint, highest });
        let limit = match controller {
            Controller::Ldm(percentile) => limit(&self.ldm, self.energy(percentile)?),
            Controller::Density(percentile) => limit(self.ldm.density(), self.energy(percentile)?),
            Controller::Variance(percentile) => {
                limit(&self.dynamics, self.variances[(self.variances.len() - 1) * percentile / 100])
            }
            Controller::Unconstrained | Controller::Cloned => None,
        };
        let mut mpc = Mpc::new(&self.dynamics, self.ldm.policy(), MpcOptions { seed, ..planner })?;
        world.restart(&mut ChaCha8Rng::seed_from_u64(seed));
        let (mut episode, mut pairs) = (Episode::default(), Vec::new());
        for left in (1..=W::STEPS).rev() {
            let state = world.state();
            let action = if controller == Controller::Cloned {
                self.ldm.policy().actions(&state)?
            } else {
                let decision = mpc.act(&state, world, limit)?;
                episode.infeasible_steps += usize::from(!decision.feasible);
                decision.action
            };
            pairs.extend(state.iter().chain(&action));
            let ending = world.step(&action);
            episode.trace.push(world.trace());
            episode.failed = ending == Some(Ending::Failed);
            let steps = if ending.is_none() {
                1
            } else if episode.failed {
                0
            } else {
                left
            };
            episode.reward += world.merit() * steps as f64 / W::STEPS as f64;
            if ending.is_some() {
                break;
            }
        }
        let (energies, rare) = (self.ldm.density().values(&pairs)?, self.energy(99)?);
        episode.rare_steps = energies.into_iter().filter(|&energy| energy > rare).count();
        Ok(episode)
    }
}
