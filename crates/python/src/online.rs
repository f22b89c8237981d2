//! The controller that learns while it runs.

use std::sync::Mutex;

use flc_controller::{Guarantee, Learning, Need, OnlineBand, Update};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::call::{Floats, Outcome, guarded, lock};
use crate::model::Model;
use crate::settings::Task;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Options {
    horizon: f64,
    budget: usize,
    deviations: f64,
}

/// The fields of Python's `Status`.
type Status = (&'static str, &'static str, Vec<f64>, Vec<f64>, Vec<usize>, u64, u64);

/// Its steps keep the GIL, like those of the plain controller.
#[pyclass(frozen)]
pub(crate) struct OnlineController(Mutex<flc_controller::OnlineController>);

#[pymethods]
impl OnlineController {
    #[new]
    fn new(py: Python, model: &Model, task: Task, options: Options) -> Outcome<Self> {
        model.with(py, |fit| {
            let (task, model) = (task.settings()?, fit.model()?);
            let mut learning =
                Learning { budget: options.budget, ..task.learning(&model, options.horizon)? };
            if let OnlineBand::Deviations(count) = &mut learning.band {
                *count = options.deviations;
            }
            let tracking = task.tracking(&model)?;
            let controller = flc_controller::OnlineController::new(model, tracking, learning)?;
            Ok(Self(Mutex::new(controller)))
        })
    }

    fn input<'py>(&self, py: Python<'py>, t: f64, x: Floats) -> Outcome<Bound<'py, PyArray1<f64>>> {
        guarded(|| Ok(PyArray1::from_slice(py, lock(&self.0)?.input(t, x.as_slice()?)?)))
    }

    fn wants_measurement(&self) -> Outcome<bool> {
        Ok(lock(&self.0)?.wants_measurement())
    }

    /// What became of the measurement, and why if it was rejected.
    fn learn(
        &self,
        x: Vec<f64>,
        u: Vec<f64>,
        y: Vec<f64>,
    ) -> Outcome<(&'static str, Option<String>)> {
        Ok(match guarded(|| Ok(lock(&self.0)?.learn(&x, &u, &y)?))? {
            Update::Kept => ("kept", None),
            Update::Redundant => ("redundant", None),
            Update::Rejected(cause) => ("rejected", Some(cause.to_string())),
        })
    }

    fn forget(&self) -> Outcome<()> {
        guarded(|| Ok(lock(&self.0)?.forget()?))
    }

    fn status(&self) -> Outcome<Status> {
        let controller = lock(&self.0)?;
        let need = match controller.need() {
            Need::Nothing => "nothing",
            Need::Budget => "budget",
            Need::Check => "check",
            Need::Row => "row",
        };
        let guarantee = match controller.guarantee() {
            Guarantee::Holds => "holds",
            Guarantee::Unproven => "unproven",
            Guarantee::Contradicted => "contradicted",
        };
        let rows = controller.model().posteriors().iter().map(|chain| chain.rows().len()).collect();
        let (bands, allowances) = (controller.bands().to_vec(), controller.allowances().collect());
        let counts = controller.counts();
        Ok((need, guarantee, bands, allowances, rows, counts.measured, counts.rejected))
    }
}
