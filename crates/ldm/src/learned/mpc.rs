//! Model-predictive control by sampling, under any constraint on state-action pairs.

use std::borrow::Cow;

use numerics::check;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::constraint::Constraint;
use super::ensemble::Ensemble;
use super::filter::LearnedFilter;
use super::network::Tape;
use super::policy::Policy;
use super::stream::Stream;
use crate::error::{Error, check_finite};

/// Whole plans are checked this many at a time.
const GROUP: usize = 4;

/// A constraint with its threshold.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    /// What is limited.
    pub constraint: &'a dyn Constraint,
    /// The highest value that any step of a plan may have.
    pub highest: f64,
}

/// What a plan is for. Any `Fn(&[f64]) -> f64` is a task that never ends.
pub trait Task {
    /// The reward of a plan, from the row-major states that its steps lead to.
    fn reward(&self, states: &[f64]) -> f64;

    /// Whether a plan stops on reaching this state. Its later steps aren't rewarded or checked.
    fn ends(&self, _state: &[f64]) -> bool {
        false
    }
}

impl<F: Fn(&[f64]) -> f64> Task for F {
    fn reward(&self, states: &[f64]) -> f64 {
        self(states)
    }
}

/// The sampler and its budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MpcOptions {
    /// The plans tried at each step.
    pub candidates: usize,
    /// The steps in a plan.
    pub horizon: usize,
    /// The widest offsets' deviation, as a share of each action's range in the data.
    pub reach: f64,
    /// The share of its offset that a plan keeps from one step to the next.
    pub persistence: f64,
    /// Fixes the offsets.
    pub seed: u64,
}

impl Default for MpcOptions {
    fn default() -> Self {
        Self { candidates: 24, horizon: 16, reach: 0.25, persistence: 1.0, seed: 0 }
    }
}

/// The first step of the chosen plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// The action to take.
    pub action: Vec<f64>,
    /// Whether the plan keeps the limit. If none does, the one that breaks it least is chosen.
    pub feasible: bool,
}

/// A planner whose candidates are a policy plus an offset, rolled out on the ensemble.
///
/// One offset is zero, one is the last step's choice, and the rest are Gaussian with deviations
/// spread evenly up to the reach.
pub struct Mpc<'a> {
    dynamics: Cow<'a, Ensemble>,
    policy: Cow<'a, Policy>,
    options: MpcOptions,
    rng: ChaCha8Rng,
    last_offset: Vec<f64>,
    tape: Tape,
}

/// One candidate's row-major pairs, and the states that they lead to.
struct Plan {
    candidate: usize,
    pairs: Vec<f64>,
    states: Vec<f64>,
    ended: bool,
    reward: f64,
}

impl<'a> Mpc<'a> {
    /// A planner for one episode.
    pub fn new(
        dynamics: &'a Ensemble,
        policy: &'a Policy,
        options: MpcOptions,
    ) -> Result<Self, Error> {
        let MpcOptions { candidates, horizon, reach, persistence, seed } = options;
        check::require(
            (1..=16_384).contains(&candidates),
            "the number of candidates",
            candidates as f64,
            "from 1 to 16384",
        )?;
        check::require(
            (1..=1000).contains(&horizon),
            "the horizon",
            horizon as f64,
            "from 1 to 1000",
        )?;
        check::require((0.0..=100.0).contains(&reach), "the reach", reach, "from 0 to 100")?;
        check::require(
            (0.0..=1.0).contains(&persistence),
            "the persistence",
            persistence,
            "from 0 to 1",
        )?;
        let (states, actions) = dynamics.shape();
        check::count("states in the policy", states, policy.shape().0)?;
        check::count("actions in the policy", actions, policy.shape().1)?;
        let (rng, last_offset) = (Stream::Planner.of(seed), vec![0.0; actions]);
        let (dynamics, policy) = (Cow::Borrowed(dynamics), Cow::Borrowed(policy));
        Ok(Self { dynamics, policy, options, rng, last_offset, tape: Tape::default() })
    }

    /// The same planner, with its own copies of the ensemble and the policy.
    pub fn into_owned(self) -> Mpc<'static> {
        let Self { dynamics, policy, options, rng, last_offset, tape } = self;
        let (dynamics, policy) =
            (Cow::Owned(dynamics.into_owned()), Cow::Owned(policy.into_owned()));
        Mpc { dynamics, policy, options, rng, last_offset, tape }
    }

    /// Chooses the plan of highest reward among those that keep the `limit`.
    pub fn act(
        &mut self,
        state: &[f64],
        task: &impl Task,
        limit: Option<Limit>,
    ) -> Result<Decision, Error> {
        let (plans, offsets) = self.plans(state, task)?;
        let (plan, feasible) = match limit {
            Some(limit) => choose(&plans, state.len() + self.last_offset.len(), limit)?,
            None => (&plans[0], true),
        };
        Ok(self.follow(plan, &offsets, feasible))
    }

    /// Chooses among the plans whose first action the `filter` admits: the one of highest reward that
    /// stays in the dense set, or else the one that leaves it least. If there is none, it takes the
    /// filter's fallback, and the decision isn't feasible.
    ///
    /// G already looks ahead, so this is much faster than a [`Limit`] on G at every step.
    pub fn act_within(
        &mut self,
        state: &[f64],
        task: &impl Task,
        filter: LearnedFilter,
    ) -> Result<Decision, Error> {
        let ((plans, offsets), (n, m)) = (self.plans(state, task)?, self.policy.shape());
        check::count("states in the LDM", n, filter.ldm.shape().0)?;
        check::count("actions in the LDM", m, filter.ldm.shape().1)?;
        let pairs: Vec<_> = plans.iter().map(|plan| plan.pairs.as_slice()).collect();
        let mut energies = filter.ldm.density().values(&pairs.concat())?.into_iter();
        let worst = |plan: &Plan| {
            let own = energies.by_ref().take(plan.pairs.len() / (n + m));
            own.fold(filter.threshold.energy(), |worst, energy| {
                worst.max(energy.min(f64::INFINITY))
            })
        };
        let mut ranked: Vec<_> = plans.iter().map(worst).zip(&plans).collect();
        // The sort is stable, so plans in the dense set stay in order of reward.
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, plan) in ranked {
            if filter.admits(state, &plan.pairs[n..n + m])? {
                return Ok(self.follow(plan, &offsets, true));
            }
        }
        self.last_offset.fill(0.0);
        Ok(Decision { action: filter.ldm.best_pairs(state)?.split_off(n), feasible: false })
    }

    /// New plans, from the highest reward down, and their row-major offsets.
    fn plans(&mut self, state: &[f64], task: &impl Task) -> Result<(Vec<Plan>, Vec<f64>), Error> {
        check::count("states", self.policy.shape().0, state.len())?;
        check_finite("the state", state, state.len())?;
        let offsets = self.draw_offsets();
        let mut plans = self.roll_out(state, &offsets, task);
        plans.sort_by(|a, b| b.reward.total_cmp(&a.reward));
        Ok((plans, offsets))
    }

    fn follow(&mut self, plan: &Plan, offsets: &[f64], feasible: bool) -> Decision {
        let (n, m) = self.policy.shape();
        self.last_offset.copy_from_slice(&offsets[plan.candidate * m..][..m]);
        Decision { action: plan.pairs[n..n + m].to_vec(), feasible }
    }

    fn draw_offsets(&mut self) -> Vec<f64> {
        let MpcOptions { candidates, reach, persistence, .. } = self.options;
        let mut offsets = vec![0.0; self.last_offset.len()];
        offsets.extend(self.last_offset.iter().map(|offset| offset * persistence));
        for candidate in 2..candidates {
            let share = reach * (candidate - 1) as f64 / (candidates - 2) as f64;
            offsets.extend(self.policy.law.ranges.iter().map(|[least, most]| {
                share * (most - least) * self.rng.sample::<f64, _>(StandardNormal)
            }));
        }
        offsets
    }

    fn roll_out(&mut self, start: &[f64], offsets: &[f64], task: &impl Task) -> Vec<Plan> {
        let MpcOptions { candidates, horizon, persistence, .. } = self.options;
        let (n, m) = self.policy.shape();
        let empty = |candidate| Plan {
            candidate,
            pairs: Vec::with_capacity(horizon * (n + m)),
            states: Vec::with_capacity(horizon * n),
            ended: false,
            reward: 0.0,
        };
        let mut plans: Vec<_> = (0..candidates).map(empty).collect();
        let (mut states, mut offsets) = (start.repeat(candidates), offsets.to_vec());
        let mut pairs = Vec::with_capacity(candidates * (n + m));
        for _ in 0..horizon {
            let actions = self.policy.act(&states, &mut self.tape);
            pairs.clear();
            for ((state, action), by) in
                states.chunks(n).zip(actions.chunks(m)).zip(offsets.chunks(m))
            {
                self.policy.law.push_pair(state, action, by, &mut pairs);
            }
            states = self.dynamics.step(&pairs, &mut self.tape);
            for (plan, (pair, state)) in
                plans.iter_mut().zip(pairs.chunks(n + m).zip(states.chunks(n)))
            {
                if !plan.ended {
                    plan.pairs.extend_from_slice(pair);
                    plan.states.extend_from_slice(state);
                    plan.ended = task.ends(state);
                }
            }
            offsets.iter_mut().for_each(|offset| *offset *= persistence);
        }
        for plan in &mut plans {
            // A reward of NaN ranks last.
            plan.reward = task.reward(&plan.states).max(f64::NEG_INFINITY);
        }
        plans
    }
}

/// The first of the `plans` that keeps the limit, or else the one whose worst step is lowest.
///
/// Any one step bounds a plan's worst from below, and the last step is often the worst. So all the
/// last steps are checked together, and a whole plan only while it can still win.
fn choose<'p>(plans: &'p [Plan], width: usize, limit: Limit) -> Result<(&'p Plan, bool), Error> {
    check::require(!limit.highest.is_nan(), "the limit", limit.highest, "a number")?;
    let values = |pairs: &[f64]| {
        let mut values = limit.constraint.values(pairs)?;
        check::count("values of the constraint", pairs.len() / width, values.len())?;
        values.iter_mut().for_each(|value| *value = value.min(f64::INFINITY));
        Ok::<_, Error>(values)
    };
    let lasts = plans.iter().flat_map(|plan| &plan.pairs[plan.pairs.len() - width..]);
    let floors = values(&lasts.copied().collect::<Vec<_>>())?;
    let mut order: Vec<_> = (0..plans.len()).collect();
    // The sort is stable, so plans that may be feasible stay in order of reward.
    order.sort_by(|&a, &b| floors[a].max(limit.highest).total_cmp(&floors[b].max(limit.highest)));

    let (mut chosen, mut lowest) = (order[0], f64::INFINITY);
    for group in order.chunks(GROUP) {
        if floors[group[0]] >= lowest {
            break;
        }
        let pairs: Vec<_> = group.iter().map(|&at| plans[at].pairs.as_slice()).collect();
        let mut values = values(&pairs.concat())?.into_iter();
        for (&at, pairs) in group.iter().zip(pairs) {
            let worst = values.by_ref().take(pairs.len() / width).fold(f64::NEG_INFINITY, f64::max);
            if worst <= limit.highest {
                return Ok((&plans[at], true));
            }
            if worst < lowest {
                (chosen, lowest) = (at, worst);
            }
        }
    }
    Ok((&plans[chosen], false))
}
