//! The model, with the files that it came from.

pub(crate) mod arm;
pub(crate) mod findings;
mod settings;
pub(crate) mod summary;

use std::fmt;

use gp_core::{Posterior, Progress};
use identify::{
    Fitted, HeldOutCheck, Hyperparameters, Identified, LogSampling, Names, Replay, Run,
};

pub use settings::FitSettings;
pub(crate) use settings::{functions, state_formula};
pub use summary::{ChainSummary, FitSummary};

use crate::data::Data;
use crate::error::{Error, accepted};
use crate::files::Sources;
use crate::refusal::{Objection, Refusal};

/// A learned model of a plant: an [`Identified`], with the jobs that can be done on it.
#[derive(Clone, Debug)]
pub struct Fit {
    pub(crate) identified: Identified,
    pub(crate) sources: Sources,
}

impl Fit {
    /// Fits a posterior to each chain, and cross-validates it.
    ///
    /// The default [`Variant`](crate::Variant) gives [`Error::Refused`] if the data doesn't identify g,
    /// or if the plant is not of the model's form. The others only note that in the
    /// [`summary`](Self::summary).
    pub fn new(data: &Data, settings: &FitSettings, progress: Progress) -> Result<Self, Error> {
        let settings = settings.parsed(data.rows.names())?;
        let fitted = accepted(Fitted::new(&data.rows, &settings, progress)?)?;
        let sources = data.sources.clone();
        if let Some(cause) = fitted.refusal().cloned().map(Objection::Model) {
            let refusal = Refusal { cause, fitted: Some(fitted), sources: sources.into_paths() };
            return Err(Error::Refused(Box::new(refusal)));
        }
        Ok(Self { identified: accepted(fitted.accept())?, sources })
    }

    /// The checked model, as the other crates take it.
    pub fn identified(&self) -> &Identified {
        &self.identified
    }

    /// The posterior of each chain. An [arm](identify::Fitted::arm) has none.
    pub fn posteriors(&self) -> &[Posterior] {
        self.identified.posteriors()
    }

    /// The number of states in each chain.
    pub fn order(&self) -> usize {
        self.identified.order()
    }

    /// What the states, inputs and targets are called.
    pub fn names(&self) -> &Names {
        self.identified.names()
    }

    /// How the raw log was sampled, or `None` for a table.
    pub fn sampling(&self) -> Option<LogSampling> {
        self.identified.sampling()
    }

    /// The cross-validation of each chain. Empty if there were fewer than five rows.
    pub fn held_out(&self) -> &[HeldOutCheck] {
        self.identified.held_out()
    }

    /// The number of rows that were given, any omitted ones included.
    pub fn rows(&self) -> usize {
        self.identified.rows()
    }

    /// Each chain's hyperparameters.
    pub fn hyperparameters(&self) -> Vec<Hyperparameters> {
        self.identified.hyperparameters()
    }

    /// The figures that `rhogap fit --json` prints.
    pub fn summary(&self) -> FitSummary {
        FitSummary::new(&self.identified)
    }

    /// Drives the model with a run's inputs, beside its positions, as [`Fitted::replay`] does.
    pub fn replay(&self, run: &Run, horizon_s: Option<f64>) -> Result<Replay, Error> {
        let problem = match self.sampling() {
            Some(_) => "the run is too short for the model's filter, or for the horizon",
            None => "a table's model knows no filter and no delay, so it can't follow a raw log",
        };
        self.identified.replay(run, horizon_s)?.ok_or_else(|| Error::setting("position", problem))
    }

    /// Conditions on one more row, as [`Identified::add`] does.
    pub fn add(&mut self, x: &[f64], u: &[f64], y: &[f64]) -> Result<(), Error> {
        Ok(self.identified.add(x, u, y)?)
    }

    /// Forgets a row, counted from 0, as [`Identified::remove`] does.
    pub fn remove(&mut self, row: usize) -> Result<(), Error> {
        Ok(self.identified.remove(row)?)
    }
}

impl From<Identified> for Fit {
    fn from(identified: Identified) -> Self {
        Self { identified, sources: Sources::default() }
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&findings::findings(&self.identified).join("\n"))
    }
}
