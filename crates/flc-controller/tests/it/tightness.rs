//! Certificates are close to the least that any valid bound could be.

use flc_controller::{Band, InputLimit, Sampling, Task, Tuning, tune};
use gp_core::unobserved;
use kernels::Profile;
use plants::PaperPlant;
use rayon::prelude::*;

use crate::soundness::sine_model;
use crate::support::{PosteriorDraw, hostile_run, paper_model, task, verdict};

#[test]
fn the_papers_example_is_certified_near_the_limit() {
    let (model, task) = (paper_model(1), task(&["2*sin(t)"], 40.0, 1.0, 6.3, Sampling::Continuous));
    let certificate = verdict(&model, &task).unwrap();
    let worst = |seed| {
        hostile_run(&PosteriorDraw::new(&model, seed), &model, &task, &[]).max_filtered_error[0]
    };
    let limit = (0..100).into_par_iter().map(worst).reduce(|| 0.0, f64::max);
    assert_eq!(certificate.band, Band::Calibrated);
    assert!(certificate.holds_for(&hostile_run(&PaperPlant, &model, &task, &[])));
    assert!(
        (limit..2.0 * limit).contains(&certificate.filtered_error[0]),
        "{:?} against {limit}",
        certificate.filtered_error
    );
    let narrowest =
        certificate.tube.filtered_errors[100..].iter().copied().fold(f64::INFINITY, f64::min);
    assert!(narrowest < 0.8 * certificate.filtered_error[0]);
}

#[test]
fn tuning_finds_the_lowest_gains_or_the_best_tolerance() {
    let model = sine_model(2, 4.0, Profile::SquaredExponential).1;
    let base = Task {
        band: Band::Union,
        disturbance: vec![0.5],
        ..task(&["sin(t)"], 1.0, 1.0, 3.0, Sampling::Sampled { rate: 100.0, delay: 0.0 })
    };
    let task = Task { tolerance: vec![0.01], ..base.clone() };
    let Tuning { mut task, outcome, .. } = tune(&model, &task, None, &unobserved).unwrap();
    assert_eq!(verdict(&model, &task).unwrap().error[0] as f32, outcome.unwrap().error[0] as f32);
    task.tracking.gains[0].gain *= 0.93;
    assert!(verdict(&model, &task).is_err());

    for (input_limit, named) in [(None, "sampling"), (Some(InputLimit::from(0.6)), "input limit")] {
        let task = Task {
            tolerance: vec![1e-6],
            input_limit: Vec::from_iter(input_limit),
            ..base.clone()
        };
        let refusal = tune(&model, &task, None, &unobserved).unwrap().outcome.unwrap_err();
        let (_, best) = refusal.excess.as_ref().unwrap();
        assert!(best.error[0] < 0.01, "{refusal}");
        assert!(input_limit.is_none_or(|limit| limit.admits(best.input_range[0])), "{refusal}");
        assert!(refusal.to_string().contains(named), "{refusal}");
    }
}
