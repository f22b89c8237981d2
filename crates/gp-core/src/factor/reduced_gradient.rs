//! The likelihood's gradient at reduced rank, with the pivots held still.
//!
//! ∂ log p(y) = ½ tr(W ∂Q), with W = ααᵀ − (Q + s_on² I)⁻¹. For one component, with weights D on the
//! rows and Q = D k(X, Z) k(Z, Z)⁻¹ k(Z, X) D, this is ⟨D W Φ L⁻¹, ∂k(X, Z)⟩ − ½⟨L⁻ᵀΦᵀWΦ L⁻¹, ∂k(Z, Z)⟩.
//! With the weights' mean w, WΦ = αwᵀ − ΦA⁻¹/s_on² and ΦᵀWΦ = wwᵀ − I + A⁻¹.

use faer::Mat;
use numerics::dot;

use super::problem::Problem;
use super::reduced::{Reduced, TILE, Tile, over_tiles};
use crate::linalg::{self, room, table, table_mut};

impl Reduced {
    pub(crate) fn likelihood_gradient(&self, problem: Problem) -> Vec<f64> {
        let Problem { prior, rows, noise, .. } = problem;
        let (rank, size, w) = (self.rank(), prior.states() + 1, &self.weights);
        let mut covariance = Mat::zeros(rank, rank);
        linalg::multiply(covariance.as_mut(), self.root.as_ref(), self.root.transpose());
        // WΦ = [Φ y] · mixer, because α = (y − Φw)/s_on².
        let mixer = Mat::from_fn(
            rank + 1,
            rank,
            |i, j| if i < rank { -w[i] * w[j] - covariance[(i, j)] } else { w[j] } / noise,
        );

        let mut gradient = vec![0.0; prior.components() * size];
        let (mut end, mut to_weights) = (0, Vec::new());
        for (basis, gradient) in self.bases.iter().zip(gradient.chunks_exact_mut(size)) {
            let (first, count) = (end + basis.trends, basis.centres.len());
            end += basis.len();
            let unwhiten = |matrix: faer::MatRef<'_, f64>| {
                let mut product = Mat::zeros(matrix.nrows(), count);
                linalg::multiply(product.as_mut(), matrix, basis.whitener.transpose());
                product
            };
            to_weights.push(unwhiten(mixer.subcols(first, count)));
            let inner = |i: usize, j: usize| {
                w[first + i] * w[first + j] + covariance[(first + i, first + j)]
                    - f64::from(u8::from(i == j))
            };
            // Q is proportional to s², so that derivative needs no pass over the rows.
            let for_sd = (0..count).map(|i| inner(i, i)).sum::<f64>();
            let on_pivots = unwhiten(
                unwhiten(Mat::from_fn(count, count, |i, j| -0.5 * inner(i, j)).as_ref())
                    .transpose(),
            );
            for (j, pivot) in basis.pivots.chunks_exact(prior.states()).enumerate() {
                prior.kernel_of(basis.component).add_parameter_gradient(
                    &basis.centres,
                    pivot,
                    on_pivots.col_as_slice(j),
                    gradient,
                );
            }
            gradient[0] = for_sd;
        }

        let shares = over_tiles(rows.len(), TILE, rank, |ranges| {
            let mut sums = vec![0.0; gradient.len()];
            let (mut tile, mut inputs) = (Tile::new(prior), Vec::new());
            for range in ranges {
                tile.fill(problem, &self.bases, range.clone());
                for ((basis, to_weights), sums) in
                    self.bases.iter().zip(&to_weights).zip(sums.chunks_exact_mut(size))
                {
                    let weights = room(&mut tile.scratch, range.len() * to_weights.ncols());
                    linalg::multiply(
                        table_mut(weights, range.len()),
                        table(&tile.values, range.len()),
                        to_weights.as_ref(),
                    );
                    inputs.clear();
                    inputs.extend(range.clone().map(|row| rows.weight(row, basis.component)));
                    linalg::scale_rows(weights, &inputs);
                    for (pivot, weights) in basis
                        .pivots
                        .chunks_exact(prior.states())
                        .zip(weights.chunks_exact(range.len()))
                    {
                        prior.kernel_of(basis.component).add_parameter_gradient(
                            &tile.centres,
                            pivot,
                            weights,
                            sums,
                        );
                    }
                }
            }
            sums
        });
        for share in shares {
            (0..gradient.len()).filter(|k| k % size > 0).for_each(|k| gradient[k] += share[k]);
        }

        let informed: f64 = (0..rank).map(|k| 1.0 - covariance[(k, k)]).sum();
        gradient.push(self.summary().misfit - dot(w, w) - rows.len() as f64 + informed);
        gradient
    }
}
