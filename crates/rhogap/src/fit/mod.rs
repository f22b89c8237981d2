//! From data to one posterior per chain, checked on held-out rows.

mod gain;
mod held_out;
mod settings;
mod summary;
mod update;

use gp_core::{FitOptions, Posterior, Progress};
use serde::{Deserialize, Serialize};

pub use held_out::HeldOutCheck;
pub use settings::{FitSettings, Variant};
pub(crate) use settings::{functions, state_formula};

use crate::error::require_count;
use crate::files::Sources;
use crate::{Data, Error, LogSampling, Names, Objection, Refusal};

/// The held-out RMSE, over the spread of the targets, at which a model explains too little.
const MOST_UNEXPLAINED: f64 = 0.8;

/// A learned model of a plant: a posterior for each chain, and what was found in fitting them.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(crate) posteriors: Vec<Posterior>,
    pub(crate) record: Record,
    pub(crate) sources: Sources,
}

/// What a fit knows besides its posteriors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) names: Names,
    pub(crate) order: usize,
    pub(crate) sampling: Option<LogSampling>,
    pub(crate) plain: bool,
    /// Doubts about the data, such as why the default fit would have refused that of a plain one.
    pub(crate) warnings: Vec<String>,
    /// One per chain, or none if there were too few rows.
    pub(crate) held_out: Vec<HeldOutCheck>,
}

impl Fit {
    /// Fits a posterior to each chain, and cross-validates it.
    ///
    /// The default [`Variant`] gives [`Error::Refused`] if the data doesn't identify g, or if the
    /// plant is not of the model's form. The others only note that in the [`summary`](Self::summary).
    pub fn new(data: &Data, settings: &FitSettings, progress: Progress) -> Result<Self, Error> {
        let (chains, plain) = (data.samples.chains, settings.variant != Variant::Guarded);
        let means = settings.means(&data.names)?;
        let mut doubts = data.warnings.clone();
        if let Err(fault) = data.screening.clone().and_then(|found| Ok(found.check()?)) {
            if !plain {
                return Err(fault.into());
            }
            doubts.push(fault.to_string());
        }

        let order = data.samples.state_count / chains;
        let (mut posteriors, mut held_out) = (Vec::new(), Vec::new());
        for (chain, means) in means.into_iter().enumerate() {
            let rows = data.rows(chain)?;
            let posterior = if let Variant::Given(given) = &settings.variant {
                require_count("hyperparameters", given.len(), chains, "chain")?;
                let prior = given[chain].prior(settings.kernel, &data.periods, rows.inputs())?;
                Posterior::new(prior.with_means(means)?, rows.clone())?
            } else {
                let options = FitOptions { means, plain, ..options(data, settings, chain) };
                let report = |share| progress((chain as f64 + 0.9 * share) / chains as f64);
                gp_core::fit(rows.clone(), &options, &report)?
            };
            let velocity = (order > 1).then_some(chain * order + 1);
            held_out.extend(HeldOutCheck::new(&posterior, &rows, velocity)?);
            posteriors.push(posterior);
            if progress((chain + 1) as f64 / chains as f64).is_break() {
                return Err(Error::Interrupted);
            }
        }

        let (names, sampling) = (data.names.clone(), data.sampling);
        let record = Record { names, order, sampling, plain, warnings: doubts, held_out };
        let mut fit = Self { posteriors, record, sources: data.sources.clone() };
        match fit.objection()? {
            Some(cause) if !plain => {
                return Err(Error::Refused(Box::new(Refusal { cause, fit: Some(fit) })));
            }
            cause => fit.record.warnings.extend(cause.map(|cause| cause.to_string())),
        }
        Ok(fit)
    }

    /// The posterior of each chain.
    pub fn posteriors(&self) -> &[Posterior] {
        &self.posteriors
    }

    /// The number of states in each chain.
    pub fn order(&self) -> usize {
        self.record.order
    }

    /// What the states, inputs and targets are called.
    pub fn names(&self) -> &Names {
        &self.record.names
    }

    /// How the raw log was sampled, or `None` for a table.
    pub fn sampling(&self) -> Option<LogSampling> {
        self.record.sampling
    }

    /// The cross-validation of each chain. Empty if there were fewer than five rows.
    pub fn held_out(&self) -> &[HeldOutCheck] {
        &self.record.held_out
    }

    fn objection(&self) -> Result<Option<Objection>, Error> {
        for (chain, check) in (1..).zip(self.held_out()) {
            if check.rmse > MOST_UNEXPLAINED * check.target_sd {
                let unexplained = check.rmse / check.target_sd;
                return Ok(Some(Objection::Unexplained { chain, unexplained }));
            }
        }
        gain::objection(&self.posteriors)
    }
}

/// The screening's residual keeps the noise from being fitted away, and its friction becomes a trend.
fn options(data: &Data, settings: &FitSettings, chain: usize) -> FitOptions {
    let screened = data.screening.as_ref().ok().map(|found| &found.chains[chain]);
    let order = data.samples.state_count / data.samples.chains;
    let rubs = order > 1 && screened.is_some_and(|found| found.friction.is_some());
    FitOptions {
        profile: settings.kernel,
        periods: data.periods.clone(),
        friction_states: rubs.then_some(chain * order + 1).into_iter().collect(),
        noise_floor: screened.map_or(0.0, |found| found.noise_floor),
        seed: settings.seed,
        ..FitOptions::default()
    }
}

/// The states of at most 2,000 rows, spread over the posterior's own.
pub(crate) fn typical_states(posterior: &Posterior) -> Vec<f64> {
    let rows = posterior.rows();
    let count = rows.len().min(2000);
    rows.select((0..count).map(|index| index * rows.len() / count)).x().to_vec()
}

/// The value below which `share` of `values` lie, or NaN if there are none.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp).1
}
