//! Keeping μ_G invertible.

use gp_core::GpError;
use numerics::small;

use super::ahead::Functional;
use super::chain::Chain;
use crate::model::Model;

/// Compares μ_G with that of the starting model, G₀.
///
/// The *margin* is the least pivot of G₀⁻¹ μ_G, eliminated in the natural order. For one input it is
/// μ_g / g₀. It doesn't depend on the inputs' units, and it is positive only if μ_G is invertible.
#[derive(Debug)]
pub(super) struct GainGuard {
    start: Model,
    floor: f64,
    weights: Vec<f64>,
    /// G₀, μ_G now, and μ_G after the update, row by row.
    matrices: [Vec<f64>; 3],
    scratch: Vec<f64>,
}

impl GainGuard {
    pub(super) fn new(model: &Model, floor: f64) -> Result<Self, GpError> {
        let (start, size) = (model.clone(), model.chains());
        let (mut weights, matrix) = (vec![0.0; size + 1], vec![0.0; size * size]);
        // A posterior solves for its weights on first use.
        for posterior in start.posteriors() {
            posterior.means(&vec![0.0; model.states()], &mut weights)?;
        }
        let matrices = std::array::from_fn(|_| matrix.clone());
        Ok(Self { start, floor, weights, matrices, scratch: matrix })
    }

    /// Whether the update that `chains` have rehearsed leaves μ_G(x) clear of singularity.
    pub(super) fn allows(
        &mut self,
        model: &Model,
        chains: &mut [Chain],
        candidate: Functional,
        x: &[f64],
    ) -> Result<bool, GpError> {
        let (size, [start, before, after]) = (chains.len(), &mut self.matrices);
        for (row, (chain, posterior)) in chains.iter_mut().zip(model.posteriors()).enumerate() {
            self.start.posteriors()[row].means(x, &mut self.weights)?;
            start[row * size..][..size].copy_from_slice(&self.weights[1..]);
            posterior.means(x, &mut self.weights)?;
            before[row * size..][..size].copy_from_slice(&self.weights[1..]);
            for input in 0..size {
                self.weights.fill(0.0);
                self.weights[input + 1] = 1.0;
                let change =
                    chain.exchange.mean_change(posterior, candidate, (x, &self.weights))?;
                after[row * size + input] = before[row * size + input] + change;
            }
        }
        let [before, after] = [before, after].map(|matrix| {
            self.scratch.copy_from_slice(start);
            small::solve(size, &mut self.scratch, matrix);
            least_pivot(size, matrix)
        });
        // A place that is bad already must not block the rows that could mend it.
        Ok(after >= self.floor || before <= 0.0 || (before < self.floor && after >= 0.5 * before))
    }
}

/// Zero if a pivot isn't a positive number.
fn least_pivot(size: usize, matrix: &mut [f64]) -> f64 {
    let mut least = f64::INFINITY;
    for k in 0..size {
        let (done, below) = matrix.split_at_mut((k + 1) * size);
        let own = &done[k * size..];
        if !own[k].is_finite() || own[k] <= 0.0 {
            return 0.0;
        }
        least = least.min(own[k]);
        for row in below.chunks_exact_mut(size) {
            let factor = row[k] / own[k];
            row.iter_mut().zip(own).for_each(|(entry, own)| *entry -= factor * own);
        }
    }
    least
}
