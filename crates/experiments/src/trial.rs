//! One trial of a certificate: fit with the defaults, certify, and run the true plant.

use std::sync::Arc;

use anyhow::Result;
use flc_controller::{
    Certificate, Controller, Gains, Model, Sampling, Scenario, Task, Tracking, Trajectory, simulate,
};
use formulas::TimeFormula;
use identify::{Clock, LogOptions, Run, Samples};
use numerics::{Plant, Signal, quantile};
use plants::{Hardware, RawLog, StateTable};
use rhogap::{Data, Error, Fit, FitSettings, unobserved};

pub(crate) fn task(
    references: &[&str],
    gains: Gains,
    duration: f64,
    sampling: Sampling,
) -> Result<Task> {
    let parsed =
        references.iter().map(|text| Ok(Arc::new(TimeFormula::parse(text)?) as Arc<dyn Signal>));
    let tracking = Tracking {
        references: parsed.collect::<Result<_>>()?,
        gains: vec![gains; references.len()],
    };
    Ok(Task::new(tracking, duration, sampling))
}

pub(crate) fn from_table(table: StateTable, plant: &dyn Plant) -> Result<Data, Error> {
    let (chains, StateTable { x, u, y }) = (plant.chains(), table);
    let samples = Samples {
        chains,
        state_count: chains * plant.order(),
        input_count: chains,
        states: x,
        inputs: u,
        targets: y,
    };
    Data::from_samples(samples, &[])
}

pub(crate) fn run_of(log: RawLog) -> Run {
    Run {
        name: "log".into(),
        clock: Clock::Stamps(log.time),
        positions: log.positions,
        inputs: log.inputs,
    }
}

pub(crate) fn from_log(log: RawLog, options: &LogOptions) -> Result<Data, Error> {
    Data::from_runs(&[run_of(log)], options)
}

/// The default model, or `None` if the data is refused.
pub(crate) fn fit_by_default(data: Result<Data, Error>) -> Result<Option<Model>> {
    match data.and_then(|data| Fit::new(&data, &FitSettings::default(), &unobserved)) {
        Ok(fit) => Ok(Some(fit.model()?)),
        Err(Error::Refused(_)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// The task at the rate and the delay that the model's log showed.
pub(crate) fn as_logged(task: &Task, model: &Model) -> Task {
    Task { sampling: model.logged_sampling().unwrap_or(task.sampling), ..task.clone() }
}

/// The plant under the task's controller, undisturbed and with exact sensors.
pub(crate) fn closed_loop(plant: &dyn Plant, model: &Model, task: &Task) -> Result<Trajectory> {
    pushed_loop(plant, model, task, Hardware::default(), &[])
}

/// The same from a cold start, with the delay and the encoder of the `hardware`, and with a
/// disturbance of these sizes that pushes each chain away from its reference.
pub(crate) fn pushed_loop(
    plant: &dyn Plant,
    model: &Model,
    task: &Task,
    hardware: Hardware,
    disturbance: &[f64],
) -> Result<Trajectory> {
    let push = |_, filtered: &[f64], out: &mut [f64]| {
        let chains = out.iter_mut().zip(disturbance).zip(filtered);
        chains.for_each(|((out, size), error)| *out = size.copysign(*error));
    };
    let sampling = match task.sampling {
        Sampling::Sampled { rate, .. } => Sampling::Sampled { rate, delay: hardware.delay },
        continuous => continuous,
    };
    let scenario = Scenario {
        disturbance: (!disturbance.is_empty()).then_some(&push),
        resolution: vec![hardware.resolution; model.chains()],
        max_step: 2.5e-3,
        ..Scenario::new(task.duration, sampling)
    };
    Ok(simulate(plant, &mut Controller::for_task(model, task)?, &scenario)?)
}

/// A certificate beside what really happened.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    /// The largest bound on a position's error, and the largest true one.
    pub(crate) bound: f64,
    pub(crate) error: f64,
    /// Whether any state, r or input left its bound at any time.
    pub(crate) violated: bool,
}

impl Outcome {
    pub(crate) fn new(certificate: &Certificate, run: &Trajectory) -> Self {
        let order = certificate.error.len() / certificate.max_input.len();
        let largest = |errors: &[f64]| errors.iter().step_by(order).copied().fold(0.0, f64::max);
        Self {
            bound: largest(&certificate.error),
            error: largest(&run.max_error),
            violated: !certificate.holds_for(run),
        }
    }
}

/// Many trials of one case. A trial that was refused has no outcome.
pub(crate) struct Tally {
    pub(crate) trials: usize,
    pub(crate) certified: usize,
    pub(crate) violated: usize,
    pub(crate) median_bound: f64,
    pub(crate) median_error: f64,
}

impl Tally {
    pub(crate) const COLUMNS: [&str; 8] = [
        "case",
        "trials",
        "certified",
        "violated",
        "violation_rate_low",
        "violation_rate_high",
        "median_bound",
        "median_true_error",
    ];

    pub(crate) fn new(outcomes: impl Iterator<Item = Option<Outcome>>) -> Self {
        let all: Vec<Option<Outcome>> = outcomes.collect();
        let certified = || all.iter().flatten();
        Self {
            trials: all.len(),
            certified: certified().count(),
            violated: certified().filter(|outcome| outcome.violated).count(),
            median_bound: quantile(certified().map(|outcome| outcome.bound), 0.5),
            median_error: quantile(certified().map(|outcome| outcome.error), 0.5),
        }
    }

    /// The 95% Wilson interval for the share of certificates that are violated.
    pub(crate) fn interval(&self) -> (f64, f64) {
        let (count, violated, z) = (self.certified as f64, self.violated as f64, 1.96);
        let spread = z * (violated * (count - violated) / count.max(1.0) + z * z / 4.0).sqrt();
        let at =
            |offset: f64| ((violated + z * z / 2.0 + offset) / (count + z * z)).clamp(0.0, 1.0);
        (at(-spread), at(spread))
    }

    pub(crate) fn row(&self, case: &str) -> (String, usize, usize, usize, f64, f64, f64, f64) {
        let (low, high) = self.interval();
        (
            case.into(),
            self.trials,
            self.certified,
            self.violated,
            low,
            high,
            self.median_bound,
            self.median_error,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_scipy() {
        let tally = Tally {
            trials: 200,
            certified: 200,
            violated: 3,
            median_bound: 0.0,
            median_error: 0.0,
        };
        let (low, high) = tally.interval();
        assert!((low - 0.005114).abs() < 1e-5 && (high - 0.043166).abs() < 1e-5);
    }
}
