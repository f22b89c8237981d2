//! The law from positions, and its proof, on plants that are known exactly.

use flc_controller::{
    Band, ControlError, Controller, InputLimit, Model, Sampling, Scenario, Task, simulate,
};
use numerics::Plant;
use plants::FnPlant;
use proptest::prelude::*;

use crate::support::{exact_chains, exact_model, hostile_run, task, verdict};

fn observed(reference: &str, rates: [f64; 3], duration: f64, rate: f64, delay: f64) -> Task {
    Task {
        observer: vec![rates[2]],
        sensor_error: vec![0.0],
        band: Band::Union,
        // Above 0.01, so that no bound is widened to its forecast.
        delta: 0.02,
        ..task(&[reference], rates[0], rates[1], duration, Sampling::Sampled { rate, delay })
    }
}

/// An unstable, linear chain, and its exact model.
fn linear(order: usize) -> (impl Plant, Model) {
    let plant = FnPlant::new(order, move |x: &[f64]| 6.0 * x[0] - x[order - 1], |_: &[f64]| -2.0);
    (plant, exact_model(order, &format!("6*x1 - x{order}"), -2.0))
}

#[test]
fn the_sampled_loop_has_the_poles_that_were_asked_for() {
    for (order, delay) in [(1, 0.0), (2, 0.0), (2, 0.13), (3, 0.05), (4, 0.07)] {
        let ((plant, model), rate) = (linear(order), 20.0);
        let task = observed("0", [5.0, 4.0, 12.0], 4.0, rate, delay);
        // One bad sample stirs every mode.
        let glitch =
            |t: f64, _: &[f64], out: &mut [f64]| out[0] = 0.01 * f64::from(t == 1.0 / rate);
        let start = Scenario { state_error: Some(&glitch), ..Scenario::new(4.0, task.sampling) };
        let run =
            simulate(&plant, &mut Controller::for_task(&model, &task).unwrap(), &start).unwrap();
        let at_samples = run.times.iter().zip(run.errors.chunks(order));
        let at_samples = at_samples.filter(|(t, _)| (*t * rate - (*t * rate).round()).abs() < 1e-6);
        let mut rest: Vec<f64> = at_samples.map(|(_, errors)| errors[0]).skip(5).take(70).collect();
        // Taking out each pole in turn leaves nothing, but only once the last is out.
        for pole in [vec![5.0], vec![12.0; order], vec![4.0; order - 1]].concat() {
            assert!(rest.iter().any(|value| value.abs() > 1e-10), "order {order}, delay {delay}");
            rest = rest.windows(2).map(|pair| pair[1] - (-pole / rate).exp() * pair[0]).collect();
        }
        assert!(
            rest.len() > 50 && rest.iter().all(|value| value.abs() < 1e-11),
            "{order}: {rest:?}"
        );
    }
}

/// On a linear plant, the worst case is the sum of the sizes of the responses to short pulses.
#[test]
fn the_bounds_are_the_worst_case_on_a_linear_plant() {
    const PULSES: usize = 240;
    let ((plant, model), rate, duration) = (linear(2), 40.0, 1.0);
    for (disturbance, sensor_error) in [(1.0, 0.0), (0.0, 0.01)] {
        let task = Task {
            disturbance: vec![disturbance],
            sensor_error: vec![sensor_error],
            ..observed("0", [20.0, 20.0, 60.0], duration, rate, 1.5 / rate)
        };
        let mut worst = vec![0.0; 2 * PULSES + 2];
        for pulse in 0..PULSES {
            let is_on = move |t: f64| (t * PULSES as f64 + 1e-6) as usize == pulse;
            let push = |t, _: &[f64], out: &mut [f64]| out[0] = disturbance * f64::from(is_on(t));
            let misread =
                |t, _: &[f64], out: &mut [f64]| out[0] = sensor_error * f64::from(is_on(t));
            let scenario = Scenario {
                disturbance: Some(&push),
                state_error: Some(&misread),
                max_step: 1.0 / PULSES as f64,
                ..Scenario::new(duration, task.sampling)
            };
            let run =
                simulate(&plant, &mut Controller::for_task(&model, &task).unwrap(), &scenario);
            worst.iter_mut().zip(run.unwrap().errors).for_each(|(sum, error)| *sum += error.abs());
        }
        let bounds = verdict(&model, &task).unwrap().error;
        for (state, bound) in bounds.into_iter().enumerate() {
            let worst = worst.iter().skip(state).step_by(2).copied().fold(0.0, f64::max);
            assert!(
                worst <= bound && bound < 1.12 * worst,
                "state {state}: {bound} against {worst}"
            );
        }
    }
}

#[test]
fn a_cold_start_against_gravity_is_covered_tightly() {
    let plant = FnPlant::new(2, |x: &[f64]| -40.0 * x[0].sin(), |_: &[f64]| 15.0);
    let model = exact_model(2, "-40*sin(x1)", 15.0);
    let from_positions = observed("1.2", [30.0, 30.0, 90.0], 1.0, 500.0, 0.005);
    let on_full_state =
        Task { observer: Vec::new(), sensor_error: Vec::new(), ..from_positions.clone() };
    for task in [from_positions, on_full_state] {
        let (bounds, run) =
            (verdict(&model, &task).unwrap(), hostile_run(&plant, &model, &task, &[]));
        assert!(run.max_error[1] > 0.99 * 40.0 * 1.2f64.sin() * 0.005);
        assert!(
            bounds.holds_for(&run) && bounds.error[1] < 1.1 * run.max_error[1],
            "{:?}",
            bounds.error
        );
        // The controller never sends the zero that acts before its first input.
        assert!(bounds.input_range[0].lo() > 2.0);
    }
}

#[test]
fn each_law_refuses_the_others_call_and_a_reset_starts_again() {
    let (model, task) = (linear(2).1, observed("sin(t)", [9.0; 3], 1.0, 100.0, 0.013));
    let mut controller = Controller::for_task(&model, &task).unwrap();
    assert_eq!(controller.input(0.0, &[0.0; 2]), Err(ControlError::TakesPositions));
    let run = |controller: &mut Controller<&Model>| -> Vec<f64> {
        (0..9).map(|k| controller.step(&[0.02 * f64::from(k)]).unwrap()[0]).collect()
    };
    let first = run(&mut controller);
    assert_ne!(run(&mut controller), first);
    controller.reset();
    assert!(controller.step(&[f64::NAN]).is_err() && controller.step(&[0.0; 2]).is_err());
    assert_eq!(run(&mut controller), first);
    let mut on_full_state = Controller::new(&model, task.tracking).unwrap();
    assert_eq!(on_full_state.step(&[0.0]), Err(ControlError::TakesState));
}

#[test]
fn clipped_inputs_stay_within_uneven_limits_and_the_loop_recovers() {
    let (plant, model) = linear(2);
    let task = Task {
        input_limit: vec![InputLimit { low: -1.0, high: 2.5 }],
        initial_error: vec![0.2, 0.0],
        ..observed("0", [20.0, 20.0, 60.0], 4.0, 100.0, 0.02)
    };
    let run = hostile_run(&plant, &model, &task, &[0.2, 0.0]);
    assert_eq!((run.input_range[0].lo(), run.input_range[0].hi()), (-1.0, 2.5));
    assert!(run.errors[run.errors.len() - 2].abs() < 1e-6);
    assert!(verdict(&model, &task).unwrap_err().forecast.unwrap().saturated > 0.9);
}

/// Two chains that pull on each other, under inputs that are crossed.
struct Pair;

impl Plant for Pair {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = -8.0 * x[0].sin() + 2.0 * x[3] + u[0] - (3.0 + x[2].cos()) * u[1];
        out[1] = 3.0 * x[0] - x[3] + 4.0 * u[0] + 2.0 * u[1];
    }
}

fn check_every_run(plant: &dyn Plant, model: &Model, task: &Task, signs: &[f64], frequency: f64) {
    let Ok(certificate) = verdict(model, task) else { return };
    let start: Vec<f64> =
        task.initial_error.iter().zip(signs).map(|(size, sign)| size * sign).collect();
    assert!(certificate.holds_for(&hostile_run(plant, model, task, &start)));
    let square = |size: f64| {
        move |t: f64, _: &[f64], out: &mut [f64]| out.fill(size * (frequency * t).cos().signum())
    };
    let (disturbance, sensor) = (square(task.disturbance[0]), square(-task.sensor_error[0]));
    let shaken = Scenario {
        disturbance: Some(&disturbance),
        state_error: Some(&sensor),
        initial_error: start,
        ..Scenario::new(task.duration, task.sampling)
    };
    let run = simulate(plant, &mut Controller::for_task(model, task).unwrap(), &shaken).unwrap();
    assert!(certificate.holds_for(&run));
    for (range, sent) in certificate.input_range.iter().zip(&run.input_range) {
        assert!(range.contains(sent.lo()) && range.contains(sent.hi()));
    }
    let mut states = certificate.forecast.error.iter().zip(&certificate.error);
    assert!(states.all(|(forecast, bound)| forecast <= bound), "{:?}", certificate.forecast.error);
}

fn sizes() -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(prop_oneof![Just(0.0), 0.0..1.0f64], 3)
}

fn signs() -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(prop_oneof![Just(1.0), Just(-1.0)], 4)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn no_run_leaves_its_tube_and_no_proof_is_below_its_forecast(
        (order, rates, damping) in (1..4usize, [2.0..40.0, 2.0..20.0, 10.0..150.0f64], -4.0..4.0f64),
        (rate, delay, frequency) in (20.0..500.0, prop_oneof![Just(0.0), 0.0..0.05], 0.0..60.0f64),
        (sizes, signs) in (sizes(), signs()),
    ) {
        let plant = FnPlant::new(order, move |x: &[f64]| 3.0 * x[0].sin() + damping * x[order - 1], |x: &[f64]| -2.0 - 0.3 * x[0].cos());
        let model = exact_chains(order, &[&[&format!("3*sin(x1) + ({damping})*x{order}"), "-2 - 0.3*cos(x1)"]]);
        let task = Task {
            disturbance: vec![sizes[0]],
            initial_error: vec![0.1 * sizes[1]; order],
            sensor_error: vec![0.001 * sizes[2]],
            ..observed("0.4 + sin(2*t)", rates, 2.0, rate, delay)
        };
        check_every_run(&plant, &model, &task, &signs, frequency);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn nor_with_two_coupled_chains(
        (gain, rate, delay, frequency) in (10.0..30.0, 80.0..300.0, 0.0..0.01, 0.0..60.0f64),
        (sizes, signs) in (sizes(), signs()),
    ) {
        let model = exact_chains(2, &[&["-8*sin(x1) + 2*x4", "1", "-3 - cos(x3)"], &["3*x1 - x4", "4", "2"]]);
        let task = Task {
            observer: vec![3.0 * gain, 4.0 * gain],
            disturbance: vec![sizes[0]; 2],
            initial_error: vec![0.02 * sizes[1]; 4],
            sensor_error: vec![0.001 * sizes[2]; 2],
            band: Band::Union,
            delta: 0.02,
            ..task(&["0.5*sin(2*t)", "0.4*cos(t)"], gain, gain, 1.0, Sampling::Sampled { rate, delay })
        };
        prop_assert!(verdict(&model, &task).is_ok());
        check_every_run(&Pair, &model, &task, &signs, frequency);
    }
}
