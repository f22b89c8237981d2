//! Hardware logs that other people publish, in the folder that RHOGAP_DATA names.
//!
//! The unbalanced disk is G. I. Beintema's (gym-unbalanced-disk), and the pendulum is that of Wiebe
//! et al., JOSS 7(74) 3884, 2022. docs/measured.md credits the others.

use std::path::Path;

use super::{Folder, number, reason};

pub(super) const DISK: &str = "--position th --input u --dt 0.025";
pub(super) const TASK: &str =
    "--reference 0.3*sin(pi*t) --duration 4 --gain 30 --lambda 30 --rigid-below 200";
/// The model that the disk's authors publish.
const PUBLISHED: &str = "--f -11.33985^2*sin(x1)-1.33283*x2-6.06273*tanh(x2/0.001) --g 28.13616";

pub(super) fn folder_with(source: &str, names: &[&str]) -> Folder {
    let data = std::env::var_os("RHOGAP_DATA").expect("RHOGAP_DATA names the folder of logs");
    let folder = Folder::new();
    for name in names {
        std::fs::copy(Path::new(&data).join(source).join(name), folder.0.path().join(name))
            .unwrap();
    }
    folder
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn the_disk_is_certified_alike_from_each_format() {
    let files = ["disk.csv", "disk.mat", "disk.npz"];
    let folder = folder_with("unbalanced_disk", &files);
    let [csv, mat, npz] = files.map(|file| {
        let mut answer = folder.json(&format!("certify {file} {DISK} {TASK}"), 0);
        // A fault's file and lines are each format's own.
        for fault in answer["fit"]["faults"].as_array_mut().unwrap() {
            *fault = fault["rows"].take();
        }
        answer
    });
    assert!(csv == mat && csv == npz);
    assert!(number(&csv, "/error/0") <= 0.2);
    assert!((27.3..=29.2).contains(&number(&csv, "/fit/chains/0/median_g/0")));
    assert!((number(&csv, "/fit/chains/0/friction") / 6.06273 - 1.0).abs() < 0.15);
    assert!((1.25..=1.75).contains(&(number(&csv, "/fit/input_delay_s") / 0.025)));
    assert!((0.93..=0.99).contains(&number(&csv, "/fit/chains/0/holdout_coverage")));
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn the_disk_is_tuned_at_its_own_rate_and_the_published_one_stays_inside() {
    let folder = folder_with("unbalanced_disk", &["disk.npz"]);
    folder.json(&format!("fit disk.npz {DISK} --out disk.json"), 0);
    for limits in ["--tolerance 0.15 --rigid-below 200", "--tolerance 0.3"] {
        let task = format!("disk.json --reference 0.3*sin(pi*t) --duration 4 {limits}");
        let tuned = folder.json(&format!("tune {task}"), 0);
        assert!(number(&tuned, "/rate_hz") == 40.0 && number(&tuned, "/delay_s") > 0.02);
        let [gain, observer] = ["/gain/0", "/observer/0"].map(|key| number(&tuned, key));
        let gains = format!("--gain {gain} --lambda {gain} --observer {observer}");
        folder.json(&format!("simulate {task} {gains} {PUBLISHED} --report run.html"), 0);
        assert!(folder.read("run.html").contains("stayed inside the tube"));
    }
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn closed_loop_pendulum_logs_give_a_plausible_gain_or_a_cause() {
    let files = ["gravity_compensation.csv", "energy_shaping.csv", "ddp.csv"];
    let folder = folder_with("dfki_pendulum", &files);
    let line = |file| format!("fit {file} --position position --input torque --time time");
    assert!(reason(&folder.json(&line(files[0]), 1)).contains("does not identify g"));
    for file in &files[1..] {
        let outcome = folder.run(&format!("{} --json", line(file)));
        let fit = serde_json::from_str(&outcome.stdout).unwrap();
        match outcome.status {
            0 => assert!((2.0..=7.0).contains(&number(&fit, "/chains/0/median_g/0"))),
            _ => assert!(reason(&fit).contains("does not identify g")),
        }
    }
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn the_levitated_ball_is_certified_within_its_supply() {
    let folder = folder_with("maglev", &["identification.mat"]);
    let log = "identification.mat --position result.1 --input result.2 --dt 0.00325";
    let task = "--reference 14.25+0.25*sin(pi*t) --duration 2 --input-limit 0:10";
    let tuned = folder.json(&format!("tune {log} {task} --tolerance 0.25 --rigid-below 5000"), 0);
    assert!(number(&tuned, "/error/0") <= 0.25);
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn the_propellers_lag_is_found_and_its_task_forecast() {
    let folder = folder_with("propeller", &["identification.txt"]);
    let fit =
        folder.json("fit identification.txt --position y --input u --dt 0.01 --out m.json", 0);
    assert!((0.08..0.2).contains(&number(&fit, "/input_lag/time_constant_s")) && fit["order"] == 3);
    let task = "--reference 0.3+0.1*sin(t) --duration 6.3 --tolerance 0.2 --rigid-below 5000";
    let tuned = serde_json::from_str(&folder.run(&format!("tune m.json {task} --json")).stdout);
    assert!(number(&tuned.unwrap(), "/forecast/error/0") <= 0.1);
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn one_angle_of_a_rotary_pendulum_gets_no_default_certificate() {
    let folder = folder_with("qube_servo", &["episode1.csv", "episode2.csv"]);
    for files in ["episode1.csv", "episode2.csv", "episode1.csv episode2.csv"] {
        let log = format!("{files} --position theta --input plant_input");
        let task = "--reference 0.05*sin(pi*t) --duration 2 --gain 20 --lambda 20";
        let answer = folder.json(&format!("certify {log} {task}"), 1);
        assert_eq!(answer["cause"]["kind"], "missing_state", "{files}: {}", reason(&answer));
    }
}
