//! The rounding in one chain's observer, predictor and feedback.
//!
//! Rounding is in proportion to the numbers that are rounded. So the position's error and the push
//! get *ceilings*, far above their expected sizes, which the march checks on every slice. They bound
//! the observer's estimates, and all three bound each rounding.

use formulas::Precision;
use numerics::absolute_dot;

use super::arithmetic::{dot_error, sum_error};
use super::schedule::Schedule;
use crate::law::chain::{ChainLaw, Memory};
use crate::law::clock::Clock;
use crate::law::lanes::Lanes;
use crate::model::MAX_ORDER;

/// A response has died away once each sample adds this share of its sum.
const DEAD: f64 = 1e-15;

/// Bounds on what each step's rounding adds, while the ceilings hold.
#[derive(Clone, Debug)]
pub(crate) struct Rounding {
    pub(crate) ceilings: Ceilings,
    /// To the measured error.
    pub(crate) misreading: f64,
    /// To each of the observer's estimates.
    pub(crate) estimates: Vec<f64>,
    /// To the push.
    pub(crate) push: f64,
    /// To each state at which the model is inverted.
    pub(crate) states: Vec<f64>,
    /// To x_d⁽ⁿ⁾ + W + J₀·z, up to the subtraction of μ_f.
    pub(crate) demand: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ceilings {
    /// On the position's true error.
    pub(crate) position: f64,
    /// On what the sensor adds to that.
    pub(crate) sensor: f64,
    pub(crate) push: f64,
}

/// A chain's linear part, as the code runs it.
pub(super) struct LinearPart<'a> {
    pub(super) law: &'a ChainLaw,
    pub(super) cold_pushes: &'a [f64],
    pub(super) schedule: &'a Schedule,
    pub(super) clock: Clock,
    pub(super) samples: usize,
    pub(super) precision: Precision,
}

/// For each estimate, its size before or after its correction, over all samples.
struct Sizes {
    sums: Vec<f64>,
    peaks: Vec<f64>,
}

impl LinearPart<'_> {
    /// `None` for the law on the full state.
    pub(super) fn rounding(&self, ceilings: Ceilings) -> Option<Rounding> {
        let (Self { law, schedule, precision, .. }, order) = (self, self.law.order());
        let (correction, advance) = law.observer()?;
        let (precision, decision) = (*precision, law.decision());

        // The position may be counts times a rounded constant, and the reference is taken from it.
        let seen = ceilings.position + ceilings.sensor;
        let misreading = schedule.measured.error
            + sum_error(precision, 2, schedule.measured.range.magnitude() + 3.0 * seen);
        let measured = seen + misreading;

        // Half of each estimate's size is left for the effect of the rounding itself.
        let unrounded = self.estimates(measured, ceilings.push);
        let mut sizes: Vec<f64> = unrounded.iter().map(|size| 2.0 * size).collect();
        let corrected = (0..order).map(|state| {
            let weights = [1.0, correction[state], correction[state]];
            dot_error(precision, &weights, &[sizes[state], measured, sizes[0]])
        });
        let corrected: Vec<f64> = corrected.collect();
        sizes.resize(order + self.clock.queued + 2, ceilings.push);
        let error = |row: &[f64]| dot_error(precision, row, &sizes) + absolute_dot(row, &corrected);
        let mut estimates: Vec<f64> = advance.rows().map(error).collect();
        if !self.is_within(&estimates, &corrected, &unrounded) {
            estimates.fill(f64::INFINITY);
        }

        let (mut states, mut demand) = (Vec::new(), schedule.aimed[order].error);
        let mut demand_terms = vec![schedule.aimed[order].range.magnitude(), ceilings.push];
        for ((row, aimed), slope) in decision.rows().zip(&schedule.aimed).zip(&law.slope) {
            let predicted = absolute_dot(row, &sizes) + error(row);
            let shift = aimed.error + sum_error(precision, 1, aimed.range.magnitude() + predicted);
            states.push(error(row) + shift);
            demand_terms.push(predicted);
            demand += slope.abs() * shift;
        }
        // The further weight is for the subtraction of μ_f.
        demand +=
            dot_error(precision, &[&[1.0, 1.0], &law.slope[..], &[0.0]].concat(), &demand_terms);
        let push = error(decision.row(order));
        Some(Rounding { ceilings, misreading, estimates, push, states, demand })
    }

    /// Bounds on the estimates, when the measured error and the push take any course within these sizes.
    fn estimates(&self, measured: f64, push: f64) -> Vec<f64> {
        let mut unstarted = self.at_rest();
        unstarted.started = false;
        // The cold start and the first sample come only once.
        let parts = [
            self.response(self.law.memory(self.cold_pushes), 0.0, 0.0).peaks,
            self.response(unstarted, measured, 0.0).peaks,
            self.response(self.at_rest(), measured, 0.0).sums,
            self.response(self.at_rest(), 0.0, push).sums,
        ];
        (0..self.law.order()).map(|state| parts.iter().map(|part| part[state]).sum()).collect()
    }

    /// Whether roundings of these sizes move the estimates by no more than `room`.
    fn is_within(&self, advanced: &[f64], corrected: &[f64], room: &[f64]) -> bool {
        let mut moved = corrected.to_vec();
        for (state, &size) in advanced.iter().enumerate() {
            let mut memory = self.at_rest();
            memory.known[state] = Lanes([size]);
            let response = self.response(memory, 0.0, 0.0).sums;
            moved.iter_mut().zip(response).for_each(|(sum, size)| *sum += size);
        }
        moved.iter().zip(room).all(|(moved, room)| moved <= room)
    }

    fn at_rest(&self) -> Memory<1> {
        let mut memory = self.law.memory(&vec![0.0; self.cold_pushes.len()]);
        memory.started = true;
        memory
    }

    /// What the observer alone does with one `measured` error and one `push`.
    fn response(&self, mut memory: Memory<1>, mut measured: f64, mut push: f64) -> Sizes {
        let (order, mut quiet) = (self.law.order(), 0);
        let mut sizes = Sizes { sums: vec![0.0; order], peaks: vec![0.0; order] };
        let mut before = [Lanes::ZERO; MAX_ORDER];
        for _ in 0..=self.samples {
            before[..order].copy_from_slice(&memory.known[..order]);
            self.law.decide(&mut memory, &[Lanes([measured])], &mut []);
            quiet += 1;
            for (state, (sum, peak)) in sizes.sums.iter_mut().zip(&mut sizes.peaks).enumerate() {
                let size = before[state].0[0].abs().max(memory.known[state].0[0].abs());
                (*sum, *peak) = (*sum + size, peak.max(size));
                quiet = if size <= DEAD * *sum { quiet } else { 0 };
            }
            if quiet > self.clock.queued + order + 2 {
                break;
            }
            self.law.commit(&mut memory, &Lanes([push]));
            (measured, push) = (0.0, 0.0);
        }
        sizes
    }
}
