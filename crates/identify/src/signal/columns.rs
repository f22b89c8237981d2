//! Every term of the dynamics, filtered as the target is.
//!
//! For a smooth term it hardly matters whether it is filtered or evaluated at the filtered state.
//! Friction jumps, and the filter rounds the jump in the target. The sign of the filtered speed
//! would leave that rounding as a residual at every reversal, and make the friction look small.

use super::filter::Taps;
use super::instants::Instants;
use crate::screen::columns::{Columns, speed_index};

/// The speed is computed this many times between two instants, and taken to be linear in between.
const SPEEDS_PER_STEP: usize = 2;

impl Instants<'_> {
    pub(super) fn columns(&self, delay: f64) -> Columns {
        let chains = 0..self.grid.periods.len();
        Columns {
            states: self.states(),
            inputs: self.inputs(delay),
            signs: chains.clone().map(|chain| self.filtered_sign(chain)).collect(),
            targets: chains.map(|chain| self.derivative(chain, self.order)).collect(),
        }
    }

    /// The sign of a chain's speed at each sample, filtered like an input that acts at once.
    fn filtered_sign(&self, chain: usize) -> Vec<f64> {
        // A value that stands for the time from one sample to the next is half a sample late.
        let hold = 0.5;
        let mut signs = vec![Vec::new(); self.grid.segments.len()];
        let (before, after) = Taps::input(self.stride, self.order, hold).reach();
        let speed = Taps::derivative(self.stride, speed_index(self.order));
        let cell = (self.step() / SPEEDS_PER_STEP).max(1);
        for same in self.at.chunk_by(|a, b| a.0 == b.0) {
            let positions = &self.grid.segments[same[0].0].positions[chain];
            let (own, last) = (&mut signs[same[0].0], positions.len() - 1);
            own.resize(positions.len(), 0.0);
            // The next cell that has no signs yet, and the speed at its start.
            let mut next: Option<(usize, f64)> = None;
            for &(_, sample) in same {
                let first = sample.saturating_sub(before) / cell * cell;
                let (mut start, mut from) = next
                    .filter(|&(start, _)| start >= first)
                    .unwrap_or_else(|| (first, speed.at(positions, first)));
                while start <= last.min(sample + after) {
                    let to = speed.at(positions, last.min(start + cell));
                    if !self.is_stuck(positions, start, cell) {
                        write_signs(&mut own[start..(last + 1).min(start + cell)], from, to);
                    }
                    (start, from) = (start + cell, to);
                }
                next = Some((start, from));
            }
        }
        self.as_input(hold, |segment| &signs[segment])
    }

    /// Where the speed is zero by every reading, the filtered one is only the ringing of its kernel.
    fn is_stuck(&self, positions: &[f64], start: usize, cell: usize) -> bool {
        let end = positions.len().min(start + cell + 1 + self.step());
        let near = &positions[start.saturating_sub(self.step())..end];
        let level = if self.order > 1 { near[0] } else { 0.0 };
        near.iter().all(|&reading| reading == level)
    }
}

/// The mean sign in each part of a cell over which the speed goes straight `from` one value `to` another.
fn write_signs(parts: &mut [f64], from: f64, to: f64) {
    let rise = (to - from) / parts.len() as f64;
    for (index, sign) in parts.iter_mut().enumerate() {
        let (early, late) = (from + rise * index as f64, from + rise * (index + 1) as f64);
        *sign = (early + late) / (early.abs() + late.abs()).max(f64::MIN_POSITIVE);
    }
}
