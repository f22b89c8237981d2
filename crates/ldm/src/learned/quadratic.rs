//! A Gaussian mixture's energy for batches in f32.
//!
//! Each component's log-density is linear in the products of the entries of \[1 z\], so one matrix
//! product gives them all.

use pulp::Arch;

use super::network::{columns, multiply};
use super::scale::Scale;
use crate::density::GaussianMixture;

/// Rows per product.
const BLOCK: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Quadratics {
    dimension: usize,
    /// For each component, its factor on each product in the lower triangle of \[1 z\]\[1 z\]ᵀ.
    pub(super) factors: Vec<f32>,
}

impl Quadratics {
    /// Takes pairs in the `scale`'s standard units, and gives energies in the mixture's own.
    pub(super) fn new(mixture: &GaussianMixture, scale: &Scale) -> Self {
        let (dimension, mut factors) = (scale.width(), Vec::new());
        for (component, whitened) in mixture.whitened.iter().enumerate() {
            let lifted = whitening(mixture, component, scale);
            factors.extend(triangle(dimension).map(|(i, j)| {
                let product: f64 = lifted.iter().map(|row| row[i] * row[j]).sum();
                let peak = if i == 0 { whitened.log_peak } else { 0.0 };
                (peak - if i == j { 0.5 * product } else { product }) as f32
            }));
        }
        Self { dimension, factors }
    }

    pub(super) fn energies(&self, pairs: &[f32]) -> Vec<f32> {
        let d = self.dimension;
        let factors = columns(&self.factors, (d + 1) * (d + 2) / 2);
        let mut energies = Vec::with_capacity(pairs.len() / d);
        let mut lifted = vec![[1.0; BLOCK]; d + 1];
        let mut products = vec![[0.0; BLOCK]; factors.nrows()];
        let mut terms = vec![[0.0; BLOCK]; factors.ncols()];
        for block in pairs.chunks(BLOCK * d) {
            for (row, pair) in block.chunks_exact(d).enumerate() {
                lifted[1..].iter_mut().zip(pair).for_each(|(column, &z)| column[row] = z);
            }
            Arch::new().dispatch(
                #[inline(always)]
                || expand(&lifted, &mut products),
            );
            multiply(terms.as_flattened_mut(), columns(products.as_flattened(), BLOCK), factors);
            let (largest, sums) = Arch::new().dispatch(
                #[inline(always)]
                || sum_exponentials(&terms),
            );
            energies.extend((0..block.len() / d).map(|row| -(largest[row] + sums[row].ln())));
        }
        energies
    }
}

/// The rows of the matrix that takes \[1 z\], in the `scale`'s standard units, to a component's W (x − μ).
pub(super) fn whitening(
    mixture: &GaussianMixture,
    component: usize,
    scale: &Scale,
) -> Vec<Vec<f64>> {
    let lift = |row: &[f64]| {
        let gaps = scale.means.iter().zip(&mixture.components()[component].mean);
        let offset = row.iter().zip(gaps).map(|(w, (centre, mu))| w * (centre - mu)).sum();
        let slopes = row.iter().zip(&scale.deviations).map(|(w, deviation)| w * deviation);
        std::iter::once(offset).chain(slopes).collect()
    };
    mixture.whitened[component].matrix.chunks(scale.width()).map(lift).collect()
}

fn triangle(dimension: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..=dimension).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

#[inline(always)]
fn expand(lifted: &[[f32; BLOCK]], products: &mut [[f32; BLOCK]]) {
    for (i, left) in lifted.iter().enumerate() {
        for (product, right) in products[i * (i + 1) / 2..].iter_mut().zip(&lifted[..=i]) {
            for row in 0..BLOCK {
                product[row] = left[row] * right[row];
            }
        }
    }
}

/// For each row, its largest term and Σ exp(term − largest).
#[inline(always)]
fn sum_exponentials(terms: &[[f32; BLOCK]]) -> ([f32; BLOCK], [f32; BLOCK]) {
    let (mut largest, mut sums) = ([f32::MIN; BLOCK], [0.0; BLOCK]);
    for terms in terms {
        for (largest, &term) in largest.iter_mut().zip(terms) {
            *largest = if term > *largest { term } else { *largest };
        }
    }
    for terms in terms {
        for row in 0..BLOCK {
            sums[row] += exp(terms[row] - largest[row]);
        }
    }
    (largest, sums)
}

/// eˣ for x ≤ 0, to within 10⁻⁴, without branches: the 32nd power of a series for e^(x/32).
#[inline(always)]
fn exp(x: f32) -> f32 {
    let x = if x > -20.0 { x } else { -20.0 } * (1.0 / 32.0);
    let mut power = 1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0)));
    for _ in 0..5 {
        power *= power;
    }
    power
}
