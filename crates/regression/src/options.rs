//! What a caller may choose about a regressor.

use gp_core::{FitOptions, Guards, Posterior, Prior, Rows};
use kernels::{Kernel, Profile};
use numerics::{Progress, check};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// The hyperparameters of one output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hyperparameters {
    /// The kernel's standard deviation, in the output's units.
    pub signal_sd: f64,
    /// The distance over which the function changes by about that much: one per feature, or one for all.
    pub length_scale: Vec<f64>,
    /// The standard deviation of the noise on the targets.
    pub noise_sd: f64,
}

/// How a [`Regressor`](crate::Regressor) is made. Start from `Options::default()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// How smooth the function is.
    pub kernel: Profile,
    /// The period of each feature, or `None`. Empty if no feature has one.
    pub periods: Vec<Option<f64>>,
    /// Known hyperparameters, for every output. The prior then has a zero mean, and nothing is fitted.
    pub given: Option<Hyperparameters>,
    /// The least deviation that a fit may give the noise, in the targets' units.
    pub noise_floor: f64,
    /// The number of starting points of the search: 4 by default, and from 1 to 1,000.
    pub restarts: usize,
    /// Fixes the starting points.
    pub seed: u64,
    /// Whether [`with_rows`](crate::Regressor::with_rows) fits again each time the rows have doubled.
    /// That suits a stream, whose first batch may be too small to choose the hyperparameters.
    pub refits: bool,
}

impl Default for Options {
    fn default() -> Self {
        let FitOptions { profile: kernel, periods, restarts, seed, .. } = FitOptions::default();
        Self { kernel, periods, given: None, noise_floor: 0.0, restarts, seed, refits: false }
    }
}

impl Options {
    /// The default options, with these hyperparameters [`given`](Self::given).
    pub fn given(hyperparameters: Hyperparameters) -> Self {
        Self { given: Some(hyperparameters), ..Self::default() }
    }

    /// One output's posterior.
    pub(crate) fn posterior(&self, rows: Rows, progress: Progress) -> Result<Posterior, Error> {
        let features = rows.states();
        if !self.periods.is_empty() {
            check::count("period", features, self.periods.len())?;
        }
        if let Some(Hyperparameters { signal_sd, length_scale, noise_sd }) = &self.given {
            let scales = match length_scale[..] {
                [shared] => vec![shared; features],
                _ => length_scale.clone(),
            };
            check::count("length_scale", features, scales.len())?;
            let kernel =
                Kernel::new(self.kernel, *signal_sd, scales)?.with_periods(&self.periods)?;
            return Ok(Posterior::new(Prior::new(kernel, *noise_sd)?, rows)?);
        }
        if rows.len() < 2 {
            return Err(Error::TooFewRows(rows.len()));
        }
        let (restarts, is_usable) = (self.restarts, (1..=1000).contains(&self.restarts));
        check::require(is_usable, "restarts", restarts as f64, "from 1 to 1000")?;
        let options = FitOptions::guarded(Guards::default().with_noise_floor(self.noise_floor))
            .with_profile(self.kernel)
            .with_periods(self.periods.clone())
            .with_restarts(restarts)
            .with_seed(self.seed);
        Ok(gp_core::fit(rows, &options, progress)?)
    }
}
