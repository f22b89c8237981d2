//! The user's choices for a fit.

use std::sync::Arc;

use kernels::Profile;
use numerics::StateFunction;

use crate::hyperparameters::Hyperparameters;

/// How the hyperparameters are chosen.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Variant {
    /// For measured data: a length scale per state, fitted trends, a floor under the noise, and a
    /// refusal where the data can't support a model.
    #[default]
    Guarded,
    /// The model of Lederer et al. (2020): every row, one length scale per kernel, the likelihood's
    /// maximum, no trends and no floors. What would be a refusal is only a warning.
    Plain,
    /// The plain model with these values, one set per chain.
    Given(Vec<Hyperparameters>),
}

/// How a model is chosen. Start from `Settings::default()`, which suits measured data.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What is known beforehand: for each chain, the prior mean of f and then of each gⱼ. Empty for zeros.
    pub means: Vec<Vec<Arc<dyn StateFunction>>>,
    /// How smooth f and g are taken to be.
    pub kernel: Profile,
    /// How the hyperparameters are chosen.
    pub variant: Variant,
    /// Fixes the starting points of the search.
    pub seed: u64,
}

impl Settings {
    /// Whether the user has said nothing that is tied to the order, or to where the inputs count from.
    pub(crate) fn leave_prior_open(&self) -> bool {
        let is_zero = |mean: &Arc<dyn StateFunction>| {
            mean.formula().is_some_and(|text| text.parse() == Ok(0.0))
        };
        self.variant == Variant::Guarded && self.means.iter().flatten().all(is_zero)
    }
}
