//! The matrix adaptation evolution strategy (Beyer and Sendhoff 2017).

use numerics::dot;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

const OFFSPRING: usize = 32;
const PARENTS: usize = OFFSPRING / 2;

/// Moves `mean` towards higher `fitness`. All of a generation is tried on the same seed.
pub(super) fn maximise(
    mean: &mut [f64],
    mut step: f64,
    generations: usize,
    seed: u64,
    fitness: impl Fn(&[f64], u64) -> f64 + Sync,
) {
    let (n, size) = (mean.len(), mean.len() as f64);
    let ranks = (1..=PARENTS).map(|rank| ((PARENTS as f64 + 0.5) / rank as f64).ln());
    let weights: Vec<_> = ranks.clone().map(|raw| raw / ranks.clone().sum::<f64>()).collect();
    let mass = dot(&weights, &weights).recip();
    let path_rate = (mass + 2.0) / (mass + size + 5.0);
    let matrix_rate = 2.0 * (mass - 2.0 + mass.recip()) / ((size + 2.0).powi(2) + mass);

    let mut matrix: Vec<f64> = (0..n * n).map(|at| f64::from(at / n == at % n)).collect();
    let (mut path, mut rng) = (vec![0.0; n], ChaCha8Rng::seed_from_u64(seed));
    for _ in 0..generations {
        let seed = rng.random();
        let draws: Vec<f64> = (0..OFFSPRING * n).map(|_| rng.sample(StandardNormal)).collect();
        let try_out = |draw| {
            let moved: Vec<_> = matrix.chunks(n).map(|row| dot(row, draw)).collect();
            let point: Vec<_> = mean.iter().zip(&moved).map(|(x, by)| x + step * by).collect();
            (fitness(&point, seed), draw, moved)
        };
        let mut offspring: Vec<_> = draws.par_chunks(n).map(try_out).collect();
        offspring.sort_by(|a, b| b.0.total_cmp(&a.0));

        path.iter_mut().for_each(|entry| *entry *= 1.0 - path_rate);
        matrix.iter_mut().for_each(|entry| *entry *= 1.0 - matrix_rate / 2.0);
        for ((_, draw, moved), weight) in offspring.iter().zip(&weights) {
            add(mean, step * weight, moved);
            add(&mut path, (mass * path_rate * (2.0 - path_rate)).sqrt() * weight, draw);
            for (row, moved) in matrix.chunks_mut(n).zip(moved) {
                add(row, matrix_rate / 2.0 * weight * moved, draw);
            }
        }
        step *= (path_rate / 2.0 * (dot(&path, &path) / size - 1.0)).exp();
    }
}

fn add(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}
