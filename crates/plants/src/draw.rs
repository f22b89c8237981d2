//! Random functions from a Gaussian process prior.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Terms per state. Within 1.5 length scales of the origin, the rest have a variance under 10⁻¹⁰.
const TERMS: usize = 18;

/// A draw from the zero-mean Gaussian process with kernel s² exp(−‖x − x′‖²/(2l²)), for up to four states.
///
/// With z = x/l it is s exp(−‖z‖²/2) Σ w<sub>k</sub> Πᵢ zᵢ<sup>kᵢ</sup>/√(kᵢ!), for independent
/// standard normal w. This series shares nothing with a kernel matrix, so it can check code that
/// uses one. It is exact near the origin, and fades beyond about three length scales.
#[derive(Clone, Debug, PartialEq)]
pub struct SmoothDraw {
    sd: f64,
    lengthscale: f64,
    weights: Vec<f64>,
}

impl SmoothDraw {
    /// The draw that `seed` picks.
    pub fn new(states: usize, sd: f64, lengthscale: f64, seed: u64) -> Self {
        let normals = ChaCha8Rng::seed_from_u64(seed).sample_iter(StandardNormal);
        Self { sd, lengthscale, weights: normals.take(TERMS.pow(states.min(4) as u32)).collect() }
    }

    /// The value at `x`.
    pub fn at(&self, x: &[f64]) -> f64 {
        let mut features = [[0.0; TERMS]; 4];
        for (features, x) in features.iter_mut().zip(x) {
            let z = x / self.lengthscale;
            let mut term = (-0.5 * z * z).exp();
            for (k, feature) in features.iter_mut().enumerate() {
                *feature = term;
                term *= z / ((k + 1) as f64).sqrt();
            }
        }
        self.sd * contract(&self.weights, &features)
    }
}

fn contract(weights: &[f64], features: &[[f64; TERMS]]) -> f64 {
    match weights.len() / TERMS {
        0 => weights[0],
        1 => weights.iter().zip(&features[0]).map(|(weight, feature)| weight * feature).sum(),
        size => weights
            .chunks_exact(size)
            .zip(&features[0])
            .map(|(part, feature)| feature * contract(part, &features[1..]))
            .sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_have_the_kernels_covariance() {
        let (a, b) = ([0.5, -2.0], [1.5, 0.0]);
        let products = (0..4000)
            .map(|seed| SmoothDraw::new(2, 3.0, 2.0, seed))
            .map(|draw| draw.at(&a) * draw.at(&b));
        assert!((products.sum::<f64>() / 4000.0 - 9.0 * f64::exp(-5.0 / 8.0)).abs() < 0.5);
    }
}
