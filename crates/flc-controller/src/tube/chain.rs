//! One chain's outputs on each slice, from the claims on d so far.

use numerics::Interval;

use super::bounds::ErrorBudget;
use super::closed_loop::ClosedLoop;
use super::history::History;
use crate::linear::outputs::Outputs;
use crate::linear::response::{Bin, Response};
use crate::linear::system::{Run, System};

/// Covers the rounding in the sums that make up a bound.
pub(super) const ROUNDING: f64 = 1.0 + 1e-9;

/// How far d goes below zero and above it. The two differ because friction acts one way at a time.
pub(super) type Claim = [f64; 2];

/// Bounds on one chain's outputs during a slice.
pub(super) struct Reach {
    /// The range of each output.
    pub(super) ranges: Vec<Interval>,
    /// The range of the push that the law gives, unless every hold of the slice is cold.
    pub(super) push: Option<Interval>,
    /// The known forcing is this times the time since the instant that the input was computed for.
    pub(super) drift: f64,
}

/// The outputs are the sum of the response to what is known (the cold start, and the reference's
/// motion during a hold), and of the worst responses to all else.
pub(super) struct Chain<'a> {
    closed_loop: &'a ClosedLoop<'a>,
    response: &'a Response,
    outputs: Outputs,
    /// `None` under continuous control, where nothing of the kind acts.
    known: Option<Run<'a>>,
    drift: f64,
    /// The known part of each output on this slice, and of the push that the law gives.
    known_ranges: Vec<Interval>,
    known_push: Option<Interval>,
    /// For each phase and output, how far the forcing on earlier slices can take it down and up.
    inherited: Vec<[f64; 2]>,
    claims: [History; 2],
    budgets: Vec<ErrorBudget>,
    /// The largest position error so far, its slice, and its known part.
    worst: (f64, usize, f64),
}

impl<'a> Chain<'a> {
    pub(super) fn new(closed_loop: &'a ClosedLoop, chain: usize, system: &'a System) -> Self {
        let cold_pushes = &closed_loop.design.cold_pushes[chain];
        Self {
            closed_loop,
            response: &closed_loop.responses[chain],
            outputs: system.outputs,
            known: system.is_sampled.then(|| system.started_cold(cold_pushes)),
            drift: 0.0,
            known_ranges: vec![Interval::ZERO; system.outputs.count()],
            known_push: Some(Interval::ZERO),
            inherited: Vec::new(),
            claims: Default::default(),
            budgets: Vec::new(),
            worst: (0.0, 0, 0.0),
        }
    }

    /// Moves on to the next slice.
    pub(super) fn open(&mut self) {
        let (ClosedLoop { timeline, design, .. }, slice) = (self.closed_loop, self.budgets.len());
        self.inherited.clear();
        self.inherited.resize(self.response.bins[0].masses.len(), [0.0; 2]);
        for bin in self.response.bins.iter().filter(|bin| (1..=slice).contains(&bin.nearest)) {
            let claim = self.claims.each_ref().map(|side| side.max_ago(bin.nearest, bin.farthest));
            add_response(&mut self.inherited, bin, claim);
        }
        let Some(run) = &mut self.known else { return };
        self.known_ranges.fill(Interval::ZERO);
        self.known_push = None;
        for hold in timeline.holds(slice) {
            let since_instant = timeline.clock.start(hold).max(0.0) - design.instant(hold);
            run.force(self.drift * since_instant, self.drift);
            for (output, range) in run.ranges().enumerate() {
                self.known_ranges[output] = self.known_ranges[output].hull(range);
                if output == self.outputs.push() && hold >= timeline.clock.cold_holds() {
                    self.known_push = Some(self.known_push.map_or(range, |push| push.hull(range)));
                }
            }
            run.advance(&[]);
        }
    }

    /// The outputs on this slice, if d is within `claim` on it. Every range holds zero.
    pub(super) fn reach(&self, claim: Claim) -> Reach {
        let Response { bins, sensor, replayed, ringing, .. } = self.response;
        let mut by_phase = self.inherited.clone();
        for bin in bins.iter().take_while(|bin| bin.nearest == 0) {
            let recent =
                [0, 1].map(|side| claim[side].max(self.claims[side].max_ago(1, bin.farthest)));
            add_response(&mut by_phase, bin, recent);
        }
        let [down, up] =
            [0, 1].map(|side| self.outputs.largest(by_phase.iter().map(|ends| ends[side])));
        let free = self.response.free(self.budgets.len());
        let replayed_push = self.response.replayed_push(self.budgets.len(), self.outputs);
        let around = |known: Interval, output: usize| {
            let replayed =
                if output == self.outputs.push() { replayed_push } else { replayed[output] };
            let either_way =
                sensor[output] + replayed + free[output] + ringing.at(self.budgets.len(), output);
            let range = known + Interval::new(-down[output] - either_way, up[output] + either_way);
            range.widened((ROUNDING - 1.0) * range.magnitude())
        };
        let known = self.known_ranges.iter().enumerate();
        Reach {
            ranges: known.map(|(output, &known)| around(known, output)).collect(),
            push: self.known_push.map(|known| around(known, self.outputs.push())),
            drift: self.drift,
        }
    }

    /// Keeps a verified claim, with what it is made of, and the drift to expect on the next slice.
    /// Returns the size of each output.
    pub(super) fn close(&mut self, claim: Claim, budget: ErrorBudget, drift: f64) -> Vec<f64> {
        let sizes: Vec<f64> =
            self.reach(claim).ranges.into_iter().map(Interval::magnitude).collect();
        if sizes[0] > self.worst.0 {
            self.worst = (sizes[0], self.budgets.len(), self.known_ranges[0].magnitude());
        }
        self.claims.iter_mut().zip(claim).for_each(|(history, side)| history.push(side));
        self.budgets.push(budget);
        self.drift = drift;
        sizes
    }

    /// The largest size of d that was claimed so far.
    pub(super) fn largest_claim(&self) -> f64 {
        self.claims.iter().map(|side| side.max_ago(1, usize::MAX)).fold(0.0, f64::max)
    }

    /// What each cause contributes to the largest position error.
    pub(super) fn budget(&self) -> ErrorBudget {
        let ((error, slice, known), response) = (self.worst, self.response);
        let steady = ErrorBudget {
            model: 0.0,
            disturbance: response.replayed[0],
            sampling: known + response.ringing.at(slice, 0),
            state_error: response.sensor[0],
            initial_error: response.free(slice)[0],
        };
        let bins = response.bins.iter().filter(|bin| bin.nearest <= slice);
        let add = |sum: ErrorBudget, bin: &Bin| {
            sum.plus(bin.masses[0].total, &self.budgets[slice - bin.nearest])
        };
        bins.fold(steady, add).scaled_to(error)
    }
}

/// Adds how far a bin can take each output down and up. What the claim has on one side alone moves
/// an output that way only where the response is positive, and the other way where it is negative.
fn add_response(sums: &mut [[f64; 2]], bin: &Bin, [down, up]: Claim) {
    let either_way = down.min(up);
    let (down, up) = (down - either_way, up - either_way);
    for (sum, mass) in sums.iter_mut().zip(&bin.masses) {
        sum[0] += mass.total * either_way + mass.above * down + mass.below * up;
        sum[1] += mass.total * either_way + mass.above * up + mass.below * down;
    }
}
