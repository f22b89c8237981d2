//! From a rig's log to the rig itself, with every default: each certificate is refused or true.

use std::f64::consts::TAU;

use flc_controller::{
    Cause, Certificate, Change, ControlError, Controller, Model, Outcome, Reference, Strategy,
    Survey, Task, TaskSettings, Unseen, advise, unobserved,
};
use identify::{Clock, Data, LogOptions, Run, Settings, identify};
use plants::{Cogging, Friction, Hardware, Multisine, RawLog, Recording, Rig, Shaft};

use crate::support::verdict;

pub(crate) fn rig(rate_hz: f64, delay: f64, counts: f64) -> Rig {
    Rig {
        rate_hz,
        hardware: Hardware { delay, resolution: TAU / counts, noise_sd: 0.0 },
        ..Rig::default()
    }
}

pub(crate) fn data_of(logs: impl IntoIterator<Item = RawLog>) -> Data {
    let run = |RawLog { time, positions, inputs }| Run {
        name: "log".into(),
        clock: Clock::Stamps(time),
        positions,
        inputs,
    };
    let runs: Vec<Run> = logs.into_iter().map(run).collect();
    Data::from_runs(&runs, &LogOptions::default()).unwrap().into_result().unwrap()
}

pub(crate) fn fitted_to(data: &Data) -> Model {
    let identified = identify(data, &Settings::default(), &unobserved).unwrap().into_result();
    Model::identified(&identified.unwrap()).unwrap()
}

fn model_of(logs: impl IntoIterator<Item = RawLog>) -> Model {
    fitted_to(&data_of(logs))
}

fn shaken(rig: &Rig, rms: f64, top_hz: f64) -> Model {
    model_of([rig
        .record(&Recording { duration: 30.0, rms, band_hz: 0.1..top_hz, feedback: 0.0 }, 1)
        .unwrap()])
}

fn settings(reference: Reference, gain: f64, lambda: f64) -> TaskSettings {
    TaskSettings { gain: vec![gain], lambda: vec![lambda], ..TaskSettings::new(reference) }
}

pub(crate) fn following(model: &Model, formula: &str, gain: f64, lambda: f64) -> Task {
    let reference = Reference::Formulas(vec![formula.into()]);
    TaskSettings { duration: Some(4.0), ..settings(reference, gain, lambda) }.task(model).unwrap()
}

/// Whether the rig stays within the bounds on its position, speed and input.
fn holds(certificate: &Certificate, rig: &Rig, model: &Model, task: &Task) -> bool {
    let (mut controller, mut is_inside) = (Controller::for_task(model, task).unwrap(), true);
    let control = |position| controller.step(&[position]).map_or(f64::NAN, |inputs| inputs[0]);
    let watch = |t: f64, position: f64, speed: f64, input: f64| {
        let (desired, bounds) = (task.tracking.state(2, t), certificate.error_at(t));
        is_inside &= (position - desired[0]).abs() <= bounds[0]
            && (speed - desired[1]).abs() <= bounds[1]
            && input.abs() <= certificate.max_input[0];
    };
    let start = task.tracking.state(2, 0.0);
    rig.run([start[0], start[1]], task.duration, 1, control, watch).is_ok() && is_inside
}

fn certified_and_true(rig: &Rig, model: &Model, task: &Task) -> Certificate {
    let certificate = verdict(model, task).unwrap_or_else(|refusal| panic!("{refusal}"));
    assert!(holds(&certificate, rig, model, task), "{:?}", certificate.error);
    certificate
}

fn unseen(outcome: Outcome) -> Unseen {
    match outcome.map(|certificate| certificate.error) {
        Err(refusal) => match refusal.cause {
            Cause::OutsideData { unseen, .. } => unseen,
            _ => panic!("{refusal}"),
        },
        Ok(bounds) => panic!("certified within {bounds:?}"),
    }
}

#[test]
fn a_shaft_that_the_log_never_excited_is_refused_or_holds() {
    let mut refusals = 0;
    for frequency_hz in [15.0, 25.0, 60.0] {
        let shaft = Some(Shaft { frequency_hz, damping: 0.02, inertia_ratio: 3.0 });
        let rig = Rig { shaft, ..rig(1000.0, 0.001, 16_384.0) };
        let model = shaken(&rig, 0.5, 3.0);
        let task = following(&model, "0.3*sin(pi*t)", 20.0, 10.0);
        let refusal = match verdict(&model, &task) {
            Ok(certificate) => {
                assert!(holds(&certificate, &rig, &model, &task), "{frequency_hz} Hz");
                continue;
            }
            Err(refusal) => refusal,
        };
        refusals += 1;
        assert!(
            matches!(refusal.cause, Cause::Resonance { rigid_below, .. } if rigid_below <= frequency_hz),
            "{refusal}"
        );
        for lower_gains in refusal.remedies.iter().filter(|remedy| remedy.changes.is_empty()) {
            certified_and_true(&rig, &model, &lower_gains.applied_to(&task));
        }
    }
    assert!(refusals > 0);
}

#[test]
fn gains_that_a_shaft_makes_unstable_are_refused() {
    let shaft = Some(Shaft { frequency_hz: 25.0, damping: 0.02, inertia_ratio: 3.0 });
    let rig = Rig { shaft, ..rig(1000.0, 0.001, 16_384.0) };
    let model = shaken(&rig, 0.5, 3.0);
    let task = following(&model, "0.3*sin(pi*t)", 50.0, 50.0);
    assert!(matches!(verdict(&model, &task).unwrap_err().cause, Cause::Resonance { .. }));
    // Told that the machine is stiffer than it is, the certificate is false, unless the log knows better.
    let misled = Task { rigid_below: Some(5000.0), ..task };
    match verdict(&model, &misled) {
        Ok(certificate) => assert!(!holds(&certificate, &rig, &model, &misled)),
        Err(refusal) => assert!(matches!(refusal.cause, Cause::Resonance { seen_hz: Some(_), .. })),
    }
}

#[test]
fn a_slow_task_between_fast_runs_each_way_is_refused() {
    let cogging = Some(Cogging { amplitude: 0.05, periods: 24.0 });
    let breakaway = Some(Friction { sliding: 0.04, breakaway: 0.1, stribeck_speed: 0.5 });
    let rotor = Rig { gravity: 0.0, viscous: 0.02, ..rig(500.0, 0.002, 16_384.0) };
    for rig in [Rig { cogging, ..rotor }, Rig { friction: breakaway, ..rotor }] {
        let model = model_of([1.0, -1.0].map(|side: f64| {
            let dither = Multisine::new(0.8, 0.1..5.0, 3);
            let steady = 30.0 * rig.viscous / rig.motor;
            let mut log = rig.log(16.0, 1, |t, _| side * (steady + dither.at(t))).unwrap();
            // The run-up from rest isn't logged.
            for column in [&mut log.time, &mut log.positions[0], &mut log.inputs[0]] {
                column.drain(..1500);
            }
            let first = log.positions[0][0];
            log.positions[0].iter_mut().for_each(|position| *position -= first);
            log
        }));
        let task = Task { rigid_below: Some(5000.0), ..following(&model, "0.5*t", 20.0, 10.0) };
        assert_eq!(unseen(verdict(&model, &task)), Unseen::State { state: 1 });
    }
}

#[test]
fn an_input_beyond_the_log_is_refused_and_the_advice_covers_it() {
    let heavy = Rig {
        inertia: 0.05,
        gravity: 1.0,
        viscous: 0.12,
        droop: Some(4.0),
        ..rig(200.0, 0.003, 8192.0)
    };
    let model = shaken(&heavy, 0.45, 5.0);
    let task =
        Task { rigid_below: Some(5000.0), ..following(&model, "0.02*sin(30*t)", 20.0, 20.0) };
    let refusal = verdict(&model, &task).unwrap_err();
    assert!(
        matches!(refusal.cause, Cause::OutsideData { unseen: Unseen::Input { value, .. }, .. } if value.abs() > 1.3),
        "{refusal}"
    );
    assert_eq!(refusal.remedies[0].changes, [Change::Extrapolate]);
    assert!(
        refusal.forecast.is_some()
            && verdict(&model, &refusal.remedies[0].applied_to(&task)).is_ok()
    );

    let task = Task { input_limit: vec![8.0.into()], ..task };
    let survey = Survey { strategy: Strategy::Random, ..Survey::default() };
    let advice = advise(&model, &task, &survey, &unobserved).unwrap();
    assert!(advice.expected.is_ok() && advice.rows[0].input[0].abs() > 1.3);
}

#[test]
fn a_coarse_encoder_under_high_gains_is_covered() {
    for counts in [1024.0, 4096.0] {
        let rig = rig(1000.0, 0.001, counts);
        let model = shaken(&rig, 0.55, 6.0);
        let task = Task {
            rigid_below: Some(50_000.0),
            ..following(&model, "0.3*sin(pi*t)", 100.0, 100.0)
        };
        assert!(certified_and_true(&rig, &model, &task).error[0] > 0.5 * TAU / counts);
    }
}

#[test]
fn a_cold_start_against_gravity_is_covered() {
    let rig = rig(200.0, 0.005, 16_384.0);
    let model = shaken(&rig, 0.55, 6.0);
    certified_and_true(&rig, &model, &following(&model, "0.5", 15.0, 15.0));
}

#[test]
fn references_from_files_are_certified_against_their_points() {
    let rig = rig(200.0, 0.003, 16_384.0);
    let model = shaken(&rig, 0.55, 6.0);
    let along = |times: Vec<f64>, positions: Vec<f64>| {
        let reference = Reference::Points { times, positions: vec![positions] };
        settings(reference, 20.0, 20.0).task(&model).unwrap()
    };
    let sampled = |path: &dyn Fn(f64) -> f64| {
        let times: Vec<f64> = (0..=4000).map(|step| f64::from(step) / 1000.0).collect();
        along(times.clone(), times.into_iter().map(path).collect())
    };

    let waypoints = along(vec![0.0, 1.0, 1.1, 4.0], vec![0.0, 0.0, 0.02, 0.02]);
    certified_and_true(&rig, &model, &waypoints);
    let path = (0..=400).map(|step| waypoints.tracking.state(2, 0.01 * f64::from(step))[0]);
    assert!(path.into_iter().all(|x| (-1e-12..=0.02 + 1e-12).contains(&x)));

    let clean =
        certified_and_true(&rig, &model, &following(&model, "0.3*sin(3*t)", 20.0, 20.0)).error[0];
    for unit in [1e-3, 1e-6] {
        let rounded = sampled(&|t| (0.3 * (3.0 * t).sin() / unit).round() * unit);
        let bound = certified_and_true(&rig, &model, &rounded).error[0];
        assert!(bound < 1.1 * clean + unit, "{bound} against {clean}");
        assert!(rounded.tracking.references[0].miss() > 0.3 * unit);
        // It ends in motion, so there is no input past its end.
        let mut controller = Controller::for_task(&model, &rounded).unwrap();
        let failure = (0..900).find_map(|_| controller.step(&[0.0]).err());
        assert!(
            matches!(failure, Some(ControlError::NoInput { time }) if (4.0..4.01).contains(&time))
        );
    }

    let ramp = |t: f64| 0.5 * t.max(0.0).powi(2);
    let trapezoid =
        sampled(&|t| 0.8 * (ramp(t - 0.5) - ramp(t - 1.0) - ramp(t - 1.5) + ramp(t - 2.0)));
    certified_and_true(&rig, &model, &trapezoid);
    // It ends at rest, and is held there.
    certified_and_true(&rig, &model, &Task { duration: 6.0, ..trapezoid });
}

#[test]
fn a_long_delay_is_blamed_and_its_remedy_certifies() {
    let rig = rig(100.0, 0.08, 16_384.0);
    let model = shaken(&rig, 0.55, 4.0);
    let task = Task {
        tolerance: vec![1e-3],
        rigid_below: Some(5000.0),
        ..following(&model, "0.3*sin(pi*t)", 1.0, 1.0)
    };
    let tuning = flc_controller::tune(&model, &task, None, &unobserved).unwrap();
    let refusal = tuning.outcome.unwrap_err();
    assert!(refusal.to_string().contains("chiefly the delay"), "{refusal}");
    assert!(verdict(&model, &refusal.remedies[0].applied_to(&task)).is_ok(), "{refusal}");
}
