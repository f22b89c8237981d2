//! What acts on each chain besides its model: what the task states, or else what the log shows.

use std::borrow::Cow;

use identify::{Residuals, Sensor};

use super::arm::worst_residuals;
use super::resolved::Task;
use crate::error::ControlError;
use crate::model::Model;
use crate::sampling::Sampling;

/// The disturbance on one chain.
pub(crate) enum Disturbance<'a> {
    /// Anything up to this size.
    Within(f64),
    /// Nothing that moves the loop more than these residuals do.
    Replayed(Cow<'a, Residuals>),
}

impl Disturbance<'_> {
    /// The part that may take any course in time.
    pub(crate) fn bound(&self) -> f64 {
        if let Self::Within(size) = *self { size } else { 0.0 }
    }
}

pub(crate) struct ChainConditions<'a> {
    pub(crate) disturbance: Disturbance<'a>,
    /// For each state that is measured, the half-width of an error that may take any course.
    pub(crate) misreading: Vec<f64>,
    /// The deviation of white noise on the position, besides that.
    pub(crate) noise_sd: f64,
    /// For each state, the half-width of the start.
    pub(crate) initial_error: Vec<f64>,
}

pub(crate) struct Conditions<'a> {
    pub(crate) chains: Vec<ChainConditions<'a>>,
    /// The lowest frequency in Hz at which the plant may resonate. `None` takes it to be rigid.
    pub(crate) rigid_below: Option<f64>,
}

impl<'a> Conditions<'a> {
    /// The `task` must have been checked.
    pub(crate) fn new(model: &'a Model, task: &Task) -> Result<Self, ControlError> {
        let (evidence, order) = (model.evidence(), model.order());
        let from_positions = task.observers(model).is_some();
        let lacks_resonance =
            evidence.log.is_some() && evidence.resonance.is_none() && task.rigid_below.is_none();
        let of_chain = |values: &[f64], chain: usize| {
            values.chunks_exact(order).nth(chain).map_or(vec![0.0; order], <[f64]>::to_vec)
        };
        let mut of_arm = model.arm().into_iter().flat_map(|arm| worst_residuals(arm, task));
        let mut chains = Vec::new();
        for chain in 0..model.chains() {
            let shown = evidence.chains.get(chain);
            let residuals = shown
                .and_then(|shown| shown.residuals.as_ref())
                .filter(|residuals| residuals.runs.iter().any(|run| !run.is_empty()));
            let residuals = of_arm.next().map(Cow::Owned).or(residuals.map(Cow::Borrowed));
            let disturbance = match (task.disturbance.get(chain), residuals) {
                (Some(&size), _) => Disturbance::Within(size),
                (None, Some(residuals)) if task.sampling != Sampling::Continuous => {
                    Disturbance::Replayed(residuals)
                }
                (None, Some(Cow::Owned(Residuals { runs, .. }))) => {
                    Disturbance::Within(runs.concat().iter().fold(0.0, |most, w| w.abs().max(most)))
                }
                (None, _) if shown.is_none() && model.is_identified => {
                    let problem = "too few rows to estimate it: give a bound";
                    return Err(ControlError::setting("disturbance", problem));
                }
                (None, _) => Disturbance::Within(shown.map_or(0.0, |shown| shown.largest_residual)),
            };
            let sensor = shown.and_then(|shown| shown.sensor.as_ref());
            let (misreading, noise_sd) = match (task.sensor_error.get(chain), sensor) {
                _ if !from_positions => (of_chain(&task.state_error, chain), 0.0),
                (Some(&half_width), _) => (vec![half_width], 0.0),
                (None, Some(sensor)) => split(sensor),
                (None, None) => return Err(unknown_sensor(lacks_resonance)),
            };
            let mut initial_error = of_chain(&task.initial_error, chain);
            if task.initial_error.is_empty() {
                initial_error[order - 1] = cold_actuator(model, task, chain);
            }
            chains.push(ChainConditions { disturbance, misreading, noise_sd, initial_error });
        }
        if lacks_resonance {
            let problem = "this model doesn't record which resonances its log rules out. Give the \
                           frequency below which the machine has none, or fit the log again";
            return Err(ControlError::setting("rigid_below", problem));
        }
        Ok(Self { chains, rigid_below: rigid_below(model, task) })
    }
}

/// How far off a chain's last state starts if that state stands for a lag, and the actuator is still off.
///
/// With τ ȧ = u − a, the chain's G is g/τ, and an actuator on the reference would add g a ≈ τ G (u − τ u̇).
fn cold_actuator(model: &Model, task: &Task, chain: usize) -> f64 {
    let Some(lag) = model.evidence().input_path.lag.filter(|lag| lag.is_state) else { return 0.0 };
    let (order, mut means) = (model.order(), vec![0.0; model.chains() + 1]);
    let [now, soon] = [0.0, lag.time_constant_s.min(task.duration)].map(|time| {
        let found = model.posteriors()[chain].means(&task.tracking.state(order, time), &mut means);
        // A reference that is undefined is refused for that.
        found.map_or(0.0, |()| task.tracking.derivatives(chain, order, time)[order] - means[0])
    });
    Some(lag.time_constant_s * (now.abs() + (soon - now).abs()))
        .filter(|size| size.is_finite())
        .unwrap_or(0.0)
}

/// A mode that the log plainly shows overrules the user.
fn rigid_below(model: &Model, task: &Task) -> Option<f64> {
    let Some(resonance) = &model.evidence().resonance else { return task.rigid_below };
    let is_unrefuted = |&given: &f64| resonance.seen_hz.is_none_or(|seen| given < seen);
    task.rigid_below.filter(is_unrefuted).or(Some(resonance.ruled_out_below_hz))
}

/// Rounding can stay on one side for as long as the plant creeps, so it isn't white. Where no step
/// shows, the error may be either: rounding with the deviation that was seen, or noise.
fn split(sensor: &Sensor) -> (Vec<f64>, f64) {
    if sensor.step > 0.0 {
        let excess = sensor.noise_sd.powi(2) - sensor.step.powi(2) / 12.0;
        (vec![0.5 * sensor.step], excess.max(0.0).sqrt())
    } else {
        (vec![3f64.sqrt() * sensor.noise_sd], sensor.noise_sd)
    }
}

fn unknown_sensor(lacks_resonance: bool) -> ControlError {
    let mut problem = String::from(
        "this model doesn't record its sensor. Give the half-width of a measured position's error",
    );
    if lacks_resonance {
        problem += ", and the frequency below which the machine has no resonance \
                    (`rigid_below`, or --rigid-below). Or fit the log again";
    }
    ControlError::setting("sensor_error", problem)
}

/// How many deviations a Gaussian signal stays within, at `instants` instants, but for the chance δ:
/// √(2 log(2N/δ)), by Chernoff's bound.
pub(crate) fn gaussian_tail(instants: f64, delta: f64) -> f64 {
    (2.0 * (2.0 * instants.max(1.0) / delta).ln()).sqrt()
}
