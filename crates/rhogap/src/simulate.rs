//! The closed loop on a plant that is known.

use std::fmt;
use std::sync::Arc;

use flc_controller::{Controller, Scenario, Task, Trajectory};
use numerics::{Plant, StateFunction};
use serde::{Deserialize, Serialize};

use crate::fit::functions;
use crate::text::{list, short};
use crate::verdict::prose::conditions;
use crate::{Error, Fit, Names, Progress, TaskSettings, unobserved};

/// The least number of integration steps in a run, unless the user gives their length.
const STEPS: f64 = 40_000.0;

/// A plant whose f and G are typed in.
#[derive(Clone, Debug)]
pub struct FormulaPlant {
    order: usize,
    /// For each chain, f and then each gⱼ.
    chains: Vec<Vec<Arc<dyn StateFunction>>>,
}

impl FormulaPlant {
    /// A plant of the same shape as `fit`. The formulas are as for
    /// [`prior_f`](crate::FitSettings::prior_f) and [`prior_g`](crate::FitSettings::prior_g).
    pub fn new(fit: &Fit, f: &[String], g: &[String]) -> Result<Self, Error> {
        Ok(Self { order: fit.order(), chains: functions(fit.names(), ("f", f), ("g", g))? })
    }
}

impl Plant for FormulaPlant {
    fn order(&self) -> usize {
        self.order
    }

    fn chains(&self) -> usize {
        self.chains.len()
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        for (out, chain) in out.iter_mut().zip(&self.chains) {
            let forced: f64 = chain[1..].iter().zip(u).map(|(g, u)| g.value(x) * u).sum();
            *out = chain[0].value(x) + forced;
        }
    }
}

/// One run of the closed loop.
#[derive(Clone, Debug)]
pub struct Simulation {
    names: Names,
    task: Task,
    /// Empty for the law on the full state.
    observers: Vec<f64>,
    /// What happened.
    pub trajectory: Trajectory,
}

impl Fit {
    /// Runs this model's controller on `plant`, with integration steps of at most `step` seconds.
    ///
    /// The settings' `initial_error` and `state_error` are constant offsets, with their signs. Their
    /// `disturbance` pushes away from the reference at full strength, and is zero by default. The law
    /// from positions sees them through the log's encoder, or one with steps of twice `sensor_error`.
    /// No input is clipped.
    pub fn simulate(
        &self,
        plant: &dyn Plant,
        settings: &TaskSettings,
        step: Option<f64>,
    ) -> Result<Simulation, Error> {
        self.simulate_observed(plant, settings, step, &unobserved)
    }

    /// [`simulate`](Self::simulate), for a run that is long enough to watch or to stop.
    pub fn simulate_observed(
        &self,
        plant: &dyn Plant,
        settings: &TaskSettings,
        step: Option<f64>,
        progress: Progress,
    ) -> Result<Simulation, Error> {
        let mut explicit = settings.clone();
        if explicit.disturbance.is_empty() {
            explicit.disturbance.push(0.0);
        }
        let model = self.model()?;
        let task = explicit.task(&model)?;
        let observers = task.observers(&model).unwrap_or_default();
        let encoder = |chain: usize| {
            let logged = model.evidence().chains.get(chain).and_then(|shown| shown.sensor);
            let given = task.sensor_error.get(chain).map(|half_step| 2.0 * half_step);
            given.or(logged.map(|sensor| sensor.step)).unwrap_or(0.0)
        };
        let push = |_: f64, filtered: &[f64], out: &mut [f64]| {
            for ((out, size), error) in out.iter_mut().zip(&task.disturbance).zip(filtered) {
                *out = size.copysign(*error);
            }
        };
        let mismeasure = |_: f64, _: &[f64], out: &mut [f64]| {
            out.iter_mut().zip(&settings.state_error).for_each(|(out, offset)| *out = *offset);
        };
        let scenario = Scenario {
            initial_error: settings.initial_error.clone(),
            disturbance: Some(&push),
            state_error: Some(&mismeasure),
            resolution: (0..observers.len()).map(encoder).collect(),
            max_step: step.unwrap_or(task.duration / STEPS),
            progress,
            ..Scenario::new(task.duration, task.sampling)
        };
        let unlimited = Task { input_limit: Vec::new(), ..task.clone() };
        let mut controller = Controller::for_task(&model, &unlimited)?;
        let trajectory = flc_controller::simulate(plant, &mut controller, &scenario)?;
        Ok(Simulation { names: self.names().clone(), task, observers, trajectory })
    }
}

impl Simulation {
    /// Why the run failed: it diverged, or passed the tolerance or the input limit.
    pub fn failure(&self) -> Option<String> {
        let run = &self.trajectory;
        if let Some(time) = run.diverged_at {
            return Some(format!(
                "The loop diverged, or a formula had no value, at t = {}. Check f and g, lower \
                 the gains or sample faster.",
                short(time)
            ));
        }
        let positions = self.names.states.iter().zip(&run.max_error).step_by(self.names.order());
        let mut errors = positions.zip(&self.task.tolerance);
        if let Some(((name, &size), limit)) = errors.find(|((_, size), limit)| size > limit) {
            return Some(format!(
                "{name} passed the tolerance of {limit}, reaching {}.",
                short(size)
            ));
        }
        let mut inputs = self.names.inputs.iter().zip(&run.input_range).zip(&self.task.input_limit);
        let ((name, range), limit) = inputs.find(|((_, range), limit)| !limit.admits(**range))?;
        let reached =
            if range.hi() - limit.high > limit.low - range.lo() { range.hi() } else { range.lo() };
        Some(format!("{name} passed the input limit of {limit}, reaching {}.", short(reached)))
    }

    /// What `rhogap simulate --json` prints.
    pub fn summary(&self) -> SimulationSummary {
        let (run, (rate_hz, delay_s)) = (&self.trajectory, self.task.sampling.rate_and_delay());
        SimulationSummary {
            reason: self.failure(),
            error: run.max_error.clone(),
            filtered_error: run.max_filtered_error.clone(),
            max_input: run.max_input.clone(),
            diverged_at_s: run.diverged_at,
            disturbance: self.task.disturbance.clone(),
            observer: Some(self.observers.clone()).filter(|rates| !rates.is_empty()),
            rate_hz,
            delay_s,
        }
    }
}

/// What `rhogap simulate --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SimulationSummary {
    /// Why the run failed, if it did.
    pub reason: Option<String>,
    /// The largest |x − x<sub>d</sub>| of each state.
    #[serde(with = "numerics::spelling")]
    pub error: Vec<f64>,
    /// The largest |r| of each chain.
    #[serde(with = "numerics::spelling")]
    pub filtered_error: Vec<f64>,
    /// The largest |u| of each input.
    #[serde(with = "numerics::spelling")]
    pub max_input: Vec<f64>,
    /// When the run lost its reference, if it did.
    pub diverged_at_s: Option<f64>,
    /// The size of the push on each chain.
    pub disturbance: Vec<f64>,
    /// The rate of each chain's observer, or `None` for the law on the full state.
    pub observer: Option<Vec<f64>>,
    /// The controller's rate, which is infinite for continuous control.
    #[serde(with = "numerics::spelling")]
    pub rate_hz: f64,
    /// From measuring to acting, without the hold.
    pub delay_s: f64,
}

impl fmt::Display for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let named = |names: &[String], sizes: &[f64]| {
            let pairs =
                names.iter().zip(sizes).map(|(name, &size)| format!("{name} {}", short(size)));
            pairs.collect::<Vec<_>>().join(", ")
        };
        if let Some(failure) = self.failure() {
            writeln!(formatter, "{failure}")?;
        }
        write!(
            formatter,
            "Largest errors over {} s: {}. Largest inputs: {}.\nConditions: {}; disturbance of {}.",
            self.task.duration,
            named(&self.names.states, &self.trajectory.max_error),
            named(&self.names.inputs, &self.trajectory.max_input),
            conditions(&self.task, &self.observers, self.names.order()),
            list(&self.task.disturbance)
        )
    }
}
