//! A write that fails halfway leaves the old file whole.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use super::{Folder, PAPER_TASK, TABLE};

/// Runs with files limited to a few kilobytes. Past that the process is killed in mid-write, or, if
/// it ignores the signal, its write fails as on a full disk.
fn run_cramped(folder: &Folder, prelude: &str, line: &str) -> Output {
    let script = format!("{prelude} ulimit -c 0; ulimit -f 8; exec \"$0\" \"$@\"");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_rhogap")]).args(line.split_whitespace());
    shell.current_dir(folder.0.path()).output().unwrap()
}

#[test]
fn a_killed_write_and_a_full_disk_leave_the_old_file() {
    let folder = Folder::with_paper_model();
    folder.write("kept", "the old contents");
    let task = format!("paper.json {PAPER_TASK} --gain 40 --rate continuous");
    let files = || std::fs::read_dir(folder.0.path()).unwrap().count();
    for line in [
        format!("fit {TABLE} --out kept"),
        format!("certify {task} --report kept"),
        format!("simulate {task} --f 0 --g 20 --out kept"),
        "ldm fit samples.csv --state x1,x2 --action u --steps 200 --out kept".into(),
    ] {
        let before = files();
        let full = run_cramped(&folder, "trap '' XFSZ;", &line);
        assert_eq!(full.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&full.stderr).contains("kept"), "{line}");
        assert_eq!(files(), before, "{line}");

        assert!(run_cramped(&folder, "", &line).status.signal().is_some(), "{line}");
        assert_eq!(folder.read("kept"), "the old contents", "{line}");
    }
}
