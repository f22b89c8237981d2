//! The rows and hyperparameters that the Gaussian processes are timed on.

use anyhow::Result;
use gp_core::{FitOptions, Posterior, Prediction, Prior, Rows, Shape, Trend, fit, unobserved};
use kernels::{ControlAffineKernel, Kernel, Profile};
use plants::{Multisine, PaperPlant, Pendulum, Recorder};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::python::Argument;

/// Rows, and squared-exponential kernels with zero prior means.
#[derive(Clone)]
pub struct Case {
    pub rows: Rows,
    /// The deviation and the length scale of f and, if there is an input, of g.
    pub kernels: Vec<[f64; 2]>,
    pub noise: f64,
}

impl Case {
    /// The example of Lederer et al. (2020) less its prior mean, at the likelihood's maximum.
    pub fn paper() -> Result<Self> {
        let table = include_str!("../../../crates/gp-core/tests/reference/samples.csv");
        let cells = table.lines().skip(1).flat_map(|line| line.split(','));
        let cells = cells.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let lines = cells.as_chunks::<4>().0;
        let x = lines.iter().flat_map(|line| [line[0], line[1]]).collect();
        let u = lines.iter().map(|line| line[2]).collect();
        let y = lines.iter().map(|line| line[3] - PaperPlant::PRIOR_G * line[2]).collect();
        let kernels = vec![[1.585, 2.669], [2.645, 1.541]];
        Ok(Self { rows: Rows::new(2, 1, x, u, y)?, kernels, noise: 0.502 })
    }

    /// A pendulum with friction under a random torque, less a rough guess of g u, at the likelihood's maximum.
    pub fn pendulum() -> Result<Self> {
        let (plant, torque) = (Pendulum::default(), Multisine::new(0.8, 0.1..5.0, 1));
        let table = Recorder::new(1000, 0.01).table(&plant, |t, _, u| u[0] = torque.at(t), 0.5)?;
        let y = table.y.iter().zip(&table.u).map(|(y, u)| y - 0.8 * plant.gain * u).collect();
        let rows = Rows::new(2, 1, table.x, table.u, y)?;
        let fitted = fit_plain(&rows)?;
        let kernels = fitted.prior().kernel().components().iter();
        let kernels = kernels.map(|kernel| [kernel.sd(), kernel.lengthscales()[0]]).collect();
        Ok(Self { rows, kernels, noise: fitted.prior().noise_sd() })
    }

    /// Rows that fill a cube 2.5 length scales wide: the worst case for the rank.
    pub fn cube(count: usize, states: usize, inputs: usize) -> Result<Self> {
        let (mut random, noise) = (ChaCha8Rng::seed_from_u64(1), 0.1);
        let (x, u) = (uniform(count * states, 1.25, 2), uniform(count * inputs, 1.0, 3));
        let y = x.chunks(states).enumerate().map(|(row, x)| {
            let forced: f64 = u[row * inputs..][..inputs].iter().map(|u| x[0].cos() * u).sum();
            cube_drift(x) + forced + noise * random.sample::<f64, _>(StandardNormal)
        });
        let y = y.collect();
        let kernels = vec![[1.0, 1.0]; inputs + 1];
        Ok(Self { rows: Rows::new(states, inputs, x, u, y)?, kernels, noise })
    }

    /// The same rows without their inputs, under the kernel of f. Every peer can express this.
    pub fn one_kernel(&self) -> Result<Self> {
        let (x, y) = (self.rows.x().to_vec(), self.rows.y().to_vec());
        let rows = Rows::new(self.rows.states(), 0, x, Vec::new(), y)?;
        Ok(Self { rows, kernels: vec![self.kernels[0]], noise: self.noise })
    }

    /// Length scales so short that the rank doesn't drop.
    pub fn rough(&self) -> Self {
        let kernels = self.kernels.iter().map(|&[sd, length]| [sd, 0.02 * length]).collect();
        Self { kernels, ..self.clone() }
    }

    pub fn prior(&self) -> Result<Prior> {
        let kernels = self.kernels.iter().map(|&[sd, length]| {
            Kernel::isotropic(Profile::SquaredExponential, sd, length, self.rows.states())
        });
        let mut kernels = kernels.collect::<Result<Vec<_>, _>>()?;
        Ok(Prior::new(ControlAffineKernel::new(kernels.remove(0), kernels)?, self.noise)?)
    }

    pub fn posterior(&self) -> Result<Posterior> {
        Ok(Posterior::new(self.prior()?, self.rows.clone())?)
    }

    /// With a constant of unknown size added to f, as in ordinary kriging.
    pub fn kriging(&self) -> Result<Posterior> {
        let constant = Trend { component: 0, shape: Shape::Constant, sd: 1e3 * self.kernels[0][0] };
        Ok(Posterior::new(self.prior()?.with_trends(vec![constant])?, self.rows.clone())?)
    }

    /// For a Python job that fits: `x`, `u` and `y`.
    pub fn row_arguments(&self) -> Vec<(&str, Argument<'_>)> {
        let rows = &self.rows;
        vec![
            ("x", Argument::matrix(rows.x(), rows.states())),
            ("u", Argument::Array(rows.u(), vec![rows.len(), rows.inputs()])),
            ("y", Argument::Array(rows.y(), vec![rows.len()])),
        ]
    }

    /// For one that factorises: also `kernels` and `noise`.
    pub fn arguments(&self) -> Vec<(&str, Argument<'_>)> {
        let mut arguments = self.row_arguments();
        arguments.push(("kernels", Argument::matrix(self.kernels.as_flattened(), 2)));
        arguments.push(("noise", Argument::Value(self.noise.into())));
        arguments
    }

    /// For one that predicts: also `points`.
    pub fn arguments_at<'a>(&'a self, points: &'a [f64]) -> Vec<(&'a str, Argument<'a>)> {
        let mut arguments = self.arguments();
        arguments.push(("points", Argument::matrix(points, self.rows.states())));
        arguments
    }
}

/// The f of [`Case::cube`].
pub fn cube_drift(x: &[f64]) -> f64 {
    let pairs = x.iter().zip(x.iter().cycle().skip(1));
    pairs.map(|(a, b)| (1.5 * a + 0.5 * b).sin()).sum::<f64>() / (x.len() as f64).sqrt()
}

pub fn fit_plain(rows: &Rows) -> Result<Posterior> {
    Ok(fit(rows.clone(), &FitOptions::plain(), &unobserved)?)
}

pub fn fit_default(rows: &Rows) -> Result<Posterior> {
    Ok(fit(rows.clone(), &FitOptions::default(), &unobserved)?)
}

/// Numbers between ±`reach`.
pub fn uniform(count: usize, reach: f64, seed: u64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-reach..reach)).collect()
}

/// `count` evenly spaced numbers from −`reach` to `reach`.
pub fn axis(count: usize, reach: f64) -> Vec<f64> {
    (0..count).map(|k| reach * (2.0 * k as f64 / (count - 1) as f64 - 1.0)).collect()
}

/// Every pair, with the second coordinate running fastest.
pub fn grid([first, second]: [&[f64]; 2]) -> Vec<f64> {
    first.iter().flat_map(|&a| second.iter().flat_map(move |&b| [a, b])).collect()
}

/// Each component's means, and then each one's variances.
pub fn moments<'a>(predictions: impl IntoIterator<Item = Prediction<'a>>) -> Vec<f64> {
    let all: Vec<Prediction> = predictions.into_iter().collect();
    let components = || 0..all[0].means().len();
    let means = components().flat_map(|c| all.iter().map(move |p| p.mean(c)));
    means.chain(components().flat_map(|c| all.iter().map(move |p| p.covariance(c, c)))).collect()
}

/// How a posterior is held.
pub fn factor(posterior: &Posterior) -> String {
    let kind = posterior.rank().map_or("dense".into(), |rank| format!("rank {rank}"));
    match posterior.omitted_rows() {
        0 if posterior.is_approximate() => kind.replace("rank ", "") + " centres",
        0 => kind,
        _ => format!("{kind}, on {} selected rows", posterior.rows().len()),
    }
}
