//! A plant with its task and its logs.

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::Result;
use flc_controller::{
    Band, Gains, Model, Sampling, Strategy, Survey, Task, Tracking, certify, propose, select,
};
use formulas::TimeFormula;
use gp_core::{FitOptions, Posterior, Rows, fit, unobserved};
use numerics::Plant;
use plants::{Multisine, PaperPlant, Pendulum, Recorder, StateTable, Truth};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Each count doubles the last.
pub(super) const COUNTS: [usize; 6] = [16, 32, 64, 128, 256, 512];
const NOISE_SD: f64 = 0.5;

#[derive(Clone, Copy)]
pub(super) enum Job {
    /// Rows are measured where the strategy says, and added to 100 rows of the task itself.
    Record(Strategy),
    /// The same, with rows that are uniform over the box that holds the reference.
    Scatter,
    /// Rows are kept from a log of 4,000 that wanders well beyond the task.
    Select(Strategy),
}

pub(super) struct Bench {
    pub(super) name: &'static str,
    plant: Box<dyn Plant>,
    task: Task,
    amplitude: f64,
    input_limit: f64,
}

impl Bench {
    pub(super) fn paper() -> Result<Self> {
        Self::new("the paper's plant", Box::new(PaperPlant), [2.0, 1.0], 1.0, 0.5)
    }

    pub(super) fn pendulum() -> Result<Self> {
        let plant = Pendulum { coulomb: 0.0, ..Pendulum::default() };
        Self::new("pendulum", Box::new(plant), [0.8, 3.0], 5.0, 4.0)
    }

    /// One period of a sine, at a gain of 40.
    fn new(
        name: &'static str,
        plant: Box<dyn Plant>,
        [amplitude, rate]: [f64; 2],
        lambda: f64,
        input_limit: f64,
    ) -> Result<Self> {
        let reference = Arc::new(TimeFormula::parse(&format!("{amplitude}*sin({rate}*t)"))?);
        let tracking = Tracking::single(reference, Gains { gain: 40.0, lambda });
        let task =
            Task { band: Band::Union, ..Task::new(tracking, TAU / rate, Sampling::Continuous) };
        Ok(Self { name, plant, task, amplitude, input_limit })
    }

    /// The default fit to the long log. Its hyperparameters serve every strategy.
    pub(super) fn fitted(&self, seed: u64) -> Result<Model> {
        let hertz = 1.0 / self.task.duration;
        let wander = Multisine::new(0.7 * self.amplitude, 0.3 * hertz..1.5 * hertz, seed);
        let dither = Multisine::new(0.4 * self.input_limit, 3.0..12.0, !seed);
        let recorder = Recorder::new(4000, self.task.duration / 200.0);
        let log = self.record(Recorder { seed, ..recorder }, |t| wander.at(t), |t| dither.at(t))?;
        let options = FitOptions::default().with_restarts(2);
        let mut posterior = fit(rows(log)?, &options, &unobserved)?;
        // The comparison is between rows, so the hyperparameters count as known.
        posterior.set_fitted(false);
        Ok(Model::new(vec![posterior])?)
    }

    /// Follows `position` under stiff PD control, within the input limit.
    fn record(
        &self,
        recorder: Recorder,
        position: impl Fn(f64) -> f64,
        dither: impl Fn(f64) -> f64,
    ) -> Result<StateTable> {
        let (gain, limit) = (self.plant.g(&[0.0, 0.0])[0], self.input_limit);
        let policy = |t: f64, x: &[f64], u: &mut [f64]| {
            u[0] = ((100.0 * (position(t) - x[0]) - 10.0 * x[1]) / gain + dither(t))
                .clamp(-limit, limit);
        };
        Ok(Recorder { max_step: 0.01, ..recorder }.table(&*self.plant, policy, NOISE_SD)?)
    }

    /// Scattered rows are random ones around a set point, with the reference's box as their reach.
    fn request(&self, mut task: Task, job: Job) -> Result<(Task, Survey)> {
        if let Job::Record(strategy) = job {
            return Ok((task, Survey { strategy, ..Survey::default() }));
        }
        task.tracking.references = vec![Arc::new(TimeFormula::parse("0")?)];
        let reach = vec![self.amplitude, self.amplitude * TAU / task.duration];
        Ok((task, Survey { strategy: Strategy::Random, reach, ..Survey::default() }))
    }

    /// The certified radius for each of [`COUNTS`]. A refusal counts as infinite.
    pub(super) fn radii(&self, whole: &Model, job: Job, seed: u64) -> Result<Vec<f64>> {
        let task = Task { seed, input_limit: vec![self.input_limit.into()], ..self.task.clone() };
        let (posterior, most) = (&whole.posteriors()[0], COUNTS[COUNTS.len() - 1]);
        let conditioned = |rows| -> Result<Model> {
            Ok(Model::new(vec![Posterior::new(posterior.prior().clone(), rows)?])?)
        };
        let ranked = match job {
            Job::Select(strategy) => {
                posterior.rows().select(select(whole, &task, strategy, most, &unobserved)?)
            }
            Job::Record(_) | Job::Scatter => {
                let recorder =
                    Recorder { seed: !seed, ..Recorder::new(100, task.duration / 100.0) };
                let mut log = self.record(recorder, |t| task.tracking.state(1, t)[0], |_| 0.0)?;
                let (task, survey) = self.request(task, job)?;
                let mut random = ChaCha8Rng::seed_from_u64(seed + 1000);
                for row in propose(&conditioned(rows(log.clone())?)?, &task, &survey, most)? {
                    let mut y = [0.0];
                    self.plant.highest_derivatives(&row.state, &row.input, &mut y);
                    log.y.push(y[0] + NOISE_SD * random.sample::<f64, _>(StandardNormal));
                    log.x.extend(row.state);
                    log.u.extend(row.input);
                }
                rows(log)?
            }
        };
        let radius = |count: usize| {
            let model = conditioned(ranked.select(0..ranked.len() - most + count))?;
            let verdict = certify(&model, &self.task, &unobserved)?;
            Ok(verdict.map_or(f64::INFINITY, |certificate| certificate.filtered_error[0]))
        };
        COUNTS.into_iter().map(radius).collect()
    }
}

fn rows(table: StateTable) -> Result<Rows> {
    Ok(Rows::new(2, 1, table.x, table.u, table.y)?)
}
