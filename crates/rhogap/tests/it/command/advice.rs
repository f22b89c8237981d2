//! `gaps`, `advise` and `select`.

use super::{Folder, PAPER_TASK, number, reason};

const COLUMNS: &str =
    "--state x1,x2 --input u --target y --prior-g 20 --hyperparameters hyperparameters.json";
const CONDITIONS: &str = "--gain 40 --rate continuous --disturbance 0";

/// `half.json` has seen only the half of the reference where x₁ is positive.
fn with_half_a_turn() -> Folder {
    let folder = Folder::new();
    let samples = folder.read("samples.csv");
    folder.write("half.csv", &samples.lines().take(300).collect::<Vec<_>>().join("\n"));
    folder.json(&format!("fit half.csv {COLUMNS} --out half.json"), 0);
    folder
}

#[test]
fn gaps_find_the_half_that_was_never_visited() {
    let folder = with_half_a_turn();
    let line = format!("gaps half.json {PAPER_TASK} --gain 40");
    let gaps = folder.json(&format!("{line} --at 1 --out maps.csv --report gaps.html"), 0);
    assert!(number(&gaps, "/functions/0/widest/state/0") < -1.5);
    let maps = folder.read("maps.csv");
    assert!(maps.starts_with("t,x1,x2,rho_f,rho_g\n1.0,") && !maps.contains("NaN"));
    assert_eq!(maps.lines().count(), 1 + 81 * 81);
    assert!(folder.read("gaps.html").contains("<h2>Where data is missing"));

    for flag in ["--axes 1,3", "--at 7", "--neighbours 0", "--window 2", "--out half.json"] {
        let outcome = folder.run(&format!("{line} {flag}"));
        let name = flag.split(' ').next().unwrap();
        assert!(outcome.status == 2 && outcome.stderr.contains(name), "{}", outcome.stderr);
    }
}

#[test]
fn following_the_advice_certifies_the_task() {
    let folder = with_half_a_turn();
    let task = format!("{PAPER_TASK} {CONDITIONS} --tolerance 0.03 --input-limit 0.6");
    assert!(
        reason(&folder.json(&format!("certify half.json {task}"), 1)).contains("too little data")
    );
    let advice = folder.json(&format!("advise half.json {task} --out rows.csv --sweep run.csv"), 0);
    assert!(advice["present"]["certified"] == false && advice["expected"]["certified"].is_null());

    let mut measured = "x1,x2,u,y\n".to_owned();
    for line in folder.read("rows.csv").lines().skip(1) {
        let row: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let mut y = [0.0];
        numerics::Plant::highest_derivatives(&plants::PaperPlant, &row[1..3], &row[3..], &mut y);
        measured += &format!("{},{},{},{}\n", row[1], row[2], row[3], y[0]);
    }
    folder.write("new.csv", &measured);
    let after = folder.json(&format!("certify half.csv new.csv {COLUMNS} {task}"), 0);
    assert!((number(&after, "/error/0") / number(&advice, "/expected/error/0") - 1.0).abs() < 0.2);

    // The sweep's reference is one that the other commands take.
    let reference = advice["sweep"]["reference"][0].as_str().unwrap().replace(' ', "");
    let run = format!("--reference {reference} --duration 1 --lambda 1 {CONDITIONS}");
    folder.json(&format!("simulate half.json --f 1 --g 20 {run}"), 0);
    assert!(
        folder.read("run.csv").starts_with("t,reference1,reference1_d1,reference1_d2,dither1\n")
    );
    assert_eq!(folder.run(&format!("advise half.json {task} --out a --sweep a")).status, 2);
}

#[test]
fn a_selection_is_a_model_that_certifies_the_same() {
    let folder = Folder::with_paper_model();
    let task = format!("{PAPER_TASK} {CONDITIONS}");
    let kept =
        folder.json(&format!("select paper.json {task} --rows 300 --out m.json --csv k.csv"), 0);
    assert_eq!(folder.json(&format!("certify m.json {task}"), 0)["error"], kept["error"]);

    let cells =
        |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    let (all, chosen) = (folder.read("samples.csv"), folder.read("k.csv"));
    let best = all.lines().nth(number(&kept, "/rows/0") as usize).unwrap();
    assert_eq!(cells(best), cells(chosen.lines().nth(1).unwrap()));
    assert!(folder.run(&format!("select paper.json {task} --rows 1001")).stderr.contains("--rows"));
}
