//! Certificates against true plants, and the defaults that a fit gives a task.

use std::collections::HashSet;
use std::ops::ControlFlow::{Break, Continue};

use numerics::Plant;
use plants::{FnPlant, Multisine, Pendulum, Recorder, StateTable, ThirdOrder};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rhogap::{BandKind, Error, Fit, Reference, Strategy, TaskSettings, unobserved};

use crate::support::{data, faulty_setting, fit, fixture, strings};

fn settings(references: &[&str]) -> TaskSettings {
    TaskSettings {
        duration: Some(2.0),
        gain: vec![20.0],
        lambda: vec![5.0],
        rate: Some(2000.0),
        bound: BandKind::Union,
        ..TaskSettings::new(Reference::Formulas(strings(references)))
    }
}

/// Two first-order chains, each driven by both inputs.
struct Coupled;

impl Plant for Coupled {
    fn order(&self) -> usize {
        1
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = -x[0] + 0.3 * x[1].sin() + u[0] + 2.0 * u[1];
        out[1] = -2.0 * x[1] + 1.5 * u[0] - u[1];
    }
}

fn fit_of(plant: &dyn Plant) -> Fit {
    let signals = [1, 2].map(|seed| Multisine::new(1.0, 0.05..2.0, seed));
    let policy = |t: f64, _: &[f64], u: &mut [f64]| {
        u.iter_mut().zip(&signals).for_each(|(u, signal)| *u = signal.at(t));
    };
    let recorder = Recorder { max_step: 0.01, ..Recorder::new(300, 0.2) };
    let table = recorder.table(plant, policy, 0.1).unwrap();
    fit(&data(table, plant.order(), plant.chains())).unwrap()
}

#[test]
fn true_plants_stay_inside_their_tubes_under_the_worst_push() {
    let reversed = FnPlant::new(2, |x| -4.0 * x[0].sin() - x[1], |x| -3.0 - 0.5 * x[0].cos());
    let plants: [&dyn Plant; 3] = [&reversed, &ThirdOrder, &Coupled];
    for plant in plants {
        let fit = fit_of(plant);
        let mut settings = settings(&["0.3*sin(t)", "0.2*cos(t)"][..plant.chains()]);
        let verdict = fit.certify(&settings, &unobserved).unwrap();
        assert!(verdict.is_certified(), "{verdict}");
        settings.disturbance = verdict.summary().disturbance.unwrap();
        let run = fit.simulate(plant, &settings, Some(1e-3)).unwrap().trajectory;
        let bounds = verdict.bounds().unwrap();
        assert!(bounds.holds_for(&run));
        assert!(run.max_error[0] > 0.2 * bounds.error[0], "{verdict}\n{:?}", run.max_error);
    }
}

#[test]
fn a_task_takes_its_rate_and_delay_from_the_log() {
    let fit = Fit::load(fixture("model-v1.json")).unwrap();
    let log = fit.sampling().unwrap();
    let task = TaskSettings { rate: None, ..settings(&["0"]) }.task(&fit.model().unwrap()).unwrap();
    assert!((task.sampling.lag() - (log.input_delay_s + 0.5 / log.rate_hz)).abs() < 1e-12);
}

#[test]
fn a_fitted_band_is_widened_whatever_the_disturbance() {
    let fresh = fit_of(&FnPlant::new(2, |x| -4.0 * x[0].sin() - x[1], |_| 3.0));
    let fit = Fit::from_json(fresh.to_json().unwrap()).unwrap();
    for disturbance in [vec![], vec![0.0]] {
        let task = TaskSettings { disturbance, ..settings(&["0.1*sin(t)"]) };
        let verdict = fit.certify(&task, &unobserved).unwrap();
        assert!(verdict.is_certified(), "{verdict}");
        let widened = format!("widened {:.2}", fresh.posteriors()[0].prior().widening());
        assert!(verdict.assumptions().iter().any(|sentence| sentence.contains(&widened)));
    }
}

#[test]
fn the_posteriors_know_that_they_were_fitted_when_fresh_loaded_and_updated() {
    let fresh = fit_of(&FnPlant::new(2, |x| -4.0 * x[0].sin() - x[1], |_| 3.0));
    let loaded = Fit::load(fixture("model-v1.json")).unwrap();
    let mut updated = loaded.clone();
    updated.add(&[0.0, 0.0], &[0.0], &[1e3]).unwrap();
    for fit in [fresh, loaded, updated] {
        assert!(fit.posteriors()[0].prior().is_fitted());
    }
    assert!(!Fit::load(fixture("chains-v1.json")).unwrap().posteriors()[0].prior().is_fitted());
}

#[test]
fn a_simulation_stops_when_asked() {
    let fit = Fit::load(fixture("model-v1.json")).unwrap();
    let halfway = |share| if share < 0.5 { Continue(()) } else { Break(()) };
    let run = fit.simulate_observed(&Pendulum::default(), &settings(&["0"]), None, &halfway);
    assert!(matches!(run, Err(Error::Interrupted)));
}

#[test]
fn a_bad_task_names_its_setting() {
    let fit = Fit::load(fixture("model-v1.json")).unwrap();
    let good = || settings(&["0"]);
    let points = Reference::Points { times: vec![5.0, 6.0], positions: vec![vec![0.0, 0.1]] };
    let tasks = [
        ("reference", settings(&["0", "0"])),
        ("reference", settings(&["sin(x1)"])),
        ("duration", TaskSettings { duration: None, ..good() }),
        ("duration", TaskSettings { reference: points, ..good() }),
        ("gain", TaskSettings { gain: vec![f64::NAN], ..good() }),
        ("lambda", TaskSettings { lambda: Vec::new(), ..good() }),
        ("delay", TaskSettings { rate: Some(f64::INFINITY), delay: Some(0.1), ..good() }),
        ("initial_error", TaskSettings { initial_error: vec![0.1], ..good() }),
        ("input_limit", TaskSettings { input_limit: vec![(-1.0).into()], ..good() }),
        ("observer", TaskSettings { observer: vec![9.0], state_error: vec![0.0; 2], ..good() }),
        // A model file of version 1 knows neither its sensor nor its resonances.
        ("sensor_error", good()),
        ("rigid_below", TaskSettings { sensor_error: vec![1e-3], ..good() }),
        ("rigid_below", TaskSettings { state_error: vec![0.0; 2], ..good() }),
        ("delta", TaskSettings { delta: Some(1.0), ..good() }),
    ];
    for (name, task) in tasks {
        assert_eq!(faulty_setting(fit.certify(&task, &unobserved)), name);
    }
}

#[test]
fn a_disturbance_does_not_stand_in_for_a_prior_that_is_too_smooth() {
    for seed in 0..6 {
        let dither = Multisine::new(1.0, 0.1..1.5, seed);
        let recorder = Recorder { seed, max_step: 5e-3, ..Recorder::new(500, 0.04) };
        let table = recorder.table(&ThirdOrder, |t, _, u| u[0] = dither.at(t), 0.2).unwrap();
        let fit = fit(&data(table, 3, 1)).unwrap();
        let task = |reference| TaskSettings {
            duration: Some(4.0),
            lambda: vec![4.0],
            rate: Some(f64::INFINITY),
            ..settings(&[reference])
        };
        let outside = fit.certify(&task("3*sin(t)"), &unobserved).unwrap();
        assert!(matches!(outside.cause(), Some(rhogap::Cause::OutsideData { .. })), "{outside}");
        let inside = fit.certify(&task("0.2*sin(1.5*t)"), &unobserved).unwrap();
        let Ok(bounds) = inside.outcome() else { panic!("{inside}") };
        let pushed =
            TaskSettings { disturbance: bounds.disturbance.clone(), ..task("0.2*sin(1.5*t)") };
        assert!(
            bounds.holds_for(&fit.simulate(&ThirdOrder, &pushed, Some(2e-3)).unwrap().trajectory)
        );
    }
}

#[test]
fn selected_rows_leave_no_gap_that_their_log_fills() {
    let plant = |x: f64, v: f64, u: f64| -9.0 * x.sin() - v + 4.0 * u;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let draws: Vec<[f64; 4]> =
        (0..4000).map(|_| std::array::from_fn(|_| random.random_range(-1.5..1.5))).collect();
    let table = StateTable {
        x: draws.iter().flat_map(|&[x, v, ..]| [x, v]).collect(),
        u: draws.iter().map(|draw| draw[2]).collect(),
        y: draws.iter().map(|&[x, v, u, noise]| plant(x, v, u) + 0.05 * noise).collect(),
    };
    let whole = fit(&data(table, 2, 1)).unwrap();
    for reference in ["0.5*sin(t)", "0.8*sin(t)", "0.3+0.4*sin(2*t)"] {
        let task = TaskSettings { duration: Some(6.0), ..settings(&[reference]) };
        for count in [20, 35, 50, 80] {
            let kept = whole.select(&task, count, Strategy::default(), &unobserved).unwrap();
            assert!(kept.verdict.bounds().is_some(), "{count} rows for {reference}");
            assert_eq!(kept.rows.iter().collect::<HashSet<_>>().len(), count);
        }
    }
}
