//! The loop from hold to hold, and its outputs within a hold.

use std::collections::VecDeque;

use numerics::{Interval, absolute_dot, dot};

use super::outputs::Outputs;
use crate::law::chain::{ChainLaw, Memory};
use crate::law::clock::Clock;
use crate::law::lanes::Lanes;
use crate::law::matrix::{Matrix, root_bound};
use crate::model::MAX_ORDER;

/// A part of a hold lasts this share of the loop's shortest time constant. A curve then strays from
/// its chord by under 1%.
const PART: f64 = 0.25;
/// The most parts of a hold. A loop that would need more only gets a looser bound.
const MOST_PARTS: f64 = 64.0;
/// Poles faster than this many times the sampling rate are all as good as deadbeat.
const DEADBEAT: f64 = 2.0;

/// Within a hold the state is ξ = (e, z, W, a, b), with e⁽ⁿ⁾ = J₀·e + W + a and ȧ = b. So a + b·t is
/// a forcing that is known.
///
/// Continuous control is the case of no samples: the feedback is part of the plant, and a hold is
/// just a short step of time.
pub(crate) struct System<'a> {
    pub(crate) law: &'a ChainLaw,
    pub(crate) clock: Clock,
    pub(crate) is_sampled: bool,
    pub(crate) outputs: Outputs,
    /// The rates of ξ.
    pub(super) rates: Matrix,
    /// A bound on their size.
    pub(super) speed: f64,
    /// From ξ to the outputs.
    pub(super) views: Matrix,
    /// How many equal parts a hold is cut into. Their ends are its *phases*.
    pub(super) parts: usize,
    pub(super) whole: Hold,
    /// Hold 0, which starts at its sample.
    first: Hold,
}

/// Maps of ξ at the start of a hold.
pub(super) struct Hold {
    /// To the outputs at each phase.
    pub(super) views: Matrix,
    /// From |ξ| to how far each output can stray from its chord between two phases.
    pub(super) bends: Matrix,
    to_sample: Matrix,
    to_end: Matrix,
}

impl<'a> System<'a> {
    pub(crate) fn new(law: &'a ChainLaw, clock: Clock, is_sampled: bool) -> Self {
        let (order, feedback) = (law.order(), law.gains.feedback(law.order()));
        let (outputs, size) = (Outputs { order }, 2 * order + 3);
        let closed: Vec<f64> = feedback.iter().map(|gain| -gain).collect();
        let slope = if is_sampled { &law.slope } else { &closed };
        let mut rates = Matrix::chain(slope, size);
        rates[(order - 1, 2 * order)] = 1.0;
        rates[(order - 1, 2 * order + 1)] = 1.0;
        rates[(2 * order + 1, 2 * order + 2)] = 1.0;

        let mut views = Matrix::from_fn(outputs.count(), size, |_, _| 0.0);
        views[(outputs.push(), 2 * order)] = 1.0;
        for (state, weight) in law.gains.filter(order).into_iter().enumerate() {
            let estimate = if is_sampled { order + state } else { state };
            views[(state, state)] = 1.0;
            views[(outputs.filtered_error(), state)] = weight;
            views[(outputs.push(), state)] = if is_sampled { 0.0 } else { closed[state] };
            views[(outputs.estimates().start + state, estimate)] = 1.0;
            views[(outputs.mismatches().start + state, state)] += 1.0;
            views[(outputs.mismatches().start + state, estimate)] -= 1.0;
        }

        let speed = root_bound(slope);
        let liveliest = (law.fastest_rate() * clock.period).min(DEADBEAT).max(speed * clock.period);
        let parts = (liveliest / PART).ceil().clamp(1.0, MOST_PARTS) as usize;
        let hold = |span: f64, sample: f64| {
            let part = span / parts as f64;
            let step = rates.exponential(part, speed);
            let phases = std::iter::successors(Some(Matrix::identity(size)), |at| Some(&step * at));
            let phases: Vec<Matrix> = phases.take(parts + 1).collect();
            let curvature = (&views * &(&rates * &rates)).map(f64::abs);
            let bend = &curvature * &rates.map(f64::abs).exponential(part, speed);
            let farthest = (phases.iter().take(parts))
                .fold(Matrix::identity(size), |most, at| most.zip(at, |a, b| a.max(b.abs())));
            Hold {
                views: Matrix::from_rows(
                    size,
                    phases.iter().map(|at| (&views * at).entries().to_vec()),
                ),
                bends: (&bend * &farthest).map(|curvature| curvature * part * part / 8.0),
                to_sample: rates.exponential(sample, speed).corner(order, size),
                to_end: phases[parts].corner(order, size),
            }
        };
        let (whole, first) =
            (hold(clock.period, clock.period - clock.remainder), hold(clock.remainder, 0.0));
        Self { law, clock, is_sampled, outputs, rates, speed, views, parts, whole, first }
    }

    /// The loop at rest at the start of a whole hold, with its observer running.
    pub(super) fn at_rest(&self) -> Run<'_> {
        let mut run = self.started_cold(&vec![0.0; self.clock.queued + 1]);
        (run.hold, run.memory.started) = (&self.whole, true);
        run
    }

    /// The loop at t = 0, on the reference, with these pushes until the first input's.
    pub(crate) fn started_cold(&self, pushes: &[f64]) -> Run<'_> {
        let order = self.outputs.order;
        let mut state = vec![0.0; 2 * order + 3];
        state[2 * order] = pushes.first().copied().unwrap_or(0.0);
        let decision = |&push: &f64| {
            let mut decision = [Lanes::ZERO; MAX_ORDER + 1];
            decision[order] = Lanes([push]);
            decision
        };
        Run {
            system: self,
            hold: &self.first,
            state,
            memory: self.law.memory(pushes),
            in_flight: pushes.iter().skip(1).map(decision).collect(),
        }
    }
}

/// One run of a [`System`], at the start of a hold.
pub(crate) struct Run<'a> {
    system: &'a System<'a>,
    hold: &'a Hold,
    /// ξ.
    pub(super) state: Vec<f64>,
    pub(super) memory: Memory<1>,
    /// z and W for the holds to come.
    in_flight: VecDeque<[Lanes<1>; MAX_ORDER + 1]>,
}

impl Run<'_> {
    /// Sets the forcing in this hold to `level` + `slope` · (the time since its start).
    pub(crate) fn force(&mut self, level: f64, slope: f64) {
        let order = self.system.outputs.order;
        (self.state[2 * order + 1], self.state[2 * order + 2]) = (level, slope);
    }

    /// The outputs at each phase of this hold.
    pub(super) fn at_phases(&self) -> impl Iterator<Item = f64> {
        self.hold.views.rows().map(|weights| dot(weights, &self.state))
    }

    /// How far each output can stray from its chord between two phases.
    pub(super) fn bends(&self) -> impl Iterator<Item = f64> {
        let bend = |weights: &[f64]| absolute_dot(&self.state, weights);
        self.hold.bends.rows().map(bend)
    }

    /// The range of each output during this hold.
    pub(crate) fn ranges(&self) -> impl Iterator<Item = Interval> {
        let count = self.system.outputs.count();
        self.bends().enumerate().map(move |(output, bend)| {
            let phases = self.hold.views.rows().skip(output).step_by(count);
            let values = phases.map(|weights| Interval::point(dot(weights, &self.state)));
            values.reduce(Interval::hull).unwrap_or(Interval::ENTIRE).widened(bend)
        })
    }

    /// Moves on to the next hold. `misreading` is added to the states that this hold's sample measures.
    pub(crate) fn advance(&mut self, misreading: &[f64]) {
        self.advance_with(misreading, 0.0);
    }

    /// The same, with `push_error` added to the push that this hold's sample gives.
    pub(super) fn advance_with(&mut self, misreading: &[f64], push_error: f64) {
        let (System { law, is_sampled, .. }, order) = (self.system, self.system.outputs.order);
        let mut end = [0.0; MAX_ORDER];
        end.iter_mut().zip(self.hold.to_end.rows()).for_each(|(e, row)| *e = dot(row, &self.state));
        if *is_sampled {
            let (mut measured, mut decision) =
                ([Lanes::ZERO; MAX_ORDER], [Lanes::ZERO; MAX_ORDER + 1]);
            for (state, row) in self.hold.to_sample.rows().enumerate() {
                measured[state] =
                    Lanes([dot(row, &self.state) + misreading.get(state).unwrap_or(&0.0)]);
            }
            law.decide(&mut self.memory, &measured, &mut decision);
            decision[order].0[0] += push_error;
            law.commit(&mut self.memory, &decision[order]);
            self.in_flight.push_back(decision);
            let arrived = self.in_flight.pop_front().unwrap_or(decision);
            let acting = self.state[order..=2 * order].iter_mut();
            acting.zip(arrived).for_each(|(acting, arrived)| *acting = arrived.0[0]);
        }
        self.state[..order].copy_from_slice(&end[..order]);
        self.hold = &self.system.whole;
    }
}
