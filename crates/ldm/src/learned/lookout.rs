//! G for one pair: the highest energy that the action, and then the backup policy, lead to.

use pulp::{Arch, Simd, WithSimd};
use serde::{Deserialize, Serialize};

use super::density::LearnedDensity;
use super::edges::{Edges, LEVELS};
use super::endings::{FAILED, FINISHED, OUTPUTS};
use super::lanes::{Hidden, Packed, Row, WIDEST};
use super::network::Network;
use super::options::Method;
use super::pieces::{Energy, Steering};
use super::policy::Law;
use super::regression::Regression;
use super::scale::Scale;
use super::squash::Squash;

/// The models of the step. Their rollouts run side by side.
pub(super) const MEMBERS: usize = 4;
pub(super) const LONGEST_HORIZON: usize = 256;
/// A pair is outside the data once its energy is this many nats above that of 99.9% of it.
const RESCUE_MARGIN: f32 = 2.0;

/// What an LDM has besides its density and its policies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Parts {
    pub(super) method: Method,
    pub(super) edges: Edges,
    /// The columns of a pair that no box holds, each with its least and greatest value: the states
    /// that aren't used, and the actions.
    pub(super) gates: Vec<(usize, [f64; 2])>,
    /// With [`Method::Iteration`] there are none, and the horizon is 0.
    pub(super) members: Vec<Regression>,
    pub(super) horizon: usize,
    pub(super) endings: Option<Regression>,
    /// Whether the cloned policy takes over where the backup's action is outside the data. A backup
    /// that is brisk among the data may saturate beyond it, where the pilot is known to recover.
    pub(super) clone_rescues: bool,
}

impl Parts {
    /// For `n` states that are used, `m` actions, and `columns` in a pair as the user gives it.
    pub(super) fn is_valid(&self, [n, m, columns]: [usize; 3]) -> bool {
        let rolls_out = self.method != Method::Iteration;
        let shape = |model: &Regression| (model.linear.is_some(), model.width());
        let fits =
            |model: &Regression, from, to| model.is_valid(from, to) && model.width() <= WIDEST;
        self.edges.is_valid(n)
            && self.gates.iter().all(|&(column, _)| column < columns)
            && self.members.len() == if rolls_out { MEMBERS } else { 0 }
            && self.members.iter().all(|member| fits(member, n + m, n))
            && self.members.iter().all(|member| shape(member) == shape(&self.members[0]))
            && (usize::from(rolls_out)..=LONGEST_HORIZON).contains(&self.horizon)
            && self.endings.as_ref().is_none_or(|endings| fits(endings, n, OUTPUTS))
    }
}

/// The [`Parts`], ready to run.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Lookout {
    pub(super) parts: Parts,
    states: usize,
    energy: Energy,
    steering: Steering,
    rescue: Option<Steering>,
    /// The threshold at each level that has a box.
    thresholds: [f32; LEVELS.len()],
    /// The least value of a pair from which the data is left, or a failure is met.
    beyond: f32,
    members: Option<Packed<MEMBERS>>,
    endings: Option<Packed<1>>,
    future: Option<(Packed<1>, Squash)>,
}

/// The highest energy so far, and the smallest box that has held every state.
struct Climb {
    highest: f32,
    box_: usize,
}

impl Lookout {
    /// The `future` is the network of fitted iteration, if G comes from that.
    pub(super) fn new(
        parts: Parts,
        density: &LearnedDensity,
        [backup, clone]: [&Law; 2],
        future: Option<&Network>,
    ) -> Self {
        let (scale, members) = (&density.scale, &parts.members);
        let thresholds = LEVELS.map(|level| density.quantiles[level] as f32);
        let top = thresholds[LEVELS.len() - 1];
        let future = future.map(|network| {
            let (inputs, outputs, network) = (scale.clone(), Scale::unit(1), Some(network.clone()));
            let whole = Regression { inputs, outputs, network, linear: None };
            (Packed::new([&whole], scale, &Scale::unit(1)), Squash::of(density))
        });
        Self {
            states: backup.shape().0,
            energy: Energy::new(density.mixture(), scale),
            steering: Steering::new(backup, scale),
            rescue: parts.clone_rescues.then(|| Steering::new(clone, scale)),
            thresholds,
            beyond: top + 1.0 + 1e-3 * top.abs(),
            members: (!members.is_empty())
                .then(|| Packed::new(std::array::from_fn(|at| &members[at]), scale, scale)),
            endings: (parts.endings.as_ref())
                .map(|endings| Packed::new([endings], scale, &Scale::unit(OUTPUTS))),
            future,
            parts,
        }
    }

    /// The multiplications in one step of the rollouts.
    pub(super) fn work(&self) -> usize {
        let [step, endings] =
            [self.members.as_ref().map(Packed::work), self.endings.as_ref().map(Packed::work)];
        MEMBERS
            * (self.energy.work() + self.steering.work() + step.unwrap_or(0) + endings.unwrap_or(0))
    }

    /// E and G at a pair in standard units. If it didn't pass the gates, it is not `within`.
    pub(super) fn score(&self, pair: &Row, within: bool) -> [f32; 2] {
        let ceiling = if within { self.beyond.next_down() } else { f32::NEG_INFINITY };
        let job = Valuation { lookout: self, pair, floor: f32::NEG_INFINITY, ceiling };
        let [energy, value] = Arch::new().dispatch(job);
        [energy, if within { value } else { value.max(self.beyond) }]
    }

    /// Whether G is within the `threshold`. It stops as soon as it is not.
    pub(super) fn admits(&self, pair: &Row, threshold: f64) -> bool {
        let highest = match threshold as f32 {
            rounded if f64::from(rounded) > threshold => rounded.next_down(),
            rounded => rounded,
        };
        let ceiling = highest.min(self.beyond.next_down());
        let job = Valuation { lookout: self, pair, floor: ceiling, ceiling };
        Arch::new().dispatch(job)[1] <= highest
    }

    /// Writes the backup's action after the state or, well past the `threshold`, the rescuer's.
    pub(super) fn back_up(&self, pair: &mut Row, threshold: f64) {
        let edge = self.thresholds[LEVELS.len() - 2].max(threshold as f32) + RESCUE_MARGIN;
        Arch::new().dispatch(Backing { lookout: self, pair, edge });
    }

    /// Widens the box until it holds a state, and the log-odds that it is a failure.
    #[inline(always)]
    fn enclose(&self, climb: &mut Climb, state: &Row, hazard: f32, steps_left: usize) {
        let (edges, state) = (&self.parts.edges, &state.0[..self.states]);
        while !(edges.holds(climb.box_, state) && hazard <= edges.hazards[climb.box_]) {
            if climb.box_ + 1 == LEVELS.len() {
                // The later the data is left the better, which guides a planner that has no good plan.
                climb.highest = climb.highest.max(self.beyond + steps_left as f32);
                return;
            }
            climb.box_ += 1;
            climb.highest = climb.highest.max(self.thresholds[climb.box_]);
        }
    }

    #[inline(always)]
    fn roll_out<S: Simd>(
        &self,
        simd: S,
        members: &Packed<MEMBERS>,
        pair: &Row,
        climb: &mut Climb,
        ceiling: f32,
    ) {
        let (mut even, mut odd) = ([*pair; MEMBERS], [Row::ZERO; MEMBERS]);
        let (mut now, mut next) = (&mut even, &mut odd);
        let mut hidden: Hidden<MEMBERS> = [[Row::ZERO; MEMBERS]; 2];
        let mut live = [true; MEMBERS];
        for steps_left in (0..self.parts.horizon).rev() {
            members.apply(simd, now, next, &mut hidden);
            // The old pairs are spent, so their rows take the outputs from here on.
            if let Some(endings) = &self.endings {
                endings.apply(simd, next, now, &mut hidden);
            }
            for member in 0..MEMBERS {
                let odds = self.endings.as_ref().map(|_| &now[member].0);
                let hazard = odds.map_or(f32::MIN, |odds| odds[FAILED]);
                if live[member] {
                    self.enclose(climb, &next[member], hazard, steps_left);
                    live[member] = odds.is_none_or(|odds| odds[FINISHED] <= 0.0);
                }
            }
            self.steering.steer(simd, next, now, &mut hidden);
            climb.highest = self.energy.highest(simd, (next, live), climb.highest, now);
            if climb.highest > ceiling || live == [false; MEMBERS] {
                return;
            }
            std::mem::swap(&mut now, &mut next);
        }
    }
}

/// E and G, each raised to the `floor`. Past the `ceiling`, G is given as far as it had risen.
struct Valuation<'a> {
    lookout: &'a Lookout,
    pair: &'a Row,
    floor: f32,
    ceiling: f32,
}

impl WithSimd for Valuation<'_> {
    type Output = [f32; 2];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> [f32; 2] {
        let Self { lookout, pair, floor, ceiling } = self;
        let (rows, mut outputs) = (std::array::from_ref(pair), [Row::ZERO]);
        let energy = lookout.energy.highest(simd, (rows, [true]), floor, &mut outputs);
        let box_ = lookout.thresholds.partition_point(|&threshold| threshold <= floor);
        let mut climb = Climb { highest: energy, box_: box_.saturating_sub(1) };
        lookout.enclose(&mut climb, pair, f32::MIN, lookout.parts.horizon);
        if climb.highest <= ceiling {
            if let Some(members) = &lookout.members {
                lookout.roll_out(simd, members, pair, &mut climb, ceiling);
            }
            if let Some((future, squash)) = &lookout.future {
                future.apply(simd, rows, &mut outputs, &mut [[Row::ZERO]; 2]);
                climb.highest = climb.highest.max(squash.undo(outputs[0].0[0]) as f32);
            }
        }
        [energy, climb.highest]
    }
}

struct Backing<'a> {
    lookout: &'a Lookout,
    pair: &'a mut Row,
    /// The energy above which the rescuer acts.
    edge: f32,
}

impl WithSimd for Backing<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { lookout, pair, edge } = self;
        let rows = std::array::from_mut(pair);
        let (mut outputs, mut hidden) = ([Row::ZERO], [[Row::ZERO]; 2]);
        lookout.steering.steer(simd, rows, &mut outputs, &mut hidden);
        if let Some(rescue) = &lookout.rescue
            && lookout.energy.highest(simd, (rows, [true]), edge, &mut outputs) > edge
        {
            rescue.steer(simd, rows, &mut outputs, &mut hidden);
        }
    }
}
