//! The law and the simulator against closed forms.

use flc_controller::{Controller, Gains, Model, Sampling, Scenario, simulate};
use gp_core::{Posterior, Rows};
use kernels::Profile;
use plants::FnPlant;

use crate::support::{smooth_prior, task};

/// The model f = 1, g = −2.
fn constant_model(order: usize) -> Model {
    let prior = smooth_prior(Profile::SquaredExponential, order, &[1.0, -2.0], 1.0);
    Model::new(vec![
        Posterior::new(prior, Rows::new(order, 1, vec![], vec![], vec![]).unwrap()).unwrap(),
    ])
    .unwrap()
}

#[test]
fn the_law_is_the_papers() {
    assert_eq!(Gains { gain: 5.0, lambda: 3.0 }.filter(3), [9.0, 6.0, 1.0]);
    let mut controller = Controller::new(
        constant_model(3),
        task(&["t^3"], 5.0, 3.0, 1.0, Sampling::Continuous).tracking,
    )
    .unwrap();
    let e = [0.1, -0.2, 0.4];
    let nu = -5.0 * (9.0 * e[0] + 6.0 * e[1] + e[2]) - (9.0 * e[1] + 6.0 * e[2]) + 6.0;
    let found = controller.input(2.0, &[8.0 + e[0], 12.0 + e[1], 12.0 + e[2]]).unwrap()[0];
    assert!((found - (nu - 1.0) / -2.0).abs() < 1e-12);
    assert!(
        controller.input(0.0, &[f64::NAN; 3]).is_err() && controller.input(0.0, &[0.0]).is_err()
    );
}

#[test]
fn a_continuous_loop_decays_at_its_poles() {
    let mut controller = Controller::new(
        constant_model(2),
        task(&["sin(t)"], 2.0, 2.0, 1.0, Sampling::Continuous).tracking,
    )
    .unwrap();
    let scenario =
        Scenario { initial_error: vec![1.0, 0.0], ..Scenario::new(1.0, Sampling::Continuous) };
    let run =
        simulate(&FnPlant::new(2, |_: &[f64]| 1.0, |_: &[f64]| -2.0), &mut controller, &scenario)
            .unwrap();
    for (t, e) in run.times.iter().zip(run.errors.chunks(2)) {
        assert!((e[0] - (1.0 + 2.0 * t) * (-2.0 * t).exp()).abs() < 1e-10);
    }
}

#[test]
fn a_delayed_loop_follows_its_difference_equation() {
    let sampling = Sampling::Sampled { rate: 10.0, delay: 0.13 };
    let mut controller =
        Controller::new(constant_model(1), task(&["0"], 3.0, 1.0, 2.0, sampling).tracking).unwrap();
    let scenario = Scenario { initial_error: vec![1.0], ..Scenario::new(2.0, sampling) };
    let run =
        simulate(&FnPlant::new(1, |_: &[f64]| 1.0, |_: &[f64]| -2.0), &mut controller, &scenario)
            .unwrap();
    // Until the first input arrives, f alone drives the plant.
    let rate = |e: &[f64], sample: usize| if sample < 2 { 1.0 } else { -3.0 * e[sample] };
    let mut e = vec![1.0; 3];
    for k in 2..22 {
        e.push(e[k] + 0.03 * rate(&e, k - 2) + 0.07 * rate(&e, k - 1));
    }
    assert!((run.errors[run.errors.len() - 1] - e[22]).abs() < 1e-9);
}
