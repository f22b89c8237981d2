//! A model beside its log, and what its rows are worth.

use identify::{Data, Samples};
use plants::{Gusts, Hardware, Rig};
use rand::{RngExt, SeedableRng};

use crate::support::{data, model, shaken};

fn rig() -> Rig {
    let hardware = Hardware { delay: 0.013, resolution: 2e-4, noise_sd: 0.0 };
    Rig { rate_hz: 100.0, hardware, ..Rig::default() }
}

#[test]
fn a_free_run_follows_its_own_rig_and_not_a_heavier_one() {
    let fitted = model(&data(&[shaken(&rig(), 20.0, 3.0, 1)]));
    let found = fitted.validation().unwrap();
    let own = found.simulation.as_ref().unwrap();
    assert!(
        own.horizon_s.is_none() && own.start_s > 15.0 && own.error[0] < 0.01 * own.trivial_error[0]
    );
    assert!((3.0..6.0).contains(&found.vouched_hz().unwrap()), "{:?}", found.vouched_hz());

    let share = |rig: Rig, horizon| {
        let run = fitted.replay(&shaken(&rig, 10.0, 3.0, 2), horizon).unwrap().unwrap();
        run.error[0] / run.trivial_error[0]
    };
    assert!(share(rig(), None) < 0.01 && share(rig(), Some(0.3)) < 0.01);
    assert!(share(Rig { inertia: 0.024, ..rig() }, None) > 0.1);
    assert!(fitted.replay(&shaken(&rig(), 10.0, 3.0, 2), Some(-1.0)).is_err());
}

/// By Parseval's theorem, the density's square adds up to the variance.
#[test]
fn the_spectrum_adds_up_to_the_residuals() {
    let fitted = model(&data(&[shaken(&rig(), 40.0, 3.0, 1)]));
    let spectrum = &fitted.validation().unwrap().spectra[0];
    let power: f64 =
        spectrum.residual.iter().map(|density| density * density * spectrum.step_hz).sum();
    assert!((power.sqrt() / fitted.held_out()[0].rmse - 1.0).abs() < 0.1);
}

#[test]
fn gusts_are_not_learned_as_structure() {
    let gusty = Rig {
        gravity: 0.0,
        spring: 0.5,
        gusts: Some(Gusts { sd: 0.03, correlation_time: 0.3 }),
        ..rig()
    };
    for seed in 0..4 {
        let fitted = model(&data(&[shaken(&gusty, 30.0, 3.0, seed)]));
        assert!(fitted.held_out()[0].rows_per_witness > 4.0);
        let posterior = &fitted.posteriors()[0];
        for ((x, u, _), at) in
            posterior.rows().iter().zip(posterior.predict(posterior.rows().x()).unwrap().iter())
        {
            let truth = -25.0 * x[0] - 2.0 * x[1] + 15.0 * u[0];
            assert!((at.mean_at(u) - truth).abs() < 4.0 * at.sd_at(u));
        }
    }
}

#[test]
fn the_noise_is_found_where_g_varies_with_speed() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut draw = |count: usize, size: f64| {
        (0..count).map(|_| size * random.random_range(-1.0..1.0)).collect::<Vec<f64>>()
    };
    let (states, inputs, noise) = (draw(1200, 2.0), draw(600, 2.0), draw(600, 0.05 * 3f64.sqrt()));
    let rows = states.chunks(2).zip(&inputs).zip(noise);
    let targets =
        rows.map(|((x, u), noise)| -x[0].sin() + (2.0 + 0.3 * x[1]) * u + noise).collect();
    let samples = Samples { chains: 1, state_count: 2, input_count: 1, states, inputs, targets };
    let fitted = model(&Data::from_samples(samples, &[]).unwrap());
    assert!((fitted.hyperparameters()[0].noise_sd / 0.05 - 1.0).abs() < 0.15);
}
