//! Fitting each chain, and judging the result.

use gp_core::{FitOptions, Guards, Posterior, Progress, Rows};

use super::gain;
use super::held_out::{CrossValidation, HeldOutCheck};
use crate::data::{Data, LogFindings};
use crate::error::{Argument, Error};
use crate::evidence::{ChainEvidence, Evidence, LogSampling, Residuals};
use crate::hyperparameters::Hyperparameters;
use crate::names::Names;
use crate::outcome::{Outcome, outcome_of};
use crate::refusal::Refusal;
use crate::settings::{Settings, Variant};

/// The held-out RMSE, over the spread of the targets, at which a model explains too little.
const MOST_UNEXPLAINED: f64 = 0.8;
/// About how much of a chain's time goes to the search, and not to the held-out check.
const SEARCH_SHARE: f64 = 0.9;

/// What a fit found, whether or not it passed its checks.
///
/// [`identify`](crate::identify()) is [`Fitted::new`] followed by [`Fitted::accept`]. Take the two
/// steps apart to look at a model that is refused. Only an [`Identified`](crate::Identified) has passed.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub(super) posteriors: Vec<Posterior>,
    pub(super) names: Names,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    /// As many as `evidence.chains`.
    pub(super) held_out: Vec<HeldOutCheck>,
    pub(super) evidence: Evidence,
    pub(super) refusal: Option<Refusal>,
}

impl Fitted {
    /// Fits a posterior to each chain, and tests it on held-out rows.
    ///
    /// The outcome is a refusal if the quick regression already shows that the data doesn't identify
    /// g. What only the fit can show is in [`refusal`](Self::refusal).
    pub fn new(
        data: &Data,
        settings: &Settings,
        progress: Progress,
    ) -> Result<Outcome<Self>, Error> {
        let chains = data.samples.chains;
        if !settings.means.is_empty() {
            Argument::Means.require_count(settings.means.len(), chains, "chain")?;
        }
        for means in &settings.means {
            let components = 1 + data.samples.input_count;
            Argument::Means.require_count(means.len(), components, "of f and the gains")?;
        }
        outcome_of(|| {
            let mut fitted = Self::unfitted(data, settings);
            let screened = data.screening.clone().into_result().and_then(|found| found.check());
            fitted.note(screened.err());
            if let Some(refusal) = fitted.refusal {
                return Err(refusal.into());
            }
            for chain in 0..chains {
                let overall = |share| progress((chain as f64 + share) / chains as f64);
                fitted.add_chain(data, settings, &overall)?;
            }
            fitted.note(fitted.fault()?);
            Ok(fitted)
        })
    }

    /// Why this model must not be used, if it failed a check.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    /// The posterior of each chain. Component 0 is f, and component j is gⱼ.
    pub fn posteriors(&self) -> &[Posterior] {
        &self.posteriors
    }

    /// The number of states in each chain.
    pub fn order(&self) -> usize {
        self.names.order()
    }

    /// What the states, inputs and targets are called.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// How the raw log was sampled, or `None` for a table.
    pub fn sampling(&self) -> Option<LogSampling> {
        self.evidence.log
    }

    /// The cross-validation of each chain. Empty if there were fewer than five rows.
    pub fn held_out(&self) -> &[HeldOutCheck] {
        &self.held_out
    }

    /// Doubts about the data, such as why the default fit would have refused that of a plain one.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Clauses that count the logged rows that were dropped, merged or reordered.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What the data shows besides f and g.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The number of rows that were given, any omitted ones included.
    pub fn rows(&self) -> usize {
        self.posteriors[0].rows().len().saturating_add(self.posteriors[0].omitted_rows())
    }

    /// Each chain's hyperparameters.
    pub fn hyperparameters(&self) -> Vec<Hyperparameters> {
        self.posteriors.iter().map(|posterior| Hyperparameters::of(posterior.prior())).collect()
    }

    fn unfitted(data: &Data, settings: &Settings) -> Self {
        Self {
            posteriors: Vec::new(),
            names: data.names.clone(),
            warnings: data.warnings.clone(),
            notes: data.notes.clone(),
            held_out: Vec::new(),
            evidence: Evidence {
                log: data.sampling(),
                chains: Vec::new(),
                resonance: data.resonance(),
                prior_given: settings.variant != Variant::Guarded,
            },
            refusal: None,
        }
    }

    /// A user who chose the prior is warned, and not refused.
    fn note(&mut self, fault: Option<Refusal>) {
        if self.evidence.prior_given {
            self.warnings.extend(fault.map(|fault| fault.to_string()));
        } else {
            self.refusal = fault;
        }
    }

    fn add_chain(
        &mut self,
        data: &Data,
        settings: &Settings,
        progress: Progress,
    ) -> Result<(), Error> {
        let (chain, order) = (self.posteriors.len(), self.order());
        let rows = data.rows(chain)?;
        let searching = |share| progress(SEARCH_SHARE * share);
        let posterior = posterior(data, settings, chain, rows.clone(), &searching)?;
        let velocity = (order > 1).then_some(chain * order + 1);
        if let Some(found) = CrossValidation::new(&posterior, &rows, velocity)? {
            self.evidence.chains.push(ChainEvidence {
                largest_residual: found.check.disturbance,
                residuals: data.log.as_ref().map(|log| in_stretches(log, found.disturbances)),
                sensor: data.sensors().get(chain).copied(),
            });
            self.held_out.push(found.check);
        }
        self.posteriors.push(posterior);
        if progress(1.0).is_break() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn fault(&self) -> Result<Option<Refusal>, Error> {
        for (chain, check) in (1..).zip(&self.held_out) {
            if check.rmse > MOST_UNEXPLAINED * check.target_sd {
                let unexplained = check.rmse / check.target_sd;
                return Ok(Some(Refusal::Unexplained { chain, unexplained }));
            }
        }
        gain::refusal(&self.posteriors)
    }
}

fn posterior(
    data: &Data,
    settings: &Settings,
    chain: usize,
    rows: Rows,
    progress: Progress,
) -> Result<Posterior, Error> {
    let means = settings.means.get(chain).cloned();
    if let Variant::Given(given) = &settings.variant {
        Argument::Hyperparameters.require_count(given.len(), data.samples.chains, "chain")?;
        let mut prior = given[chain].prior(settings.kernel, &data.periods, rows.inputs())?;
        if let Some(means) = means {
            prior = prior.with_means(means)?;
        }
        return Ok(Posterior::new(prior, rows)?);
    }
    // The screening's residual keeps the noise from being fitted away, and its friction becomes a trend.
    let screened = match &data.screening {
        Outcome::Accepted(found) => Some(&found.chains[chain]),
        Outcome::Refused(_) => None,
    };
    let order = data.names.order();
    let rubs = order > 1 && screened.is_some_and(|found| found.friction.is_some());
    let guards = Guards::default()
        .with_friction_states(rubs.then_some(chain * order + 1).into_iter().collect())
        .with_noise_floor(screened.map_or(0.0, |found| found.noise_floor));
    let plain = settings.variant == Variant::Plain;
    let options = if plain { FitOptions::plain() } else { FitOptions::guarded(guards) }
        .with_profile(settings.kernel)
        .with_periods(data.periods.clone())
        .with_means(means.unwrap_or_default())
        .with_seed(settings.seed);
    Ok(gp_core::fit(rows, &options, progress)?)
}

fn in_stretches(log: &LogFindings, residuals: Vec<f64>) -> Residuals {
    let mut residuals = residuals.into_iter();
    let stretch = |&rows: &usize| residuals.by_ref().take(rows).collect();
    Residuals {
        period_s: log.sampling.row_period_s(),
        runs: log.stretches.iter().map(stretch).collect(),
    }
}
