//! Posterior covariances between different points.

use numerics::check;
use rayon::prelude::*;

use crate::error::GpError;
use crate::factor::{Factor, Projection};
use crate::linalg::{self, column, column_mut, table};
use crate::posterior::Posterior;

/// The joint posterior of every component at a fixed set of points.
///
/// It holds points × components × (the rank, or the rows if dense) numbers, and gives the covariance
/// matrix one column at a time.
#[derive(Debug)]
pub struct Joint<'a> {
    posterior: &'a Posterior,
    points: &'a [f64],
    tiles: Vec<Projection>,
}

impl Posterior {
    /// The joint posterior at `points`, given row by row.
    pub fn joint<'a>(&'a self, points: &'a [f64]) -> Result<Joint<'a>, GpError> {
        self.check_points(points)?;
        let tiles = points.par_chunks(self.factor.tile() * self.prior().states()).map(|points| {
            let mut projection = Projection::new(self.prior());
            self.factor.project(self.data.problem(), points, &mut projection);
            projection
        });
        Ok(Joint { posterior: self, points, tiles: tiles.collect() })
    }
}

impl Joint<'_> {
    /// Writes the covariance of Σ<sub>c</sub> `weights[c]` h<sub>c</sub> at `point` with each
    /// component h at every point: point after point, and within a point f first and then each gⱼ.
    pub fn covariances(
        &self,
        point: usize,
        weights: &[f64],
        out: &mut [f64],
    ) -> Result<(), GpError> {
        let (prior, tile) = (self.posterior.prior(), self.posterior.factor.tile());
        let (states, components) = (prior.states(), prior.components());
        check::index("point", point, self.points.len() / states)?;
        check::count("weights", components, weights.len())?;
        check::count("covariances", self.points.len() / states * components, out.len())?;
        let dense = matches!(self.posterior.factor, Factor::Dense(_));
        let (x, home) = (&self.points[point * states..][..states], &self.tiles[point / tile]);
        let own_row = |table: &[f64], weight: f64| -> Vec<f64> {
            table
                .iter()
                .skip(point % tile)
                .step_by(home.count)
                .map(|value| weight * value)
                .collect()
        };
        let explained: Vec<Vec<f64>> =
            home.parts.iter().zip(weights).map(|(part, &w)| own_row(&part.explained, w)).collect();
        // The part that all components share, aligned at its end.
        let mut shared = vec![0.0; self.posterior.factor.size()];
        for ((part, &weight), explained) in home.parts.iter().zip(weights).zip(&explained) {
            let row = if dense { explained.clone() } else { own_row(&part.remaining, weight) };
            shared.iter_mut().rev().zip(row.iter().rev()).for_each(|(sum, term)| *sum += term);
        }
        let tiles = self
            .tiles
            .par_iter()
            .zip(self.points.par_chunks(tile * states))
            .zip(out.par_chunks_mut(tile * components));
        tiles.with_min_len(2).for_each(|((projection, points), out)| {
            let count = projection.count;
            let mut sums = vec![0.0; count];
            for (component, part) in projection.parts.iter().enumerate() {
                prior.kernel_of(component).row(&projection.centres, x, &mut sums);
                for (sum, other) in sums.iter_mut().zip(points.chunks_exact(states)) {
                    *sum =
                        weights[component] * (*sum + prior.trend_covariance(component, x, other));
                }
                let against = if dense { &shared } else { &explained[component] };
                linalg::add_product(
                    column_mut(&mut sums),
                    -1.0,
                    table(&part.explained, count),
                    column(against),
                );
                let remaining = table(&part.remaining, count);
                linalg::add_product(
                    column_mut(&mut sums),
                    1.0,
                    remaining,
                    column(&shared[shared.len() - remaining.ncols()..]),
                );
                out.iter_mut()
                    .skip(component)
                    .step_by(components)
                    .zip(&sums)
                    .for_each(|(out, sum)| *out = *sum);
            }
        });
        Ok(())
    }
}
