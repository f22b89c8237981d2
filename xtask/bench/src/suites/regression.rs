//! Ordinary regression with a length scale per feature: its fit, its error, and 10⁵ rows.

use anyhow::Result;
use gp_core::{Posterior, Rows};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::gp::likelihood;
use crate::data::{self, cube_drift, fit_default, uniform};
use crate::page::Outcome;
use crate::peers::gprx;
use crate::python::{Argument, Python};
use crate::table::{Row, comparison, duration, markdown, times, verdict};
use crate::timing::{Timed, time};

const POINTS: usize = 2000;
/// An error within this factor of another counts as the same.
const SAME_ERROR: f64 = 1.1;
/// A peer that has lost already isn't tried at a larger size, once it takes this many seconds.
const PATIENCE: f64 = 20.0;

type Truth = fn(&[f64]) -> f64;

/// Noisy rows of a function on [−1.25, 1.25] in each feature, and points at which to test a fit.
struct Problem {
    rows: Rows,
    points: Vec<f64>,
    truth: Truth,
    /// What was taken off the targets.
    level: f64,
}

impl Problem {
    fn new(count: usize, features: usize, noise: f64, truth: Truth) -> Result<Self> {
        let (x, mut random) = (uniform(count * features, 1.25, 11), ChaCha8Rng::seed_from_u64(12));
        let noisy = |x| truth(x) + noise * random.sample::<f64, _>(StandardNormal);
        let mut y: Vec<f64> = x.chunks(features).map(noisy).collect();
        // The peers have a prior mean of zero, and rhogap the targets' mean.
        let level = y.iter().sum::<f64>() / count as f64;
        y.iter_mut().for_each(|y| *y -= level);
        let rows = Rows::new(features, 0, x, Vec::new(), y)?;
        Ok(Self { rows, points: uniform(POINTS * features, 1.25, 13), truth, level })
    }

    fn arguments(&self) -> Vec<(&str, Argument<'_>)> {
        vec![
            ("x", Argument::matrix(self.rows.x(), self.rows.states())),
            ("y", Argument::Array(self.rows.y(), vec![self.rows.len()])),
            ("points", Argument::matrix(&self.points, self.rows.states())),
        ]
    }

    fn means(&self, posterior: &Posterior) -> Result<Vec<f64>> {
        Ok(posterior.predict(&self.points)?.iter().map(|at| at.mean(0)).collect())
    }

    /// The root mean square distance from `means` to the truth.
    fn error(&self, means: &[f64]) -> f64 {
        let pairs = self.points.chunks(self.rows.states()).zip(means);
        let squares = pairs.map(|(x, mean)| (mean + self.level - (self.truth)(x)).powi(2));
        (squares.sum::<f64>() / POINTS as f64).sqrt()
    }
}

fn peaks(x: &[f64]) -> f64 {
    (2.0 * x[0] * x[1]).sin() + (-2.0 * x[2] * x[2]).exp()
}

pub fn fits(python: &mut Python) -> Outcome {
    let mut rows = Vec::new();
    for (name, truth) in [("all matter", cube_drift as Truth), ("three matter", peaks)] {
        let problem = Problem::new(1000, 8, 0.1, truth)?;
        let ours = time(|| fit_default(&problem.rows))?.map(likelihood);
        let row = |goal| Row::new(format!("Fit 1,000 × 8, {name}"), ours.clone()).goal(goal);
        let theirs = python.time("with_sklearn.fit_each", &problem.arguments())?;
        rows.push(row(2.0).peer_fit("gprx", gprx::fit_each(&problem.rows)?)?);
        rows.push(row(10.0).peer_fit("scikit-learn", theirs)?);
    }
    let functions: [(&str, Truth, usize, usize, f64); 5] = [
        ("sin 3x₁", |x| (3.0 * x[0]).sin(), 100, 6, 0.1),
        ("x₁ tanh 3x₂", |x| x[0] * (3.0 * x[1]).tanh(), 300, 12, 0.03),
        ("√(1 + x₁² + x₂²) + x₃/20", |x| x[0].hypot(x[1]).hypot(1.0) + x[2] / 20.0, 200, 8, 0.01),
        ("sin 2x₁x₂ + exp(−2x₃²)", peaks, 400, 16, 0.2),
        ("The same", peaks, 300, 10, 0.0),
    ];
    let mut lines = Vec::new();
    for (name, truth, count, features, noise) in functions {
        let problem = Problem::new(count, features, noise, truth)?;
        let ours = problem.error(&problem.means(&fit_default(&problem.rows)?)?);
        let theirs = python.time("with_sklearn.fit_each", &problem.arguments())?.answer;
        let theirs = problem.error(&theirs[1..]);
        let [ours_shown, theirs_shown] = [ours, theirs].map(|error| format!("{error:.4}"));
        let goal = verdict("Within a tenth", ours <= SAME_ERROR * theirs);
        let size = format!("{count} × {features}");
        lines.push([name.into(), size, noise.to_string(), ours_shown, theirs_shown, goal]);
    }
    let errors = markdown(
        ["Function", "Rows × features", "Noise", "Error", "scikit-learn's", "Goal"],
        lines,
    );
    Ok(Some(format!("{}\n\n{errors}", comparison(&rows)).into()))
}

pub fn many_rows(python: &mut Python) -> Outcome {
    let mut lines = Vec::new();
    for states in [4, 8] {
        let problem = Problem::new(100_000, states, 0.1, cube_drift)?;
        let ours = time(|| {
            let posterior = fit_default(&problem.rows)?;
            Ok((problem.error(&problem.means(&posterior)?), posterior))
        })?;
        let (error, posterior) = &ours.answer;
        let line = |name: &str, size: String, seconds: f64, error: f64, ratio: String| {
            [states.to_string(), name.into(), size, format!("{error:.4}"), duration(seconds), ratio]
        };
        lines.push(line("rhogap", data::factor(posterior), ours.seconds, *error, String::new()));
        let (kernel, noise) = (posterior.prior().kernel().f(), posterior.prior().noise_sd());
        let rank = posterior.rank().unwrap_or_default();
        for (name, job, sizes, unit) in [
            ("GPyTorch's SGPR", "with_gpytorch.sparse", &[rank / 2, rank, 2 * rank][..], "centres"),
            ("GPBoost's Vecchia", "with_gpboost.vecchia", &[30, 300], "neighbours"),
        ] {
            for &size in sizes {
                let mut arguments = problem.arguments();
                arguments.push(("lengths", Argument::Array(kernel.lengthscales(), vec![states])));
                let values =
                    [("sd", kernel.sd().into()), ("noise", noise.into()), ("size", size.into())];
                arguments.extend(values.map(|(name, value)| (name, Argument::Value(value))));
                let Timed { seconds, answer } = python.time(job, &arguments)?;
                let (theirs, ratio) = (problem.error(&answer), seconds / ours.seconds);
                let is_as_good = theirs <= SAME_ERROR * error;
                let is_settled = ratio >= 2.0 && seconds > PATIENCE;
                if is_as_good || is_settled || Some(&size) == sizes.last() {
                    let goal = match is_as_good {
                        true => {
                            format!("{}, against {}", times(ratio), verdict("2×", ratio >= 2.0))
                        }
                        false => format!("{}, at a larger error", times(ratio)),
                    };
                    lines.push(line(name, format!("{size} {unit}"), seconds, theirs, goal));
                    break;
                }
            }
        }
    }
    Ok(Some(markdown(["States", "Library", "Size", "Error", "Time", "Ratio"], lines).into()))
}
