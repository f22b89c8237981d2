//! The learned LDM, and its stored form.

use numerics::check;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::constraint::Constraint;
use super::density::{LearnedDensity, QUANTILES};
use super::network::{Network, Tape};
use super::policy::{ClonedPolicy, Policy};
use super::scale::Scale;
use super::transitions::require_shape;
use crate::density::{Density, GaussianMixture};
use crate::error::{Error, check_finite};

const VERSION: u32 = 1;
/// A squashed value is taken as at most this in size, which is about 70 spreads from the median.
const SATURATION: f64 = 0.9999;
/// Rows per task.
pub(super) const CHUNK: usize = 1024;

/// An estimate of the LDM: G(s, a) = max{E(s, a), W(s, a)}, where the network W estimates the
/// least G at the next state. As a [`Constraint`], its value is G.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct LearnedLdm {
    pub(super) density: LearnedDensity,
    pub(super) policy: ClonedPolicy,
    pub(super) squash: Squash,
    /// W, squashed, from pairs in the density's standard units.
    pub(super) future: Network,
}

/// What a [`LearnedLdm`] says of one pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The pair's own energy, E = −log P. It is high where the data is thin.
    pub energy: f64,
    /// G, the highest energy that the best future actions are estimated to meet. It is at least E.
    pub value: f64,
}

impl LearnedLdm {
    /// The density of the data, which also gives thresholds.
    pub fn density(&self) -> &LearnedDensity {
        &self.density
    }

    /// The clone of the policy that made the data.
    pub fn policy(&self) -> &ClonedPolicy {
        &self.policy
    }

    /// The numbers of states and of actions.
    pub fn shape(&self) -> (usize, usize) {
        self.policy.0.shape()
    }

    /// Scores each of the row-major `pairs`, in parallel.
    pub fn score(&self, pairs: &[f64]) -> Result<Vec<Score>, Error> {
        let (energies, scale) = (self.density.mixture().energies(pairs)?, &self.density.scale);
        let futures = |pairs| self.future.predict(&scale.standardise(pairs), &mut Tape::default());
        let futures: Vec<_> =
            pairs.par_chunks(CHUNK * scale.width()).flat_map_iter(futures).collect();
        let score = |(energy, future): (f64, f32)| {
            // Far enough out, the mixture's squares overflow.
            let energy = if energy.is_nan() { f64::INFINITY } else { energy };
            Score { energy, value: energy.max(self.squash.undo(future)) }
        };
        Ok(energies.into_iter().zip(futures).map(score).collect())
    }
}

impl Constraint for LearnedLdm {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        check_finite("the pairs", pairs, self.density.scale.width())?;
        let standard = self.density.scale.standardise(pairs);
        let futures = self.future.predict(&standard, &mut Tape::default());
        let both = self.density.quadratics.energies(&standard).into_iter().zip(futures);
        Ok(both.map(|(energy, future)| self.squash.undo(future).max(energy.into())).collect())
    }
}

/// Maps energies into (−1, 1) by x / √(1 + x²), with x = (E − median) / spread.
///
/// The LDM's operator takes only maxima and minima, so it commutes with this map. Rare energies
/// then can't swamp the loss, and a failure has a finite target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Squash {
    median: f64,
    spread: f64,
}

impl Squash {
    pub(super) const FAILED: f32 = 1.0;

    pub(super) fn of(density: &LearnedDensity) -> Self {
        let [low, median, high] =
            [1, 5, 9].map(|tenths| density.quantiles[tenths * QUANTILES / 10]);
        Self { median, spread: (2.0 * (high - low)).max(1.0) }
    }

    pub(super) fn apply(self, energy: f32) -> f32 {
        let x = ((energy - self.median as f32) / self.spread as f32).min(1e6);
        x / (1.0 + x * x).sqrt()
    }

    pub(super) fn undo(self, squashed: f32) -> f64 {
        let y = f64::from(squashed);
        // A NaN counts as the highest.
        let y = if y < SATURATION { y.max(-SATURATION) } else { SATURATION };
        self.median + self.spread * y / (1.0 - y * y).sqrt()
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    mixture: GaussianMixture,
    scale: Scale,
    energy_quantiles: Vec<f64>,
    policy: Policy,
    future: Network,
}

impl From<LearnedLdm> for Stored {
    fn from(LearnedLdm { density, policy, future, .. }: LearnedLdm) -> Self {
        let mixture = density.mixture().clone();
        let LearnedDensity { scale, quantiles: energy_quantiles, .. } = density;
        Self { version: VERSION, mixture, scale, energy_quantiles, policy: policy.0, future }
    }
}

impl TryFrom<Stored> for LearnedLdm {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self, Error> {
        let Stored { version, mixture, scale, energy_quantiles: quantiles, policy, future } =
            stored;
        check::require(
            version == VERSION,
            "the format version",
            version.into(),
            "1; fit the LDM again",
        )?;
        let (states, actions) = policy.shape();
        require_shape(states, actions)?;
        let width = states + actions;
        let finite = quantiles.iter().all(|energy| energy.is_finite());
        let parts = [
            ("policy", policy.is_valid()),
            ("mixture", mixture.dimension() == width),
            ("scale", scale.is_valid(width)),
            ("network", future.is_valid(width, 1)),
            (
                "table of energies",
                quantiles.len() == QUANTILES + 1 && finite && quantiles.is_sorted(),
            ),
        ];
        if let Some((part, _)) = parts.into_iter().find(|(_, valid)| !valid) {
            return Err(Error::DamagedModel { part });
        }
        let density = LearnedDensity::new(mixture, scale, quantiles);
        Ok(Self { squash: Squash::of(&density), density, policy: ClonedPolicy(policy), future })
    }
}
