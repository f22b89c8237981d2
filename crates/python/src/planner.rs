//! The ensemble, and the planner that rolls plans out on it.

use std::sync::OnceLock;

use ldm::learned::{Constraint, Limit, Mpc, MpcOptions, NetworkOptions, Task};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::call::{Failure, Floats, Outcome, Stop, released};
use crate::learned::{LearnedLdm, Steps};

#[pyclass(frozen)]
pub(crate) struct Ensemble(ldm::learned::Ensemble);

#[pymethods]
impl Ensemble {
    #[staticmethod]
    fn fit(py: Python, log: Steps, sizes: [usize; 3], seed: u64, stop: &Stop) -> Outcome<Self> {
        let (log, [members, width, steps]) = (log.transitions(py)?, sizes);
        released(py, || {
            let options = NetworkOptions { width, steps, seed };
            let fitted = ldm::learned::Ensemble::fit(&log, members, options, &stop.progress())?;
            Ok(Self(fitted.into_result()?))
        })
    }

    #[staticmethod]
    fn from_json(json: &str) -> Outcome<Self> {
        Ok(Self(serde_json::from_str(json)?))
    }

    fn to_json(&self) -> Outcome<String> {
        Ok(serde_json::to_string(&self.0)?)
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    fn predict<'py>(&self, py: Python<'py>, pairs: Floats) -> Outcome<Bound<'py, PyArray1<f64>>> {
        let pairs = pairs.as_slice()?;
        Ok(PyArray1::from_vec(py, released(py, || Ok(self.0.predict(pairs)?))?))
    }

    fn variance<'py>(&self, py: Python<'py>, pairs: Floats) -> Outcome<Bound<'py, PyArray1<f64>>> {
        let pairs = pairs.as_slice()?;
        Ok(PyArray1::from_vec(py, released(py, || Ok(self.0.values(pairs)?))?))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Sampler {
    candidates: usize,
    horizon: usize,
    reach: f64,
    persistence: f64,
    seed: u64,
}

/// The user's functions. After one raises an exception, neither is called again.
struct Callbacks {
    states: usize,
    reward: Py<PyAny>,
    ends: Option<Py<PyAny>>,
    raised: OnceLock<PyErr>,
}

impl Callbacks {
    fn call<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        self.raised.get().is_none().then_some(())?;
        Python::attach(work).map_err(|error| self.raised.set(error)).ok()
    }
}

impl Task for Callbacks {
    fn reward(&self, states: &[f64]) -> f64 {
        let shape = [states.len() / self.states, self.states];
        let reward = self.call(|py| {
            self.reward
                .bind(py)
                .call1((PyArray1::from_slice(py, states).reshape(shape)?,))?
                .extract()
        });
        reward.unwrap_or(f64::NAN)
    }

    fn ends(&self, state: &[f64]) -> bool {
        let Some(ends) = &self.ends else { return false };
        self.call(|py| ends.bind(py).call1((PyArray1::from_slice(py, state),))?.is_truthy())
            .unwrap_or(true)
    }
}

#[pyclass]
pub(crate) struct Planner {
    mpc: Mpc<'static>,
    ldm: Py<LearnedLdm>,
}

#[pymethods]
impl Planner {
    #[new]
    fn new(ldm: Py<LearnedLdm>, ensemble: &Ensemble, sampler: Sampler) -> Outcome<Self> {
        let Sampler { candidates, horizon, reach, persistence, seed } = sampler;
        let options = MpcOptions { candidates, horizon, reach, persistence, seed };
        Ok(Self {
            mpc: Mpc::new(&ensemble.0, ldm.get().0.ldm().policy(), options)?.into_owned(),
            ldm,
        })
    }

    /// The `limit` is the constraint's name, and its level.
    fn act<'py>(
        &mut self,
        py: Python<'py>,
        state: Vec<f64>,
        task: (Py<PyAny>, Option<Py<PyAny>>),
        limit: (Option<String>, f64),
    ) -> Outcome<(Bound<'py, PyArray1<f64>>, bool)> {
        let (ldm, mpc, (reward, ends)) = (self.ldm.get().0.ldm(), &mut self.mpc, task);
        let mut task = Callbacks { states: ldm.shape().0, reward, ends, raised: OnceLock::new() };
        let decision = released(py, || {
            let threshold = ldm.density().threshold(limit.1)?;
            let dense = Limit { constraint: ldm.density(), highest: threshold.energy() };
            Ok(match limit.0.as_deref() {
                Some("ldm") => mpc.act_within(&state, &task, ldm.filter(threshold))?,
                Some("density") => mpc.act(&state, &task, Some(dense))?,
                None => mpc.act(&state, &task, None)?,
                Some(_) => return Err(Failure::value("constraint: give ldm, density or None")),
            })
        })?;
        task.raised.take().map_or(Ok(()), Err)?;
        Ok((PyArray1::from_vec(py, decision.action), decision.feasible))
    }
}
