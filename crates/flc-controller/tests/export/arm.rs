//! An arm's computed torque as C.

use flc_controller::{
    Assumption, ExportSettings, Flags, Model, Reference, TaskSettings, export, unobserved,
};
use identify::{Clock, LogOptions, Robot, Run, identify_arm};
use plants::SevenJointArm;

use crate::compiled::{Shadowed, build, compilers};

#[test]
fn the_code_for_seven_joints_keeps_the_true_arm_in_its_tube() {
    let rig = SevenJointArm::new(0);
    let log = rig.record(60.0).unwrap();
    let run = Run {
        name: "log".into(),
        clock: Clock::Period(1e-3),
        positions: log.positions,
        inputs: log.inputs,
    };
    let fitted = identify_arm(
        &Robot::from_urdf(rig.urdf()).unwrap(),
        &[run],
        &LogOptions::default(),
        &unobserved,
    );
    let model = Model::identified(&fitted.unwrap().into_result().unwrap()).unwrap();
    let references = SevenJointArm::HOME
        .iter()
        .zip(5..)
        .map(|(home, rate)| format!("{home} + 0.3*sin({rate}*t/5)"));
    let settings = TaskSettings {
        duration: Some(1.5),
        gain: vec![80.0],
        lambda: vec![80.0],
        delay: Some(SevenJointArm::HARDWARE.delay),
        sensor_error: vec![0.5 * SevenJointArm::HARDWARE.resolution],
        disturbance: vec![1.0],
        tolerance: vec![0.01],
        input_limit: vec![150.0.into()],
        rigid_below: Some(5000.0),
        ..TaskSettings::new(Reference::Formulas(references.collect()))
    };
    let task = settings.task(&model).unwrap();
    let exported = export(&model, &task, &ExportSettings::default(), &unobserved).unwrap();
    let (code, certificate) = (exported.code.unwrap(), exported.outcome.unwrap());
    let Some(Assumption::Code { errors, .. }) = certificate.assumptions.last() else { panic!() };
    compilers().iter().skip(1).for_each(|compiler| drop(build(&code, compiler)));

    let mut both = Shadowed::new(&code, &model, &task, &certificate);
    assert!(certificate.holds_for(&both.run(&rig, &task)));
    assert_eq!(both.raised, [0; 2]);
    for (found, bound) in both.differences.iter().zip(errors) {
        assert!(0.0 < *found && found <= bound, "{found} against {bound}");
    }

    // Far from the reference, both clip, and tell their observers the same.
    let mut both = Shadowed::new(&code, &model, &task, &certificate);
    for _ in 0..20 {
        let [(of_code, _), (of_law, _)] = both.step(&SevenJointArm::HOME.map(|home| home + 0.02));
        assert!(of_code.iter().zip(of_law).all(|(code, law)| (code - law).abs() < 0.05));
    }
    assert!(both.raised.iter().all(|flags| flags & Flags::AT_LIMIT.bits() != 0));
}
