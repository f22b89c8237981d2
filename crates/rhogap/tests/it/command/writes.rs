//! Writing loses nothing: no file of another kind, and no old file if it fails halfway.

use std::os::unix::fs::{PermissionsExt, symlink};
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
    let task = format!("paper.json {PAPER_TASK} --gain 40 --rate continuous");
    let files = || std::fs::read_dir(folder.0.path()).unwrap().count();
    for line in [
        format!("fit {TABLE} --out kept"),
        format!("certify {task} --report kept"),
        format!("simulate {task} --f 0 --g 20 --out kept"),
        "ldm fit samples.csv --state x1,x2 --action u --steps 200 --force --out kept".into(),
    ] {
        folder.write("kept", "");
        assert!(folder.run(&line).status < 2, "{line}");
        let (before, old) = (files(), folder.read("kept"));
        let full = run_cramped(&folder, "trap '' XFSZ;", &line);
        assert_eq!(full.status.code(), Some(2), "{line}");
        assert!(String::from_utf8_lossy(&full.stderr).contains("kept"), "{line}");
        assert_eq!(files(), before, "{line}");

        assert!(run_cramped(&folder, "", &line).status.signal().is_some(), "{line}");
        assert_eq!(folder.read("kept"), old, "{line}");
    }
}

#[test]
fn an_output_replaces_only_its_own_kind() {
    let folder = Folder::with_paper_model();
    let task = format!("paper.json {PAPER_TASK} --gain 40 --rate 1000");
    let mut others = vec!["time,angle,torque\n0,1,2\n".to_owned(), folder.read("samples.csv")];
    for line in [
        format!("fit {TABLE} --plain --out"),
        format!("fit {TABLE} --plain --report"),
        format!("simulate {task} --f 0 --g 20 --out"),
        format!("gaps {task} --out"),
        format!("select {task} --rows 5 --csv"),
        format!("advise {task} --rows 4 --input-limit 50 --out"),
        format!("advise {task} --rows 4 --input-limit 50 --sweep"),
    ] {
        let line = format!("{line} kept");
        for other in &others {
            folder.write("kept", other);
            let outcome = folder.run(&line);
            assert!(outcome.status == 2 && outcome.stderr.contains("another kind"), "{line}");
            assert_eq!(&folder.read("kept"), other, "{line}");
        }
        folder.write("kept", "");
        for _ in 0..2 {
            let outcome = folder.run(&line);
            assert!(outcome.status < 2, "{line}: {}", outcome.stderr);
        }
        others.push(folder.read("kept"));
    }
}

#[test]
fn a_dangling_link_leads_to_an_ordinary_file() {
    let folder = Folder::new();
    let [link, file, circle] = ["link", "file", "circle"].map(|name| folder.0.path().join(name));
    symlink("file", &link).unwrap();
    symlink("circle", circle).unwrap();
    assert_eq!(folder.run(&format!("fit {TABLE} --out link --report file")).status, 2);
    assert_eq!(folder.run(&format!("fit {TABLE} --out circle")).status, 2);
    folder.json(&format!("fit {TABLE} --plain --out link"), 0);
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o111, 0);
}
