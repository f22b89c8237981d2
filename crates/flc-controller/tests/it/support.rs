//! Models, tasks, and plants drawn from a posterior.

use std::sync::Arc;

use flc_controller::{
    Certificate, Controller, Gains, Model, Refusal, Sampling, Scenario, Task, Tracking, Trajectory,
    certify, simulate,
};
use formulas::{StateFormula, TimeFormula};
use gp_core::{FitOptions, Posterior, Prior, Rows, fit, unobserved};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::{Constant, Plant, StateFunction};
use plants::{PaperPlant, SmoothDraw};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

pub(crate) fn constants(values: &[f64]) -> Vec<Arc<dyn StateFunction>> {
    values.iter().map(|&value| Arc::new(Constant(value)) as _).collect()
}

pub(crate) fn task(
    references: &[&str],
    gain: f64,
    lambda: f64,
    duration: f64,
    sampling: Sampling,
) -> Task {
    let gains = vec![Gains { gain, lambda }; references.len()];
    let references =
        references.iter().map(|text| Arc::new(TimeFormula::parse(text).unwrap()) as _).collect();
    Task::new(Tracking { references, gains }, duration, sampling)
}

#[expect(clippy::result_large_err, reason = "a refusal is an answer, and smaller than a yes")]
pub(crate) fn verdict(model: &Model, task: &Task) -> Result<Certificate, Refusal> {
    certify(model, task, &unobserved).unwrap()
}

/// A model that knows its plant exactly, so that only the loop's own effects are left to bound.
pub(crate) fn exact_model(order: usize, f: &str, g: f64) -> Model {
    exact_chains(order, &[&[f, &g.to_string()]])
}

/// The same from each chain's f and row of G.
pub(crate) fn exact_chains(order: usize, chains: &[&[&str]]) -> Model {
    let states = order * chains.len();
    let certain = Kernel::isotropic(Profile::SquaredExponential, 1e-9, 1.0, states).unwrap();
    let kernel = ControlAffineKernel::new(certain.clone(), vec![certain; chains.len()]).unwrap();
    let prior = |texts: &&[&str]| {
        let means =
            texts.iter().map(|text| Arc::new(StateFormula::parse(text, states).unwrap()) as _);
        Prior::new(kernel.clone(), 1.0).unwrap().with_means(means.collect()).unwrap()
    };
    Model::from_priors(chains.iter().map(prior)).unwrap()
}

/// The paper's model, with the likelihood's hyperparameters.
pub(crate) fn paper_model(seed: u64) -> Model {
    let table = PaperPlant::training_data(seed);
    let options = FitOptions::plain().with_means(constants(&[0.0, 20.0]));
    Model::new(vec![
        fit(Rows::new(2, 1, table.x, table.u, table.y).unwrap(), &options, &unobserved).unwrap(),
    ])
    .unwrap()
}

/// Uniform states in [−1.5, 1.5] and normal inputs, with each chain's noisy highest derivative.
pub(crate) fn scattered(plant: &dyn Plant, count: usize, noise: f64) -> Vec<Rows> {
    let (chains, states, mut rng) =
        (plant.chains(), plant.chains() * plant.order(), ChaCha8Rng::seed_from_u64(7));
    let x: Vec<f64> = (0..count * states).map(|_| rng.random_range(-1.5..1.5)).collect();
    let u: Vec<f64> = (0..count * chains).map(|_| rng.sample(StandardNormal)).collect();
    let mut y = vec![0.0; count * chains];
    x.chunks(states)
        .zip(u.chunks(chains))
        .zip(y.chunks_mut(chains))
        .for_each(|((x, u), y)| plant.highest_derivatives(x, u, y));
    let mut rows = |chain: usize| {
        let y = y
            .iter()
            .skip(chain)
            .step_by(chains)
            .map(|y| y + noise * rng.sample::<f64, _>(StandardNormal))
            .collect();
        Rows::new(states, chains, x.clone(), u.clone(), y).unwrap()
    };
    (0..chains).map(&mut rows).collect()
}

/// A prior with deviations 2 for f and 0.5 for g, and a length scale of 2.
pub(crate) fn smooth_prior(profile: Profile, states: usize, means: &[f64], noise: f64) -> Prior {
    let kernel = |sd| Kernel::isotropic(profile, sd, 2.0, states).unwrap();
    let kernel = ControlAffineKernel::new(kernel(2.0), vec![kernel(0.5); means.len() - 1]).unwrap();
    Prior::new(kernel, noise).unwrap().with_means(constants(means)).unwrap()
}

/// A draw from an isotropic squared-exponential posterior, by Matheron's rule: a draw from the
/// prior, plus the posterior mean of what that draw leaves unexplained.
pub(crate) struct PosteriorDraw {
    draws: Vec<SmoothDraw>,
    correction: Posterior,
}

impl PosteriorDraw {
    pub(crate) fn new(model: &Model, seed: u64) -> Self {
        let (prior, rows) = (model.posteriors()[0].prior(), model.posteriors()[0].rows());
        let kernels = prior.kernel().components().iter().zip(2 * seed..);
        let draws: Vec<_> = kernels
            .map(|(k, seed)| SmoothDraw::new(k.states(), k.sd(), k.lengthscales()[0], seed))
            .collect();
        let mut rng = ChaCha8Rng::seed_from_u64(!seed);
        let left = rows.iter().map(|(x, u, y)| {
            y - draws[0].at(x)
                - draws[1].at(x) * u[0]
                - prior.noise_sd() * rng.sample::<f64, _>(StandardNormal)
        });
        let left =
            Rows::new(rows.states(), 1, rows.x().to_vec(), rows.u().to_vec(), left.collect())
                .unwrap();
        Self { correction: Posterior::new(prior.clone(), left).unwrap(), draws }
    }
}

impl Plant for PosteriorDraw {
    fn order(&self) -> usize {
        self.correction.rows().states()
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let mut means = [f64::NAN; 2];
        self.correction.means(x, &mut means).ok();
        out[0] = means[0] + self.draws[0].at(x) + (means[1] + self.draws[1].at(x)) * u[0];
    }
}

/// A run under the task's conditions, with a disturbance and a sensor error that both push r outward.
pub(crate) fn hostile_run(
    plant: &dyn Plant,
    model: &Model,
    task: &Task,
    initial_error: &[f64],
) -> Trajectory {
    let order = model.order();
    let disturbance = |_, r: &[f64], w: &mut [f64]| {
        w.iter_mut().zip(&task.disturbance).zip(r).for_each(|((w, most), r)| *w = most * r.signum())
    };
    let sensor = |_, r: &[f64], e: &mut [f64]| {
        e.iter_mut()
            .zip(&task.state_error)
            .enumerate()
            .for_each(|(i, (e, most))| *e = -most * r[i / order].signum());
        let positions = e.iter_mut().step_by(order).zip(&task.sensor_error).zip(r);
        positions.for_each(|((e, most), r)| *e = -most * r.signum());
    };
    let scenario = Scenario {
        initial_error: initial_error.to_vec(),
        disturbance: Some(&disturbance),
        state_error: Some(&sensor),
        max_step: task.duration / 500.0,
        ..Scenario::new(task.duration, task.sampling)
    };
    simulate(plant, &mut Controller::for_task(model, task).unwrap(), &scenario).unwrap()
}
