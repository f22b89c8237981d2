//! Predictions as Python's arrays.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// For each field, its number of axes over the inputs.
const INPUT_AXES: [usize; 6] = [0, 1, 0, 1, 1, 2];

/// The fields of Python's `Prediction`, point by point and then chain by chain.
pub(crate) struct Fields {
    chains: usize,
    inputs: usize,
    values: [Vec<f64>; 6],
}

impl Fields {
    pub(crate) fn new(chains: usize, inputs: usize, points: usize) -> Self {
        let room = |axes| Vec::with_capacity(points * chains * inputs.pow(axes as u32));
        Self { chains, inputs, values: INPUT_AXES.map(room) }
    }

    pub(crate) fn push(&mut self, means: &[f64], covariances: &[f64]) {
        let covariance = |a: usize, b: usize| covariances[a * means.len() + b];
        let [mean_f, mean_g, sd_f, sd_g, cov_fg, cov_gg] = &mut self.values;
        mean_f.push(means[0]);
        sd_f.push(covariance(0, 0).sqrt());
        mean_g.extend(&means[1..]);
        for j in 1..=self.inputs {
            sd_g.push(covariance(j, j).sqrt());
            cov_fg.push(covariance(0, j));
            cov_gg.extend((1..=self.inputs).map(|k| covariance(j, k)));
        }
    }

    /// After the axes of the `points`, a single chain or input gets none. No axes give a float.
    pub(crate) fn into_tuple<'py>(
        self,
        py: Python<'py>,
        points: &[usize],
    ) -> PyResult<Bound<'py, PyTuple>> {
        let mut fields = Vec::with_capacity(INPUT_AXES.len());
        for (values, axes) in self.values.into_iter().zip(INPUT_AXES) {
            let own = [self.chains, self.inputs, self.inputs].into_iter().take(1 + axes);
            let shape = points.iter().copied().chain(own.filter(|&length| length > 1));
            fields.push(match shape.clone().count() {
                0 => values[0].into_pyobject(py)?.into_any(),
                1 => PyArray1::from_vec(py, values).into_any(),
                _ => PyArray1::from_vec(py, values).reshape(shape.collect::<Vec<_>>())?.into_any(),
            });
        }
        PyTuple::new(py, fields)
    }
}
