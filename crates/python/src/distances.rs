//! Fill distances.

use fill_distance::{KdTree, Metric};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::call::{Floats, Outcome, released};

/// Each axis's scale, and its period if it has one.
type Axes = (Vec<f64>, Vec<Option<f64>>);

fn tree(points: &[f64], (scales, periods): Axes) -> Outcome<KdTree> {
    Ok(KdTree::new(points, Metric::scaled(&scales)?.with_periods(&periods)?)?)
}

#[pyfunction]
pub(crate) fn fill_distances<'py>(
    py: Python<'py>,
    points: Floats,
    queries: Floats,
    m: usize,
    metric: Axes,
) -> Outcome<Bound<'py, PyArray1<f64>>> {
    let (points, queries) = (points.as_slice()?, queries.as_slice()?);
    let distances = released(py, || Ok(tree(points, metric)?.fill_distances(queries, m)?))?;
    Ok(PyArray1::from_vec(py, distances))
}

#[pyfunction]
pub(crate) fn fill_distances_on_grid<'py>(
    py: Python<'py>,
    points: Floats,
    axes: Vec<Vec<f64>>,
    m: usize,
    metric: Axes,
) -> Outcome<Bound<'py, PyArray1<f64>>> {
    let points = points.as_slice()?;
    let distances = released(py, || Ok(tree(points, metric)?.fill_distances_on_grid(&axes, m)?))?;
    Ok(PyArray1::from_vec(py, distances))
}
