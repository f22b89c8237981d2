//! One training seed: its data, its models, and episodes under each controller.

use std::ops::ControlFlow;

use anyhow::Result;
use ldm::learned::{
    Constraint, Ending, Ensemble, LearnedFilter, LearnedLdm, Limit, Method, Mpc, MpcOptions,
    NetworkOptions, Options, Transitions,
};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::ldm_worlds::Planned;

const MEMBERS: usize = 3;

/// A way to choose actions. A constraint's threshold is a percentile of the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Controller {
    /// With every default.
    Ldm(usize),
    /// With [`Method::Iteration`].
    Iterated(usize),
    Density(usize),
    Variance(usize),
    Unconstrained,
    Cloned,
}

impl Controller {
    pub(super) fn percentile(self) -> Option<usize> {
        match self {
            Self::Ldm(percentile)
            | Self::Iterated(percentile)
            | Self::Density(percentile)
            | Self::Variance(percentile) => Some(percentile),
            Self::Unconstrained | Self::Cloned => None,
        }
    }
}

pub(super) struct Models {
    pub(super) ldm: LearnedLdm,
    iterated: LearnedLdm,
    pub(super) dynamics: Ensemble,
    /// The ensemble's variance on the data, sorted.
    pub(super) variances: Vec<f64>,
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

fn filter(ldm: &LearnedLdm, percentile: usize) -> Result<LearnedFilter<'_>> {
    Ok(ldm.filter(ldm.density().threshold(percentile as f64 / 100.0)?))
}

impl Models {
    pub(super) fn fit(log: &Transitions, options: &Options) -> Result<Self> {
        let fit = |options: &Options| {
            anyhow::Ok(
                LearnedLdm::fit(log, options, |_| ControlFlow::Continue(()))?.into_result()?.0,
            )
        };
        let ldm = fit(options)?;
        let iterated = match ldm.method() {
            Method::Iteration => ldm.clone(),
            _ => fit(&Options { method: Some(Method::Iteration), ..options.clone() })?,
        };
        let network =
            NetworkOptions { width: options.width, steps: options.steps / 2, seed: options.seed };
        let dynamics =
            Ensemble::fit(log, MEMBERS, network, &numerics::unobserved)?.into_result()?;
        let mut variances = dynamics.values(log.pairs())?;
        variances.sort_unstable_by(f64::total_cmp);
        Ok(Self { ldm, iterated, dynamics, variances })
    }

    /// That of fitted iteration's mixture, since the default LDM may have only one Gaussian.
    fn energy(&self, percentile: usize) -> Result<f64> {
        Ok(self.iterated.density().threshold(percentile as f64 / 100.0)?.energy())
    }

    /// The `seed` fixes the start and the planner's samples, alike for every controller.
    pub(super) fn episode<W: Planned>(
        &self,
        world: &mut W,
        controller: Controller,
        seed: u64,
    ) -> Result<Episode> {
        let limit = |constraint, highest| Some(Limit { constraint, highest });
        let limit = match controller {
            Controller::Density(percentile) => {
                limit(self.iterated.density(), self.energy(percentile)?)
            }
            Controller::Variance(percentile) => {
                limit(&self.dynamics, self.variances[(self.variances.len() - 1) * percentile / 100])
            }
            _ => None,
        };
        let mut mpc =
            Mpc::new(&self.dynamics, self.ldm.policy(), MpcOptions { seed, ..W::PLANNER })?;
        world.restart(&mut ChaCha8Rng::seed_from_u64(seed));
        let (mut episode, mut pairs) = (Episode::default(), Vec::new());
        for left in (1..=W::STEPS).rev() {
            let state = world.state();
            let action = if controller == Controller::Cloned {
                self.ldm.policy().actions(&state)?
            } else {
                let decision = match controller {
                    Controller::Ldm(at) => mpc.act_within(&state, world, filter(&self.ldm, at)?)?,
                    Controller::Iterated(at) => {
                        mpc.act_within(&state, world, filter(&self.iterated, at)?)?
                    }
                    _ => mpc.act(&state, world, limit)?,
                };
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
        let (energies, rare) = (self.iterated.density().values(&pairs)?, self.energy(99)?);
        episode.rare_steps = energies.into_iter().filter(|&energy| energy > rare).count();
        Ok(episode)
    }
}
