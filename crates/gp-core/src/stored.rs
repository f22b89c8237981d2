//! The form in which a posterior is written to a file.

use std::sync::Arc;

use kernels::ControlAffineKernel;
use numerics::{Constant, StateFunction};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::error::GpError;
use crate::posterior::Posterior;
use crate::prior::{Prior, Trend};
use crate::rows::Rows;

/// The version of [`StoredPosterior`] that this release writes. It reads the earlier one too.
pub const FORMAT_VERSION: u32 = 2;
/// Version 1 has no `widening`. This is the one that its fitted priors were released with.
const WIDENING_OF_VERSION_1: f64 = 1.75;

/// A prior and its rows. The factor is computed again when it is restored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredPosterior {
    format_version: u32,
    kernel: ControlAffineKernel,
    noise_sd: f64,
    means: Vec<String>,
    trends: Vec<Trend>,
    omitted_rows: usize,
    /// Only a fitted prior has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    widening: Option<f64>,
    /// What marks a fitted prior in version 1: a flag, or a number under the other name.
    #[serde(default, skip_serializing, alias = "covering_disturbance")]
    fitted: Option<IgnoredAny>,
    rows: Rows,
}

impl Posterior {
    /// The storable form. Every prior mean must have a [`formula`](StateFunction::formula).
    pub fn store(&self) -> Result<StoredPosterior, GpError> {
        let prior = self.prior();
        let formulas = prior.means().iter().enumerate().map(|(component, mean)| {
            mean.formula().ok_or_else(|| GpError::Mean {
                component,
                cause: "it has no formula to store".into(),
            })
        });
        Ok(StoredPosterior {
            format_version: FORMAT_VERSION,
            kernel: prior.kernel().clone(),
            noise_sd: prior.noise_sd(),
            means: formulas.collect::<Result<_, _>>()?,
            trends: prior.trends().to_vec(),
            omitted_rows: self.omitted_rows,
            widening: prior.is_fitted().then_some(prior.widening()),
            fitted: None,
            rows: self.rows().clone(),
        })
    }
}

impl StoredPosterior {
    /// Marks the prior as fitted, for a file of release 0.1.0, which says so outside its posteriors.
    pub fn marked_as_fitted(self) -> Self {
        Self { fitted: Some(IgnoredAny), ..self }
    }

    /// The posterior again, if its prior means are constants.
    pub fn restore(self) -> Result<Posterior, GpError> {
        self.restore_with(|_, _| Err("it is a formula, which needs a parser"))
    }

    /// The posterior again. `parse(formula, states)` rebuilds each prior mean that isn't a constant.
    pub fn restore_with<E: ToString>(
        self,
        parse: impl Fn(&str, usize) -> Result<Arc<dyn StateFunction>, E>,
    ) -> Result<Posterior, GpError> {
        if !(1..=FORMAT_VERSION).contains(&self.format_version) {
            return Err(GpError::Version { found: self.format_version, known: FORMAT_VERSION });
        }
        let means =
            self.means.iter().enumerate().map(|(component, text)| match text.parse::<f64>() {
                Ok(value) if value.is_finite() => {
                    Ok(Arc::new(Constant(value)) as Arc<dyn StateFunction>)
                }
                _ => parse(text, self.kernel.states())
                    .map_err(|cause| GpError::Mean { component, cause: cause.to_string() }),
            });
        let means = means.collect::<Result<_, _>>()?;
        let mut prior =
            Prior::new(self.kernel, self.noise_sd)?.with_means(means)?.with_trends(self.trends)?;
        if let Some(widening) = self.widening.or(self.fitted.map(|_| WIDENING_OF_VERSION_1)) {
            prior.set_widening(widening)?;
        }
        let mut posterior = Posterior::new(prior, self.rows)?;
        posterior.omitted_rows = posterior.omitted_rows.saturating_add(self.omitted_rows);
        Ok(posterior)
    }
}
