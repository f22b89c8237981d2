//! The sensor's step and noise, against the hardware that was simulated.

use std::f64::consts::{PI, TAU};

use identify::{Clock, Data, LogOptions, Run, Sensor};
use plants::{Hardware, Rig};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::simulation::{self, Experiment, Input, Plant};
use crate::support::{data, run_of, shaken};

fn rig(resolution: f64, noise_sd: f64) -> Rig {
    Rig { hardware: Hardware { delay: 0.004, resolution, noise_sd }, ..Rig::default() }
}

fn sensor(run: Run) -> Sensor {
    data(&[run]).sensors()[0]
}

fn rewritten(mut run: Run, reading: impl Fn(f64) -> f64) -> Run {
    run.positions[0].iter_mut().for_each(|value| *value = reading(*value));
    run
}

fn printed(value: f64, decimals: usize) -> f64 {
    format!("{value:.decimals$}").parse().unwrap()
}

#[track_caller]
fn assert_near(found: f64, truth: f64, share: f64) {
    assert!((found / truth - 1.0).abs() < share, "{found} is not {truth}");
}

/// Rounding to a step adds a variance of step²/12.
fn deviation(step: f64, noise_sd: f64) -> f64 {
    noise_sd.hypot(step / 12.0_f64.sqrt())
}

#[test]
fn a_step_shows_through_printed_digits() {
    // From hundreds of digits in a step, down to one and a half.
    for (counts, decimals) in [(2e4, 6), (16384.0, 4), (2000.0, 3), (500.0, 2), (4096.0, 3)] {
        let (step, digit) = (TAU / counts, 0.1_f64.powi(decimals as i32));
        let run = shaken(&rig(step, 0.0), 30.0, 4.0, 1);
        let found = sensor(rewritten(run, |value| printed(value + 0.3, decimals)));
        assert_near(found.step, step, if step > 2.0 * digit { 0.005 } else { 0.1 });
        assert_near(found.noise_sd, deviation(step, deviation(digit, 0.0)), 0.15);
    }
}

#[test]
fn a_step_shows_in_single_precision_and_in_a_wrapped_angle() {
    let step = TAU / 4096.0 / 3.7;
    let run = shaken(&rig(step, 0.0), 15.0, 4.0, 2);
    let single = rewritten(run.clone(), |value| f64::from((value + 100.0) as f32));
    assert_near(sensor(single).step, step, 0.001);
    // A turn is no whole number of steps, and the angle keeps crossing the wrap.
    let wrapped = rewritten(run, |value| printed((value + TAU).rem_euclid(TAU) - PI, 5));
    assert_near(sensor(wrapped).step, step, 0.001);
}

#[test]
fn a_shaft_that_never_slows_down_still_shows_its_step() {
    let step = TAU / 65536.0;
    let rig = Rig { gravity: 0.0, ..rig(step, 0.0) };
    let log = rig.log(15.0, 1, |t, _| 3.0 + (t * t).sin()).unwrap();
    let spinning = run_of(&rig, log).part(600..3000);
    assert_near(sensor(rewritten(spinning, |value| printed(value, 5))).step, step, 0.001);
}

#[test]
fn smooth_readings_and_steady_speeds_have_no_step() {
    let found = sensor(shaken(&rig(0.0, 2e-4), 15.0, 4.0, 3));
    assert_eq!(found.step, 0.0);
    assert_near(found.noise_sd, 2e-4, 0.1);

    // A quick motor that is switched among three speeds moves by whole multiples of one length.
    let motor = Rig { gravity: 0.0, viscous: 0.4, ..rig(0.0, 1e-7) };
    let log = motor.log(30.0, 1, |t, _| (1.4 * (2.1 * t).sin()).round()).unwrap();
    assert_eq!(sensor(run_of(&motor, log)).step, 0.0);
}

#[test]
fn fast_motion_in_a_slow_log_is_not_noise() {
    let step = TAU / 20_000.0;
    let mut rig = Rig { rate_hz: 25.0, ..rig(step, 0.0) };
    rig.hardware.delay = 0.02;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let log = rig.log(200.0, 1, |_, _| random.random_range(-1.5..1.5)).unwrap();
    // At the Nyquist frequency the input moves the joint by g u h²/8, thirty times the rounding.
    assert_near(sensor(run_of(&rig, log)).noise_sd, deviation(step, 0.0), 0.3);
}

#[test]
fn feedback_and_jitter_do_not_hide_the_noise() {
    for (input, jitter) in [(Input::Tracking, 0.0), (Input::Multisine, 0.3)] {
        let noisy = simulation::Sensor::Noise(1e-3);
        let found =
            sensor(Experiment { input, jitter, sensor: noisy, ..Experiment::default() }.run());
        assert_near(found.noise_sd, 1e-3, 0.2);
    }
}

#[test]
fn each_chain_has_its_own_sensor() {
    let exact = simulation::Sensor::Exact;
    let arm =
        Experiment { plant: Plant::Arm, sensor: exact, seconds: 15.0, ..Experiment::default() };
    let (mut run, steps) = (arm.run(), [1e-4, 7e-4]);
    for (column, step) in run.positions.iter_mut().zip(steps) {
        column.iter_mut().for_each(|value| *value = (*value / step).round() * step);
    }
    let found = data(&[run]);
    (0..2).for_each(|chain| assert_near(found.sensors()[chain].step, steps[chain], 1e-6));
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn gears_offsets_and_noise_leave_the_step(
        bits in 9.0..20.0_f64, gear in -3.0..3.0_f64, offset in -100.0..100.0_f64,
        noise in prop_oneof![Just(0.0), 0.3..3.0_f64], seed in 0..100_u64,
    ) {
        let (step, gear) = (TAU / bits.exp2(), 10.0_f64.powf(gear));
        let run = shaken(&rig(step, noise * step), 10.0, 4.0, seed);
        let run = Run { clock: Clock::Period(0.005), ..rewritten(run, |q| gear * (q + offset)) };
        let options = LogOptions { cutoff_hz: Some(10.0), ..LogOptions::default() };
        let found = Data::from_runs(&[run], &options).unwrap().into_result().unwrap().sensors()[0];
        assert_near(found.step, gear * step, 1e-6);
        assert_near(found.noise_sd, gear * deviation(step, noise * step), 0.2);
        prop_assert!(found.noise_sd >= deviation(found.step, 0.0));
    }
}
