//! Densities of state-action pairs, and bounds on their energy over a box.

#[cfg(feature = "learned")]
mod fit;
mod function;
mod mixture;
mod neighbours;

use numerics::Interval;
use rayon::prelude::*;

#[cfg(feature = "learned")]
pub(crate) use fit::Columns;
#[cfg(feature = "learned")]
pub use fit::MixtureOptions;
pub use function::{EnergyFn, LipschitzEnergy};
pub use mixture::{Component, GaussianMixture};
pub use neighbours::NearestNeighbours;

use crate::error::{Error, check_finite};

/// A density P over pairs, each of which is a state followed by an action.
pub trait Density: Sync {
    /// The number of states plus the number of actions.
    fn dimension(&self) -> usize;

    /// E = −log P at one pair. It is NaN if the pair has the wrong length.
    fn energy(&self, pair: &[f64]) -> f64;

    /// The energy of each of the row-major `pairs`, in parallel.
    fn energies(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the pairs", pairs, self.dimension())?;
        Ok(pairs.par_chunks(self.dimension()).map(|pair| self.energy(pair)).collect())
    }
}

/// An energy that can be bounded from above over a whole box, as a guarantee needs.
///
/// Any `Fn(&[Interval]) -> f64` will do. The energy needn't come from a density: a model's error
/// band serves as well.
pub trait EnergyBound: Sync {
    /// At least the energy of every pair in the box, whose sides are the state's and then the
    /// action's. A side may be a single point. ∞ rules the box out. This crate's own bounds are
    /// NaN for a box with the wrong number of sides.
    fn upper_bound(&self, pairs: &[Interval]) -> f64;

    /// The bound for one box of states with each of the row-major boxes of `actions`. Override it
    /// where the actions can share work.
    fn upper_bounds(&self, states: &[Interval], actions: &[Interval], bounds: &mut [f64]) {
        let width = actions.len() / bounds.len().max(1);
        if width == 0 || width * bounds.len() != actions.len() {
            return bounds.fill(f64::NAN);
        }
        let mut pairs = states.to_vec();
        for (bound, action) in bounds.iter_mut().zip(actions.chunks(width)) {
            pairs.truncate(states.len());
            pairs.extend_from_slice(action);
            *bound = self.upper_bound(&pairs);
        }
    }

    /// The number of sides of a box, if known, so that a grid of another shape is refused.
    fn sides(&self) -> Option<usize> {
        None
    }
}

impl<F: Fn(&[Interval]) -> f64 + Sync> EnergyBound for F {
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        self(pairs)
    }
}
