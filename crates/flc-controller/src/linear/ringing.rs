//! How a flexible mode that the model lacks rings after the first input.
//!
//! The mode passes a step of size A in the highest derivative as A (1 − cos ωt), dying away. So derivative k
//! of the error rings with the amplitude A ω^(k − n), and derivative n − 2 starts off by A/ω² besides. Both
//! are largest, and last longest, for the lowest mode. What the loop makes of the ringing is left out.

use std::f64::consts::TAU;

use super::resonance::DAMPING;
use super::system::System;

/// The step that the first input is to one chain, and the lowest mode that it may excite.
#[derive(Clone, Copy)]
pub(crate) struct Jolt {
    pub(crate) step: f64,
    pub(crate) lowest_hz: f64,
}

/// The envelope of each output's ringing.
#[derive(Default)]
pub(crate) struct Ringing {
    /// Empty for a rigid plant.
    sizes: Vec<f64>,
    /// The slices up to that of the first input.
    waiting: usize,
    decay_per_slice: f64,
}

impl Jolt {
    fn rate(self) -> f64 {
        TAU * self.lowest_hz
    }

    /// Adds the offset that the mode leaves to the half-widths of the start.
    pub(super) fn displace(self, initial_error: &mut [f64]) {
        if let [.., state, _] = initial_error {
            *state += self.step / self.rate().powi(2);
        }
    }

    /// A slice has `per_slice` holds.
    pub(super) fn ringing(self, system: &System, per_slice: usize) -> Ringing {
        let (outputs, clock, rate) = (system.outputs, system.clock, self.rate());
        let (mut sizes, position) =
            (vec![0.0; outputs.count()], self.step / rate.powi(outputs.order as i32));
        for ringing in [outputs.errors(), outputs.mismatches()] {
            sizes[ringing]
                .iter_mut()
                .zip(0..)
                .for_each(|(size, k)| *size = position * rate.powi(k));
        }
        sizes[outputs.filtered_error()] =
            position * (rate + system.law.gains.lambda).powi(outputs.order as i32 - 1);
        Ringing {
            sizes,
            waiting: clock.cold_holds().div_ceil(per_slice),
            decay_per_slice: DAMPING * rate * clock.period * per_slice as f64,
        }
    }
}

impl Ringing {
    pub(crate) fn at(&self, slice: usize, output: usize) -> f64 {
        let left = (-self.decay_per_slice * slice.saturating_sub(self.waiting) as f64).exp();
        self.sizes.get(output).map_or(0.0, |size| size * left)
    }
}
