//! The slices of time, and where the reference can be during each.

use std::ops::Range;

use numerics::{Interval, check};

use crate::error::ControlError;
use crate::law::clock::Clock;
use crate::law::design::Design;
use crate::law::matrix::root_bound;
use crate::linear::response::{MAX_HOLDS, Slicing};
use crate::task::resolved::Task;

/// The share of its range that a derivative of the reference may move in one slice.
const MOVEMENT: f64 = 0.004;
const FEWEST_SLICES: f64 = 400.0;
const MOST_SLICES: f64 = 40_000.0;
/// Under continuous control, the length of a step times the bound on the loop's rates.
const CONTINUOUS_STEP: f64 = 0.2;
/// Such steps are only counted, unless the loop's response lasts through them.
const MAX_CONTINUOUS_STEPS: f64 = 1e15;

/// A slice is a whole number of holds, and at least one.
pub(crate) struct Timeline {
    /// Under continuous control, its holds are just steps of time.
    pub(crate) clock: Clock,
    pub(crate) slicing: Slicing,
    pub(super) slices: usize,
    /// The most by which a time differs from the one that its input was computed for.
    pub(super) age: f64,
    order: usize,
    chains: usize,
    /// For each slice and chain, derivatives 0 to n + 1 over the slice and its `instants`.
    throughout: Vec<Interval>,
    /// The same at the times that the slice's inputs were computed for.
    instants: Vec<Interval>,
}

impl Timeline {
    /// `pace` is the most that a derivative of the reference moves per unit of time, over its range.
    pub(crate) fn new(task: &Task, design: &Design, pace: f64) -> Result<Self, ControlError> {
        let (chains, order, duration) = (design.laws.len(), design.laws[0].order(), task.duration);
        let width = duration / (duration * pace / MOVEMENT).clamp(FEWEST_SLICES, MOST_SLICES);
        let (clock, per_slice) = if let Some(clock) = design.clock {
            check::limit("samples in the task", duration / clock.period, MAX_HOLDS)
                .map_err(|fault| ControlError::setting("duration", fault))?;
            (clock, (width / clock.period).floor().max(1.0))
        } else {
            let speeds = design.laws.iter().map(|law| root_bound(&law.gains.feedback(order)));
            let steps = (width * speeds.fold(0.0, f64::max) / CONTINUOUS_STEP).ceil().max(1.0);
            check::limit("steps of the loop", steps * duration / width, MAX_CONTINUOUS_STEPS)
                .map_err(|fault| ControlError::setting("gain", fault))?;
            (Clock::new(steps / width, 0.0), steps)
        };
        let slicing = Slicing { holds: clock.holds(duration), per_slice: per_slice as usize };
        let mut timeline = Self {
            clock,
            slicing,
            slices: slicing.holds.div_ceil(slicing.per_slice),
            age: if design.has_observer() { 0.5 * clock.period } else { task.sampling.lag() },
            order,
            chains,
            throughout: Vec::new(),
            instants: Vec::new(),
        };
        let enclose = |times: Interval, enclosures: &mut Vec<Interval>| {
            for reference in &task.tracking.references {
                let first = enclosures.len();
                enclosures.resize(first + order + 2, Interval::ENTIRE);
                reference.enclose(times, &mut enclosures[first..]);
            }
        };
        for slice in 0..timeline.slices {
            let holds = timeline.holds(slice);
            let within = |hold| clock.start(hold).clamp(0.0, duration);
            let mut times = Interval::new(within(holds.start), within(holds.end));
            if design.clock.is_some() {
                let instants = holds.map(|hold| Interval::point(design.instant(hold)));
                let instants = instants.reduce(Interval::hull).unwrap_or(times);
                enclose(instants, &mut timeline.instants);
                times = times.hull(instants);
            }
            enclose(times, &mut timeline.throughout);
        }
        Ok(timeline)
    }

    /// The first chain and time at which a reference has no bounded n-th derivative.
    pub(crate) fn roughness(&self) -> Option<(usize, f64)> {
        let is_rough = |derivatives: &[Interval]| {
            !derivatives[..=self.order].iter().all(|derivative| derivative.is_finite())
        };
        let place = self.throughout.chunks_exact(self.order + 2).position(is_rough)?;
        Some((place % self.chains, self.start(place / self.chains)))
    }

    pub(super) fn holds(&self, slice: usize) -> Range<usize> {
        let Slicing { holds, per_slice } = self.slicing;
        slice * per_slice..holds.min((slice + 1) * per_slice)
    }

    pub(super) fn start(&self, slice: usize) -> f64 {
        self.clock.start(self.holds(slice).start).max(0.0)
    }

    /// Derivatives 0 to n + 1 of a chain's reference, from a slice's times to those of its inputs.
    pub(super) fn reference(&self, slice: usize, chain: usize) -> &[Interval] {
        &self.throughout[(slice * self.chains + chain) * (self.order + 2)..][..self.order + 2]
    }

    /// The same at the times that the slice's inputs were computed for.
    pub(super) fn aimed_at(&self, slice: usize, chain: usize) -> &[Interval] {
        let mut enclosures = self.instants.chunks_exact(self.order + 2);
        enclosures.nth(slice * self.chains + chain).unwrap_or(self.reference(slice, chain))
    }

    /// The box of states whose errors are in `margins`.
    pub(super) fn around(&self, slice: usize, margins: &[Interval]) -> Vec<Interval> {
        let desired =
            (0..self.chains).flat_map(|chain| &self.reference(slice, chain)[..self.order]);
        desired.zip(margins).map(|(&desired, &margin)| desired + margin).collect()
    }
}
