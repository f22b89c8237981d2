//! Every command on an arm's model.

use plants::{Hardware, Multisine, Recorder, TwoLinkArm};

use super::measured::folder_with;
use super::{Folder, number, reason};

const FIT: &str = "fit arm.csv --urdf arm.urdf --position q1,q2 --input u1,u2";
const TASK: &str = "--reference 0.4*sin(2*t) --reference 0.5*cos(2*t) --duration 2 --gain 30 --lambda 30 --rigid-below 200";

/// Has `arm.csv`, a wrong `arm.urdf`, and `points.csv`.
pub(super) fn folder() -> Folder {
    let shake = [Multisine::new(2.0, 0.1..3.0, 0), Multisine::new(1.0, 0.1..3.0, 1)];
    let torques = |t, _: &[f64], u: &mut [f64]| u.copy_from_slice(&[0, 1].map(|j| shake[j].at(t)));
    let encoders = Hardware { resolution: 4e-4, ..Hardware::default() };
    let log = Recorder::new(3000, 0.01).log(&TwoLinkArm::default(), torques, encoders).unwrap();
    let row = |row: usize| {
        let columns = [&log.time].into_iter().chain(&log.positions).chain(&log.inputs);
        columns.map(|column| column[row].to_string()).collect::<Vec<_>>().join(",") + "\n"
    };
    let folder = Folder::new();
    folder.write("arm.csv", &format!("t,q1,q2,u1,u2\n{}", (0..3000).map(row).collect::<String>()));
    folder.write("arm.urdf", &TwoLinkArm { masses: [1.3, 0.4], ..TwoLinkArm::default() }.urdf());
    folder.write("points.csv", "x1,x2,x3,x4\n0,0,0,0\n");
    folder
}

#[test]
fn the_model_file_serves_every_command_without_the_urdf() {
    let folder = folder();
    // The second time it replaces its own file.
    let [_, fit] =
        [0, 1].map(|_| folder.json(&format!("{FIT} --out arm.json --report fit.html"), 0));
    assert!(
        number(&fit, "/chains/1/holdout_input_error") < 0.03
            && number(&fit, "/chains/1/urdf_input_error") > 0.2
    );
    assert!(fit["chains"][1]["joint"] == "elbow" && fit["unidentified"][0].is_null());
    assert!(folder.read("fit.html").contains("Held-out error"));
    folder.write("true.urdf", &folder.read("arm.urdf"));
    folder.write("arm.urdf", "");

    // Hanging straight, M is [0.554 0.126; 0.126 0.154].
    let predicted = folder.json("predict arm.json points.csv", 0);
    assert!((number(&predicted, "/mean_g_1_1/0") - 0.154 / 0.06944).abs() < 0.02);
    let verdict =
        folder.json(&format!("certify arm.json {TASK} --out bound.json --report tube.html"), 0);
    assert!(number(&verdict, "/forecast/error/0") < number(&verdict, "/error/0"));
    assert!(verdict["assumptions"][0].as_str().unwrap().contains("rigid arm of 2"));
    let run = folder.json(&format!("simulate arm.json {TASK} --report run.html"), 0);
    assert!(number(&run, "/error/0") < number(&verdict, "/error/0"));
    assert!(folder.read("run.html").contains("stayed inside the tube"));
    // That arm has no rotors, so the controller's gains are several times too high for it.
    let other =
        folder.run(&format!("simulate arm.json {TASK} --plant true.urdf --tolerance 0.001"));
    assert_eq!(other.status, 1);

    assert_eq!(folder.json("check arm.json arm.csv --report check.html", 0)["agrees"], true);
    let weaker = folder.json("check arm.json arm.csv --input 1.2*u1,u2", 1);
    assert!(weaker["disagreement"]["chain"] == 0);

    let gaps = folder.json(&format!("gaps arm.json {TASK} --report gaps.html"), 0);
    assert!(number(&gaps, "/torque_sds/0/0") < 0.1 && gaps["outside"].is_null());
    let advice =
        folder.json(&format!("advise arm.json {TASK} --sweep sweep.csv --report advice.html"), 0);
    assert!(number(&advice, "/sweep/expected/error/0") < number(&advice, "/present/error/0"));
    assert!(
        folder.read("sweep.csv").lines().count() as f64
            > 99.0 * number(&advice, "/sweep/duration_s")
    );
    folder.json(&format!("export arm.json {TASK} --out code"), 0);
    assert!(folder.read("code/controller.c").contains("static void torques("));
}

#[test]
fn what_does_not_suit_an_arm_says_so() {
    let folder = folder();
    folder.json(&format!("{FIT} --out arm.json"), 0);
    folder.write("macro.urdf", "<robot><xacro:include/></robot>");
    for (line, message) in [
        (FIT.replace("q1,q2", "q1"), "--urdf: the URDF has 2 moving joints (shoulder, elbow)"),
        (FIT.replace("arm.urdf", "macro.urdf"), "macro.urdf: this is a xacro file"),
        (format!("{FIT} --order 3"), "--order"),
        (format!("{FIT} --plain"), "cannot be used with"),
        (format!("{FIT} --out arm.urdf"), "is one of the inputs"),
        (format!("select arm.json {TASK} --rows 10"), "fitted without a URDF"),
        (format!("certify arm.json {TASK} --bound rkhs --norm-bound 1"), "--bound"),
    ] {
        let outcome = folder.run(&line);
        assert!(
            outcome.status == 2 && outcome.stderr.contains(message),
            "{line}\n{}",
            outcome.stderr
        );
    }
    let refused = folder.json(&FIT.replace("u1,u2", "-u1,-u2"), 1);
    assert!(reason(&refused).contains("negative inertia") && refused["chains"].is_array());
}

/// The double pendulum is that of the DFKI Underactuated Lab (dfki-ric-underactuated-lab/double_pendulum).
#[test]
#[ignore = "needs RHOGAP_DATA"]
fn the_double_pendulum_is_certified_from_its_published_urdf_and_logs() {
    let logs = [0, 1, 2, 3, 4, 5, 11, 12, 13].map(|run| format!("trajectory_{run:02}.csv"));
    let files: Vec<&str> = ["double_pendulum.urdf", "slow.csv"]
        .into_iter()
        .chain(logs.iter().map(String::as_str))
        .collect();
    let folder = folder_with("double_pendulum", &files);
    let columns = "--position pos1|pos_meas1,pos2|pos_meas2 --input tau1|tau_meas1,tau2|tau_meas2";
    let fit = format!("fit --urdf {} {columns}", files.join(" "));
    let at_4_hz = folder.json(&format!("{fit} --cutoff 4"), 0);
    folder.json(&format!("{fit} --out arm.json"), 0);
    let task =
        "--reference 0.8*sin(t) --reference 0.8*sin(2*t) --duration 2*pi --rate 500 --delay 0.004";
    let tuned =
        folder.json(&format!("tune arm.json {task} --rigid-below 5000 --tolerance 0.05,0.15"), 0);
    for (joint, [error, forecast]) in [[0.10, 0.02], [0.13, 0.06]].into_iter().enumerate() {
        assert!(number(&at_4_hz, &format!("/chains/{joint}/holdout_input_error")) <= error);
        assert!(number(&tuned, &format!("/forecast/error/{}", 2 * joint)) <= forecast);
    }
}
