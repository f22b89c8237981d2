//! What a caller sets in learning, and what it is told on the way.

use std::ops::RangeInclusive;

use numerics::check;

use super::network::MAX_WIDTH;
use crate::error::{Error, Setting};

/// How to fit a [`LearnedLdm`](super::LearnedLdm).
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The largest mixture to try.
    pub most_components: usize,
    /// The units in each of the network's two hidden layers.
    pub width: usize,
    /// The steps of Adam, each on 256 rows. The cloned policy gets as many.
    pub steps: usize,
    /// Targets follow the recorded episode for this many steps before they take the best action.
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
        Self { most_components: 64, width: 64, steps: 8000, lookahead: 1, discount: 1.0, seed: 0 }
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
    /// Take one step of cloning the policy.
    Policy,
    /// Take one step of the LDM's training.
    Ldm {
        /// The steps taken so far.
        step: usize,
    },
    /// Score the held-out rows.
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
    pub(super) fn validate(&self) -> Result<(), Error> {
        let &Self { most_components, width, steps, lookahead, discount, seed } = self;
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
