//! Plants stay inside their certified tubes.

use flc_controller::{Band, Controller, Model, Sampling, Scenario, Task, simulate};
use gp_core::{Posterior, Prior, Rows, Shape, Trend};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Plant;
use plants::FnPlant;
use proptest::prelude::*;
use rayon::prelude::*;

use crate::support::{
    PosteriorDraw, constants, exact_model, hostile_run, scattered, smooth_prior, task, verdict,
};

const SE: Profile = Profile::SquaredExponential;
const DELAYED: Sampling = Sampling::Sampled { rate: 200.0, delay: 0.007 };

pub(crate) fn sine_model(order: usize, g: f64, profile: Profile) -> (impl Plant, Model) {
    let plant = FnPlant::new(order, |x: &[f64]| -x[0].sin(), move |x: &[f64]| g + 0.3 * x[0].cos());
    let rows = scattered(&plant, 120 * order, 0.2).remove(0);
    (
        plant,
        Model::new(vec![
            Posterior::new(smooth_prior(profile, order, &[0.0, g], 0.2), rows).unwrap(),
        ])
        .unwrap(),
    )
}

#[test]
fn posterior_plants_leave_the_tube_no_more_often_than_delta() {
    for (order, g) in [(1, 4.0), (2, 4.0), (2, -4.0), (3, 4.0)] {
        let model = sine_model(order, g, SE).1;
        let continuous =
            Task { delta: 0.2, ..task(&["sin(t)"], 8.0, 2.0, 4.0, Sampling::Continuous) };
        let sampled = Task { sampling: DELAYED, disturbance: vec![0.3], ..continuous.clone() };
        let certificates =
            [&continuous, &sampled].map(|task| (task, verdict(&model, task).unwrap()));
        let outcomes: Vec<_> = (0..40u64)
            .into_par_iter()
            .map(|seed| {
                let plant = PosteriorDraw::new(&model, seed);
                certificates.each_ref().map(|(task, certificate)| {
                    let run = hostile_run(&plant, &model, task, &[]);
                    (
                        certificate.holds_for(&run),
                        run.max_filtered_error[0] / certificate.filtered_error[0],
                    )
                })
            })
            .collect();
        for case in 0..2 {
            let left = outcomes.iter().filter(|outcome| !outcome[case].0).count();
            let closest = outcomes.iter().map(|outcome| outcome[case].1).fold(0.0, f64::max);
            // A tube that nothing comes near would pass the first check for nothing.
            assert!(
                left <= 8 && closest > 0.4,
                "order {order}, g {g}, case {case}: {left} left, closest {closest}"
            );
        }
    }
}

#[test]
fn a_start_with_no_filtered_error_is_still_covered() {
    let (plant, model) = sine_model(2, 4.0, SE);
    let task = Task {
        initial_error: vec![1.0, 1.0],
        ..task(&["0.3*sin(t)"], 8.0, 1.0, 12.0, Sampling::Continuous)
    };
    let certificate = verdict(&model, &task).unwrap();
    for start in [[1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]] {
        assert!(certificate.holds_for(&hostile_run(&plant, &model, &task, &start)));
    }
    assert!(
        certificate.error[0] >= 1.0 && certificate.error_at(12.0)[0] < 0.06,
        "{:?}",
        certificate.error_at(12.0)
    );
    assert!(certificate.causes[0].initial_error > 0.9);
}

#[test]
fn a_friction_jump_inside_the_delay_window_is_covered() {
    let plant = FnPlant::new(2, |x: &[f64]| -5.0 * x[1].signum(), |_: &[f64]| 20.0);
    let friction = vec![Trend { component: 0, shape: Shape::Sign(1), sd: 10.0 }];
    let prior = smooth_prior(SE, 2, &[0.0, 20.0], 0.01).with_trends(friction).unwrap();
    let learned =
        Model::new(vec![Posterior::new(prior, scattered(&plant, 400, 0.01).remove(0)).unwrap()])
            .unwrap();
    for model in
        [learned, exact_model(2, "-5*sign(x2)", 20.0), exact_model(2, "-5*tanh(x2/0.0001)", 20.0)]
    {
        let task = task(&["0.3*sin(3*t)"], 15.0, 3.0, 3.0, DELAYED);
        let (certificate, run) =
            (verdict(&model, &task).unwrap(), hostile_run(&plant, &model, &task, &[]));
        assert!(certificate.holds_for(&run));
        // The same loop without the friction has a bound that this run breaks.
        assert!(
            run.max_filtered_error[0]
                > 3.0 * verdict(&exact_model(2, "0", 20.0), &task).unwrap().filtered_error[0]
        );
    }
}

#[test]
fn every_kernel_and_band_gives_a_tube_that_holds() {
    for profile in [SE, Profile::Matern52, Profile::Matern32] {
        let (plant, model) = sine_model(2, 20.0, profile);
        let errors =
            [Band::Calibrated, Band::Union, Band::Rkhs { norm_bound: 1.5, noise_bound: None }].map(
                |band| {
                    let task = Task {
                        band,
                        state_error: vec![1e-3, 1e-2],
                        ..task(
                            &["sin(t)"],
                            10.0,
                            4.0,
                            1.0,
                            Sampling::Sampled { rate: 500.0, delay: 0.002 },
                        )
                    };
                    let certificate = verdict(&model, &task).unwrap();
                    assert!(certificate.holds_for(&hostile_run(&plant, &model, &task, &[])));
                    assert!(
                        (certificate.causes[0].total() / certificate.error[0] - 1.0).abs() < 1e-9
                    );
                    certificate.error[0]
                },
            );
        assert!(errors[0] <= 1.1 * errors[1] && errors[1] < errors[2], "{profile:?} {errors:?}");
    }
}

struct Coupled;

impl Plant for Coupled {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = -x[0].sin() + 0.5 * x[3] + 1.0 * u[0] - (5.0 + 0.3 * x[2].cos()) * u[1];
        out[1] = 0.4 * x[0] * x[1] + 4.0 * u[0] + 2.0 * u[1];
    }
}

#[test]
fn two_coupled_chains_stay_inside() {
    let chains =
        scattered(&Coupled, 400, 0.05).into_iter().zip([[0.0, 1.0, -5.0], [0.0, 4.0, 2.0]]);
    let model = Model::new(
        chains
            .map(|(rows, means)| Posterior::new(smooth_prior(SE, 4, &means, 0.05), rows).unwrap())
            .collect(),
    )
    .unwrap();
    let task = Task {
        disturbance: vec![0.2, 0.1],
        ..task(&["0.5*sin(t)", "0.4*cos(2*t)"], 10.0, 6.0, 3.0, DELAYED)
    };
    let (certificate, run) =
        (verdict(&model, &task).unwrap(), hostile_run(&Coupled, &model, &task, &[]));
    assert!(
        certificate.holds_for(&run) && certificate.error[0] < 0.03 && certificate.error[2] < 0.03,
        "{:?}",
        certificate.error
    );
}

#[test]
fn a_change_of_units_changes_no_certificate() {
    let rows = sine_model(2, 4.0, SE).1.posteriors()[0].rows().clone();
    let bound = |length: f64, time: f64, force: f64| {
        let (units, for_y) = ([length, length / time], length / (time * time));
        let times = |values: &[f64], factors: &[f64]| {
            values.iter().zip(factors.iter().cycle()).map(|(v, f)| v * f).collect()
        };
        let rows = Rows::new(
            2,
            1,
            times(rows.x(), &units),
            times(rows.u(), &[force]),
            times(rows.y(), &[for_y]),
        )
        .unwrap();
        let kernel = |sd| Kernel::new(SE, sd, times(&[2.0, 2.0], &units)).unwrap();
        let prior = Prior::new(
            ControlAffineKernel::new(kernel(2.0 * for_y), vec![kernel(0.5 * for_y / force)])
                .unwrap(),
            0.2 * for_y,
        )
        .unwrap();
        let model = Model::new(vec![
            Posterior::new(prior.with_means(constants(&[0.0, 4.0 * for_y / force])).unwrap(), rows)
                .unwrap(),
        ])
        .unwrap();
        let sampling = Sampling::Sampled { rate: 200.0 / time, delay: 0.007 * time };
        let task = Task {
            band: Band::Union,
            ..task(
                &[&format!("{length}*sin(t/{time})")],
                8.0 / time,
                2.0 / time,
                4.0 * time,
                sampling,
            )
        };
        verdict(&model, &task).unwrap().error[0] / length
    };
    for (length, time, force) in [(57.3, 1000.0, 1e-3), (1e-6, 1e-3, 1e4)] {
        assert!((bound(length, time, force) / bound(1.0, 1.0, 1.0) - 1.0).abs() < 1e-4);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// With the model exact, nothing is left to chance: every certified run must hold.
    #[test]
    fn with_an_exact_model_no_run_leaves(
        (order, gain, lambda, damping) in (1..4usize, 1.0..30.0, 0.5..10.0, -4.0..4.0f64),
        (rate, delay, frequency) in (30.0..500.0, 0.0..0.02, 0.0..40.0f64),
        sizes in prop::collection::vec(prop_oneof![Just(0.0), 0.0..1.0f64], 3),
        signs in prop::collection::vec(prop_oneof![Just(1.0), Just(-1.0)], 3),
    ) {
        let plant = FnPlant::new(order, move |x: &[f64]| 3.0 * x[0].sin() + damping * x[order - 1], |_: &[f64]| -2.0);
        let model = exact_model(order, &format!("3*sin(x1) + ({damping})*x{order}"), -2.0);
        let task = Task {
            disturbance: vec![sizes[0]],
            initial_error: vec![0.2 * sizes[1]; order],
            state_error: vec![0.01 * sizes[2]; order],
            band: Band::Union,
            // Above 0.01, so that no bound is widened to its forecast.
            delta: 0.02,
            ..task(&["sin(2*t)"], gain, lambda, 2.0, Sampling::Sampled { rate, delay })
        };
        let Ok(certificate) = verdict(&model, &task) else { return Ok(()) };
        prop_assert!(certificate.forecast.error.iter().zip(&certificate.error).all(|(forecast, bound)| forecast <= bound));
        let start: Vec<f64> = task.initial_error.iter().zip(signs).map(|(size, sign)| size * sign).collect();
        prop_assert!(certificate.holds_for(&hostile_run(&plant, &model, &task, &start)));
        let square = |size: f64| move |t: f64, _: &[f64], out: &mut [f64]| out.fill(size * (frequency * t).cos().signum());
        let (disturbance, sensor) = (square(sizes[0]), square(-0.01 * sizes[2]));
        let shaken = Scenario { disturbance: Some(&disturbance), state_error: Some(&sensor), initial_error: start, ..Scenario::new(2.0, task.sampling) };
        prop_assert!(certificate.holds_for(&simulate(&plant, &mut Controller::new(&model, task.tracking).unwrap(), &shaken).unwrap()));
    }
}

#[test]
fn a_default_fit_gets_a_wider_band_whatever_the_disturbance() {
    let plant = plants::Pendulum { coulomb: 0.0, ..Default::default() };
    let rows = scattered(&plant, 300, 0.1).remove(0);
    let fitted = gp_core::fit(rows, &Default::default(), &gp_core::unobserved).unwrap();
    let mut known = fitted.clone();
    known.set_fitted(false);
    let reloaded = fitted.store().unwrap().restore().unwrap();
    let model_error = |posterior: &Posterior, disturbance: f64| {
        let task = Task {
            disturbance: vec![disturbance],
            band: Band::Union,
            ..task(&["0.5*sin(t)"], 20.0, 5.0, 2.0, Sampling::Continuous)
        };
        verdict(&Model::new(vec![posterior.clone()]).unwrap(), &task).unwrap().causes[0].model
    };
    let widening = fitted.prior().widening();
    assert!(widening > 1.1);
    for posterior in [&fitted, &reloaded] {
        assert!(model_error(posterior, 0.0) > 0.95 * widening * model_error(&known, 0.0));
    }
    assert!(model_error(&fitted, 0.5) > 0.95 * widening * model_error(&known, 0.5));
}
