//! What the data says about a tile of points, in a form that both factors share.

use kernels::{Centres, Kernel};

use crate::prior::Prior;

/// Tables with a row per point, for each component c.
///
/// The posterior covariance of components c and d at points p and q is their prior covariance,
/// less `explained[c][p] · explained[d][q]`, plus `remaining[c][p] · remaining[d][q]`. With reduced
/// rank the second term applies only to c = d, and the third runs over the last columns that both have.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    pub(crate) count: usize,
    pub(crate) centres: Centres,
    pub(crate) parts: Vec<Part>,
    pub(super) scratch: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    /// The mean less the prior mean.
    pub(crate) shift: Vec<f64>,
    pub(crate) explained: Vec<f64>,
    pub(crate) remaining: Vec<f64>,
}

impl Projection {
    pub(crate) fn new(prior: &Prior) -> Self {
        let parts = vec![Part::default(); prior.components()];
        Self { count: 0, centres: prior.kernel_of(0).centres(&[]), parts, scratch: Vec::new() }
    }

    pub(crate) fn start(&mut self, prior: &Prior, points: &[f64]) {
        self.count = points.len() / prior.states();
        self.centres.replace(points);
        for part in &mut self.parts {
            part.shift.clear();
            part.shift.resize(self.count, 0.0);
        }
    }
}

/// A set of points, both row by row and laid out for the kernels.
#[derive(Clone, Copy)]
pub(super) struct Points<'a>(pub(super) &'a [f64], pub(super) &'a Centres);

/// Fills a table of k(point, source), vectorised along whichever of the two is contiguous in it.
pub(super) fn cross_covariance(kernel: &Kernel, points: Points, sources: Points, out: &mut [f64]) {
    let count = points.1.len();
    if count == 1 {
        kernel.row(sources.1, points.0, out);
    } else {
        for (column, source) in
            out.chunks_exact_mut(count).zip(sources.0.chunks_exact(kernel.states()))
        {
            kernel.row(points.1, source, column);
        }
    }
}
