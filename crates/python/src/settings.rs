//! Python's arguments as the libraries' settings.

use std::path::{Path, PathBuf};

use flc_controller::Strategy;
use pyo3::prelude::*;
use rhogap::{Data, FitSettings, LogOptions, Profile, TaskSettings, Variant};

use crate::call::{Failure, Outcome};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Choices {
    prior_f: Vec<String>,
    prior_g: Vec<String>,
    kernel: String,
    plain: bool,
    /// A JSON list.
    hyperparameters: Option<String>,
    pub(crate) period: Vec<Option<f64>>,
    seed: u64,
    urdf: Option<PathBuf>,
}

impl Choices {
    /// The URDF, which takes the place of every other choice of prior.
    pub(crate) fn urdf(&self) -> Outcome<Option<&Path>> {
        let is_chosen = self.plain || self.hyperparameters.is_some() || self.kernel != "se";
        if self.urdf.is_some() && (is_chosen || self.prior_f.len() + self.prior_g.len() > 0) {
            return Err(Failure::value(
                "urdf: it is the prior, so leave out the other choices of one",
            ));
        }
        Ok(self.urdf.as_deref())
    }

    pub(crate) fn settings(&self) -> Outcome<FitSettings> {
        if self.urdf.is_some() {
            return Err(Failure::value(
                "urdf: it needs a raw log, for `fit_log` or `fit_log_files`",
            ));
        }
        let fault = |name: &str, cause| Failure::value(format!("{name}: {cause}"));
        Ok(FitSettings {
            prior_f: self.prior_f.clone(),
            prior_g: self.prior_g.clone(),
            kernel: profile(&self.kernel)?,
            variant: match &self.hyperparameters {
                Some(json) => Variant::Given(
                    serde_json::from_str(json).map_err(|cause| fault("hyperparameters", cause))?,
                ),
                None if self.plain => Variant::Plain,
                None => Variant::Guarded,
            },
            seed: self.seed,
        })
    }
}

/// How a raw log is filtered: its order, cutoff and input delay.
#[derive(FromPyObject)]
pub(crate) struct Filtering(Option<usize>, Option<f64>, Option<f64>);

impl Filtering {
    pub(crate) fn options(&self, periods: &[Option<f64>]) -> LogOptions {
        let order = self.0.unwrap_or(LogOptions::default().order);
        LogOptions { order, periods: periods.to_vec(), cutoff_hz: self.1, delay_s: self.2 }
    }

    /// An order that was given is kept.
    pub(crate) fn settle(&self, data: Data) -> Data {
        if self.0.is_some() { data.at_given_order() } else { data }
    }
}

/// The fields of a task, as JSON.
#[derive(FromPyObject)]
pub(crate) struct Task(String);

impl Task {
    pub(crate) fn settings(self) -> Outcome<TaskSettings> {
        let mut json = serde_json::Deserializer::from_str(&self.0);
        serde_path_to_error::deserialize(&mut json).map_err(|fault| {
            let (path, cause) = (fault.path().to_string(), fault.into_inner());
            // The place in the JSON means nothing to someone who never saw it.
            let place = format!(" at line {} column {}", cause.line(), cause.column());
            Failure::value(format!("{path}: {}", cause.to_string().trim_end_matches(&place)))
        })
    }
}

pub(crate) fn profile(name: &str) -> Outcome<Profile> {
    serde_json::from_value(name.into()).map_err(|cause| Failure::value(format!("kernel: {cause}")))
}

pub(crate) fn strategy(name: &str) -> Outcome<Strategy> {
    Strategy::named(name).ok_or_else(|| {
        let names = Strategy::ALL.map(Strategy::name).join(", ");
        Failure::value(format!("strategy: give one of {names}"))
    })
}
