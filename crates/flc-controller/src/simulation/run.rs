//! Integrating the closed loop.

use std::collections::VecDeque;

use numerics::{Interval, Plant, Rk4, check};

use super::scenario::{Feedback, Scenario};
use super::trajectory::{Errors, Trajectory};
use crate::divergence::lost_beyond;
use crate::error::ControlError;
use crate::model::Model;
use crate::sampling::Sampling;
use crate::task::tracking::Tracking;

/// The most integration steps in one run.
const MAX_STEPS: f64 = 1e8;
/// The longest step, over the loop's shortest time constant.
const LONGEST_STEP: f64 = 0.1;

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
    let lost = lost_beyond(model, tracking, scenario.duration, &scenario.initial_error);
    controller.start(scenario.sampling)?;
    let mut u = vec![0.0; chains];
    controller.law().0.add_origins(&mut u);
    let mut wired = Wired { controller, scenario, sensed: x.clone() };
    let (mut w, mut rk4) = (vec![0.0; chains], Rk4::new(x.len()));
    let (mut t, mut samples, mut in_flight) = (0.0, 0.0, VecDeque::<(f64, Vec<f64>)>::new());
    let mut run = Trajectory {
        max_error: vec![0.0; x.len()],
        max_filtered_error: w.clone(),
        max_input: w.clone(),
        ..Trajectory::default()
    };
    let continuous = scenario.sampling == Sampling::Continuous;
    loop {
        errors.update(t, &x);
        let (mut next_event, mut sampled) = (scenario.duration, continuous);
        if continuous {
            wired.input(t, &x, &errors.filtered, &mut u);
            note_input(&mut run, &u);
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
                note_input(&mut run, &u);
            }
            next_event = in_flight
                .front()
                .map_or(next_event, |first| first.0.min(next_event))
                .min(samples / rate);
        }
        if errors.states.iter().step_by(order).zip(&lost).any(|(error, lost)| error.abs() > *lost) {
            run.diverged_at.get_or_insert(t);
        }
        if !run.record(t, &x, &errors, &u, scenario.duration) || t >= scenario.duration {
            return Ok(run);
        }
        if run.times.last() == Some(&t) && (scenario.progress)(t / scenario.duration).is_break() {
            return Err(ControlError::Interrupted);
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

fn note_input(run: &mut Trajectory, inputs: &[f64]) {
    let acting = inputs.iter().map(|&input| Interval::point(input));
    if run.input_range.is_empty() {
        run.input_range.extend(acting.clone());
    }
    run.input_range.iter_mut().zip(acting).for_each(|(range, acting)| *range = range.hull(acting));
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
        let positions = self.sensed.iter_mut().step_by(x.len() / u.len());
        for (position, step) in
            positions.zip(&self.scenario.resolution).filter(|(_, step)| **step > 0.0)
        {
            *position = (*position / step).round() * step;
        }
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
    check::count("the plant's order", model.order(), plant.order())?;
    check::count("the plant's chains", model.chains(), plant.chains())?;
    check::sizes("resolution", model.chains(), &scenario.resolution)?;
    let start: Vec<f64> = scenario.initial_error.iter().map(|error| error.abs()).collect();
    check::positive("duration", scenario.duration)
        .and(check::positive("step", scenario.max_step))
        .and(scenario.sampling.check())
        .and(check::sizes("initial_error", model.states(), &start))
        .map_err(ControlError::of_setting)?;
    let fastest = tracking
        .gains
        .iter()
        .map(|gains| gains.feedback(model.order())[model.order() - 1])
        .fold(0.0, f64::max);
    let step = scenario.max_step.min(LONGEST_STEP / fastest);
    let events =
        if let Sampling::Sampled { rate, .. } = scenario.sampling { 2.0 * rate } else { 0.0 };
    check::limit("simulation steps", scenario.duration * events.max(1.0 / step), MAX_STEPS)
        .map_err(|fault| ControlError::setting("duration", fault))?;
    Ok(step)
}
