//! The closed loop on a known plant.

use std::borrow::Borrow;
use std::collections::VecDeque;

use gp_core::{GpError, Progress, unobserved};
use numerics::{Plant, Rk4};

use crate::error::{check_count, check_limit, check_positive};
use crate::small::dot;
use crate::{ControlError, Controller, Model, Sampling, Tracking};

/// The most integration steps in one run.
const MAX_STEPS: f64 = 1e8;
/// About how many instants a [`Trajectory`] keeps.
const RECORDS: f64 = 4000.0;

/// Writes to its last argument, given the time and each chain's filtered error r.
type Influence<'a> = &'a (dyn Fn(f64, &[f64], &mut [f64]) + Sync);

/// A controller that [`simulate`] can run.
pub trait Feedback {
    /// The law as it stands, with its model, references and gains.
    fn law(&self) -> (&Model, &Tracking);

    /// The inputs for state `x` at time `t`.
    fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError>;

    /// Whether to measure at the instant of the last input.
    fn wants_measurement(&self) -> bool {
        false
    }

    /// Receives each chain's highest derivative, measured at state `x` with input `u` acting.
    fn measured(&mut self, _x: &[f64], _u: &[f64], _y: &[f64]) -> Result<(), ControlError> {
        Ok(())
    }
}

impl<M: Borrow<Model>> Feedback for Controller<M> {
    fn law(&self) -> (&Model, &Tracking) {
        (self.model(), self.tracking())
    }

    fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        Controller::input(self, t, x)
    }
}

/// The conditions of a run.
#[derive(Clone)]
pub struct Scenario<'a> {
    /// The run covers 0 ≤ t ≤ `duration`.
    pub duration: f64,
    /// When the law is evaluated. Until the first delayed input arrives, that input already acts.
    pub sampling: Sampling,
    /// x(0) − x<sub>d</sub>(0), one entry per state. Empty for a start on the reference.
    pub initial_error: Vec<f64>,
    /// What is added to each chain's highest derivative.
    pub disturbance: Option<Influence<'a>>,
    /// What is added to each state before the controller sees it.
    pub state_error: Option<Influence<'a>>,
    /// What is added to each chain's highest derivative when the controller measures it.
    pub measurement_noise: Option<Influence<'a>>,
    /// The longest integration step. Steps are kept short against the gains in any case.
    pub max_step: f64,
    /// Told the share of the duration that has passed, at each instant that is kept.
    pub progress: Progress<'a>,
}

impl Scenario<'_> {
    /// An undisturbed run from the reference, in at least 4,000 steps.
    pub fn new(duration: f64, sampling: Sampling) -> Self {
        Self {
            duration,
            sampling,
            initial_error: Vec::new(),
            disturbance: None,
            state_error: None,
            measurement_noise: None,
            max_step: duration / RECORDS,
            progress: &unobserved,
        }
    }
}

/// What happened in a run. Series hold a few thousand instants, row by row; maxima cover every step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trajectory {
    /// The instants kept.
    pub times: Vec<f64>,
    /// x.
    pub states: Vec<f64>,
    /// x − x<sub>d</sub>.
    pub errors: Vec<f64>,
    /// r, one per chain.
    pub filtered_errors: Vec<f64>,
    /// The inputs acting.
    pub inputs: Vec<f64>,
    /// The largest |x − x<sub>d</sub>| of each state.
    pub max_error: Vec<f64>,
    /// The largest |r| of each chain.
    pub max_filtered_error: Vec<f64>,
    /// The largest |u| of each input.
    pub max_input: Vec<f64>,
    /// When the state or the law stopped being finite, if it did. The maxima are then infinite.
    pub diverged_at: Option<f64>,
}

/// Runs `controller` on `plant` with the classical Runge–Kutta method. Steps end on every sample and arrival.
///
/// A controller may measure at every sample, or at every step if it runs continuously.
pub fn simulate<C: Feedback>(
    plant: &dyn Plant,
    controller: &mut C,
    scenario: &Scenario,
) -> Result<Trajectory, ControlError> {
    let (model, tracking) = controller.law();
    let (chains, order) = (model.chains(), model.order());
    let max_step = checked_step(plant, model, tracking, scenario)?;
    let mut x = tracking.state(order, 0.0);
    x.iter_mut().zip(&scenario.initial_error).for_each(|(x, error)| *x += error);

    let mut errors = Errors::new(tracking.clone(), order);
    let mut wired = Wired { controller, scenario, sensed: x.clone() };
    let (mut u, mut w, mut rk4) = (vec![0.0; chains], vec![0.0; chains], Rk4::new(x.len()));
    let (mut t, mut samples, mut in_flight) = (0.0, 0.0, VecDeque::<(f64, Vec<f64>)>::new());
    let mut run = Trajectory {
        max_error: vec![0.0; x.len()],
        max_filtered_error: u.clone(),
        max_input: u.clone(),
        ..Trajectory::default()
    };
    let continuous = scenario.sampling == Sampling::Continuous;
    loop {
        errors.update(t, &x);
        let (mut next_event, mut sampled) = (scenario.duration, continuous);
        if continuous || t == 0.0 {
            wired.input(t, &x, &errors.filtered, &mut u);
        }
        if let Sampling::Sampled { rate, delay } = scenario.sampling {
            // Events that differ only by rounding are one event.
            let now = t + 1e-9 / rate;
            if samples / rate <= now {
                let mut computed = u.clone();
                wired.input(t, &x, &errors.filtered, &mut computed);
                in_flight.push_back((t + delay, computed));
                samples += 1.0;
                sampled = true;
            }
            while let Some((_, arrived)) = in_flight.pop_front_if(|(arrival, _)| *arrival <= now) {
                u = arrived;
            }
            next_event = in_flight
                .front()
                .map_or(next_event, |first| first.0.min(next_event))
                .min(samples / rate);
        }
        if !run.record(t, &x, &errors, &u, scenario.duration) || t >= scenario.duration {
            return Ok(run);
        }
        if run.times.last() == Some(&t) && (scenario.progress)(t / scenario.duration).is_break() {
            return Err(GpError::Interrupted.into());
        }
        if sampled && wired.controller.wants_measurement() {
            wired.measure(plant, t, &x, &errors.filtered, &u)?;
        }
        let steps = ((next_event - t) / max_step - 1e-6).ceil().max(1.0);
        let step = (next_event - t) / steps;
        rk4.step(t, step, &mut x, |t, x, rates| {
            if scenario.disturbance.is_some() || (continuous && scenario.state_error.is_some()) {
                errors.update(t, x);
            }
            if continuous {
                wired.input(t, x, &errors.filtered, &mut u);
            }
            plant.rates(x, &u, rates);
            scenario.disturbance.inspect(|disturbance| disturbance(t, &errors.filtered, &mut w));
            rates
                .iter_mut()
                .skip(order - 1)
                .step_by(order)
                .zip(&w)
                .for_each(|(rate, w)| *rate += w);
        });
        t = if steps == 1.0 { next_event } else { t + step };
    }
}

/// A controller behind the scenario's sensors.
struct Wired<'a, C> {
    controller: &'a mut C,
    scenario: &'a Scenario<'a>,
    /// The state that the controller saw last.
    sensed: Vec<f64>,
}

impl<C: Feedback> Wired<'_, C> {
    fn input(&mut self, t: f64, x: &[f64], filtered: &[f64], u: &mut [f64]) {
        self.sensed.fill(0.0);
        self.scenario.state_error.inspect(|error| error(t, filtered, &mut self.sensed));
        self.sensed.iter_mut().zip(x).for_each(|(sensed, x)| *sensed += x);
        match self.controller.input(t, &self.sensed) {
            Ok(input) => u.copy_from_slice(input),
            Err(_) => u.fill(f64::NAN),
        }
    }

    fn measure(
        &mut self,
        plant: &dyn Plant,
        t: f64,
        x: &[f64],
        filtered: &[f64],
        u: &[f64],
    ) -> Result<(), ControlError> {
        let mut y = vec![0.0; u.len()];
        plant.highest_derivatives(x, u, &mut y);
        for influence in self.scenario.disturbance.iter().chain(&self.scenario.measurement_noise) {
            let mut added = vec![0.0; y.len()];
            influence(t, filtered, &mut added);
            y.iter_mut().zip(added).for_each(|(y, added)| *y += added);
        }
        self.controller.measured(&self.sensed, u, &y)
    }
}

fn checked_step(
    plant: &dyn Plant,
    model: &Model,
    tracking: &Tracking,
    scenario: &Scenario,
) -> Result<f64, ControlError> {
    check_count("plant's order", model.order(), plant.order())?;
    check_count("plant's chains", model.chains(), plant.chains())?;
    check_positive("duration", scenario.duration)?;
    check_positive("longest step", scenario.max_step)?;
    scenario.sampling.check()?;
    if !scenario.initial_error.is_empty() {
        check_count("initial error", model.states(), scenario.initial_error.len())?;
    }
    let fastest = tracking
        .gains
        .iter()
        .map(|gains| gains.feedback(model.order())[model.order() - 1])
        .fold(0.0, f64::max);
    let step = scenario.max_step.min(0.1 / fastest);
    let events =
        if let Sampling::Sampled { rate, .. } = scenario.sampling { 2.0 * rate } else { 0.0 };
    check_limit("simulation steps", scenario.duration * events.max(1.0 / step), MAX_STEPS)?;
    Ok(step)
}

/// e and r at one instant.
struct Errors {
    tracking: Tracking,
    filters: Vec<Vec<f64>>,
    states: Vec<f64>,
    filtered: Vec<f64>,
}

impl Errors {
    fn new(tracking: Tracking, order: usize) -> Self {
        let filters: Vec<_> = tracking.gains.iter().map(|gains| gains.filter(order)).collect();
        Self {
            states: vec![0.0; filters.len() * order],
            filtered: vec![0.0; filters.len()],
            filters,
            tracking,
        }
    }

    fn update(&mut self, t: f64, x: &[f64]) {
        let order = self.filters[0].len();
        for (chain, errors) in self.states.chunks_exact_mut(order).enumerate() {
            self.tracking.references[chain].derivatives(t, errors);
            errors.iter_mut().zip(&x[chain * order..]).for_each(|(error, x)| *error = x - *error);
            self.filtered[chain] = dot(&self.filters[chain], errors);
        }
    }
}

impl Trajectory {
    /// Returns false once the run has diverged.
    fn record(&mut self, t: f64, x: &[f64], errors: &Errors, u: &[f64], duration: f64) -> bool {
        let finite = errors.states.iter().chain(u).all(|value| value.abs() < 1e50);
        let maxima = [
            (&mut self.max_error, &errors.states[..]),
            (&mut self.max_filtered_error, &errors.filtered),
            (&mut self.max_input, u),
        ];
        for (maxima, values) in maxima {
            maxima.iter_mut().zip(values).for_each(|(most, value)| {
                *most = if finite { most.max(value.abs()) } else { f64::INFINITY }
            });
        }
        if !finite {
            self.diverged_at = Some(t);
        } else if t >= duration
            || self.times.last().is_none_or(|last| t - last >= 0.999 * duration / RECORDS)
        {
            self.times.push(t);
            self.states.extend(x);
            self.errors.extend(&errors.states);
            self.filtered_errors.extend(&errors.filtered);
            self.inputs.extend(u);
        }
        finite
    }
}
