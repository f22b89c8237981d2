//! The form in which a model is written to a file.

use std::sync::Arc;

use gp_core::{Posterior, StoredPosterior};
use kernels::MAX_STATES;
use numerics::StateFunction;
use serde::{Deserialize, Serialize};

use super::fitted::Fitted;
use super::held_out::HeldOutCheck;
use super::identified::Identified;
use crate::error::Error;
use crate::evidence::{
    ChainEvidence, Evidence, InputPath, LogSampling, Residuals, Resonance, Sensor,
};
use crate::fault::Fault;
use crate::names::Names;
use crate::validation::Validation;

/// A model's rows, priors and evidence, for any format that serde writes. The posteriors are computed
/// again when it is restored.
///
/// It also reads version 1, which has no `evidence`, and version 2, which knows no faults and no lag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredModel {
    version: u32,
    fit: Record,
    evidence: Option<StoredEvidence>,
    posteriors: Vec<StoredPosterior>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Record {
    names: Names,
    order: usize,
    sampling: Option<LogSampling>,
    plain: bool,
    warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    held_out: Vec<HeldOutCheck>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    faults: Vec<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    validation: Option<Validation>,
}

/// The part of the [`Evidence`] that the [`Record`] doesn't hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredEvidence {
    resonance: Option<Resonance>,
    chains: Vec<StoredChain>,
    #[serde(default)]
    input_path: InputPath,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredChain {
    sensor: Option<Sensor>,
    residuals: Option<Residuals>,
}

impl Identified {
    /// The storable form. Every prior mean must have a [`formula`](StateFunction::formula).
    pub fn store(&self) -> Result<StoredModel, Error> {
        self.refuse_arm("be stored as chains: use `store_arm`")?;
        let Evidence { log, chains, resonance, prior_given, input_path } = self.evidence().clone();
        let chain = |ChainEvidence { sensor, residuals, .. }| StoredChain { sensor, residuals };
        let chains = chains.into_iter().map(chain).collect();
        Ok(StoredModel {
            version: StoredModel::VERSION,
            fit: Record {
                names: self.names().clone(),
                order: self.order(),
                sampling: log,
                plain: prior_given,
                warnings: self.warnings().to_vec(),
                notes: self.notes().to_vec(),
                held_out: self.held_out().to_vec(),
                faults: self.faults().to_vec(),
                validation: self.validation().cloned(),
            },
            evidence: Some(StoredEvidence { resonance, chains, input_path }),
            posteriors: self.posteriors().iter().map(Posterior::store).collect::<Result<_, _>>()?,
        })
    }
}

impl StoredModel {
    /// The version that this release writes. It reads all earlier ones too.
    pub const VERSION: u32 = 3;

    /// Checks the model and gives it back, if its prior means are constants.
    pub fn restore(self) -> Result<Identified, Error> {
        self.restore_with(|_, _| Err("it is a formula, which needs a parser"))
    }

    /// Checks the model and gives it back. `parse(formula, states)` rebuilds each prior mean that
    /// isn't a constant.
    pub fn restore_with<E: ToString>(
        self,
        parse: impl Fn(&str, usize) -> Result<Arc<dyn StateFunction>, E>,
    ) -> Result<Identified, Error> {
        let Self { version, fit: record, evidence, posteriors } = self;
        require((1..=Self::VERSION).contains(&version), "its version is not known")?;
        require(evidence.is_some() == (version > 1), "`evidence` doesn't suit its version")?;
        record.check(posteriors.len())?;
        let restore = |stored: StoredPosterior| {
            let stored =
                if record.plain || version > 1 { stored } else { stored.marked_as_fitted() };
            let posterior = stored.restore_with(&parse)?;
            let (kernel, names) = (posterior.prior().kernel(), &record.names);
            let fits =
                (kernel.states(), kernel.inputs()) == (names.states.len(), names.inputs.len());
            require(fits, "a posterior's states or inputs don't match `names`")?;
            Ok(posterior)
        };
        let posteriors: Vec<_> =
            posteriors.into_iter().map(restore).collect::<Result<_, Error>>()?;
        let stored = evidence.unwrap_or_else(|| record.evidence_of_version_1(&posteriors));
        stored.check(&record)?;

        let Record {
            names, sampling, plain, warnings, notes, held_out, faults, validation, ..
        } = record;
        let chain = |(StoredChain { sensor, residuals }, check): (_, &HeldOutCheck)| {
            ChainEvidence { largest_residual: check.disturbance, residuals, sensor }
        };
        let evidence = Evidence {
            log: sampling,
            chains: stored.chains.into_iter().zip(&held_out).map(chain).collect(),
            resonance: stored.resonance,
            prior_given: plain,
            input_path: stored.input_path,
        };
        let fitted = Fitted {
            posteriors,
            arm: None,
            names,
            warnings,
            notes,
            held_out,
            evidence,
            faults,
            validation,
            refusal: None,
        };
        Ok(Identified(fitted))
    }
}

impl Record {
    fn check(&self, chains: usize) -> Result<(), Error> {
        let Self { names, order, sampling, held_out, .. } = self;
        require(chains > 0 && names.targets.len() == chains, "each target needs one posterior")?;
        require(!names.inputs.is_empty(), "it has no inputs")?;
        let states = names.states.len();
        require(
            (1..=MAX_STATES).contains(&states) && order.checked_mul(chains) == Some(states),
            "the states are not `order` for each target",
        )?;
        require(
            sampling.is_none_or(|log| log.rate_hz > 0.0 && log.cutoff_hz > 0.0),
            "its rate or cutoff is not positive",
        )?;
        let is_valid = |found: &Validation| found.is_valid(chains);
        require(self.validation.as_ref().is_none_or(is_valid), "`validation` is out of range")?;
        require(
            (held_out.is_empty() || held_out.len() == chains)
                && held_out.iter().all(HeldOutCheck::is_valid),
            "`held_out` is out of range, or doesn't match the targets",
        )
    }

    /// Version 1 kept no raw positions, so it says nothing of the sensor or of resonances.
    fn evidence_of_version_1(&self, posteriors: &[Posterior]) -> StoredEvidence {
        let chain = |(check, posterior)| StoredChain {
            sensor: None,
            residuals: self.sampling.and_then(|log| residuals_of_version_1(log, check, posterior)),
        };
        let chains = self.held_out.iter().zip(posteriors).map(chain).collect();
        StoredEvidence { resonance: None, chains, input_path: InputPath::default() }
    }
}

/// Version 1 has a held-out residual for each row of the posterior. They are a signal in time only if
/// no rows were omitted or selected. It doesn't say where the stretches end, so they are joined.
fn residuals_of_version_1(
    log: LogSampling,
    check: &HeldOutCheck,
    posterior: &Posterior,
) -> Option<Residuals> {
    let (largest, period_s) = (check.disturbance, log.row_period_s());
    let whole = posterior.omitted_rows() == 0 && check.residuals.len() == posterior.rows().len();
    // Only an extrapolated row can exceed the disturbance, and in the full fit it doesn't.
    let within = check.residuals.iter().map(|residual| residual.clamp(-largest, largest));
    let mut runs = vec![within.collect::<Vec<_>>()];
    // The largest may have been a row that was removed, or a residual in the full fit.
    if runs[0].iter().all(|residual| residual.abs() < largest) {
        runs.push(vec![largest]);
    }
    (whole && !check.residuals.is_empty() && is_positive(period_s))
        .then_some(Residuals { period_s, runs })
}

impl StoredEvidence {
    fn check(&self, record: &Record) -> Result<(), Error> {
        let fault = "`evidence` doesn't have one chain for each in `held_out`";
        require(self.chains.len() == record.held_out.len(), fault)?;
        let is_size = |value: f64| value == 0.0 || is_positive(value);
        let resonance_holds = |found: Resonance| {
            is_size(found.ruled_out_below_hz)
                && found.seen_hz.is_none_or(|hz| is_positive(hz) && hz >= found.ruled_out_below_hz)
        };
        require(self.resonance.is_none_or(resonance_holds), "`resonance` is out of range")?;
        let InputPath { lag, missing_state, origins, .. } = &self.input_path;
        let path_holds = lag.is_none_or(|lag| is_positive(lag.time_constant_s))
            && missing_state.is_none_or(|state| state.chain < record.names.targets.len())
            && (origins.is_empty() || origins.len() == record.names.inputs.len())
            && origins.iter().all(|origin| origin.abs() < 1e100);
        require(path_holds, "`input_path` is out of range")?;
        for (chain, check) in self.chains.iter().zip(&record.held_out) {
            let sensor_holds = |sensor: Sensor| is_size(sensor.step) && is_size(sensor.noise_sd);
            require(chain.sensor.is_none_or(sensor_holds), "`sensor` is out of range")?;
            let residuals_hold = |Residuals { period_s, runs }: &Residuals| {
                is_positive(*period_s)
                    && !runs.is_empty()
                    && runs.iter().all(|run| !run.is_empty())
                    && runs.iter().flatten().all(|residual| residual.abs() <= check.disturbance)
            };
            let fault = "`residuals` is empty, exceeds the disturbance or has no positive period";
            require(chain.residuals.as_ref().is_none_or(residuals_hold), fault)?;
        }
        Ok(())
    }
}

fn is_positive(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

fn require(holds: bool, fault: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Damaged { fault }) }
}
