//! The closed loop on a plant that is known.

use std::fmt;
use std::sync::Arc;

use flc_controller::{Controller, Scenario, Task, Trajectory};
use numerics::{Plant, StateFunction};
use serde_json::{Value, json};

use crate::fit::functions;
use crate::text::{number, numbers, short};
use crate::verdict::{conditions, rate_and_delay};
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
    /// What happened.
    pub trajectory: Trajectory,
}

impl Fit {
    /// Runs this model's controller on `plant`, with integration steps of at most `step` seconds.
    ///
    /// The settings' `initial_error` and `state_error` are constant offsets, with their signs. Their
    /// `disturbance` pushes away from the reference at full strength, and is zero by default.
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
        let task = self.task(&explicit)?;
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
            max_step: step.unwrap_or(task.duration / STEPS),
            progress,
            ..Scenario::new(task.duration, task.sampling)
        };
        let mut controller = Controller::new(self.model()?, task.tracking.clone())?;
        let trajectory = flc_controller::simulate(plant, &mut controller, &scenario)?;
        Ok(Simulation { names: self.names().clone(), task, trajectory })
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
        let errors = positions.zip(&self.task.tolerance).map(|past| (past, "tolerance"));
        let inputs = self.names.inputs.iter().zip(&run.max_input).zip(&self.task.input_limit);
        let mut limited = errors.chain(inputs.map(|past| (past, "input limit")));
        let (((name, size), limit), kind) = limited.find(|(((_, size), limit), _)| size > limit)?;
        Some(format!("{name} passed the {kind} of {limit}, reaching {}.", short(*size)))
    }

    /// What `rhogap simulate --json` prints.
    pub fn summary(&self) -> Value {
        let (run, (rate, delay)) = (&self.trajectory, rate_and_delay(self.task.sampling));
        json!({
            "reason": self.failure(),
            "error": numbers(&run.max_error),
            "filtered_error": numbers(&run.max_filtered_error),
            "max_input": numbers(&run.max_input),
            "diverged_at_s": run.diverged_at,
            "disturbance": numbers(&self.task.disturbance),
            "rate_hz": number(rate),
            "delay_s": delay,
        })
    }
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
            "Largest errors over {} s: {}. Largest inputs: {}.\nConditions: {}",
            self.task.duration,
            named(&self.names.states, &self.trajectory.max_error),
            named(&self.names.inputs, &self.trajectory.max_input),
            conditions(&self.task, self.names.order())
        )
    }
}
