//! Test data, and an oracle that shares no linear algebra with the crate.

use std::sync::Arc;

use gp_core::{Prior, Rows, Shape, Trend};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::{Constant, StateFunction};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

pub(crate) fn table(text: &str) -> Vec<Vec<f64>> {
    text.lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

pub(crate) fn rows_of(text: &str) -> Rows {
    let table = table(text);
    let columns = |range: std::ops::Range<usize>| {
        table.iter().flat_map(|row| row[range.clone()].to_vec()).collect()
    };
    Rows::new(2, 1, columns(0..2), columns(2..3), columns(3..4)).unwrap()
}

pub(crate) fn constants(values: &[f64]) -> Vec<Arc<dyn StateFunction>> {
    values.iter().map(|&value| Arc::new(Constant(value)) as _).collect()
}

/// Uniform states in [−1, 1] and normal inputs, with y = sin 2x₁ + Σⱼ (2 + x₁/2) uⱼ + noise.
pub(crate) fn random_rows(
    count: usize,
    states: usize,
    inputs: usize,
    noise: f64,
    seed: u64,
) -> Rows {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let x: Vec<f64> = (0..count * states).map(|_| rng.random_range(-1.0..1.0)).collect();
    let u: Vec<f64> = (0..count * inputs).map(|_| rng.sample(StandardNormal)).collect();
    let target = |row: usize| {
        let (x1, forced) = (x[row * states], u[row * inputs..][..inputs].iter().sum::<f64>());
        (2.0 * x1).sin() + (2.0 + 0.5 * x1) * forced + noise * rng.sample::<f64, _>(StandardNormal)
    };
    let y = (0..count).map(target).collect();
    Rows::new(states, inputs, x, u, y).unwrap()
}

pub(crate) fn prior(
    profile: Profile,
    states: usize,
    inputs: usize,
    length: f64,
    noise: f64,
    trends: bool,
) -> Prior {
    let kernel = |c: usize| {
        let scales = (0..states).map(|state| length * (1.0 + 0.3 * (state + c) as f64)).collect();
        Kernel::new(profile, 1.0 + 0.5 * c as f64, scales).unwrap()
    };
    let kernel = ControlAffineKernel::new(kernel(0), (1..=inputs).map(kernel).collect()).unwrap();
    let friction = Trend { component: 0, shape: Shape::Sign(0), sd: 0.7 };
    let trends = if trends {
        let slope = Shape::Linear { state: states - 1, centre: 0.2 };
        vec![
            friction,
            Trend { component: inputs, shape: Shape::Constant, sd: 3.0 },
            Trend { component: inputs, shape: slope, sd: 0.8 },
        ]
    } else {
        vec![]
    };
    Prior::new(kernel, noise)
        .unwrap()
        .with_trends(trends)
        .unwrap()
        .with_means(constants(&vec![0.5; inputs + 1]))
        .unwrap()
}

/// Small models of every kind.
pub(crate) fn any_model() -> impl Strategy<Value = (Prior, Rows)> {
    let profiles = prop_oneof![
        Just(Profile::SquaredExponential),
        Just(Profile::Matern32),
        Just(Profile::Matern52)
    ];
    (profiles, 1..4usize, 0..3usize, 0.3..3.0, 0.05..1.0, any::<bool>(), 1..40usize, any::<u64>())
        .prop_map(|(profile, states, inputs, length, noise, trends, count, seed)| {
            (
                prior(profile, states, inputs, length, noise, trends),
                random_rows(count, states, inputs, noise, seed),
            )
        })
}

/// Models whose rank drops.
pub(crate) fn smooth_model() -> impl Strategy<Value = (Prior, Rows)> {
    (1..3usize, 0..3usize, 2.0..6.0, -4.0..0.0f64, any::<bool>(), any::<u64>()).prop_map(
        |(states, inputs, length, noise, trends, seed)| {
            let prior =
                prior(Profile::SquaredExponential, states, inputs, length, noise.exp(), trends);
            (
                prior,
                random_rows(70 * (inputs + 1) * states * states, states, inputs, noise.exp(), seed),
            )
        },
    )
}

pub(crate) fn random_points(count: usize, states: usize, reach: f64) -> Vec<f64> {
    random_rows(count, states, 0, 0.0, 99).x().iter().map(|x| reach * x).collect()
}

/// The posterior by Gauss–Jordan inversion of the matrix as the textbook writes it.
pub(crate) struct Textbook<'a> {
    prior: &'a Prior,
    rows: &'a Rows,
    inverse: Vec<Vec<f64>>,
    residuals: Vec<f64>,
    log_determinant: f64,
}

impl<'a> Textbook<'a> {
    pub(crate) fn new(prior: &'a Prior, rows: &'a Rows) -> Self {
        let residual = |(x, u, y): (&[f64], &[f64], f64)| {
            y - with_one(u).zip(prior.means()).map(|(w, m)| w * m.value(x)).sum::<f64>()
        };
        let mut this = Self {
            prior,
            rows,
            inverse: vec![],
            residuals: rows.iter().map(residual).collect(),
            log_determinant: 0.0,
        };
        let mut matrix = vec![vec![0.0; rows.len()]; rows.len()];
        for (i, (x, u, _)) in rows.iter().enumerate() {
            for (c, weight) in with_one(u).enumerate() {
                matrix[i]
                    .iter_mut()
                    .zip(this.cross(x, c))
                    .for_each(|(entry, k)| *entry += weight * k);
            }
            matrix[i][i] += prior.noise_sd().powi(2);
        }
        for k in 0..rows.len() {
            let pivot = std::mem::replace(&mut matrix[k][k], 1.0);
            this.log_determinant += pivot.ln();
            matrix[k].iter_mut().for_each(|entry| *entry /= pivot);
            let pivot_row = matrix[k].clone();
            for (_, row) in matrix.iter_mut().enumerate().filter(|(i, _)| *i != k) {
                let factor = std::mem::take(&mut row[k]);
                row.iter_mut().zip(&pivot_row).for_each(|(entry, p)| *entry -= factor * p);
            }
        }
        Self { inverse: matrix, ..this }
    }

    fn prior_covariance(&self, a: &[f64], b: &[f64], c: usize) -> f64 {
        let shape = |shape, x: &[f64]| match shape {
            Shape::Constant => 1.0,
            Shape::Sign(state) => f64::signum(x[state]),
            Shape::Linear { state, centre } => x[state] - centre,
        };
        let trends = self.prior.trends().iter().filter(|trend| trend.component == c);
        self.prior.kernel().components()[c].value(a, b)
            + trends.map(|t| t.sd * t.sd * shape(t.shape, a) * shape(t.shape, b)).sum::<f64>()
    }

    fn cross(&self, x: &[f64], c: usize) -> Vec<f64> {
        self.rows
            .iter()
            .map(|(other, u, _)| with_one(u).nth(c).unwrap() * self.prior_covariance(x, other, c))
            .collect()
    }

    fn form(&self, a: &[f64], b: &[f64]) -> f64 {
        a.iter()
            .zip(&self.inverse)
            .map(|(a, row)| a * row.iter().zip(b).map(|(w, b)| w * b).sum::<f64>())
            .sum()
    }

    pub(crate) fn mean(&self, x: &[f64], c: usize) -> f64 {
        self.prior.means()[c].value(x) + self.form(&self.cross(x, c), &self.residuals)
    }

    pub(crate) fn covariance(&self, (a, c): (&[f64], usize), (b, d): (&[f64], usize)) -> f64 {
        (if c == d { self.prior_covariance(a, b, c) } else { 0.0 })
            - self.form(&self.cross(a, c), &self.cross(b, d))
    }

    pub(crate) fn log_likelihood(&self) -> f64 {
        let constant = self.rows.len() as f64 * std::f64::consts::TAU.ln();
        -0.5 * (self.form(&self.residuals, &self.residuals) + self.log_determinant + constant)
    }
}

fn with_one(u: &[f64]) -> impl Iterator<Item = f64> {
    std::iter::once(1.0).chain(u.iter().copied())
}

/// The largest difference in any mean or covariance.
pub(crate) fn distance(a: &gp_core::Predictions, b: &gp_core::Predictions) -> f64 {
    let numbers = |p: gp_core::Prediction| [p.means(), p.covariances()].concat();
    a.iter()
        .flat_map(numbers)
        .zip(b.iter().flat_map(numbers))
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, |most, d| if d > most || d.is_nan() { d } else { most })
}
