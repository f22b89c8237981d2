//! `rhogap check` on later logs of a simulated rig, and on measured ones.

use plants::{RawLog, Recording, Rig, StandardRig};

use super::measured::{DISK, folder_with};
use super::{Folder, TABLE, number, reason};

fn sticking() -> StandardRig {
    let [sticking, ..] = StandardRig::all();
    sticking
}

fn csv(log: &RawLog) -> String {
    let row = |row: usize| {
        format!("{},{},{}\n", log.time[row], log.positions[0][row], log.inputs[0][row])
    };
    "time,angle,torque\n".to_owned() + &(0..log.time.len()).map(row).collect::<String>()
}

/// A folder with the rig's `model.json`.
fn fitted() -> Folder {
    let (folder, StandardRig { rig, recording, .. }) = (Folder::new(), sticking());
    folder.write("log.csv", &csv(&rig.record(&recording, 0).unwrap()));
    folder.json("fit log.csv --position angle --input torque --out model.json", 0);
    folder
}

fn later(rig: Rig, seed: u64) -> RawLog {
    rig.record(&Recording { duration: 10.0, ..sticking().recording }, seed).unwrap()
}

#[test]
fn an_unchanged_rig_agrees_at_any_rate_and_a_changed_one_does_not() {
    let (folder, rig) = (fitted(), sticking().rig);
    let mut rougher = rig;
    rougher.friction.iter_mut().for_each(|dry| (dry.sliding, dry.breakaway) = (0.08, 0.12));
    for (seed, (rig, status)) in (1..).zip([
        (rig, 0),
        (Rig { rate_hz: 2.0 * rig.rate_hz, ..rig }, 0),
        (Rig { inertia: 1.1 * rig.inertia, ..rig }, 1),
        (rougher, 1),
    ]) {
        folder.write("later.csv", &csv(&later(rig, seed)));
        let found = folder.json("check model.json later.csv", status);
        assert_eq!(number(&found, "/chains/0/score") > 1.0, status == 1);
    }
    folder.json("check model.json later.csv --disturbance 4", 0);
}

#[test]
fn it_says_when_the_log_first_disagrees() {
    let folder = fitted();
    // The driver's output drops to half after 6 s, which the logged command doesn't show.
    let mut log = later(sticking().rig, 1);
    log.inputs[0][3000..].iter_mut().for_each(|input| *input *= 2.0);
    folder.write("later.csv", &csv(&log));
    for span in ["", "--span 2:"] {
        let found =
            folder.json(&format!("check model.json later.csv --report later.html {span}"), 1);
        assert!((5.9..6.2).contains(&number(&found, "/disagreement/time")), "{found}");
        assert!(
            reason(&found).contains("later.csv first disagrees")
                && reason(&found).contains("angle = ")
        );
    }
    assert!(folder.read("later.html").contains("first disagreement"));
    folder.json("check model.json later.csv --span :5.5", 0);
}

#[test]
fn columns_are_found_by_name_or_as_told_and_bad_requests_name_their_flag() {
    let folder = fitted();
    let log = csv(&later(sticking().rig, 1));
    folder.write("later.csv", &log);
    let untimed: String =
        log.lines().map(|line| line.split_once(',').unwrap().1.to_owned() + "\n").collect();
    folder.write("other.csv", &untimed.replace("angle", "q"));
    let found = folder.json("check model.json other.csv --position q", 0);
    assert!(found["notes"][0].as_str().unwrap().contains("500 Hz"));
    for (flags, culprit) in [
        ("other.csv", "angle"),
        ("later.csv --position angle,time", "--position"),
        ("later.csv --gain 3", "--reference"),
        ("later.csv --delay -1", "--delay"),
        ("later.csv --reference t --duration 1", "--gain"),
        ("later.csv --report later.csv", "--report"),
        ("later.csv --dt 1", "filter"),
    ] {
        let outcome = folder.run(&format!("check model.json {flags}"));
        assert!(
            outcome.status == 2 && outcome.stderr.contains(culprit),
            "{flags}: {}",
            outcome.stderr
        );
    }
    assert!(
        reason(&folder.json("check model.json later.csv --span :0.1", 1))
            .contains("usable samples")
    );
}

#[test]
fn a_tables_model_is_checked_against_tables() {
    let folder = Folder::new();
    folder.json(&format!("fit {TABLE} --out table.json"), 0);
    folder.json("check table.json samples.csv", 0);
    assert!(reason(&folder.json("check table.json samples.csv --input 1.5*u", 1)).contains("row"));
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn each_half_of_the_disks_log_agrees_with_the_other() {
    let folder = folder_with("unbalanced_disk", &["disk.npz"]);
    for (fitted, checked) in [(":437", "438:"), ("438:", ":437")] {
        folder.json(&format!("fit disk.npz {DISK} --span {fitted} --out half.json"), 0);
        folder.json(&format!("check half.json disk.npz --span {checked}"), 0);
        folder.json(&format!("check half.json disk.npz --span {checked} --input 1.1*u"), 1);
    }
}
