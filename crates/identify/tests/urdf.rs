//! Arms from their URDFs, against plants whose equations are written by hand.

use std::f64::consts::TAU;

use identify::{
    CheckConditions, Clock, Error, Identified, LogOptions, Refusal, Robot, Run, StoredArm,
    identify_arm, unobserved,
};
use numerics::Plant;
use plants::{Hardware, Multisine, RawLog, Recorder, SevenJointArm, TwoLinkArm};

const HARDWARE: Hardware = Hardware { delay: 0.004, resolution: TAU / 16384.0, noise_sd: 0.0 };

fn run_of(log: RawLog) -> Run {
    Run {
        name: "log".into(),
        clock: Clock::Stamps(log.time),
        positions: log.positions,
        inputs: log.inputs,
    }
}

/// 30 s at 200 Hz.
fn shaken(plant: &dyn Plant, seed: u64) -> Run {
    let tones =
        [Multisine::new(2.5, 0.1..3.0, 2 * seed), Multisine::new(1.2, 0.1..3.0, 2 * seed + 1)];
    let policy = |t: f64, x: &[f64], u: &mut [f64]| {
        u.iter_mut()
            .enumerate()
            .for_each(|(j, u)| *u = tones[j].at(t) - 0.5 * x[2 * j + 1] - x[2 * j]);
    };
    run_of(
        Recorder { max_step: 5e-3, ..Recorder::new(6000, 0.005) }
            .log(plant, policy, HARDWARE)
            .unwrap(),
    )
}

fn fit(urdf: &str, run: Run) -> Result<Identified, Refusal> {
    let robot = Robot::from_urdf(urdf).unwrap();
    identify_arm(&robot, &[run], &LogOptions::default(), &unobserved).unwrap().into_result()
}

fn wrong_urdf() -> String {
    TwoLinkArm { masses: [1.4, 0.35], viscous: 0.1, ..TwoLinkArm::default() }.urdf()
}

/// The largest errors of f and of G, each over its deviation, and of G over its diagonal.
fn misses(model: &Identified, truth: &dyn Plant) -> [f64; 3] {
    let (arm, joints, mut worst) = (model.arm().unwrap(), truth.chains(), [0.0_f64; 3]);
    for (x, ..) in arm.rows().iter().step_by(17) {
        let under = |torque: Option<usize>| {
            let (u, mut out): (Vec<f64>, _) =
                ((0..joints).map(|j| f64::from(Some(j) == torque)).collect(), vec![0.0; joints]);
            truth.highest_derivatives(x, &u, &mut out);
            out
        };
        for (joint, found) in arm.predict(x).unwrap().iter().enumerate() {
            let (drift, sd) =
                (under(None)[joint], |k: usize| found.covariances[k * (joints + 2)].sqrt());
            worst[0] = worst[0].max((found.means[0] - drift).abs() / sd(0));
            for torque in 0..joints {
                let miss = (found.means[1 + torque] - (under(Some(torque))[joint] - drift)).abs();
                worst[1] = worst[1].max(miss / sd(1 + torque));
                worst[2] = worst[2].max(miss / found.means[1 + joint]);
            }
        }
    }
    worst
}

#[test]
fn a_wrong_urdf_is_put_right_and_the_truth_is_within_the_band() {
    for seed in 0..4 {
        let model = fit(&wrong_urdf(), shaken(&TwoLinkArm::default(), seed)).unwrap();
        let [of_drift, of_gains, relative] = misses(&model, &TwoLinkArm::default());
        assert!(
            of_drift < 4.5 && of_gains < 4.5 && relative < 0.01,
            "{of_drift} {of_gains} {relative}"
        );
        let found = model.arm().unwrap().findings();
        assert!(
            found
                .joints
                .iter()
                .all(|joint| joint.holdout_input_error < 0.03 && joint.urdf_input_error > 0.2)
        );
        assert!((model.sampling().unwrap().input_delay_s - 0.0065).abs() < 5e-4);
        // A planar arm has two rotors, a first moment in the plane for each link, and the outer one's inertia.
        assert_eq!((model.arm().unwrap().terms().rigid(), found.unidentified.len()), (7, 0));
    }
}

#[test]
fn a_urdf_with_no_masses_will_do() {
    let bare = TwoLinkArm { masses: [0.0; 2], viscous: 0.0, ..TwoLinkArm::default() };
    let model = fit(&bare.urdf(), shaken(&TwoLinkArm::default(), 0)).unwrap();
    assert!(misses(&model, &TwoLinkArm::default())[2] < 0.01);
}

/// A pendulum on a cart, both driven.
struct Crane;

impl Plant for Crane {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let ((sin, cos), [total, moment, inertia]) = (x[2].sin_cos(), [3.0, 0.4, 0.25]);
        let pushes = [u[0] + moment * sin * x[3] * x[3] - x[1], u[1] - 9.81 * moment * sin];
        let determinant = total * inertia - (moment * cos).powi(2);
        out[0] = (inertia * pushes[0] - moment * cos * pushes[1]) / determinant;
        out[1] = (total * pushes[1] - moment * cos * pushes[0]) / determinant;
    }
}

#[test]
fn a_sliding_joint_is_identified() {
    let urdf = "<robot name='crane'><link name='load'><inertial><origin xyz='0 0 -0.3'/><mass value='1'/>\
        <inertia ixx='0.1' ixy='0' ixz='0' iyy='0.1' iyz='0' izz='0.1'/></inertial></link>\
        <joint name='rail' type='prismatic'><parent link='world'/><child link='cart'/><axis xyz='0 1 0'/></joint>\
        <joint name='hook' type='continuous'><parent link='cart'/><child link='load'/></joint></robot>";
    let [of_drift, of_gains, relative] = misses(&fit(urdf, shaken(&Crane, 0)).unwrap(), &Crane);
    assert!(
        of_drift < 4.5 && of_gains < 4.5 && relative < 0.02,
        "{of_drift} {of_gains} {relative}"
    );
}

#[test]
fn seven_joints_are_identified_and_a_timid_log_says_what_it_lacks() {
    let rig = SevenJointArm::new(1);
    let model = fit(rig.urdf(), run_of(rig.record(20.0).unwrap())).unwrap();
    let found = model.arm().unwrap().findings();
    assert!(
        found.joints.iter().all(|joint| joint.holdout_input_error < 0.05)
            && found.unidentified.is_empty()
    );
    assert!(misses(&model, &rig)[2] < 0.03);

    let together = |joint: usize, t: f64| SevenJointArm::HOME[joint] + 0.03 * (2.0 * t).sin();
    let timid = fit(rig.urdf(), run_of(rig.record_along(10.0, together).unwrap())).unwrap();
    assert!(timid.arm().unwrap().findings().unidentified.len() > 10);
}

#[test]
fn a_mode_is_never_ruled_out() {
    for hertz in [6.0, 15.0, 40.0] {
        // The log gets the command whose response through the mode is the torque that acted.
        let mut run = shaken(&TwoLinkArm::default(), 0);
        let (acting, softness) = (run.inputs[1].clone(), (200.0 / (TAU * hertz)).powi(2));
        for (command, [before, now, after]) in
            run.inputs[1][1..].iter_mut().zip(acting.array_windows())
        {
            *command += softness * (before - 2.0 * now + after);
        }
        let found = fit(&wrong_urdf(), run).unwrap().evidence().resonance.unwrap();
        assert!((0.4 * hertz..hertz).contains(&found.ruled_out_below_hz), "{hertz}: {found:?}");
        assert!(
            hertz > 20.0 || found.seen_hz.is_some_and(|seen| (seen / hertz - 1.0).abs() < 0.2),
            "{found:?}"
        );
    }
}

#[test]
fn a_log_that_is_not_of_the_arm_is_refused_with_its_cause() {
    let run = shaken(&TwoLinkArm::default(), 0);
    let changed = |change: fn(&mut Run)| {
        let mut run = run.clone();
        change(&mut run);
        fit(&wrong_urdf(), run).map(drop).unwrap_err()
    };
    let flipped = changed(|run| run.inputs.iter_mut().flatten().for_each(|u| *u = -*u));
    assert_eq!(flipped, Refusal::NegativeInertia { joint: 1 });
    assert!(matches!(changed(|run| run.inputs[1].reverse()), Refusal::NotThisArm { joint: 2, .. }));
    assert!(matches!(changed(|run| run.inputs[0].fill(2.0)), Refusal::ConstantInput { input: 1 }));
    assert!(matches!(changed(|run| *run = run.part(0..60)), Refusal::TooFewSamples { .. }));
    let flickers = |run: &mut Run| {
        run.positions[1].iter_mut().for_each(|q| *q = 4e-4 * ((1e4 * *q).round() % 2.0).abs())
    };
    assert_eq!(changed(flickers), Refusal::StillJoint { joint: 2 });

    let seven = Robot::from_urdf(SevenJointArm::new(0).urdf()).unwrap();
    let error = identify_arm(&seven, &[run], &LogOptions::default(), &unobserved).unwrap_err();
    assert!(matches!(error, Error::Joints { joints: 7, positions: 2, .. }));
}

#[test]
fn a_stored_arm_is_the_same_model_and_is_checked() {
    let mut model = fit(&wrong_urdf(), shaken(&TwoLinkArm::default(), 0)).unwrap();
    let json = serde_json::to_value(model.store_arm().unwrap()).unwrap();
    let read = |json| {
        serde_json::from_value::<StoredArm>(json).ok().and_then(|stored| stored.restore().ok())
    };
    let again = read(json.clone()).unwrap();
    assert_eq!((again.identity(), again.arm()), (model.identity(), model.arm()));
    for (place, value) in [
        ("/arm/covariance/0", (-1.0).into()),
        ("/arm/mean", serde_json::json!([1.0])),
        ("/arm/terms/inertial/0", 99.into()),
        ("/arm/terms/knots/0/speeds/0", 50.0.into()),
        ("/arm/residuals/1/runs", serde_json::json!([[0.0]])),
        ("/sensors", serde_json::json!([])),
        ("/names/inputs", serde_json::json!([])),
    ] {
        let mut damaged = json.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        assert!(read(damaged).is_none(), "{place}");
    }
    let mut other = json;
    other["arm"]["mean"][0] = 0.5.into();
    assert_ne!(read(other).unwrap().identity(), model.identity());
    assert!(matches!(model.remove(0), Err(Error::NotForArm { .. })) && model.store().is_err());
}

#[test]
fn a_later_log_agrees_until_the_load_changes() {
    let rig = SevenJointArm::new(3);
    let model = fit(rig.urdf(), run_of(rig.record(40.0).unwrap())).unwrap();
    let checked = |rig: &SevenJointArm| {
        let task = |joint: usize, t: f64| {
            SevenJointArm::HOME[joint] + 0.4 * ((1.0 + 0.2 * joint as f64) * t).sin()
        };
        let later = [run_of(rig.record_along(8.0, task).unwrap())];
        model.check_runs(&later, &CheckConditions::default()).unwrap().into_result().unwrap()
    };
    let same = checked(&rig);
    assert!(same.disagreement.is_none() && same.chains.len() == 7, "{:?}", same.disagreement);
    // Another seed carries another payload.
    assert!(checked(&SevenJointArm::new(4)).disagreement.is_some_and(|found| found.until < 1.0));
}
