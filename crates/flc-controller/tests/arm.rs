//! The law, the proof, the forecast and the advice on arms. The counting allocator needs a binary of its own.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use flc_controller::{
    ArmGaps, Cause, Certificate, Controller, Model, Reference, Scenario, Survey, Task,
    TaskSettings, Trajectory, advise, certify, simulate, unobserved,
};
use identify::{Clock, LogOptions, Robot, Run, identify_arm};
use numerics::Plant;
use plants::{Hardware, Multisine, RawLog, Recorder, SevenJointArm, TwoLinkArm};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const HARDWARE: Hardware = Hardware { delay: 0.004, resolution: TAU / 16384.0, noise_sd: 0.0 };

fn fitted(urdf: &str, logs: Vec<RawLog>) -> Model {
    let run = |log: RawLog| Run {
        name: "log".into(),
        clock: Clock::Stamps(log.time),
        positions: log.positions,
        inputs: log.inputs,
    };
    let (robot, runs): (_, Vec<Run>) =
        (Robot::from_urdf(urdf).unwrap(), logs.into_iter().map(run).collect());
    let found = identify_arm(&robot, &runs, &LogOptions::default(), &unobserved).unwrap();
    Model::identified(&found.into_result().unwrap()).unwrap()
}

/// The two-link arm, whose torques are logged with this much noise.
fn two_links(noise_sd: f64) -> Model {
    let tones = [Multisine::new(2.5, 0.1..3.0, 0), Multisine::new(1.2, 0.1..3.0, 1)];
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        u.iter_mut().enumerate().for_each(|(j, u)| *u = tones[j].at(t) - 0.5 * x[2 * j + 1]);
    };
    let recorder = Recorder { max_step: 5e-3, ..Recorder::new(6000, 0.005) };
    let (mut log, mut random) = (
        recorder.log(&TwoLinkArm::default(), policy, HARDWARE).unwrap(),
        ChaCha8Rng::seed_from_u64(0),
    );
    log.inputs
        .iter_mut()
        .flatten()
        .for_each(|u| *u += noise_sd * random.sample::<f64, _>(StandardNormal));
    fitted(&TwoLinkArm { masses: [1.4, 0.35], ..TwoLinkArm::default() }.urdf(), vec![log])
}

static CLEAN: LazyLock<Model> = LazyLock::new(|| two_links(0.0));
static VAGUE: LazyLock<Model> = LazyLock::new(|| two_links(0.4));

fn settings(references: &[&str], gain: f64, duration: f64) -> TaskSettings {
    TaskSettings {
        duration: Some(duration),
        gain: vec![gain],
        lambda: vec![gain],
        rigid_below: Some(5000.0),
        ..TaskSettings::new(Reference::Formulas(
            references.iter().map(|&text| text.into()).collect(),
        ))
    }
}

fn usual() -> TaskSettings {
    settings(&["0.4*sin(2*t)", "0.5*cos(2*t)"], 30.0, 2.0)
}

fn certified(model: &Model, task: &Task) -> Certificate {
    certify(model, task, &unobserved).unwrap().unwrap_or_else(|refusal| panic!("{refusal}"))
}

/// A run from the corner of the initial errors, which the `disturbance` pushes outward.
fn pushed(
    plant: &dyn Plant,
    model: &Model,
    task: &Task,
    disturbance: &[f64],
    resolution: f64,
) -> Trajectory {
    let outward = |_, r: &[f64], w: &mut [f64]| {
        w.iter_mut().zip(r).zip(disturbance).for_each(|((w, r), size)| *w = size * r.signum());
    };
    let scenario = Scenario {
        disturbance: Some(&outward),
        initial_error: task.initial_error.clone(),
        resolution: vec![resolution; model.chains()],
        max_step: 1e-3,
        ..Scenario::new(task.duration, task.sampling)
    };
    simulate(plant, &mut Controller::for_task(model, task).unwrap(), &scenario).unwrap()
}

#[test]
fn a_known_disturbance_gets_a_bound_that_holds_and_is_nearly_reached() {
    let task = TaskSettings { disturbance: vec![5.0], ..usual() }.task(&CLEAN).unwrap();
    let certificate = certified(&CLEAN, &task);
    let run = pushed(&TwoLinkArm::default(), &CLEAN, &task, &task.disturbance, HARDWARE.resolution);
    assert!(certificate.holds_for(&run) && certificate.is_consistent());
    for position in [0, 2] {
        let (bound, error) = (certificate.error[position], run.max_error[position]);
        assert!(
            bound < 1.5 * error && certificate.forecast.error[position] <= bound,
            "{bound} {error}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, max_shrink_iters: 0, ..ProptestConfig::default() })]

    /// Half of the cases have no disturbance to hide behind, so that the band and the law's own terms decide.
    #[test]
    fn arms_drawn_from_the_posterior_stay_inside(
        seed: u64, is_vague: bool, law in 0..3u8, gain in 20.0..45.0f64, samples in 0.0..2.5f64,
        push in -2.0..2.0f64, start in -0.01..0.01f64, rate in 0.5..3.0f64,
    ) {
        let model: &Model = if is_vague { &VAGUE } else { &CLEAN };
        let references = [&*format!("0.4*sin({rate}*t)"), "0.5*cos(2*t)"];
        let start = start.max(0.0);
        let mut settings = TaskSettings {
            disturbance: vec![push.max(0.0)],
            initial_error: vec![start, 10.0 * start, start, 0.0],
            rate: Some(400.0),
            delay: Some(samples / 400.0),
            extrapolate: true,
            ..settings(&references, gain, 1.5)
        };
        match law {
            0 => settings.sensor_error = vec![0.0],
            1 => settings.state_error = vec![0.0; 4],
            _ => (settings.rate, settings.delay) = (Some(f64::INFINITY), None),
        }
        let task = settings.task(model).unwrap();
        let (certificate, mut random) = (certified(model, &task), ChaCha8Rng::seed_from_u64(seed));
        for arm in model.arm().unwrap().draw(3, || random.sample(StandardNormal)) {
            let run = pushed(&arm, model, &task, &task.disturbance, 0.0);
            prop_assert!(certificate.holds_for(&run), "{:?} {:?}", run.max_error, certificate.error);
        }
    }
}

#[test]
fn the_forecast_is_the_controller_on_the_drawn_arms() {
    let task = TaskSettings {
        disturbance: vec![0.0],
        sensor_error: vec![0.0],
        input_limit: vec![2.0.into(), 40.0.into()],
        ..usual()
    };
    let task = task.task(&CLEAN).unwrap();
    let forecast = flc_controller::forecast(&CLEAN, &task, &unobserved).unwrap().unwrap();
    let run = pushed(&TwoLinkArm::default(), &CLEAN, &task, &[], 0.0);
    assert!(forecast.saturated == 1.0 && run.max_input[0] == 2.0);
    for (median, error) in forecast.median_error.iter().zip(&run.max_error) {
        assert!((median / error - 1.0).abs() < 0.1, "{median} {error}");
    }
}

#[test]
fn tuning_meets_its_tolerance_and_a_far_reference_is_refused() {
    let tuned = TaskSettings { tolerance: vec![0.02], lambda: vec![], ..usual() }
        .tune(&CLEAN, &unobserved)
        .unwrap();
    let certificate = tuned.outcome.unwrap();
    assert!((0.017..=0.02).contains(&certificate.error[0].max(certificate.error[2])));

    let far = settings(&["2.8 + 0.1*sin(t)", "0"], 30.0, 2.0).task(&CLEAN).unwrap();
    let refusal = certify(&CLEAN, &far, &unobserved).unwrap().unwrap_err();
    assert!(matches!(refusal.cause, Cause::OutsideData { .. }) && refusal.forecast.is_some());
    let [near, far] = [&tuned.task, &far].map(|task| ArmGaps::new(&CLEAN, task).unwrap());
    assert!(near.outside.is_none() && far.outside == Some(refusal.cause));
    assert!(far.torque_sds[0][200] > 3.0 * near.torque_sds[0][200]);
}

#[test]
fn a_step_allocates_nothing_even_when_it_is_clipped() {
    let task = TaskSettings { input_limit: vec![1.0.into()], ..usual() }.task(&CLEAN).unwrap();
    let mut controller = Controller::for_task(&*CLEAN, &task).unwrap();
    let counted = allocation_counter::measure(|| {
        (0..50).for_each(|_| assert_eq!(controller.step(&[0.3, -0.3]).unwrap()[1].abs(), 1.0));
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn one_advised_run_makes_up_for_a_timid_log_of_seven_joints() {
    let rig = SevenJointArm::new(3);
    let timid = |joint: usize, t: f64| {
        SevenJointArm::HOME[joint] + 0.05 * ((1.0 + 0.2 * joint as f64) * t).sin()
    };
    let first = rig.record_along(15.0, timid).unwrap();
    let model = fitted(rig.urdf(), vec![first.clone()]);
    let references = (0..7).map(|joint| {
        format!("{} + 0.3*sin({}*t)", SevenJointArm::HOME[joint], 2.5 + 0.2 * joint as f64)
    });
    let references: Vec<String> = references.collect();
    let settings = TaskSettings {
        tolerance: vec![0.01],
        delay: Some(SevenJointArm::HARDWARE.delay),
        ..settings(&references.iter().map(String::as_str).collect::<Vec<_>>(), 80.0, 1.0)
    };
    let survey = Survey { bandwidth_hz: 1.5, rows: Some(300), ..Survey::default() };
    let advice = advise(&model, &settings.task(&model).unwrap(), &survey, &unobserved).unwrap();
    assert!(advice.present.is_err());
    for row in &advice.rows {
        assert!(row.state.chunks(2).all(|joint| joint[0].abs() < 2.9 && joint[1].abs() < 3.0));
    }

    let sweep = advice.sweep.unwrap();
    let advised = |joint: usize, t: f64| {
        sweep.swings[joint].derivative(0, t) + sweep.wobble[joint].derivative(0, t)
    };
    let model = fitted(rig.urdf(), vec![first, rig.record_along(sweep.duration, advised).unwrap()]);
    let task = settings.task(&model).unwrap();
    let certificate = certified(&model, &task);
    assert!(certificate.holds_for(&pushed(
        &rig,
        &model,
        &task,
        &certificate.disturbance,
        SevenJointArm::HARDWARE.resolution
    )));
}
