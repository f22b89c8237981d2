//! Mistakes that users make.

use std::process::Stdio;

use super::{Folder, PAPER_TASK, TABLE};

#[test]
fn errors_exit_with_2_and_name_the_flag_or_the_file() {
    let folder = Folder::with_paper_model();
    let log = "fit samples.csv --position x1 --input u";
    let task = format!("certify paper.json {PAPER_TASK} --gain 40");
    let mistakes = [
        ("fit samples.csv".to_owned(), "--position"),
        ("fit absent.csv --position x1 --input u --dt 1".into(), "absent.csv"),
        (log.into(), "--time"),
        (format!("{log} --dt -1"), "--dt"),
        (format!("{log} --dt 0.01 --order 0"), "--order"),
        (format!("{log} --dt 0.01 --cutoff 1000"), "--cutoff"),
        (format!("{log} --dt 0.01 --input-delay 1000"), "--input-delay"),
        (format!("{log} --dt 0.01 --period 1,2"), "--period"),
        (format!("fit {TABLE} --prior-f sin("), "--prior-f"),
        (format!("fit {TABLE} --hyperparameters paper.json"), "paper.json"),
        (format!("fit {TABLE} --out --json"), "--out needs a value"),
        (format!("fit {TABLE} --out absent/m.json"), "--out"),
        (format!("fit {TABLE} --out both --report ./both"), "--report"),
        ("fit samples.csv --state x1,x3 --input u --target y".into(), "`x1`, `x2`, `u`, `y`"),
        ("predict samples.csv samples.csv".into(), "not a model"),
        (task.clone(), "--rate"),
        (format!("{task} --rate 100 --gain 30"), "--gain"),
        (format!("{task} --rate 100 --delay 1e300"), "--delay: delay must be between 0 and the"),
        (format!("certify paper.json {PAPER_TASK} --rate 100 --gain 1e300"), "not 1e300"),
        (format!("{task} --rate continuous --observer 90"), "--observer"),
        (format!("{task} --rate 100 --observer 90"), "--sensor-error"),
        (format!("{task} --rate 100 --delta 2"), "--delta"),
        (format!("{task} --rate 100 --norm-bound 2"), "--norm-bound"),
        (format!("{task} --rate 100 --plain"), "model file"),
        (format!("tune paper.json {PAPER_TASK} --rate 100"), "--tolerance"),
    ];
    for (line, expected) in mistakes {
        let outcome = folder.run(&line);
        assert!(outcome.status == 2 && outcome.stdout.is_empty(), "{line}");
        assert!(outcome.stderr.contains(expected), "{line}: {}", outcome.stderr);
    }
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::with_paper_model();
    std::fs::hard_link(folder.0.path().join("samples.csv"), folder.0.path().join("alias")).unwrap();
    let inputs =
        || ["samples.csv", "hyperparameters.json", "paper.json"].map(|name| folder.read(name));
    let (before, task) = (inputs(), format!("paper.json {PAPER_TASK} --gain 40 --rate 1000"));
    for line in [
        format!("fit {TABLE} --out ./samples.csv"),
        format!("fit {TABLE} --report alias"),
        format!("fit {TABLE} --hyperparameters hyperparameters.json --out hyperparameters.json"),
        format!("certify {task} --report paper.json"),
        format!("simulate {task} --f 0 --g 20 --out paper.json"),
    ] {
        let outcome = folder.run(&line);
        assert!(outcome.status == 2 && outcome.stderr.contains("one of the inputs"), "{line}");
    }
    assert_eq!(inputs(), before);
}

#[test]
fn a_closed_pipe_is_no_fault() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::new();
    let mut command = folder.command("predict model-v1.json samples.csv");
    let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
