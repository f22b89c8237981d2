//! One component's whole covariance matrix over a set of points.

use faer::Mat;
use numerics::check;
use rayon::prelude::*;

use crate::error::GpError;
use crate::factor::Projection;
use crate::linalg::{self, table, table_mut};
use crate::posterior::Posterior;

impl Posterior {
    /// Writes the covariance matrix of one `component` over `points`, which are given row by row.
    ///
    /// It is the quick way to all the columns of a [`joint`](Self::joint), and needs as much memory besides.
    pub fn covariance_matrix(
        &self,
        points: &[f64],
        component: usize,
        out: &mut [f64],
    ) -> Result<(), GpError> {
        self.check_points(points)?;
        let (prior, tile) = (self.prior(), self.factor.tile());
        let (states, count) = (prior.states(), points.len() / prior.states());
        check::index("component", component, prior.components())?;
        check::count("covariances", count.saturating_mul(count), out.len())?;
        if count == 0 {
            return Ok(());
        }
        let project = |points| {
            let mut projection = Projection::new(prior);
            self.factor.project(self.data.problem(), points, &mut projection);
            let part = projection.parts.swap_remove(component);
            [part.explained, part.remaining].map(|own| table(&own, projection.count).to_owned())
        };
        let tiles: Vec<[Mat<f64>; 2]> = points.par_chunks(tile * states).map(project).collect();
        let (kernel, sources) = (prior.kernel_of(component), points.chunks_exact(states));
        let centres = kernel.centres(points);
        out.par_chunks_mut(tile * count).enumerate().for_each(|(own, columns)| {
            let first = own * tile;
            for (column, x) in columns.chunks_exact_mut(count).zip(sources.clone().skip(first)) {
                kernel.row(&centres, x, column);
                for trend in prior.trends_of(component) {
                    let weight = trend.sd * trend.sd * trend.shape.value(x);
                    let pairs = column.iter_mut().zip(sources.clone()).skip(first);
                    pairs.for_each(|(sum, other)| *sum += weight * trend.shape.value(other));
                }
            }
            // Only the blocks from the diagonal down. The rest are mirrored.
            for (other, theirs) in tiles.iter().enumerate().skip(own) {
                for ((left, right), sign) in theirs.iter().zip(&tiles[own]).zip([-1.0, 1.0]) {
                    let block = table_mut(columns, count).subrows_mut(other * tile, left.nrows());
                    linalg::add_product(block, sign, left.as_ref(), right.transpose());
                }
            }
        });
        mirror(out, count);
        Ok(())
    }
}

/// Copies each entry that follows the diagonal to its place before it, in strips that stay in cache.
fn mirror(matrix: &mut [f64], size: usize) {
    const STRIP: usize = 16;
    for first in (0..size).step_by(STRIP) {
        for later in first + 1..size {
            for earlier in first..later.min(first + STRIP) {
                matrix[later * size + earlier] = matrix[earlier * size + later];
            }
        }
    }
}
