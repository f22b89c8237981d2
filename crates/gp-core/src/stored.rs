//! The form in which a posterior is written to a file.

use std::sync::Arc;

use kernels::ControlAffineKernel;
use numerics::{Constant, StateFunction, check};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::error::GpError;
use crate::factor::{MAX_RANK, Solver};
use crate::posterior::{Conditioning, Posterior};
use crate::prior::{Prior, Trend};
use crate::rows::Rows;

/// The version of [`StoredPosterior`] that this release writes. It reads the earlier one too.
pub const FORMAT_VERSION: u32 = 2;
/// Version 1 has no `widening`. This is the one that its fitted priors were released with.
const WIDENING_OF_VERSION_1: f64 = 1.75;
/// Up to so many rows, either factor is restored quickly.
const QUICK_DENSE_ROWS: usize = 2000;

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
    /// The omitted rows themselves, which version 1 doesn't have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    omitted: Option<Rows>,
    /// Only an approximate posterior has them: for each component, its points row by row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    centres: Option<Vec<Vec<f64>>>,
    /// Whether many rows were held at reduced rank. A fit settles for that sooner than
    /// [`Posterior::new`], whose dense factor would take a hundred times as long to restore.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reduced: bool,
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
            reduced: self.rank().is_some() && self.rows().len() > QUICK_DENSE_ROWS,
            omitted: self.omitted.as_deref().cloned(),
            centres: self.factor.centres().map(|all| all.into_iter().map(Vec::from).collect()),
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
        if let Some(omitted) = &self.omitted {
            prior.residuals(omitted)?;
            check::limit("omitted rows", omitted.len() as f64, self.omitted_rows as f64)?;
        }
        let data = Conditioning::new(prior, self.rows)?;
        let mut posterior = match &self.centres {
            Some(centres) => approximate(data, centres)?,
            None => match self.reduced.then(|| data.factorise(Solver::Automatic, 0)) {
                Some(Ok(factor)) => Posterior::from_parts(factor, data, Solver::Automatic),
                _ => Posterior::automatic(data)?,
            },
        };
        posterior.omitted_rows = posterior.omitted_rows.saturating_add(self.omitted_rows);
        if let Some(mut omitted) = self.omitted.filter(|_| self.centres.is_none()) {
            let more = posterior.omitted.iter().flat_map(|rows| rows.iter());
            more.for_each(|(x, u, y)| omitted.append(x, u, y));
            posterior.omitted = Some(Arc::new(omitted));
        }
        Ok(posterior)
    }
}

fn approximate(data: Conditioning, centres: &[Vec<f64>]) -> Result<Posterior, GpError> {
    check::count("lists of centres", data.prior.components(), centres.len())?;
    let counts = centres.iter().map(|points| check::table("centres", points, data.prior.states()));
    check::limit("centres", counts.sum::<Result<usize, _>>()? as f64, MAX_RANK as f64)?;
    if data.rows.is_empty() {
        return Err(GpError::TooFewRows { rows: 0, needed: 1 });
    }
    Ok(Posterior::from_parts(data.on_centres(centres)?, data, Solver::Automatic))
}
