//! What a caller may choose about a fit.

use std::sync::Arc;

use kernels::Profile;
use numerics::StateFunction;

/// Which model [`fit`](crate::fit()) looks for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FitMode {
    /// The default. Each state has a length scale, f and each gⱼ have a constant and a linear trend, and the search
    /// leans towards wide bands. The prior comes out with a [widening](crate::Prior::widening).
    /// Rows without inputs get [ordinary regression](crate::fit()#without-inputs), with a widening too.
    Guarded(Guards),
    /// The model of Lederer et al. (2020): one length scale per kernel, no trends, no floors, and the
    /// likelihood's maximum on every row. That maximum can claim to know g exactly when the data says
    /// nothing about it.
    Plain,
}

/// What a [guarded](FitMode::Guarded) fit is told about the plant. Start from `Guards::default()`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guards {
    /// States, counted from 0, whose sign enters f as a trend. On a velocity that is Coulomb friction.
    pub friction_states: Vec<usize>,
    /// The least standard deviation that the noise may be given, in the targets' units.
    pub noise_floor: f64,
    /// The most rows with inputs that are [selected](crate::Posterior::omitted_rows) if the rank doesn't drop: 2,000 by default, and from 16 to
    /// [`MAX_DENSE_ROWS`](crate::MAX_DENSE_ROWS).
    pub max_dense_rows: usize,
}

impl Default for Guards {
    fn default() -> Self {
        Self { friction_states: Vec::new(), noise_floor: 0.0, max_dense_rows: 2000 }
    }
}

impl Guards {
    /// Sets the [`friction_states`](Self::friction_states).
    pub fn with_friction_states(self, friction_states: Vec<usize>) -> Self {
        Self { friction_states, ..self }
    }

    /// Sets the [`noise_floor`](Self::noise_floor).
    pub fn with_noise_floor(self, noise_floor: f64) -> Self {
        Self { noise_floor, ..self }
    }

    /// Sets [`max_dense_rows`](Self::max_dense_rows).
    pub fn with_max_dense_rows(self, max_dense_rows: usize) -> Self {
        Self { max_dense_rows, ..self }
    }
}

/// How [`fit`](crate::fit()) chooses a model.
///
/// ```
/// use gp_core::{FitOptions, Guards};
///
/// // The first state is an angle, and the second a velocity with Coulomb friction.
/// let options = FitOptions::guarded(Guards::default().with_friction_states(vec![1]))
///     .with_periods(vec![Some(std::f64::consts::TAU), None]);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FitOptions {
    /// Which model is looked for.
    pub mode: FitMode,
    /// The profile of every kernel.
    pub profile: Profile,
    /// The period of each state, or `None`. Empty if no state has one.
    pub periods: Vec<Option<f64>>,
    /// The prior mean of f, then of each gⱼ. Empty for zeros, or in a default fit without inputs for the
    /// targets' mean.
    pub means: Vec<Arc<dyn StateFunction>>,
    /// The number of starting points of the search: 4 by default, and from 1 to 1,000.
    pub restarts: usize,
    /// Fixes the starting points.
    pub seed: u64,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self::guarded(Guards::default())
    }
}

impl FitOptions {
    /// The default model, with these guards.
    pub fn guarded(guards: Guards) -> Self {
        Self { mode: FitMode::Guarded(guards), ..Self::plain() }
    }

    /// The [plain](FitMode::Plain) model.
    pub fn plain() -> Self {
        Self {
            mode: FitMode::Plain,
            profile: Profile::default(),
            periods: Vec::new(),
            means: Vec::new(),
            restarts: 4,
            seed: 0,
        }
    }

    /// Sets the [`profile`](Self::profile).
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// Sets the [`periods`](Self::periods).
    pub fn with_periods(self, periods: Vec<Option<f64>>) -> Self {
        Self { periods, ..self }
    }

    /// Sets the prior [`means`](Self::means).
    pub fn with_means(self, means: Vec<Arc<dyn StateFunction>>) -> Self {
        Self { means, ..self }
    }

    /// Sets the number of [`restarts`](Self::restarts).
    pub fn with_restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Sets the [`seed`](Self::seed).
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(super) fn guards(&self) -> Option<&Guards> {
        match &self.mode {
            FitMode::Guarded(guards) => Some(guards),
            FitMode::Plain => None,
        }
    }
}
