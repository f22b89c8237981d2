//! `rhogap export`, and the manual's way from a log to a board. They need `cc`.

use std::process::Command;

use super::manual::run_commands;
use super::{Folder, number};

const TASK: &str =
    "--reference 0.5*sin(t) --duration 1 --gain 20 --lambda 5 --rate 500 --bound union";

/// Runs another program in the folder, and gives its status and its output.
pub(super) fn tool(folder: &Folder, line: &str) -> (i32, String) {
    let words: Vec<&str> = line.split_whitespace().collect();
    let program =
        words[0].strip_prefix("./").map_or(words[0].into(), |own| folder.0.path().join(own));
    let output = Command::new(program).args(&words[1..]).current_dir(&folder.0).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code().unwrap(), text)
}

#[test]
fn the_manuals_main_loop_builds_and_keeps_the_pendulum_in_its_tube() {
    let folder = Folder::new();
    let page = include_str!("../../../../../docs/board.md").replace('\r', "");
    let blocks = page.split("```c\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    ["board.h", "main.c"].into_iter().zip(blocks).for_each(|(name, code)| folder.write(name, code));
    folder.write("board.c", include_str!("board.c"));
    let (first, later) = page.split_once("## 5.").unwrap();
    run_commands(&folder, first);
    let build = "cc -std=c99 -O2 -Wall -Wextra -Werror -pedantic -Ipendulum main.c board.c pendulum/controller.c -lm";
    assert_eq!(tool(&folder, &format!("{build} -o sound")), (0, String::new()));
    let (status, log) = tool(&folder, "./sound");
    assert_eq!((status, log.lines().count()), (0, 802), "{log}");
    folder.write("run.csv", &log);
    run_commands(&folder, later);

    assert_eq!(tool(&folder, &format!("{build} -DJAM_AT=1.2 -o jammed")).0, 0);
    let (status, log) = tool(&folder, "./jammed");
    let stopped_at = log.lines().count() as f64 / 200.0;
    assert!(status == 1 && (1.2..1.3).contains(&stopped_at), "{status} at {stopped_at}");
    assert!(folder.read("run.html").contains("stayed inside the tube"));
}

#[test]
fn only_a_certified_task_is_exported_unless_that_is_asked_for() {
    let folder = Folder::with_paper_model();
    let line = format!("export paper.json {TASK} --sensor-error 1e-5 --out code --name Arm_1");
    let refused = folder.json(&format!("{line} --tolerance 1e-6"), 1);
    assert!(refused["files"][0].is_null() && !folder.0.path().join("code").exists());
    folder.json(&format!("{line} --tolerance 1e-6 --uncertified"), 1);
    assert!(folder.read("code/Arm_1.h").contains("NOT CERTIFIED"));

    let exported = folder.json(&format!("{line} --double"), 0);
    let certified = folder.json(&format!("certify paper.json {TASK} --sensor-error 1e-5"), 0);
    assert!(certified.as_object().unwrap().keys().all(|key| exported.get(key).is_some()));
    assert!(number(&exported, "/error/0") > number(&certified, "/error/0"));
    let header = folder.read("code/Arm_1.h");
    assert!(header.contains("ARM_1_CERTIFIED 1") && header.contains("typedef double Arm_1_real;"));
}

#[test]
fn bad_requests_name_their_flag_and_leave_files_alone() {
    let folder = Folder::with_paper_model();
    folder.write("mine.c", "int main(void) { return 0; }\n");
    for (flags, flag) in [
        ("--out code", "--sensor-error"),
        ("--out code --state-error 0,0", "--state-error"),
        ("--out code --sensor-error 0 --name a;b", "--name"),
        ("--out mine.c --sensor-error 0", "--out"),
        ("--out . --sensor-error 0 --name mine", "--out"),
    ] {
        let outcome = folder.run(&format!("export paper.json {TASK} {flags}"));
        assert!(
            outcome.status == 2 && outcome.stderr.contains(flag),
            "{flags}: {}",
            outcome.stderr
        );
    }
    assert!(
        folder.read("mine.c").starts_with("int main") && !folder.0.path().join("mine.h").exists()
    );
}
