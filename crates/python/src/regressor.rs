//! Plain regression.

use std::sync::Arc;

use numpy::{PyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use regression::{Hyperparameters, Noise, Options, StoredRegressor};
use rhogap::Report;

use crate::call::{Flat, Floats, Outcome, Stop, released};
use crate::page::Page;
use crate::settings::profile;

/// The kernel's deviation, the length scales, and the noise's deviation.
type Values = (f64, Vec<f64>, f64);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Choices {
    kernel: String,
    period: Vec<Option<f64>>,
    given: Option<Values>,
    noise_floor: f64,
    restarts: usize,
    seed: u64,
    refits: bool,
}

impl Choices {
    fn options(self) -> Outcome<Options> {
        let mut options = Options::default();
        options.kernel = profile(&self.kernel)?;
        options.given = self.given.map(|(signal_sd, length_scale, noise_sd)| Hyperparameters {
            signal_sd,
            length_scale,
            noise_sd,
        });
        (options.periods, options.noise_floor) = (self.period, self.noise_floor);
        (options.restarts, options.seed, options.refits) = (self.restarts, self.seed, self.refits);
        Ok(options)
    }
}

#[pyclass(frozen, module = "rhogap._native")]
pub(crate) struct Regressor(pub(crate) Arc<regression::Regressor>);

#[pymethods]
impl Regressor {
    #[new]
    fn from_json(py: Python, json: &str) -> Outcome<Self> {
        released(py, || Ok(Self(serde_json::from_str::<StoredRegressor>(json)?.restore()?.into())))
    }

    fn __getnewargs__(&self, py: Python) -> Outcome<(String,)> {
        released(py, || Ok((serde_json::to_string(&self.0.store()?)?,)))
    }

    #[staticmethod]
    fn fit(py: Python, x: Floats, y: Floats, choices: Choices, stop: &Stop) -> Outcome<Self> {
        let (x, y) = ((x.as_slice()?, x.shape()[1]), (y.as_slice()?, y.shape()[1]));
        released(py, || {
            Ok(Self(regression::Regressor::fit(x, y, choices.options()?, &stop.progress())?.into()))
        })
    }

    fn with_rows(&self, py: Python, x: Floats, y: Floats, stop: &Stop) -> Outcome<Self> {
        let (x, y) = (x.as_slice()?, y.as_slice()?);
        released(py, || Ok(Self(self.0.with_rows(x, y, &stop.progress())?.into())))
    }

    /// Each output's hyperparameters, and the log marginal likelihood.
    fn describe(&self, py: Python) -> Outcome<(Vec<Values>, f64)> {
        let each = self.0.hyperparameters().into_iter();
        let values = each.map(|own| (own.signal_sd, own.length_scale, own.noise_sd)).collect();
        Ok((values, released(py, || Ok(self.0.log_marginal_likelihood()))?))
    }

    fn predict<'py>(&self, py: Python<'py>, x: Floats) -> Outcome<Flat<'py>> {
        let x = x.as_slice()?;
        Ok(PyArray1::from_vec(py, released(py, || Ok(self.0.predict(x)?))?))
    }

    /// The covariance matrices if `joint`, and otherwise the deviations.
    fn spread<'py>(
        &self,
        py: Python<'py>,
        x: Floats,
        joint: bool,
        noisy: bool,
    ) -> Outcome<Flat<'py>> {
        let (x, noise) = (x.as_slice()?, if noisy { Noise::Included } else { Noise::Excluded });
        let spread =
            || Ok(if joint { self.0.covariances(x, noise) } else { self.0.deviations(x, noise) }?);
        Ok(PyArray1::from_vec(py, released(py, spread)?))
    }

    fn draw<'py>(
        &self,
        py: Python<'py>,
        x: Floats,
        count: usize,
        seed: u64,
        stop: &Stop,
    ) -> Outcome<Flat<'py>> {
        let x = x.as_slice()?;
        let draws = released(py, || Ok(self.0.draw(x, count, seed, &stop.progress())?))?;
        Ok(PyArray1::from_vec(py, draws))
    }

    fn score(&self, py: Python, x: Floats, y: Floats, weights: Vec<f64>) -> Outcome<f64> {
        let (x, y) = (x.as_slice()?, y.as_slice()?);
        released(py, || Ok(self.0.score(x, y, &weights)?))
    }

    fn page(&self, names: Vec<String>) -> Page {
        let model = Arc::clone(&self.0);
        Page::new(move |_| Report::of_regressor(&model, &names))
    }
}
