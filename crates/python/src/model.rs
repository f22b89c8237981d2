//! A fitted model: making, storing, querying and updating it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use gp_core::{Posterior, Workspace};
use numpy::{PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rhogap::{Clock, Data, Error, Fit, Names, Report, Run, Samples, Timing};

use crate::call::{Failure, Floats, Outcome, Stop, lock, released};
use crate::prediction::Fields;
use crate::settings::{Choices, Filtering};

/// Up to this many are predicted one by one. A batch may cost a pass over the rows, to refine it.
const FEW_POINTS: usize = 16;

/// Each job works on the fit as it was when the job began, so another thread may add rows meanwhile.
#[pyclass(frozen)]
pub(crate) struct Model {
    fit: Mutex<Arc<Fit>>,
    /// Each chain's memory for one point.
    workspaces: Mutex<Vec<Workspace>>,
    /// The numbers of chains, states and inputs.
    #[pyo3(get)]
    shape: (usize, usize, usize),
}

impl<F: Into<Arc<Fit>>> From<F> for Model {
    fn from(fit: F) -> Self {
        let fit: Arc<Fit> = fit.into();
        let workspaces = Mutex::new(fit.posteriors().iter().map(Posterior::workspace).collect());
        let Names { states, inputs, targets } = fit.names();
        Self {
            shape: (targets.len(), states.len(), inputs.len()),
            workspaces,
            fit: Mutex::new(fit),
        }
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn fit_rows(
        py: Python,
        rows: (Floats, Floats, Floats),
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let (x, u, y) = rows;
        let [state_count, input_count, chains] = [&x, &u, &y].map(|array| array.shape()[1]);
        let (states, inputs, targets) = (x.to_vec()?, u.to_vec()?, y.to_vec()?);
        let samples = Samples { chains, state_count, input_count, states, inputs, targets };
        Self::new(py, &choices, stop, || Data::from_samples(samples, &choices.period))
    }

    /// The positions and inputs have a row for each column of the log.
    #[staticmethod]
    fn fit_log(
        py: Python,
        log: (Floats, Floats, Option<Floats>, Option<f64>),
        filtering: Filtering,
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let (positions, inputs, time, dt) = log;
        let clock = match (time, dt) {
            (Some(time), None) => Clock::Stamps(time.to_vec()?),
            (None, Some(dt)) => Clock::Period(dt),
            _ => return Err(Failure::value("time: give either `time` or `dt`")),
        };
        let [positions, inputs] = [positions, inputs].map(|array| {
            array.as_array().rows().into_iter().map(|column| column.to_vec()).collect()
        });
        let run = Run { name: "the log".into(), clock, positions, inputs };
        let options = filtering.options(&choices.period);
        Self::new(py, &choices, stop, || Data::from_runs(&[run], &options))
    }

    #[staticmethod]
    fn fit_log_files(
        py: Python,
        paths: Vec<PathBuf>,
        columns: (Vec<String>, Vec<String>, Option<String>, Option<f64>),
        filtering: Filtering,
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let (positions, inputs, time, dt) = columns;
        let timing = dt.map(Timing::Period).or(time.as_deref().map(Timing::Column));
        let options = filtering.options(&choices.period);
        let data = || Data::read_logs(&paths, &positions, &inputs, timing, &options);
        Self::new(py, &choices, stop, data)
    }

    #[staticmethod]
    fn fit_table_files(
        py: Python,
        paths: Vec<PathBuf>,
        names: (Vec<String>, Vec<String>, Vec<String>),
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let names = Names { states: names.0, inputs: names.1, targets: names.2 };
        Self::new(py, &choices, stop, || Data::read_tables(&paths, names, &choices.period))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Outcome<Self> {
        released(py, || Ok(Fit::load(path).map_err(Failure::contents)?.into()))
    }

    #[staticmethod]
    fn from_json(py: Python, json: &str) -> Outcome<Self> {
        released(py, || Ok(Fit::from_json(json)?.into()))
    }

    /// Shares the fit until either model is updated.
    fn copy(&self) -> Outcome<Self> {
        Ok(Arc::clone(&*lock(&self.fit)?).into())
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        self.with(py, |fit| Ok(fit.save(path)?))
    }

    fn to_json(&self, py: Python) -> Outcome<String> {
        self.with(py, |fit| Ok(fit.to_json()?))
    }

    fn report(&self, py: Python, path: PathBuf) -> Outcome<()> {
        self.with(py, |fit| Ok(Report::of_fit(fit)?.save(path)?))
    }

    /// The summary as JSON, and as text.
    fn describe(&self, py: Python) -> Outcome<(String, String)> {
        self.with(py, |fit| Ok((fit.summary().to_string(), fit.to_string())))
    }

    fn log_marginal_likelihood(&self, py: Python) -> Outcome<f64> {
        self.with(py, |fit| {
            Ok(fit.posteriors().iter().map(Posterior::log_marginal_likelihood).sum())
        })
    }

    fn __len__(&self) -> Outcome<usize> {
        Ok(lock(&self.fit)?.posteriors()[0].rows().len())
    }

    fn add(&self, py: Python, x: Vec<f64>, u: Vec<f64>, y: Vec<f64>) -> Outcome<()> {
        released(py, || Ok(Arc::make_mut(&mut *lock(&self.fit)?).add(&x, &u, &y)?))
    }

    fn remove(&self, py: Python, row: usize) -> Outcome<()> {
        released(py, || Ok(Arc::make_mut(&mut *lock(&self.fit)?).remove(row)?))
    }

    /// The fields of Python's `Prediction`. The last axis of `points` holds the states.
    fn predict<'py>(&self, py: Python<'py>, points: Floats) -> Outcome<Bound<'py, PyTuple>> {
        let ((chains, states, inputs), values) = (self.shape, points.as_slice()?);
        let fields = self.with(py, |fit| {
            let mut fields = Fields::new(chains, inputs, values.len() / states);
            if values.len() <= FEW_POINTS * states {
                let mut workspaces = lock(&self.workspaces)?;
                for point in values.chunks(states) {
                    for (posterior, workspace) in fit.posteriors().iter().zip(&mut *workspaces) {
                        fields.push(posterior.predict_into(point, workspace)?);
                    }
                }
            } else {
                let all =
                    fit.posteriors().iter().map(|posterior| posterior.predict_refined(values));
                let all = all.collect::<Result<Vec<_>, _>>()?;
                (0..all[0].len())
                    .for_each(|point| all.iter().for_each(|chain| fields.push(chain.at(point))));
            }
            Ok(fields)
        })?;
        Ok(fields.into_tuple(py, &points.shape()[..points.ndim().saturating_sub(1)])?)
    }
}

impl Model {
    fn new(
        py: Python,
        choices: &Choices,
        stop: &Stop,
        data: impl FnOnce() -> Result<Data, Error> + Send,
    ) -> Outcome<Self> {
        let settings = choices.settings()?;
        released(py, || Ok(Fit::new(&data()?, &settings, &stop.progress())?.into()))
    }

    /// Runs `job` on the present fit, without the GIL.
    pub(crate) fn with<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&Fit) -> Outcome<T> + Send,
    ) -> Outcome<T> {
        released(py, || {
            let fit = Arc::clone(&*lock(&self.fit)?);
            job(&fit)
        })
    }
}
