//! Fitting each chain, and judging the result.

use std::sync::Arc;

use gp_core::{Posterior, Progress};
use numerics::Plant;

use super::chain::ChainFit;
use super::doubts::doubts;
use super::gain;
use super::held_out::HeldOutCheck;
use super::origins::origins;
use super::replay::{Driver, Means};
use super::validate::validate;
use crate::arm::posterior::Arm;
use crate::data::Data;
use crate::error::{Argument, Error};
use crate::evidence::{ChainEvidence, Evidence, InputPath, LogSampling, Residuals};
use crate::fault::{Fault, FaultKind};
use crate::findings::LogFindings;
use crate::hyperparameters::Hyperparameters;
use crate::names::Names;
use crate::outcome::{Halt, Outcome, outcome_of};
use crate::refusal::Refusal;
use crate::settings::{Settings, Variant};
use crate::signal::excerpt::Excerpt;
use crate::signal::run::Run;
use crate::validation::{Replay, Validation};

/// The held-out RMSE, over the spread of the targets, at which a model explains too little.
const MOST_UNEXPLAINED: f64 = 0.8;
/// A model lists this many faults. A log with more has a habit, which a note counts.
const MOST_FAULTS: usize = 200;

/// What a fit found, whether or not it passed its checks.
///
/// [`identify`](crate::identify()) is [`Fitted::new`] followed by [`Fitted::accept`]. Take the two
/// steps apart to look at a model that is refused. Only an [`Identified`](crate::Identified) has passed.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub(super) posteriors: Vec<Posterior>,
    /// An arm has this in place of posteriors.
    pub(super) arm: Option<Arc<Arm>>,
    pub(super) names: Names,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
    /// As many as `evidence.chains`.
    pub(super) held_out: Vec<HeldOutCheck>,
    pub(super) evidence: Evidence,
    pub(super) faults: Vec<Fault>,
    pub(super) validation: Option<Validation>,
    pub(super) refusal: Option<Refusal>,
}

impl Fitted {
    /// Fits a posterior to each chain, and tests it on held-out rows.
    ///
    /// The outcome is a refusal if the quick regression already shows that the data doesn't identify
    /// g. What only the fit can show is in [`refusal`](Self::refusal).
    ///
    /// Where the inputs have a [`Lag`](crate::Lag) that matters, each chain gets one state more. A prior
    /// that the user gave is for the order that they asked for, so it prevents that.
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
        let is_open = settings.leave_prior_open();
        if let Some(lagging) = data.lagging.as_deref().filter(|_| is_open)
            && let Outcome::Accepted(fitted) =
                outcome_of(|| Self::fit(lagging, settings, progress))?
            && fitted.refusal.is_none()
        {
            return Ok(Outcome::Accepted(fitted));
        }
        outcome_of(|| Self::fit(data, settings, progress))
    }

    fn fit(data: &Data, settings: &Settings, progress: Progress) -> Result<Self, Halt> {
        let mut fitted = Self::unfitted(data, settings);
        let screened = data.screening.clone().into_result().and_then(|found| found.check());
        fitted.note(screened.err(), data);
        if let Some(refusal) = fitted.refusal {
            return Err(refusal.into());
        }
        let (count, origins) = (data.samples.chains, fitted.evidence.input_path.origins.clone());
        let mut chains = Vec::new();
        for chain in 0..count {
            let overall = |share| progress((chain as f64 + share) / count as f64);
            chains.push(ChainFit::new(data, settings, chain, &origins, &overall)?);
            if overall(1.0).is_break() {
                return Err(Error::Interrupted.into());
            }
        }
        fitted.validation =
            data.log.as_ref().map(|log| validate(&chains, log, &origins)).transpose()?;
        chains.into_iter().for_each(|chain| fitted.add_chain(data, chain));
        fitted.note(fitted.fault()?, data);
        Ok(fitted)
    }

    /// Drives the model with the inputs of a run, beside that run's positions.
    ///
    /// It covers the run's longest unbroken stretch, but for the filter's edges, and starts from the
    /// filtered state. With a `horizon_s`, it starts again that often. `None` if the run is too short,
    /// or if this is a table's model, which knows no filter and no delay.
    pub fn replay(&self, run: &Run, horizon_s: Option<f64>) -> Result<Option<Replay>, Error> {
        run.validate(self.names.targets.len(), self.names.inputs.len())?;
        if let Some(horizon) = horizon_s {
            Argument::Horizon.require(horizon > 0.0 && horizon.is_finite(), horizon, "positive")?;
        }
        let Some(log) = self.sampling() else { return Ok(None) };
        let periods = self.periods().iter().step_by(self.order()).copied().collect();
        let found = outcome_of(|| Excerpt::of_run(run, periods, self.order(), log))?;
        let Outcome::Accepted(Some(excerpt)) = &found else { return Ok(None) };
        let origins = &self.evidence.input_path.origins;
        let means = Means { posteriors: &self.posteriors, origins };
        let model = self.arm.as_ref().map_or(&means as &dyn Plant, |arm| arm.mean());
        let replay = Driver { model, excerpt };
        let horizon =
            horizon_s.map(|seconds| ((seconds / excerpt.period_s).round() as usize).max(1));
        Ok((horizon.unwrap_or(1) < replay.instants()).then(|| replay.run(horizon)))
    }

    /// Why this model must not be used, if it failed a check.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    /// The posterior of each chain. Component 0 is f, and component j is gⱼ. Their inputs count from the
    /// [origins](InputPath::origins), which are zero unless the logged inputs are far from there.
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

    /// The logging faults that were left out, run by run and in the order of their rows.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The model beside its raw log. `None` for a table, and for a model file before version 3.
    pub fn validation(&self) -> Option<&Validation> {
        self.validation.as_ref()
    }

    /// What the data shows besides f and g.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The number of rows that were given, any omitted ones included.
    pub fn rows(&self) -> usize {
        if let Some(arm) = &self.arm {
            return arm.findings().rows;
        }
        self.posteriors[0].rows().len().saturating_add(self.posteriors[0].omitted_rows())
    }

    /// Each chain's hyperparameters.
    pub fn hyperparameters(&self) -> Vec<Hyperparameters> {
        self.posteriors.iter().map(|posterior| Hyperparameters::of(posterior.prior())).collect()
    }

    fn unfitted(data: &Data, settings: &Settings) -> Self {
        let prior_given = settings.variant != Variant::Guarded;
        let mut input_path =
            data.log.as_ref().map_or(InputPath::default(), |log| log.input_path.clone());
        if settings.leave_prior_open() {
            input_path.origins = origins(&data.samples);
        }
        let (names, all) = (&data.names, data.log.as_ref().map_or(&[][..], |log| &log.faults));
        let mut notes = data.notes.clone();
        let faults = listed(all, names, &mut notes);
        Self {
            posteriors: Vec::new(),
            arm: None,
            names: names.clone(),
            warnings: [data.warnings.clone(), doubts(&input_path, names, data.better_order)]
                .concat(),
            notes,
            held_out: Vec::new(),
            evidence: Evidence {
                log: data.sampling(),
                chains: Vec::new(),
                resonance: data.resonance(),
                prior_given,
                input_path,
            },
            faults,
            validation: None,
            refusal: None,
        }
    }

    /// A user who chose the prior is warned, and not refused.
    fn note(&mut self, fault: Option<Refusal>, data: &Data) {
        if self.evidence.prior_given {
            self.warnings.extend(fault.map(|fault| fault.to_string()));
        } else {
            self.refusal = fault.map(|fault| fault.with_order(data.better_order));
        }
    }

    fn add_chain(&mut self, data: &Data, ChainFit { posterior, validation, .. }: ChainFit) {
        if let Some(found) = validation {
            self.evidence.chains.push(ChainEvidence {
                largest_residual: found.check.disturbance,
                residuals: data.log.as_ref().map(|log| in_stretches(log, found.disturbances)),
                sensor: data.sensors().get(self.posteriors.len()).copied(),
            });
            self.held_out.push(found.check);
        }
        self.posteriors.push(posterior);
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

/// The faults that a model lists, with their columns named.
pub(super) fn listed(all: &[Fault], names: &Names, notes: &mut Vec<String>) -> Vec<Fault> {
    let columns: Vec<_> = names.states.iter().step_by(names.order()).chain(&names.inputs).collect();
    let named = |fault: &Fault| Fault { column: columns[fault.channel].clone(), ..fault.clone() };
    let mut faults: Vec<Fault> = all.iter().map(named).collect();
    if faults.len() > MOST_FAULTS {
        notes.push(format!("{} logging faults, of which {MOST_FAULTS} are listed", faults.len()));
        // A clock that skips often must not crowd the rarer faults out.
        faults.sort_by_key(|fault| fault.kind == FaultKind::MissingRows);
        faults.truncate(MOST_FAULTS);
        faults.sort_by_key(|fault| (fault.run, fault.rows));
    }
    faults
}

fn in_stretches(log: &LogFindings, residuals: Vec<f64>) -> Residuals {
    let mut residuals = residuals.into_iter();
    let stretch = |&rows: &usize| residuals.by_ref().take(rows).collect();
    Residuals {
        period_s: log.sampling.row_period_s(),
        runs: log.stretches.iter().map(stretch).collect(),
    }
}
