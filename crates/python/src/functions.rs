//! A model's functions as wholes: their sum under an input, draws of them, and bands on them.

use numpy::PyArray1;
use pyo3::prelude::*;
use regression::{BoxBand, Region};

use crate::call::{Flat, Floats, Outcome, Stop, released};
use crate::model::Model;
use crate::regressor::Regressor;

/// The means, and the deviations.
#[pyfunction]
pub(crate) fn responses<'py>(
    py: Python<'py>,
    model: &Model,
    x: Floats,
    u: Floats,
) -> Outcome<[Flat<'py>; 2]> {
    let (x, u) = (x.as_slice()?, u.as_slice()?);
    let found = model.with(py, |fit| Ok(fit.responses(x, u)?))?;
    Ok(columns(py, found.iter().map(|at| (at.mean, at.sd))))
}

#[pyfunction]
pub(crate) fn draw_functions<'py>(
    py: Python<'py>,
    model: &Model,
    x: Floats,
    count: usize,
    seed: u64,
    stop: &Stop,
) -> Outcome<Flat<'py>> {
    let x = x.as_slice()?;
    let draws = model.with(py, |fit| Ok(fit.draw(x, count, seed, &stop.progress())?))?;
    Ok(PyArray1::from_vec(py, draws))
}

#[derive(FromPyObject)]
pub(crate) enum Source<'py> {
    Model(Bound<'py, Model>),
    Regressor(Bound<'py, Regressor>),
}

#[pyclass(frozen)]
pub(crate) struct Band(BoxBand<'static>);

#[pymethods]
impl Band {
    #[new]
    fn new(py: Python, source: Source, low: Vec<f64>, high: Vec<f64>, delta: f64) -> Outcome<Self> {
        let region = Region { low, high, delta };
        let owned = |band: BoxBand| Ok(Self(band.into_owned()));
        match source {
            Source::Model(model) => model.get().with(py, |fit| owned(fit.band(&region)?)),
            Source::Regressor(model) => {
                let model = &model.get().0;
                released(py, || owned(model.band(&region)?))
            }
        }
    }

    /// The ends of the box, each output's multiplier, and the assumptions.
    fn describe(&self) -> ([Vec<f64>; 3], Vec<String>) {
        let (low, high) = self.0.domain().iter().map(|side| (side.lo(), side.hi())).unzip();
        let multipliers = self.0.outputs().iter().map(|own| own.multiplier()).collect();
        ([low, high, multipliers], self.0.assumptions().iter().map(ToString::to_string).collect())
    }

    /// The lower and upper bounds on f + g·u or, with no `u`, on f and each g.
    fn bounds<'py>(
        &self,
        py: Python<'py>,
        x: Floats,
        u: Option<Floats>,
    ) -> Outcome<[Flat<'py>; 2]> {
        let (x, u) = (x.as_slice()?, u.as_ref().map(|u| u.as_slice()).transpose()?);
        let found = released(py, || {
            let found = u.map_or_else(|| self.0.component_bounds(x), |u| self.0.bounds(x, u));
            Ok(found.map_err(regression::Error::Band)?)
        })?;
        Ok(columns(py, found.iter().map(|own| (own.lo(), own.hi()))))
    }
}

fn columns<'py>(py: Python<'py>, pairs: impl Iterator<Item = (f64, f64)>) -> [Flat<'py>; 2] {
    let (first, second): (Vec<f64>, Vec<f64>) = pairs.unzip();
    [first, second].map(|values| PyArray1::from_vec(py, values))
}
