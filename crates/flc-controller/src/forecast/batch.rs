//! A batch of runs, simulated side by side.
//!
//! Each chain's error obeys e⁽ⁿ⁾ = J·e + F. A step takes the linear part exactly and holds F, so no
//! gain is too stiff for it. J is J₀, or the closed loop's −K under continuous control.

use identify::{Arm, Equations};
use numerics::{check, small};
use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::arms::Arms;
use super::influences::{Influences, Records};
use super::outcome::{BATCHES, LANES, Trace};
use super::plants::{Place, Plants};
use crate::error::ControlError;
use crate::law::chain::{Memory, held};
use crate::law::clock::Clock;
use crate::law::design::Design;
use crate::law::lanes::Lanes;
use crate::law::matrix::Matrix;
use crate::linear::response::MAX_HOLDS;
use crate::pace::Pace;
use crate::task::conditions::Conditions;
use crate::task::resolved::Task;

/// Steps in the time constant of the gain or of λ, whichever is shorter.
const STEPS_PER_TIME_CONSTANT: f64 = 4.0;
/// A step needn't be shorter than this part of a hold, as the input doesn't change within one.
const MOST_STEPS_PER_HOLD: f64 = 8.0;
/// The steps in a task, at the least, and under continuous control at the most.
const STEPS: (f64, f64) = (1000.0, 20_000.0);
/// The runs that are kept for drawing, and about how many of their instants.
const TRACES: (usize, usize) = (8, 1000);

type Runs = Lanes<LANES>;

/// The plants of all the runs.
pub(super) enum Drawn<'a> {
    Anchored(Plants<'a>),
    Arms(&'a Arm, Vec<Equations>),
}

/// Those of one batch.
enum Simulated<'a> {
    Anchored(&'a Plants<'a>),
    Arms(Arms<'a>),
}

/// What all batches share.
pub(super) struct Setup<'a> {
    task: &'a Task,
    design: &'a Design,
    conditions: &'a Conditions<'a>,
    plants: Drawn<'a>,
    records: Records,
    clock: Clock,
    steps_per_hold: usize,
    /// J for each chain.
    slopes: Vec<Vec<f64>>,
}

/// The steps through a span of time.
struct Steps {
    length: f64,
    /// For each chain, from (e, F) to e one step later.
    advance: Vec<Matrix>,
    /// The step in which the sample falls, and the maps from its start to the sample.
    sample: (usize, Vec<Matrix>),
}

impl<'a> Setup<'a> {
    pub(super) fn new(
        task: &'a Task,
        design: &'a Design,
        conditions: &'a Conditions,
        plants: Drawn<'a>,
        records: Records,
    ) -> Result<Self, ControlError> {
        let rates = task.tracking.gains.iter().map(|gains| gains.gain.max(gains.lambda));
        let wanted =
            (STEPS_PER_TIME_CONSTANT * rates.fold(0.0, f64::max)).max(STEPS.0 / task.duration);
        let clock = design.clock.unwrap_or(Clock::new(wanted.min(STEPS.1 / task.duration), 0.0));
        check::limit("samples in the task", task.duration / clock.period, MAX_HOLDS)
            .map_err(|fault| ControlError::setting("duration", fault))?;
        let slopes = design.laws.iter().map(|law| match design.clock {
            Some(_) => law.slope.clone(),
            None => law.gains.feedback(law.order()).iter().map(|gain| -gain).collect(),
        });
        let steps = design.clock.map_or(1.0, |_| (wanted * clock.period).round());
        let steps_per_hold = steps.clamp(1.0, MOST_STEPS_PER_HOLD) as usize;
        Ok(Self {
            task,
            design,
            conditions,
            plants,
            records,
            clock,
            steps_per_hold,
            slopes: slopes.collect(),
        })
    }

    /// For a hold of this length, whose sample comes `sample` after its start.
    fn steps(&self, span: f64, sample: f64) -> Steps {
        let length = span / self.steps_per_hold as f64;
        let maps = |time: f64| self.slopes.iter().map(|slope| held(slope, time)).collect();
        let step = ((sample / length) as usize).min(self.steps_per_hold - 1);
        Steps { length, advance: maps(length), sample: (step, maps(sample - step as f64 * length)) }
    }
}

/// What the runs of a batch did.
pub(super) struct Extremes {
    /// The largest size of each state's error. It is infinite for a run that stopped being finite.
    pub(super) errors: Vec<Runs>,
    /// Above zero if an input was clipped.
    pub(super) clipped: Runs,
    pub(super) traces: Vec<Trace>,
}

pub(super) struct Batch<'a> {
    setup: &'a Setup<'a>,
    plants: Simulated<'a>,
    index: usize,
    random: ChaCha8Rng,
    influences: Vec<Influences<'a>>,
    memories: Vec<Memory<LANES>>,
    /// A ring with the inputs of each hold that is under way or to come, and their anchor.
    queue: Vec<(usize, Vec<Runs>)>,
    errors: Vec<Runs>,
    /// F for each chain.
    forcing: Vec<Runs>,
    extremes: Extremes,
    /// The reference's states, and after them its highest derivatives.
    desired: Vec<f64>,
    /// Room for one list of errors, for each chain's z and W, for the means, and for one run's G and u.
    moved: Vec<Runs>,
    decisions: Vec<Runs>,
    means: Vec<Runs>,
    system: Vec<f64>,
}

impl Simulated<'_> {
    /// Arms have no anchors.
    #[inline(always)]
    fn anchor_at(&self, time: f64) -> usize {
        if let Self::Anchored(plants) = self { plants.anchor_at(time) } else { 0 }
    }
}

impl<'a> Batch<'a> {
    pub(super) fn new(setup: &'a Setup, index: usize) -> Self {
        let Setup { task, design, conditions, plants, records, clock, .. } = setup;
        let (chains, states) = (design.laws.len(), design.laws.len() * design.laws[0].order());
        let plants = match plants {
            Drawn::Anchored(plants) => Simulated::Anchored(plants),
            Drawn::Arms(arm, drawn) => Simulated::Arms(Arms::new(arm, drawn, index)),
        };
        let mut random = ChaCha8Rng::seed_from_u64(task.seed);
        random.set_stream(1 + index as u64);
        let acting = conditions.chains.iter().enumerate();
        let influences =
            acting.map(|(chain, on)| Influences::new(on, records, chain, &mut random)).collect();
        let starts = conditions.chains.iter().flat_map(|chain| &chain.initial_error);
        let errors =
            starts.map(|size| Runs::from_fn(|_| size * random.random_range(-1.0..=1.0))).collect();
        let cold = |hold| (plants.anchor_at(design.instant(hold)), vec![Runs::ZERO; chains]);
        let queue = (0..clock.queued + 2).map(cold).collect();
        let traces = vec![Trace::default(); if index == 0 { TRACES.0 } else { 0 }];
        Self {
            setup,
            plants,
            index,
            random,
            influences,
            memories: design
                .laws
                .iter()
                .zip(&design.cold_pushes)
                .map(|(law, cold)| law.memory(cold))
                .collect(),
            queue,
            errors,
            forcing: vec![Runs::ZERO; chains],
            extremes: Extremes { errors: vec![Runs::ZERO; states], clipped: Runs::ZERO, traces },
            desired: vec![0.0; states + chains],
            moved: vec![Runs::ZERO; states],
            decisions: vec![Runs::ZERO; states + chains],
            means: vec![Runs::ZERO; chains * (chains + 1)],
            system: vec![0.0; chains * (chains + 1)],
        }
    }

    pub(super) fn run(self, pace: &Pace) -> Result<Extremes, ControlError> {
        struct Job<'a>(Batch<'a>, &'a Pace<'a>);
        impl WithSimd for Job<'_> {
            type Output = Result<Extremes, ControlError>;

            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) -> Self::Output {
                self.0.simulate(self.1)
            }
        }
        Arch::new().dispatch(Job(self, pace))
    }

    /// Everything below must inline into the dispatch, or it is compiled without the wide vectors.
    #[inline(always)]
    fn simulate(mut self, pace: &Pace) -> Result<Extremes, ControlError> {
        let setup @ Setup { task, design, clock, steps_per_hold, .. } = self.setup;
        let first = setup.steps(clock.remainder, 0.0);
        let whole = setup.steps(clock.period, clock.period - clock.remainder);
        let holds = clock.holds(task.duration);
        let stride = (holds * steps_per_hold / TRACES.1).max(1);
        for hold in 0..holds {
            pace.step(hold, holds, (BATCHES as f64).recip())?;
            let (steps, start) =
                (if hold == 0 { &first } else { &whole }, clock.start(hold).max(0.0));
            if steps.length > 0.0 {
                self.influences
                    .iter_mut()
                    .for_each(|acting| acting.enter(start, clock.start(hold + 1)));
            }
            for step in 0..*steps_per_hold {
                let time = start + step as f64 * steps.length;
                let middle = (time + 0.5 * steps.length).min(task.duration);
                if design.clock.is_none() {
                    self.moved.copy_from_slice(&self.errors);
                    self.control(middle, middle, hold);
                }
                self.push_plants(middle, hold);
                let sampled = hold as f64 * clock.period;
                if design.clock.is_some() && step == steps.sample.0 && sampled <= task.duration {
                    self.advance(&steps.sample.1);
                    let acts_in = hold + 1 + clock.queued;
                    self.control(sampled, design.instant(acts_in), acts_in);
                }
                if time <= task.duration {
                    self.record(time, hold, (hold * steps_per_hold + step) % stride == 0);
                }
                self.advance(&steps.advance);
                std::mem::swap(&mut self.errors, &mut self.moved);
            }
        }
        for error in self.extremes.errors.iter_mut().flat_map(|errors| &mut errors.0) {
            *error = if error.is_nan() { f64::INFINITY } else { *error };
        }
        Ok(self.extremes)
    }

    #[inline(always)]
    fn desire(&mut self, time: f64) {
        let (order, states) = (self.setup.slopes[0].len(), self.errors.len());
        for chain in 0..self.forcing.len() {
            let derivatives = self.setup.task.tracking.derivatives(chain, order, time);
            self.desired[chain * order..][..order].copy_from_slice(&derivatives[..order]);
            self.desired[states + chain] = derivatives[order];
        }
    }

    /// Finds F under the inputs of a hold, with the reference at `time`.
    #[inline(always)]
    fn push_plants(&mut self, time: f64, hold: usize) {
        self.desire(time);
        let (slopes, states) = (&self.setup.slopes, self.errors.len());
        let (anchor, inputs) = &self.queue[hold % self.queue.len()];
        let desired = &self.desired[..states];
        match &mut self.plants {
            Simulated::Arms(arms) => {
                arms.accelerate(desired, &self.errors, inputs, &mut self.forcing)
            }
            Simulated::Anchored(plants) => {
                let place = Place { anchor: *anchor, desired, friction_follows_reference: false };
                plants.means(&place, &self.errors, &mut self.means);
                plants.depart(*anchor, self.index, &mut self.means);
                for (sum, terms) in
                    self.forcing.iter_mut().zip(self.means.chunks_exact(inputs.len() + 1))
                {
                    *sum = terms[0];
                    for (gain, input) in terms[1..].iter().zip(inputs) {
                        sum.add_product(gain, input);
                    }
                }
            }
        }
        for (chain, (forcing, slope)) in self.forcing.iter_mut().zip(slopes).enumerate() {
            let linear = Runs::combination(slope, &self.errors[chain * slope.len()..]);
            let highest = self.desired[states + chain];
            forcing.update(&linear, |sum, linear| sum - linear - highest);
            forcing.update(&self.influences[chain].disturbance, |sum, w| sum + w);
        }
    }

    /// Writes to `moved` the errors that these maps give.
    #[inline(always)]
    fn advance(&mut self, maps: &[Matrix]) {
        let order = self.setup.slopes[0].len();
        for (state, moved) in self.moved.iter_mut().enumerate() {
            let (chain, weights) = (state / order, maps[state / order].row(state % order));
            *moved = Runs::combination(&weights[..order], &self.errors[chain * order..]);
            moved.update(&self.forcing[chain], |sum, forcing| sum + weights[order] * forcing);
        }
    }

    /// Runs the law on the errors in `moved`, measured at `now`, for the inputs of a `hold`.
    #[inline(always)]
    fn control(&mut self, now: f64, instant: f64, hold: usize) {
        let (Setup { task, design, .. }, states) = (self.setup, self.errors.len());
        let (chains, order) = (self.forcing.len(), states / self.forcing.len());
        self.desire(now);
        for (chain, decision) in self.decisions.chunks_exact_mut(order + 1).enumerate() {
            let errors = &mut self.moved[chain * order..][..order];
            self.influences[chain].misread(
                &self.desired[chain * order..],
                errors,
                &mut self.random,
            );
            design.laws[chain].decide(&mut self.memories[chain], errors, decision);
            errors.copy_from_slice(&decision[..order]);
        }
        self.desire(instant);
        let (slot, desired) = (hold % self.queue.len(), &self.desired[..states]);
        let (anchor, inputs) = &mut self.queue[slot];
        *anchor = self.plants.anchor_at(instant);
        for (chain, decision) in self.decisions.chunks_exact(order + 1).enumerate() {
            inputs[chain] = Runs::splat(self.desired[states + chain]);
            inputs[chain].update(&decision[order], |highest, push| highest + push);
            inputs[chain].add_combination(&design.laws[chain].slope, decision);
        }
        let friction_follows_reference = design.has_observer();
        match &mut self.plants {
            Simulated::Arms(arms) => {
                arms.invert(desired, &self.moved, friction_follows_reference, inputs);
                if !task.input_limit.is_empty() {
                    arms.gains(&mut self.means);
                }
            }
            Simulated::Anchored(plants) => {
                let place = Place { anchor: *anchor, desired, friction_follows_reference };
                plants.means(&place, &self.moved, &mut self.means);
                for (demand, terms) in inputs.iter_mut().zip(self.means.chunks_exact(chains + 1)) {
                    demand.update(&terms[0], |demand, drift| demand - drift);
                }
                solve(&self.means, inputs, &mut self.system);
            }
        }
        for (j, (input, limit)) in inputs.iter_mut().zip(&task.input_limit).enumerate() {
            let mut change = *input;
            input.update(&change, |input, _| limit.clip(input));
            change.update(input, |wanted, sent| sent - wanted);
            self.extremes.clipped.update(&change, |most, change| most.max(change.abs()));
            for (chain, decision) in self.decisions.chunks_exact_mut(order + 1).enumerate() {
                decision[order].add_product(&self.means[chain * (chains + 1) + 1 + j], &change);
            }
        }
        for (chain, decision) in self.decisions.chunks_exact(order + 1).enumerate() {
            design.laws[chain].commit(&mut self.memories[chain], &decision[order]);
        }
    }

    #[inline(always)]
    fn record(&mut self, time: f64, hold: usize, is_traced: bool) {
        for (most, error) in self.extremes.errors.iter_mut().zip(&self.errors) {
            // A NaN stays, as every later error is one too.
            most.update(error, |most, error| if error.abs() <= most { most } else { error.abs() });
        }
        let inputs = &self.queue[hold % self.queue.len()].1;
        for (lane, trace) in self.extremes.traces.iter_mut().enumerate().filter(|_| is_traced) {
            trace.times.push(time);
            trace.errors.extend(self.errors.iter().map(|error| error.0[lane]));
            trace.inputs.extend(inputs.iter().map(|input| input.0[lane]));
        }
    }
}

/// Turns each chain's demand into the inputs that meet it. `means` has μ_f and μ_G for each chain.
#[inline(always)]
fn solve(means: &[Runs], demands: &mut [Runs], room: &mut [f64]) {
    if let [only] = demands {
        return only.update(&means[1], |demand, gain| demand / gain);
    }
    let chains = demands.len();
    let (matrix, column) = room.split_at_mut(chains * chains);
    for lane in 0..LANES {
        let gains = means.chunks_exact(chains + 1).flat_map(|terms| &terms[1..]);
        matrix.iter_mut().zip(gains).for_each(|(entry, gain)| *entry = gain.0[lane]);
        column.iter_mut().zip(&*demands).for_each(|(entry, demand)| *entry = demand.0[lane]);
        small::solve(chains, matrix, column);
        demands.iter_mut().zip(&*column).for_each(|(demand, input)| demand.0[lane] = *input);
    }
}
