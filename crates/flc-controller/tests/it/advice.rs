//! Advice, followed on simulated plants.

use std::f64::consts::TAU;

use flc_controller::{
    Band, Cause, Controller, Model, NewRow, Sampling, Strategy, Survey, Task, advise, propose,
    select,
};
use gp_core::{Posterior, Rows, unobserved};
use kernels::Profile;
use numerics::Plant;
use plants::{PaperPlant, Recorder};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::support::{scattered, smooth_prior, task, verdict};

/// Two first-order chains whose G has an off-diagonal and a negative entry.
struct Coupled;

impl Plant for Coupled {
    fn order(&self) -> usize {
        1
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = x[1].sin() + 2.2 * u[0] + 0.5 * u[1];
        out[1] = -x[0] + 0.2 * x[1].cos() * u[0] - 1.8 * u[1];
    }
}

/// The paper's task, and a model with no rows that is far from sure of g.
fn untaught() -> (Model, Task) {
    let kernel = |sd, scale| kernels::Kernel::isotropic(Profile::default(), sd, scale, 2).unwrap();
    let kernel =
        kernels::ControlAffineKernel::new(kernel(2.0, 2.5), vec![kernel(5.0, 4.0)]).unwrap();
    let prior = gp_core::Prior::new(kernel, 0.5).unwrap();
    let prior = prior.with_means(crate::support::constants(&[0.0, 20.0])).unwrap();
    let nothing = Rows::new(2, 1, Vec::new(), Vec::new(), Vec::new()).unwrap();
    let task = task(&["2*sin(t)"], 40.0, 1.0, TAU, Sampling::Continuous);
    let model = Model::new(vec![Posterior::new(prior, nothing).unwrap()]).unwrap();
    (model, Task { band: Band::Union, input_limit: vec![0.6.into()], ..task })
}

/// The model once `rows` have been measured on the plant.
fn recorded(model: &Model, plant: &dyn Plant, rows: &[NewRow]) -> Model {
    let (mut chains, mut random) = (model.posteriors().to_vec(), ChaCha8Rng::seed_from_u64(1));
    let mut y = vec![0.0; chains.len()];
    for NewRow { state, input, .. } in rows {
        plant.highest_derivatives(state, input, &mut y);
        for (posterior, y) in chains.iter_mut().zip(&y) {
            let noise = posterior.prior().noise_sd() * random.sample::<f64, _>(StandardNormal);
            posterior.add(state, input, y + noise).unwrap();
        }
    }
    Model::new(chains).unwrap()
}

fn radius(model: &Model, task: &Task) -> f64 {
    let unlimited = Task { tolerance: Vec::new(), input_limit: Vec::new(), ..task.clone() };
    verdict(model, &unlimited).map_or(f64::INFINITY, |found| found.filtered_error[0])
}

#[test]
fn advice_turns_a_refusal_into_the_bound_that_it_forecast() {
    let (model, task) = untaught();
    let task = Task { tolerance: vec![0.04], ..task };
    let advice = advise(&model, &task, &Survey::default(), &unobserved).unwrap();
    assert!(matches!(advice.present.unwrap_err().cause, Cause::MissingData { .. }));
    assert!(advice.rows.iter().all(|row| row.input[0].abs() <= 0.6));
    let forecast = advice.expected.unwrap().filtered_error[0];
    let measured = radius(&recorded(&model, &PaperPlant, &advice.rows), &task);
    assert!((measured / forecast - 1.0).abs() < 0.25, "{measured} against {forecast}");

    // The sweep, run on the plant by the untaught controller.
    let sweep = advice.sweep.unwrap();
    let (wobble, dither) = (sweep.wobble[0], sweep.dither[0]);
    let reference = format!("2*sin(t) + {}*sin({}*t)", wobble.amplitude, wobble.rate);
    let tracking = crate::support::task(&[&reference], 40.0, 1.0, TAU, task.sampling).tracking;
    let recorder =
        Recorder { start: tracking.state(2, 0.0), ..Recorder::new(sweep.rows, TAU / 500.0) };
    let controller = std::cell::RefCell::new(Controller::new(&model, tracking).unwrap());
    let policy = |t, x: &[f64], u: &mut [f64]| {
        u[0] = controller.borrow_mut().input(t, x).unwrap()[0] + dither.derivative(0, t);
    };
    let log = recorder.table(&PaperPlant, policy, 0.0).unwrap();
    let rows = log.x.chunks(2).zip(&log.u).map(|(x, &u)| NewRow {
        time: 0.0,
        state: x.to_vec(),
        input: vec![u],
    });
    let rows: Vec<NewRow> = rows.collect();
    for advised in &advice.rows {
        let distance =
            |row: &NewRow| (row.state[0] - advised.state[0]).hypot(row.state[1] - advised.state[1]);
        assert!(rows.iter().any(|row| distance(row) / 2.5 < sweep.miss + 0.05));
    }
    assert!(sweep.miss < 0.35 && sweep.max_input[0] < 0.6, "{} {:?}", sweep.miss, sweep.max_input);
    let forecast = sweep.expected.unwrap().filtered_error[0];
    let measured = radius(&recorded(&model, &PaperPlant, &rows), &task);
    assert!((measured / forecast - 1.0).abs() < 0.25, "{measured} against {forecast}");
}

#[test]
fn advised_rows_beat_random_ones() {
    let (model, task) = untaught();
    let after = |around: &Task, strategy, reach: &[f64], count| {
        let survey = Survey { strategy, reach: reach.to_vec(), ..Survey::default() };
        let rows = propose(&model, around, &survey, count).unwrap();
        radius(&recorded(&model, &PaperPlant, &rows), &task)
    };
    let advised = after(&task, Strategy::default(), &[], 64);
    let near_the_reference = after(&task, Strategy::Random, &[], 64);
    let origin = crate::support::task(&["0"], 40.0, 1.0, 1.0, task.sampling).tracking;
    let twice_as_many_anywhere =
        after(&Task { tracking: origin, ..task.clone() }, Strategy::Random, &[2.0, 2.0], 128);
    assert!(advised < near_the_reference, "{advised} against {near_the_reference}");
    assert!(advised < twice_as_many_anywhere, "{advised} against {twice_as_many_anywhere}");
}

#[test]
fn several_chains_are_advised_and_selected_by_every_strategy() {
    let chains = scattered(&Coupled, 300, 0.1).into_iter().zip([[0.0, 2.0, 0.0], [0.0, 0.0, -2.0]]);
    let chains = chains.map(|(rows, means)| {
        Posterior::new(smooth_prior(Profile::default(), 2, &means, 0.1), rows).unwrap()
    });
    let whole = Model::new(chains.collect()).unwrap();
    let task = task(&["0.5*sin(t)", "0.3*cos(2*t)"], 30.0, 1.0, 2.0, Sampling::Continuous);
    let task = Task { band: Band::Union, input_limit: vec![2.0.into(), 1.5.into()], ..task };
    let untaught = whole.subset(&[]).unwrap();
    let radii = Strategy::ALL.map(|strategy| {
        let mut kept = select(&whole, &task, strategy, 30, &unobserved).unwrap();
        let rows =
            propose(&untaught, &task, &Survey { strategy, ..Survey::default() }, 30).unwrap();
        assert!(rows.iter().all(|row| row.input[0].abs() <= 2.0 && row.input[1].abs() <= 1.5));
        kept.sort_unstable();
        kept.dedup();
        assert_eq!((kept.len(), rows.len()), (30, 30));
        radius(&whole.subset(&kept).unwrap(), &task)
    });
    assert!(radii[1..].iter().all(|&other| radii[0] < other), "{radii:?}");

    let advice = advise(&untaught, &task, &Survey::default(), &unobserved).unwrap();
    assert!(advice.present.is_err() && advice.sweep.unwrap().expected.is_ok());
    assert!(verdict(&recorded(&untaught, &Coupled, &advice.rows), &task).is_ok());
}

#[test]
fn requests_that_make_no_sense_are_errors() {
    let (model, task) = untaught();
    let survey = Survey::default();
    assert!(propose(&model, &task, &survey, 0).is_err());
    assert!(
        propose(&model, &Task { input_limit: Vec::new(), ..task.clone() }, &survey, 1).is_err()
    );
    assert!(propose(&model, &task, &Survey { reach: vec![1.0], ..survey.clone() }, 1).is_err());
    assert!(select(&model, &task, Strategy::default(), 1, &unobserved).is_err());

    let too_weak =
        advise(&model, &Task { input_limit: vec![0.01.into()], ..task }, &survey, &unobserved)
            .unwrap();
    assert!(too_weak.sweep.is_none() && too_weak.expected.is_err());
}
