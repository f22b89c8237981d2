//! Rollouts of the continuous spiral under a filter, judged by the true density.

use ldm::spiral::{Data, Spiral};
use ldm::{Density, Error, GridLdm, Refusal, SafetyFilter, Threshold, Verdict};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// One minute.
const STEPS: usize = 600;

#[derive(Clone, Copy)]
pub(super) enum Policy {
    /// The largest action that makes the radius grow.
    Outward,
    /// Uniform over the range of actions.
    Random,
}

pub(super) struct Trial<'a> {
    data: Data,
    threshold: f64,
    ldm: &'a GridLdm,
    filter: SafetyFilter<'a>,
}

pub(super) struct Rollout {
    pub(super) states: Vec<(f64, f64)>,
    worst_excess: f64,
    fell_back: bool,
}

pub(super) struct Tally {
    /// Rollouts with any step above the threshold.
    pub(super) escapes: usize,
    /// Rollouts with any step over one nat above it.
    pub(super) far_escapes: usize,
    /// Rollouts with any step at which nothing was admitted.
    pub(super) fallbacks: usize,
    /// The highest energy met, less the threshold.
    pub(super) worst_excess: f64,
}

impl<'a> Trial<'a> {
    pub(super) fn new(data: Data, threshold: Threshold, ldm: &'a GridLdm) -> Result<Self, Refusal> {
        let filter = ldm.filter_without_guarantee(threshold).into_result()?;
        Ok(Self { data, threshold: threshold.energy(), ldm, filter })
    }

    /// Starts anywhere in the admitted set, with equal chance.
    pub(super) fn rollout(&self, policy: Policy, index: u64) -> Result<Rollout, Error> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        rng.set_stream(index);
        let mut state = [f64::MAX; 2];
        while self.ldm.state_value(&state)? > self.threshold {
            state = state.map(|_| rng.random_range(-10.0..10.0));
        }
        let spiral = Spiral::default();
        let mut rollout = Rollout { states: Vec::new(), worst_excess: f64::MIN, fell_back: false };
        for _ in 0..STEPS {
            let [x, y] = state;
            let mut action = match policy {
                Policy::Outward => [5f64.copysign(y)],
                Policy::Random => [rng.random_range(-5.0..5.0)],
            };
            rollout.fell_back |= self.filter.apply(&state, &mut action)? == Verdict::Fallback;
            let excess = self.data.energy(&[x, y, action[0]]) - self.threshold;
            rollout.worst_excess = rollout.worst_excess.max(excess);
            rollout.states.push((x, y));
            spiral.step(&[x, y], &action, &mut state);
        }
        Ok(rollout)
    }

    pub(super) fn tally(&self, policy: Policy, rollouts: u64) -> Result<Tally, Error> {
        let judge =
            |index| self.rollout(policy, index).map(|run| (run.worst_excess, run.fell_back));
        let runs: Vec<_> = (0..rollouts).into_par_iter().map(judge).collect::<Result<_, _>>()?;
        let over = |margin| runs.iter().filter(|(excess, _)| *excess > margin).count();
        Ok(Tally {
            escapes: over(0.0),
            far_escapes: over(1.0),
            fallbacks: runs.iter().filter(|(_, fell_back)| *fell_back).count(),
            worst_excess: runs.iter().map(|(excess, _)| *excess).fold(f64::MIN, f64::max),
        })
    }
}
