//! The control law.

use std::sync::Mutex;

use numpy::PyArray1;
use pyo3::prelude::*;

use crate::call::{Floats, Outcome, guarded, lock};
use crate::model::Model;
use crate::settings::Task;

#[pyclass(frozen)]
pub(crate) struct Controller(Mutex<flc_controller::Controller<flc_controller::Model>>);

#[pymethods]
impl Controller {
    #[new]
    fn new(py: Python, model: &Model, task: Task) -> Outcome<Self> {
        model.with(py, |fit| Ok(Self(Mutex::new(fit.controller(&task.settings()?)?))))
    }

    /// It keeps the GIL, since taking that back could cost a control loop milliseconds.
    fn input<'py>(&self, py: Python<'py>, t: f64, x: Floats) -> Outcome<Bound<'py, PyArray1<f64>>> {
        guarded(|| Ok(PyArray1::from_slice(py, lock(&self.0)?.input(t, x.as_slice()?)?)))
    }

    fn step<'py>(&self, py: Python<'py>, positions: Floats) -> Outcome<Bound<'py, PyArray1<f64>>> {
        guarded(|| Ok(PyArray1::from_slice(py, lock(&self.0)?.step(positions.as_slice()?)?)))
    }

    fn monitored_step<'py>(
        &self,
        py: Python<'py>,
        positions: Floats,
    ) -> Outcome<(Bound<'py, PyArray1<f64>>, u8)> {
        guarded(|| {
            let mut controller = lock(&self.0)?;
            let (inputs, flags) = controller.monitored_step(positions.as_slice()?)?;
            Ok((PyArray1::from_slice(py, inputs), flags.bits()))
        })
    }

    fn flags(&self) -> Outcome<u8> {
        Ok(lock(&self.0)?.flags().bits())
    }

    fn is_certified(&self) -> Outcome<bool> {
        Ok(lock(&self.0)?.is_certified())
    }

    fn reset(&self) -> Outcome<()> {
        lock(&self.0)?.reset();
        Ok(())
    }
}
