//! Exact LDMs: of a finite system, and of a continuous one on a grid. Mixtures travel as JSON.

use std::ops::ControlFlow::Continue;
use std::path::PathBuf;
use std::sync::Arc;

use ldm::{
    Axis, Density, EnergyTable, GaussianMixture, Graph, Grid, MixtureOptions, Refinement,
    Threshold, Verdict,
};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use rhogap::{FormulaEnergy, FormulaStep, Report};

use crate::call::{Failure, Floats, Outcome, guarded, released};
use crate::page::Page;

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

type GridFields = (Vec<AxisFields>, Vec<AxisFields>);

fn grid(fields: GridFields) -> Outcome<Grid> {
    Ok(Grid::new(&axes(fields.0)?, &axes(fields.1)?)?)
}

#[pyfunction]
pub(crate) fn cell_centres(fields: GridFields) -> Outcome<Vec<Vec<f64>>> {
    guarded(|| Ok(grid(fields)?.centres()))
}

/// A mixture's JSON, a formula, or a value for each cell with any Lipschitz constants.
#[derive(FromPyObject)]
pub(crate) enum Energy<'py> {
    #[pyo3(from_item_all)]
    Mixture { mixture: String },
    #[pyo3(from_item_all)]
    Formula { formula: String },
    #[pyo3(from_item_all)]
    Table { table: Floats<'py>, lipschitz: Vec<f64> },
}

/// Whatever a solve takes as its energy.
enum Bounded {
    Mixture(GaussianMixture),
    Formula(FormulaEnergy),
    Table(EnergyTable),
}

impl Energy<'_> {
    fn on(self, grid: &Grid) -> Outcome<Bounded> {
        let (n, m) = grid.shape();
        Ok(match self {
            Self::Mixture { mixture } => Bounded::Mixture(serde_json::from_str(&mixture)?),
            Self::Formula { formula } => Bounded::Formula(FormulaEnergy::new(&formula, n + m)?),
            Self::Table { table, lipschitz } => Bounded::Table(match lipschitz[..] {
                [] => EnergyTable::from_bounds(grid, table.to_vec()?)?,
                _ => EnergyTable::from_centres(grid, table.to_vec()?, &lipschitz)?,
            }),
        })
    }
}

/// A filter's action, and the name of its verdict.
pub(crate) type Filtered<'py> = (Bound<'py, PyArray1<f64>>, &'static str);
/// Row-major actions, and the place of each verdict among the names.
pub(crate) type FilteredRows<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<u8>>);

fn place(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Unchanged => 0,
        Verdict::Corrected => 1,
        Verdict::Fallback => 2,
    }
}

pub(crate) fn filtered(py: Python, action: Vec<f64>, verdict: Verdict) -> Filtered {
    let names = ["unchanged", "corrected", "fallback"];
    (PyArray1::from_vec(py, action), names[usize::from(place(verdict))])
}

/// Fewer rows than this aren't worth another thread.
const ROWS_PER_TASK: usize = 64;

/// Filters row-major `pairs` of `n` states and `m` actions, in parallel.
pub(crate) fn filtered_rows<'py>(
    py: Python<'py>,
    pairs: &[f64],
    (n, m): (usize, usize),
    apply: impl Fn(&[f64], &mut [f64]) -> Result<Verdict, ldm::Error> + Sync,
) -> Outcome<FilteredRows<'py>> {
    let mut actions: Vec<_> =
        pairs.chunks_exact(n + m).flat_map(|pair| &pair[n..]).copied().collect();
    let verdicts = released(py, || {
        let rows = pairs.par_chunks_exact(n + m).zip(actions.par_chunks_mut(m));
        let one = |(pair, action): (&[f64], _)| apply(&pair[..n], action).map(place);
        Ok(rows.with_min_len(ROWS_PER_TASK).map(one).collect::<Result<Vec<_>, _>>()?)
    })?;
    Ok((PyArray1::from_vec(py, actions), PyArray1::from_vec(py, verdicts)))
}

#[pyclass(frozen)]
pub(crate) struct GridLdm(Arc<ldm::GridLdm>);

#[pymethods]
impl GridLdm {
    #[new]
    fn new(
        py: Python,
        fields: GridFields,
        energy: Energy,
        step: Vec<String>,
        disturbance: Vec<f64>,
        threshold: f64,
        depth: u32,
    ) -> Outcome<Self> {
        let grid = grid(fields)?;
        let energy = guarded(|| energy.on(&grid))?;
        released(py, || {
            let step = FormulaStep::new(&step, grid.shape().1, &disturbance)?;
            let refinement = Refinement { threshold: Threshold::from_energy(threshold)?, depth };
            let go_on = |_| Continue(());
            Ok(Self(
                match &energy {
                    Bounded::Mixture(own) => {
                        ldm::GridLdm::sound(&grid, own, &step, refinement, go_on)
                    }
                    Bounded::Formula(own) => {
                        ldm::GridLdm::sound(&grid, own, &step, refinement, go_on)
                    }
                    Bounded::Table(own) => {
                        ldm::GridLdm::sound(&grid, own, &step, refinement, go_on)
                    }
                }?
                .into(),
            ))
        })
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.grid().shape()
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Outcome<Self> {
        released(py, || Ok(Self(ldm::GridLdm::load(path)?.into())))
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        released(py, || Ok(self.0.save(path)?))
    }

    /// The `rows` are pairs, or else states.
    fn values<'py>(
        &self,
        py: Python<'py>,
        rows: Floats,
        are_pairs: bool,
    ) -> Outcome<Bound<'py, PyArray1<f64>>> {
        let (rows, (n, m)) = (rows.as_slice()?, self.shape());
        let value = |row: &[f64]| match are_pairs {
            true => self.0.value(&row[..n], &row[n..]),
            false => self.0.state_value(row),
        };
        let rows =
            rows.par_chunks_exact(if are_pairs { n + m } else { n }).with_min_len(ROWS_PER_TASK);
        Ok(PyArray1::from_vec(py, released(py, || Ok(rows.map(value).collect::<Result<_, _>>()?))?))
    }

    fn plot(
        &self,
        py: Python,
        threshold: f64,
        axes: [usize; 2],
        at: Option<Vec<f64>>,
    ) -> Outcome<String> {
        let threshold = Threshold::from_energy(threshold)?;
        released(py, || Ok(rhogap::plot_grid_ldm(&self.0, threshold, axes, at.as_deref())?))
    }

    fn page(&self, threshold: Option<f64>) -> Outcome<Page> {
        let (ldm, threshold) =
            (Arc::clone(&self.0), threshold.map(Threshold::from_energy).transpose()?);
        Ok(Page::new(move |_| Report::of_grid_ldm(&ldm, threshold)))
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

    fn filter_rows<'py>(
        &self,
        py: Python<'py>,
        pairs: Floats,
        threshold: f64,
    ) -> Outcome<FilteredRows<'py>> {
        let filter = self.0.filter(Threshold::from_energy(threshold)?)?.into_result()?;
        filtered_rows(py, pairs.as_slice()?, self.shape(), |state, action| {
            filter.apply(state, action)
        })
    }
}
