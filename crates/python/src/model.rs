//! A fitted model: making, storing, querying and updating it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use gp_core::{Posterior, Workspace};
use numpy::{PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rhogap::{
    Channels, Clock, Data, Error, Fit, LogOptions, Logs, Names, Report, Run, Samples, Span, Table,
    Timing, Urdf,
};

use crate::call::{Failure, Floats, Outcome, Stop, guarded, lock, released, undivided};
use crate::page::Page;
use crate::prediction::Fields;
use crate::settings::{Choices, Filtering};

/// Up to this many are predicted one by one. A batch may cost a pass over the rows, to refine it.
const FEW_POINTS: usize = 16;

/// Each job works on the fit as it was when the job began, so another thread may add rows meanwhile.
#[pyclass(frozen)]
pub(crate) struct Model {
    fit: Mutex<Arc<Fit>>,
    /// Whether the fit has been used since it last changed.
    used: AtomicBool,
    /// Each chain's memory for one point. It is empty while a thread has borrowed it.
    workspaces: Mutex<Vec<Workspace>>,
    /// The numbers of chains, states and inputs.
    #[pyo3(get)]
    shape: (usize, usize, usize),
    /// The names of the states, and of the inputs.
    #[pyo3(get)]
    names: (Vec<String>, Vec<String>),
}

impl<F: Into<Arc<Fit>>> From<F> for Model {
    fn from(fit: F) -> Self {
        let fit: Arc<Fit> = fit.into();
        let workspaces = Mutex::new(fit.posteriors().iter().map(Posterior::workspace).collect());
        let Names { states, inputs, targets } = fit.names();
        Self {
            shape: (targets.len(), states.len(), inputs.len()),
            names: (states.clone(), inputs.clone()),
            workspaces,
            used: AtomicBool::new(false),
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
        names: [Option<Vec<String>>; 2],
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let (x, u, y) = rows;
        let [state_count, input_count, chains] = [&x, &u, &y].map(|array| array.shape()[1]);
        let (states, inputs, targets) = (x.to_vec()?, u.to_vec()?, y.to_vec()?);
        let samples = Samples { chains, state_count, input_count, states, inputs, targets };
        Self::new(py, &choices, stop, || {
            let data = Data::from_samples(samples, &choices.period)?;
            let (usual, [states, inputs]) = (data.names().clone(), names);
            let (states, inputs) = (states.unwrap_or(usual.states), inputs.unwrap_or(usual.inputs));
            data.with_names(Names { states, inputs, targets: usual.targets })
        })
    }

    /// Takes named columns, and reads them as it would a file's.
    #[staticmethod]
    fn fit_log(
        py: Python,
        log: Vec<(String, Floats)>,
        columns: (Vec<String>, Vec<String>, Option<String>, Option<f64>),
        span: (Option<f64>, Option<f64>),
        filtering: Filtering,
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let (positions, inputs, time, dt) = columns;
        let timing = dt.map(Timing::Period).or(time.as_deref().map(Timing::Column));
        let span = Span { from_s: span.0, to_s: span.1 };
        let channels = Channels { positions: &positions, inputs: &inputs, timing, span };
        let log = log
            .into_iter()
            .map(|(name, values)| (name, values.as_array().iter().copied().collect()));
        let (table, options) =
            (Table::from_columns("the log", log), filtering.options(&choices.period));
        let naming_the_unit = |error| match error {
            Error::Read(logs::ReadError::AmbiguousTime { first, likely, .. }) => {
                let problem = format!(
                    "the times start at {first}, which can hardly be seconds: give it, such as \"{likely}\""
                );
                Error::Setting { name: "time_unit", problem }
            }
            other => other,
        };
        if let Some(urdf) = choices.urdf()? {
            let logs = || Logs::from_table(table, channels).map_err(naming_the_unit);
            return Self::of_arm(py, (urdf, &options), stop, logs);
        }
        Self::new(py, &choices, stop, || {
            Ok(filtering
                .settle(Data::from_log(table, channels, &options).map_err(naming_the_unit)?))
        })
    }

    #[staticmethod]
    fn fit_log_files(
        py: Python,
        paths: Vec<PathBuf>,
        columns: (Vec<String>, Vec<String>, Option<String>, Option<f64>),
        span: (Option<f64>, Option<f64>),
        filtering: Filtering,
        choices: Choices,
        stop: &Stop,
    ) -> Outcome<Self> {
        let (positions, inputs, time, dt) = columns;
        let timing = dt.map(Timing::Period).or(time.as_deref().map(Timing::Column));
        let options = filtering.options(&choices.period);
        let span = Span { from_s: span.0, to_s: span.1 };
        let channels = Channels { positions: &positions, inputs: &inputs, timing, span };
        if let Some(urdf) = choices.urdf()? {
            return Self::of_arm(py, (urdf, &options), stop, || Logs::read(&paths, channels));
        }
        let data = || Ok(filtering.settle(Data::read_channels(&paths, channels, &options)?));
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

    fn page(&self, py: Python) -> Outcome<Page> {
        let fit = self.present(py)?;
        Ok(Page::new(move |_| Report::of_fit(&fit)))
    }

    /// The summary as JSON, and as text.
    fn describe(&self, py: Python) -> Outcome<(String, String)> {
        self.with(py, |fit| Ok((serde_json::to_string(&fit.summary())?, fit.to_string())))
    }

    /// The model beside a run with a row every `dt` seconds, as JSON.
    fn replay(
        &self,
        py: Python,
        log: [Vec<Floats>; 2],
        dt: f64,
        horizon: Option<f64>,
    ) -> Outcome<String> {
        let [positions, inputs] =
            log.map(|all| all.iter().map(|one| one.as_array().iter().copied().collect()).collect());
        let run = Run { name: "the log".into(), clock: Clock::Period(dt), positions, inputs };
        self.with(py, |fit| Ok(serde_json::to_string(&fit.replay(&run, horizon)?)?))
    }

    fn log_marginal_likelihood(&self, py: Python) -> Outcome<f64> {
        self.with(py, |fit| {
            if fit.identified().arm().is_some() {
                return Err(Failure::value("an arm's model doesn't keep its marginal likelihood"));
            }
            Ok(fit.posteriors().iter().map(Posterior::log_marginal_likelihood).sum())
        })
    }

    fn __len__(&self) -> Outcome<usize> {
        let fit = lock(&self.fit)?;
        Ok(fit.posteriors().first().map_or_else(|| fit.rows(), |chain| chain.rows().len()))
    }

    fn add(&self, py: Python, x: Vec<f64>, u: Vec<f64>, y: Vec<f64>) -> Outcome<()> {
        let fit = &mut *lock(&self.fit)?;
        self.used.store(false, Ordering::Relaxed);
        undivided(py, || Ok(Arc::make_mut(fit).add(&x, &u, &y)?))
    }

    fn remove(&self, py: Python, row: usize) -> Outcome<()> {
        let fit = &mut *lock(&self.fit)?;
        self.used.store(false, Ordering::Relaxed);
        undivided(py, || Ok(Arc::make_mut(fit).remove(row)?))
    }

    /// The fields of Python's `Prediction`. The last axis of `points` holds the states.
    fn predict<'py>(&self, py: Python<'py>, points: Floats) -> Outcome<Bound<'py, PyTuple>> {
        let ((chains, states, inputs), values) = (self.shape, points.as_slice()?);
        let mut fields = Fields::new(chains, inputs, values.len() / states);
        let origins = lock(&self.fit)?.identified().evidence().input_path.origins.clone();
        if let Some(arm) = self.present(py)?.identified().arm() {
            py.detach(|| {
                guarded(|| {
                    for point in values.chunks(states) {
                        let joints = arm.predict(point).map_err(Error::from)?;
                        joints.iter().for_each(|at| fields.push(&at.means, &at.covariances));
                    }
                    Ok(())
                })
            })?;
        } else if values.len() <= FEW_POINTS * states && origins.is_empty() && !self.omits_rows()? {
            self.predict_each(py, values, &mut fields)?;
        } else {
            self.with(py, |fit| {
                let all = fit.posteriors().iter().map(|posterior| {
                    Ok::<_, gp_core::GpError>(
                        posterior
                            .on_every_row()?
                            .predict_refined(values)?
                            .with_inputs_counted_from(&origins),
                    )
                });
                let all = all.collect::<Result<Vec<_>, _>>()?;
                let each = (0..all[0].len())
                    .flat_map(|point| all.iter().map(move |chain| chain.at(point)));
                each.for_each(|at| fields.push(at.means(), at.covariances()));
                Ok(())
            })?;
        }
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

    fn of_arm(
        py: Python,
        (path, options): (&Path, &LogOptions),
        stop: &Stop,
        logs: impl FnOnce() -> Result<Logs, Error> + Send,
    ) -> Outcome<Self> {
        released(py, || {
            let urdf = Urdf::read(path).map_err(Failure::contents)?;
            Ok(Fit::of_arm(&urdf, &logs()?, options, &stop.progress())?.into())
        })
    }

    /// The fit as it is now. A posterior works out its means on first use, under a lock, so that is
    /// done here, where no fork can come between.
    fn present(&self, py: Python) -> Outcome<Arc<Fit>> {
        let fit = Arc::clone(&*lock(&self.fit)?);
        if !self.used.swap(true, Ordering::Relaxed) {
            let (origin, mut means) = (vec![0.0; self.shape.1], vec![0.0; 1 + self.shape.2]);
            // A prior mean may be undefined at the origin, which does no harm here.
            undivided(py, || {
                fit.posteriors().iter().for_each(|chain| _ = chain.means(&origin, &mut means));
                Ok(())
            })?;
        }
        Ok(fit)
    }

    fn omits_rows(&self) -> Outcome<bool> {
        Ok(lock(&self.fit)?.posteriors().iter().any(|posterior| posterior.omitted_rows() > 0))
    }

    /// Uses no other threads.
    fn predict_each(&self, py: Python, points: &[f64], fields: &mut Fields) -> Outcome<()> {
        let fit = self.present(py)?;
        let mut workspaces = std::mem::take(&mut *lock(&self.workspaces)?);
        if workspaces.is_empty() {
            workspaces.extend(fit.posteriors().iter().map(Posterior::workspace));
        }
        let predict = || {
            for point in points.chunks(self.shape.1) {
                for (posterior, workspace) in fit.posteriors().iter().zip(&mut workspaces) {
                    let at = posterior.predict_into(point, workspace)?;
                    fields.push(at.means(), at.covariances());
                }
            }
            Ok(())
        };
        py.detach(|| guarded(predict))?;
        *lock(&self.workspaces)? = workspaces;
        Ok(())
    }

    /// Runs `job` on the present fit, without the GIL.
    pub(crate) fn with<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&Arc<Fit>) -> Outcome<T> + Send,
    ) -> Outcome<T> {
        let fit = self.present(py)?;
        released(py, || job(&fit))
    }
}
