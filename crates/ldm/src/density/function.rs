//! A density given as a function.

use numerics::{Interval, check};

use super::{Density, EnergyBound};
use crate::boxes::{centre, half_diagonal, raised};
use crate::error::Error;

/// A density given by its energy E = −log P, as a function of the state followed by the action.
#[derive(Clone, Debug)]
pub struct EnergyFn<F> {
    dimension: usize,
    energy: F,
}

impl<F: Fn(&[f64]) -> f64 + Sync> EnergyFn<F> {
    /// `energy` is called only on pairs of `dimension` numbers.
    pub fn new(dimension: usize, energy: F) -> Self {
        Self { dimension, energy }
    }
}

impl<F: Fn(&[f64]) -> f64 + Sync> Density for EnergyFn<F> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn energy(&self, pair: &[f64]) -> f64 {
        if pair.len() == self.dimension { (self.energy)(pair) } else { f64::NAN }
    }
}

/// Bounds an energy over a box from its value at the centre, given |E(z) − E(z′)| ≤ L ‖z − z′‖.
#[derive(Clone, Debug)]
pub struct LipschitzEnergy<D> {
    density: D,
    constant: f64,
}

impl<D: Density> LipschitzEnergy<D> {
    /// The `constant` L must hold on the whole grid.
    pub fn new(density: D, constant: f64) -> Result<Self, Error> {
        let usable = constant >= 0.0 && constant.is_finite();
        check::require(
            usable,
            "the energy's Lipschitz constant",
            constant,
            "finite and at least 0",
        )?;
        Ok(Self { density, constant })
    }
}

impl<D: Density> EnergyBound for LipschitzEnergy<D> {
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        raised(self.density.energy(&centre(pairs)) + self.constant * half_diagonal(pairs))
    }

    fn sides(&self) -> Option<usize> {
        Some(self.density.dimension())
    }
}
