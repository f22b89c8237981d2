//! Hardware logs that other people publish, in the folder that RHOGAP_DATA names.
//!
//! The unbalanced disk is G. I. Beintema's (gym-unbalanced-disk), and the pendulum is that of Wiebe
//! et al., JOSS 7(74) 3884, 2022.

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
    let [csv, mat, npz] =
        files.map(|file| folder.json(&format!("certify {file} {DISK} {TASK}"), 0));
    assert!(csv == mat && csv == npz);
    assert!(number(&csv, "/error/0") <= 0.2);
    assert!((27.3..=29.2).contains(&number(&csv, "/fit/chains/0/median_g/0")));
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
