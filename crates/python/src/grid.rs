//! Exact LDMs: of a finite system, and of a continuous one on a grid. Mixtures travel as JSON.

use std::ops::ControlFlow::Continue;
use std::path::PathBuf;

use ldm::{
    Axis, Density, GaussianMixture, Graph, Grid, MixtureOptions, Refinement, Threshold, Verdict,
};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rhogap::FormulaStep;

use crate::call::{Failure, Floats, Outcome, guarded, released};

/// Either width is read in place.
#[derive(FromPyObject)]
pub(crate) enum Successors<'py> {
    Narrow(PyReadonlyArrayDyn<'py, i32>),
    Wide(PyReadonlyArrayDyn<'py, i64>),
}

#[pyfunction]
pub(crate) fn solve_graph<'py>(
    py: Python<'py>,
    energy: Floats,
    successors: Successors,
    branches: usize,
    discount: f64,
) -> Outcome<Bound<'py, PyArray1<f64>>> {
    fn solve<I: Copy + Into<i64> + Sync>(
        py: Python,
        energy: &Floats,
        successors: &[I],
        branches: usize,
        discount: f64,
    ) -> Outcome<Vec<f64>> {
        let (actions, energy) = (energy.shape()[1], energy.as_slice()?);
        released(py, || {
            let graph = Graph::branching(actions, branches, energy, successors)?;
            Ok(if discount == 1.0 { graph } else { graph.discounted(discount)? }.solve())
        })
    }
    let values = match successors {
        Successors::Narrow(next) => solve(py, &energy, next.as_slice()?, branches, discount),
        Successors::Wide(next) => solve(py, &energy, next.as_slice()?, branches, discount),
    };
    Ok(PyArray1::from_vec(py, values?))
}

#[pyfunction]
pub(crate) fn fit_mixture(
    py: Python,
    pairs: Floats,
    components: usize,
    seed: u64,
) -> Outcome<String> {
    let (dimension, pairs) = (pairs.shape()[1], pairs.as_slice()?);
    let options = MixtureOptions { components, seed, ..MixtureOptions::default() };
    released(py, || {
        Ok(serde_json::to_string(&GaussianMixture::fit(pairs, dimension, options, |_| {
            Continue(())
        })?)?)
    })
}

#[pyfunction]
pub(crate) fn mixture_energies<'py>(
    py: Python<'py>,
    mixture: &str,
    pairs: Floats,
) -> Outcome<Bound<'py, PyArray1<f64>>> {
    let pairs = pairs.as_slice()?;
    let energies =
        released(py, || Ok(serde_json::from_str::<GaussianMixture>(mixture)?.energies(pairs)?))?;
    Ok(PyArray1::from_vec(py, energies))
}

/// Python's `Axis`: its ends, count and kind.
#[derive(FromPyObject)]
pub(crate) struct AxisFields(f64, f64, usize, String);

fn axes(fields: Vec<AxisFields>) -> Outcome<Vec<Axis>> {
    let axis = |AxisFields(lo, hi, count, kind)| match kind.as_str() {
        "cells" => Ok(Axis::cells(lo, hi, count)),
        "periodic" => Ok(Axis::periodic(lo, hi, count)),
        "levels" => Ok(Axis::levels(lo, hi, count)),
        _ => Err(Failure::value("kind: give one of cells, periodic, levels")),
    };
    fields.into_iter().map(axis).collect()
}

/// A filter's action, and the name of its verdict.
pub(crate) type Filtered<'py> = (Bound<'py, PyArray1<f64>>, &'static str);

pub(crate) fn filtered(py: Python, action: Vec<f64>, verdict: Verdict) -> Filtered {
    let name = match verdict {
        Verdict::Unchanged => "unchanged",
        Verdict::Corrected => "corrected",
        Verdict::Fallback => "fallback",
    };
    (PyArray1::from_vec(py, action), name)
}

#[pyclass(frozen)]
pub(crate) struct GridLdm(ldm::GridLdm);

#[pymethods]
impl GridLdm {
    #[new]
    fn new(
        py: Python,
        grid: (Vec<AxisFields>, Vec<AxisFields>),
        mixture: &str,
        step: Vec<String>,
        disturbance: Vec<f64>,
        threshold: f64,
        depth: u32,
    ) -> Outcome<Self> {
        released(py, || {
            let (states, actions) = (axes(grid.0)?, axes(grid.1)?);
            let (grid, density): (_, GaussianMixture) =
                (Grid::new(&states, &actions)?, serde_json::from_str(mixture)?);
            let step = FormulaStep::new(&step, actions.len(), &disturbance)?;
            let refinement = Refinement { threshold: Threshold::from_energy(threshold)?, depth };
            Ok(Self(ldm::GridLdm::sound(&grid, &density, &step, refinement, |_| Continue(()))?))
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Outcome<Self> {
        released(py, || Ok(Self(ldm::GridLdm::load(path)?)))
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        released(py, || Ok(self.0.save(path)?))
    }

    fn value(&self, state: Floats, action: Option<Floats>) -> Outcome<f64> {
        guarded(|| match action {
            Some(action) => Ok(self.0.value(state.as_slice()?, action.as_slice()?)?),
            None => Ok(self.0.state_value(state.as_slice()?)?),
        })
    }

    fn admitted_volume(&self, py: Python, threshold: f64) -> Outcome<f64> {
        released(py, || Ok(self.0.admitted_volume(Threshold::from_energy(threshold)?)))
    }

    fn check(&self, threshold: f64) -> Outcome<()> {
        Ok(self.0.filter(Threshold::from_energy(threshold)?)?.into_result().map(drop)?)
    }

    fn filter<'py>(
        &self,
        py: Python<'py>,
        state: Floats,
        action: Floats,
        threshold: f64,
    ) -> Outcome<Filtered<'py>> {
        guarded(|| {
            let (filter, mut action) = (
                self.0.filter(Threshold::from_energy(threshold)?)?.into_result()?,
                action.to_vec()?,
            );
            let verdict = filter.apply(state.as_slice()?, &mut action)?;
            Ok(filtered(py, action, verdict))
        })
    }
}
