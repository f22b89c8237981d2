//! The dynamics against Pinocchio's, and the reading of URDFs.

use numerics::Interval;
use proptest::prelude::*;
use rigid_body::{Dynamics, PARAMETERS, Robot, Scalar, UrdfError};
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    urdf: String,
    q: Vec<f64>,
    v: Vec<f64>,
    a: Vec<f64>,
    torques: Vec<f64>,
    mass_matrix: Vec<f64>,
    regressor: Vec<f64>,
}

fn cases() -> Vec<Case> {
    let lines = include_str!("recorded/pinocchio.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The torques, the mass matrix and the regressor, in one list.
fn everything<T: Scalar>(robot: &Robot, q: &[T], v: &[T], a: &[T]) -> Vec<T> {
    let (count, mut dynamics) = (q.len(), Dynamics::new(robot));
    let [mut torques, mut mass, mut regressor] =
        [1, count, count * PARAMETERS].map(|width| vec![T::constant(7.0); count * width]);
    dynamics.torques(&robot.inertias(), q, v, a, &mut torques);
    dynamics.mass_matrix(&robot.inertias(), q, &mut mass);
    dynamics.regressor(q, v, a, &mut regressor);
    [torques, mass, regressor].concat()
}

#[test]
fn random_trees_agree_with_pinocchio() {
    for Case { urdf, q, v, a, torques, mass_matrix, regressor } in cases() {
        let found = everything(&Robot::from_urdf(&urdf).unwrap(), &q, &v, &a);
        let expected = [torques, mass_matrix, regressor].concat();
        assert_eq!(found.len(), expected.len());
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            assert!((found - expected).abs() < 1e-9, "entry {index}: {found}, {expected}\n{urdf}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn intervals_enclose_every_value_inside(
        tree in 0..11usize, log_width in -9.0..0.5f64,
        entries in prop::collection::vec((-4.0..4.0f64, 0.0..=1.0f64), 33),
    ) {
        let robot = Robot::from_urdf(&cases()[tree].urdf).unwrap();
        let (count, width) = (robot.joints().len(), 10f64.powf(log_width));
        let points: Vec<f64> = entries.iter().map(|entry| entry.0).collect();
        let around = |&(x, share): &(f64, f64)| Interval::new(x - share * width, x + (1.0 - share) * width);
        let boxes: Vec<Interval> = entries.iter().map(around).collect();
        let exact = everything(&robot, &points[..count], &points[11..][..count], &points[22..][..count]);
        let ranges = everything(&robot, &boxes[..count], &boxes[11..][..count], &boxes[22..][..count]);
        for (value, range) in exact.into_iter().zip(ranges) {
            prop_assert!(range.contains(value) && range.width() < 1e12 * width, "{value} {range:?}");
        }
    }
}

#[test]
fn a_slice_of_the_wrong_length_gives_no_number() {
    let robot = Robot::from_urdf(&cases()[0].urdf).unwrap();
    assert!(everything(&robot, &[0.0; 2], &[0.0; 2], &[0.0; 2]).iter().all(|x| x.is_nan()));
}

fn joint(name: &str, kind: &str, parent: &str, child: &str, inner: &str) -> String {
    format!(
        r#"<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inner}</joint>"#
    )
}

fn read(body: &str) -> Result<Robot, UrdfError> {
    Robot::from_urdf(&format!("<robot name='r'>{body}</robot>"))
}

#[test]
fn what_is_not_supported_says_what_to_do() {
    let first = joint("a", "revolute", "world", "one", "");
    let with = |kind, parent, child, inner| first.clone() + &joint("b", kind, parent, child, inner);
    for (body, advice) in [
        (with("floating", "one", "two", ""), "make it fixed"),
        (with("revolute", "one", "two", "<mimic joint='a'/>"), "remove its <mimic>"),
        (with("revolute", "world", "one", ""), "closes a chain"),
        (with("revolute", "one", "world", ""), "closes a chain"),
        (with("revolute", "two", "two", ""), "closes a chain"),
        (with("revolute", "onne", "two", ""), "check the names"),
        (with("revolute", "one", "two", "<axis xyz='0 0 0'/>"), "axis has no direction"),
        (with("revolute", "one", "two", "<origin xyz='nan 0 0'/>"), "must be finite"),
        (with("revolute", "one", "two", "<origin xyz='${x} 0 0'/>"), "expand it first"),
        (first.clone() + "<xacro:include filename='x'/>", "expand it first"),
        (first.repeat(2), "rename one"),
        (joint("a", "fixed", "world", "one", ""), "no joint that moves"),
        ("<a>".repeat(100), "limit of 64"),
        ("<link></joint>".into(), "line 1"),
    ] {
        let message = read(&body).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
    assert!(Robot::from_urdf("time,q\n0,1").unwrap_err().to_string().contains("no <robot>"));
}

#[test]
fn faults_that_do_not_touch_the_dynamics_are_read_past() {
    let extras = "<!-- <xacro:x/> --><link name='one'><visual><material/></visual></link>\
                  <gazebo><drake:x a='$(find y)'/></gazebo>\
                  <transmission><joint name='a'/></transmission>";
    let limit = "<limit lower='0' upper='0' effort='0' velocity='2'/>";
    let robot = read(&(joint("a", "revolute", "world", "one", limit) + extras)).unwrap();
    let limits = robot.joints()[0].limits;
    assert_eq!((limits.position, limits.effort, limits.speed), (None, None, Some(2.0)));
}

#[test]
fn a_stored_robot_is_checked() {
    let robot = Robot::from_urdf(&cases()[4].urdf).unwrap();
    let json = serde_json::to_string(&robot).unwrap();
    assert_eq!(serde_json::from_str::<Robot>(&json).unwrap(), robot);
    for parent in ["0", "99"] {
        let damaged = json.replace("\"parent\":null", &format!("\"parent\":{parent}"));
        assert!(serde_json::from_str::<Robot>(&damaged).is_err());
    }
}
