//! The finite set of features that stands in for one component's kernel.

use faer::Mat;
use kernels::Centres;

use super::pivots::Pivots;
use super::projection::{Points, cross_covariance};
use crate::linalg::{self, room};
use crate::prior::Prior;

/// Features φ(x): the component's trends, each times its deviation, and then L⁻¹ k(Z, x), where
/// L Lᵀ = k(Z, Z) on the pivots Z. Their weights are independent standard normals under the prior.
#[derive(Clone, Debug)]
pub(super) struct Basis {
    pub(super) component: usize,
    pub(super) trends: usize,
    pub(super) pivots: Vec<f64>,
    pub(super) centres: Centres,
    /// L⁻ᵀ.
    pub(super) whitener: Mat<f64>,
}

impl Basis {
    pub(super) fn new(prior: &Prior, component: usize, pivots: Pivots) -> Self {
        Self {
            component,
            trends: prior.trends_of(component).count(),
            centres: prior.kernel_of(component).centres(&pivots.points),
            whitener: linalg::inverse_transpose(pivots.lower.as_ref()),
            pivots: pivots.points,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.trends + self.centres.len()
    }

    /// Fills a table with the features of `points`.
    pub(super) fn features(
        &self,
        prior: &Prior,
        points: Points,
        out: &mut [f64],
        scratch: &mut Vec<f64>,
    ) {
        let count = points.1.len();
        let (for_trends, for_pivots) = out.split_at_mut(self.trends * count);
        for (column, trend) in
            for_trends.chunks_exact_mut(count).zip(prior.trends_of(self.component))
        {
            for (value, x) in column.iter_mut().zip(points.0.chunks_exact(prior.states())) {
                *value = trend.sd * trend.shape.value(x);
            }
        }
        let (cross, pivots) =
            (room(scratch, for_pivots.len()), Points(&self.pivots, &self.centres));
        cross_covariance(prior.kernel_of(self.component), points, pivots, cross);
        linalg::multiply_upper(for_pivots, cross, count, &self.whitener, 0);
    }

    /// res(x) = k(x, x) − ‖L⁻¹ k(Z, x)‖² for each point, from its features. Rounding can make it negative.
    pub(super) fn unexplained(&self, prior: &Prior, features: &[f64], out: &mut [f64]) {
        let for_pivots = &features[self.trends * out.len()..];
        linalg::row_products(for_pivots, for_pivots, out);
        let variance = prior.kernel_of(self.component).variance();
        out.iter_mut().for_each(|value| *value = variance - *value);
    }
}
