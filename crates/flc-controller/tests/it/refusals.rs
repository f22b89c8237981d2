//! Each refusal names its cause.

use std::ops::ControlFlow;
use std::sync::Arc;

use flc_controller::{Band, Cause, ControlError, Excess, Model, Sampling, Task, Unknown, certify};
use formulas::StateFormula;
use gp_core::{Posterior, Rows, unobserved};
use kernels::Profile;
use numerics::Constant;
use plants::FnPlant;

use crate::soundness::sine_model;
use crate::support::{hostile_run, scattered, smooth_prior, task, verdict};

const SE: Profile = Profile::SquaredExponential;

fn plain(reference: &str) -> Task {
    Task { band: Band::Union, ..task(&[reference], 10.0, 3.0, 4.0, Sampling::Continuous) }
}

#[test]
fn a_gain_that_the_rate_cannot_carry_is_refused_with_a_rate_that_can() {
    let (plant, model) = sine_model(2, 4.0, SE);
    for delay in [0.0, 0.025] {
        let task = task(&["sin(t)"], 100.0, 10.0, 4.0, Sampling::Sampled { rate: 40.0, delay });
        assert!(hostile_run(&plant, &model, &task, &[]).max_error[0] > 1.0);
        let refusal = verdict(&model, &task).unwrap_err();
        assert!(matches!(refusal.cause, Cause::Sampling { is_unstable: true, .. }), "{refusal}");
        assert_eq!(refusal.forecast.as_ref().unwrap().diverged, 1.0);
        let [lower_gains, faster] = &refusal.remedies[..] else { panic!("{refusal}") };
        assert!(lower_gains.changes.is_empty() && faster.gains.is_empty());
        assert!(verdict(&model, &lower_gains.applied_to(&task)).is_ok());
        let task = faster.applied_to(&task);
        assert!(verdict(&model, &task).unwrap().holds_for(&hostile_run(
            &plant,
            &model,
            &task,
            &[]
        )));
    }
}

#[test]
fn missing_data_is_located_and_blamed_on_f_or_g() {
    let (plant, model) = sine_model(2, 4.0, SE);
    let refusal = verdict(&model, &Task { tolerance: vec![0.02], ..plain("t") }).unwrap_err();
    assert!(
        matches!(&refusal.cause, Cause::MissingData { unknown: Unknown::F, state, .. } if state[0] > 3.0),
        "{refusal}"
    );

    let rows = scattered(&plant, 200, 0.05).remove(0);
    let unforced = Rows::new(
        2,
        1,
        rows.x().to_vec(),
        vec![0.0; 200],
        rows.iter().map(|(x, ..)| -x[0].sin()).collect(),
    )
    .unwrap();
    let model =
        Model::new(vec![Posterior::new(smooth_prior(SE, 2, &[0.0, 1.0], 0.05), unforced).unwrap()])
            .unwrap();
    let refusal = verdict(&model, &Task { band: Band::Calibrated, ..plain("sin(t)") }).unwrap_err();
    assert!(
        matches!(refusal.cause, Cause::MissingData { unknown: Unknown::G, .. })
            && refusal.excess.is_none(),
        "{refusal}"
    );
}

#[test]
fn a_gain_that_changes_sign_is_refused_where_it_does() {
    let plant = FnPlant::new(1, |_: &[f64]| 0.0, |x: &[f64]| 0.5 - x[0]);
    let model = Model::new(vec![
        Posterior::new(
            smooth_prior(SE, 1, &[0.0, 0.0], 0.01),
            scattered(&plant, 300, 0.01).remove(0),
        )
        .unwrap(),
    ])
    .unwrap();
    let refusal = verdict(&model, &plain("0.3*t")).unwrap_err();
    assert!(
        matches!(&refusal.cause, Cause::SingularGain { state, .. } if (state[0] - 0.5).abs() < 0.02),
        "{refusal}"
    );
}

#[test]
fn limits_refuse_and_keep_the_bound() {
    let model = sine_model(2, 4.0, SE).1;
    let refusal =
        verdict(&model, &Task { tolerance: vec![0.01], disturbance: vec![1.0], ..plain("sin(t)") })
            .unwrap_err();
    assert!(
        matches!(refusal.excess, Some((Excess::Tolerance { bound, .. }, _)) if bound > 1.0 / 30.0)
            && refusal.cause == Cause::Disturbance
    );
    let refusal = verdict(&model, &Task { input_limit: vec![0.1.into()], ..plain("0.5*sin(2*t)") })
        .unwrap_err();
    assert!(matches!(
        (&refusal.cause, &refusal.excess),
        (Cause::DemandingReference { .. }, Some((Excess::Input { .. }, _)))
    ));
}

#[test]
fn rough_references_and_undefined_priors_are_refused() {
    let model = sine_model(2, 4.0, SE).1;
    for reference in ["abs(t-1.234)", "sign(t-1.234)", "1/(t-1.234)"] {
        assert!(
            matches!(verdict(&model, &plain(reference)).unwrap_err().cause, Cause::RoughReference { time, .. } if (time - 1.234).abs() < 0.02)
        );
    }
    let prior = smooth_prior(SE, 1, &[0.0, 9.0], 0.1).with_means(vec![
        Arc::new(StateFormula::parse("sqrt(x1)", 1).unwrap()),
        Arc::new(Constant(9.0)),
    ]);
    let model = Model::new(vec![
        Posterior::new(prior.unwrap(), Rows::new(1, 1, vec![], vec![], vec![]).unwrap()).unwrap(),
    ])
    .unwrap();
    assert!(matches!(
        verdict(&model, &plain("3-t")).unwrap_err().cause,
        Cause::UndefinedPrior { .. }
    ));
}

#[test]
fn a_narrow_pulse_between_samples_is_not_missed() {
    let model = sine_model(1, 4.0, SE).1;
    // Its steepest slope is 0.01·√(2/e)/10⁻⁶, and g is at most 4.3.
    let outcome = verdict(&model, &plain("0.01*exp(-((t-1.2345678)/0.000001)^2)"));
    assert!(outcome.ok().is_none_or(|certificate| certificate.max_input[0] > 8500.0 / 4.4));
}

#[test]
fn bad_input_is_an_error_and_work_can_be_interrupted() {
    let model = sine_model(2, 4.0, SE).1;
    let error = |task: Task| certify(&model, &task, &unobserved).unwrap_err().to_string();
    assert!(error(Task { delta: 1.0, ..plain("t") }).contains("delta"));
    assert!(error(Task { duration: f64::NAN, ..plain("t") }).contains("duration"));
    assert!(error(Task { initial_error: vec![1.0], ..plain("t") }).contains("initial_error"));
    assert!(error(Task { disturbance: vec![-1.0], ..plain("t") }).contains("disturbance"));
    assert_eq!(
        certify(&model, &plain("t"), &|_| ControlFlow::Break(())).unwrap_err(),
        ControlError::Interrupted
    );
}

#[test]
fn extreme_tasks_get_an_answer() {
    let (plant, model) = sine_model(2, 4.0, SE);
    for (reference, gain, duration, w) in [
        ("0", 1e9, 1e-9, 0.0),
        ("sin(t)", 1e-9, 1e9, 0.0),
        ("1e90*t", 1.0, 1.0, 0.0),
        ("0", 1.0, 1.0, 1e90),
    ] {
        let task = Task {
            disturbance: vec![w],
            ..task(&[reference], gain, gain, duration, Sampling::Continuous)
        };
        if let Ok(certificate) = verdict(&model, &task) {
            assert!(certificate.holds_for(&hostile_run(&plant, &model, &task, &[])));
        }
    }
}
