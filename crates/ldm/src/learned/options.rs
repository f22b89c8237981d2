//! What a caller sets in learning, and what it is told on the way.

use std::ops::RangeInclusive;

use numerics::check;
use serde::{Deserialize, Serialize};

use super::network::MAX_WIDTH;
use crate::error::{Error, Setting};

/// Where G comes from. The first three are the backup policies whose rollouts give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// LQR on a linear fit of the safe rows, with their Gaussian energy as its cost.
    Linear,
    /// The clone of the policy that made the safe rows.
    Cloned,
    /// A network that takes the action which fitted iteration finds best.
    Learned,
    /// Fitted iteration's own network, with no rollouts. The filter falls back on the learned backup.
    Iteration,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 4] = [Self::Linear, Self::Cloned, Self::Learned, Self::Iteration];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["linear", "cloned", "learned", "iteration"][self as usize]
    }

    /// The method with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.name() == name)
    }
}

/// How to fit a [`LearnedLdm`](super::LearnedLdm).
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The share of the safe data that the density alone admits. With `None`, the check chooses it.
    pub level: Option<f64>,
    /// With `None`, the check chooses it.
    pub method: Option<Method>,
    /// The largest mixture to try. At most 256 are used.
    pub most_components: usize,
    /// The most units in each of the two hidden layers of a model of the step, and those of fitted
    /// iteration's network. At most 256 are used.
    pub width: usize,
    /// The steps of fitted iteration, each on 256 rows. Other networks get a quarter to a half as many.
    pub steps: usize,
    /// Fitted iteration's targets follow the recorded episode for this many steps before they take the best action.
    /// With 1, G estimates the maximal LDM. More carries danger back faster, but holds G to what
    /// the data's own policy did, so less is admitted.
    pub lookahead: usize,
    /// γ: each step shrinks later energies by this factor, towards the lowest in the data. Under
    /// unbounded noise every run strays in the end, so at 1 a long training admits less and less.
    /// Below 1, some irrecoverable pairs are admitted.
    pub discount: f64,
    /// Fixes every random choice.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: None,
            method: None,
            most_components: 32,
            width: 64,
            steps: 8000,
            lookahead: 1,
            discount: 1.0,
            seed: 0,
        }
    }
}

/// What a fit is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Take one round of fitting a mixture.
    Density {
        /// Its number of Gaussians.
        components: usize,
    },
    /// Take one step of fitting a policy.
    Policy,
    /// Take one step of fitting a model of the plant.
    Dynamics,
    /// Take one step of fitted iteration.
    Ldm {
        /// The steps taken so far.
        step: usize,
    },
    /// Check one design, or one level.
    Check,
}

/// How to train a network of two hidden layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NetworkOptions {
    /// The units in each hidden layer.
    pub width: usize,
    /// The steps of Adam, each on 256 rows.
    pub steps: usize,
    /// Fixes the starting weights and the batches.
    pub seed: u64,
}

impl Default for NetworkOptions {
    fn default() -> Self {
        Self { width: 128, steps: 6000, seed: 0 }
    }
}

impl Options {
    /// For a network that gets one `part` in so many of the steps.
    pub(super) fn network(&self, width: usize, part: usize) -> NetworkOptions {
        NetworkOptions { width, steps: self.steps.div_ceil(part), seed: self.seed }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        let &Self { most_components, width, steps, lookahead, discount, seed, level, .. } = self;
        level.map_or(Ok(()), check_level)?;
        NetworkOptions { width, steps, seed }.validate()?;
        Setting::MostComponents.require_count(most_components, 1..=1024, "from 1 to 1024")?;
        Setting::Lookahead.require_count(lookahead, 1..=1000, "from 1 to 1000")?;
        Setting::Discount.require_share(discount)
    }
}

impl NetworkOptions {
    pub(super) fn validate(self) -> Result<(), Error> {
        Setting::Width.require_count(self.width, 1..=MAX_WIDTH, "from 1 to 1024")?;
        Setting::Steps.require_count(self.steps, 1..=10_000_000, "from 1 to 10 million")
    }
}

/// Checks a level, which is a share of the data, before any work is spent on a fit.
pub fn check_level(level: f64) -> Result<(), Error> {
    Setting::Level.require_share(level)
}

impl Setting {
    pub(super) fn require_count(
        self,
        count: usize,
        allowed: RangeInclusive<usize>,
        in_words: &'static str,
    ) -> Result<(), Error> {
        self.require(allowed.contains(&count), count as f64, in_words)
    }

    fn require_share(self, share: f64) -> Result<(), Error> {
        self.require(share > 0.0 && share <= 1.0, share, "above 0 and at most 1")
    }

    fn require(self, holds: bool, value: f64, range: &'static str) -> Result<(), Error> {
        let name = match self {
            Self::States => "the number of states",
            Self::Actions => "the number of actions",
            Self::MostComponents => "the largest mixture",
            Self::Width => "the width",
            Self::Steps => "the number of steps",
            Self::Lookahead => "the lookahead",
            Self::Discount => "the discount",
            Self::Level => "the level",
        };
        check::require(holds, name, value, range)
            .map_err(|fault| Error::Setting { setting: self, fault })
    }
}
