//! Python's arguments as the libraries' settings.

use flc_controller::{Band, Strategy};
use pyo3::prelude::*;
use rhogap::{FitSettings, LogOptions, Reference, TaskSettings, Variant};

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
}

impl Choices {
    pub(crate) fn settings(&self) -> Outcome<FitSettings> {
        let fault = |name: &str, cause| Failure::value(format!("{name}: {cause}"));
        let kernel = serde_json::from_value(self.kernel.as_str().into());
        Ok(FitSettings {
            prior_f: self.prior_f.clone(),
            prior_g: self.prior_g.clone(),
            kernel: kernel.map_err(|cause| fault("kernel", cause))?,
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
pub(crate) struct Filtering(usize, Option<f64>, Option<f64>);

impl Filtering {
    pub(crate) fn options(&self, periods: &[Option<f64>]) -> LogOptions {
        LogOptions { order: self.0, periods: periods.to_vec(), cutoff_hz: self.1, delay_s: self.2 }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Task {
    formulas: Vec<String>,
    /// Times, and each chain's positions.
    points: Option<(Vec<f64>, Vec<Vec<f64>>)>,
    duration: Option<f64>,
    gain: Vec<f64>,
    lambda_: Vec<f64>,
    rate: Option<f64>,
    delay: Option<f64>,
    disturbance: Vec<f64>,
    initial_error: Vec<f64>,
    state_error: Vec<f64>,
    tolerance: Vec<f64>,
    input_limit: Vec<f64>,
    delta: f64,
    bound: String,
    norm_bound: Option<f64>,
    noise_bound: Option<f64>,
    seed: u64,
}

impl Task {
    pub(crate) fn settings(self) -> Outcome<TaskSettings> {
        let band = match (self.bound.as_str(), self.norm_bound, self.noise_bound) {
            ("calibrated", None, None) => Band::Calibrated,
            ("union", None, None) => Band::Union,
            ("rkhs", Some(norm_bound), noise_bound) => Band::Rkhs { norm_bound, noise_bound },
            _ => {
                return Err(Failure::value(
                    "bound: give `calibrated` or `union` alone, or `rkhs` with a norm_bound",
                ));
            }
        };
        Ok(TaskSettings {
            reference: match self.points {
                Some((times, positions)) => Reference::Points { times, positions },
                None => Reference::Formulas(self.formulas),
            },
            duration: self.duration,
            gain: self.gain,
            lambda: self.lambda_,
            rate: self.rate,
            delay: self.delay,
            disturbance: self.disturbance,
            initial_error: self.initial_error,
            state_error: self.state_error,
            tolerance: self.tolerance,
            input_limit: self.input_limit,
            delta: self.delta,
            band,
            seed: self.seed,
        })
    }
}

pub(crate) fn strategy(name: &str) -> Outcome<Strategy> {
    Strategy::named(name).ok_or_else(|| {
        let names = Strategy::ALL.map(Strategy::name).join(", ");
        Failure::value(format!("strategy: give one of {names}"))
    })
}
