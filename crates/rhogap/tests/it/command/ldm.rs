//! `rhogap ldm`.

use std::fmt::Write;

use ldm::spiral::{Data, Spiral};

use super::measured::folder_with;
use super::{Folder, number, reason};

const BRIEF: &str = "--components 2 --width 32 --steps 1500";

/// The `admitted` column of `rhogap ldm score`.
fn admitted(folder: &Folder, arguments: &str) -> Vec<bool> {
    let outcome = folder.run(&format!("ldm score {arguments}"));
    let mut lines = outcome.stdout.lines();
    assert_eq!(lines.next(), Some("energy,ldm,admitted"), "{}", outcome.stderr);
    lines.map(|line| line.rsplit(',').next().unwrap().parse::<u8>().unwrap() == 1).collect()
}

fn share(flags: &[bool]) -> f64 {
    flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64
}

/// Episodes of two rows, whose columns `x2` and `y2` hold the next state too.
fn spiral(episodes: usize) -> Folder {
    let mut text = String::from("run,x,y,<u>,x2,y2\n");
    for (run, [x, y, u]) in Data::ZeroMean.samples(1).take(episodes).enumerate() {
        let (mut state, mut next) = ([x, y], [0.0; 2]);
        for u in [u, -u] {
            Spiral::default().step(&state, &[u], &mut next);
            writeln!(text, "{run},{},{},{u},{},{}", state[0], state[1], next[0], next[1]).unwrap();
            state = next;
        }
    }
    let folder = Folder::new();
    folder.write("log.csv", &text);
    folder
}

#[test]
fn a_log_is_fitted_reported_and_scored_with_or_without_next_states() {
    let folder = spiral(8000);
    folder.write("points.csv", "<u>,x,y\n0,1,0\n0,7,0\n4,0,0\n");
    for (columns, rows) in [("--next x2,y2", 16_000.0), ("--episode run", 8000.0)] {
        let fit = format!("ldm fit log.csv --state x,y --action <u> {columns} {BRIEF}");
        let fit = folder.json(&format!("{fit} --out ldm.json --report ldm.html"), 0);
        assert_eq!(number(&fit, "/rows"), rows);
        assert!(number(&fit, "/holdout_invariant") > 0.95, "{fit}");
        assert!(
            number(&fit, "/check_failures") <= 0.03 && number(&fit, "/check_kept") > 0.05,
            "{fit}"
        );
        assert_eq!(admitted(&folder, "ldm.json points.csv --level 0.9"), [true, false, false]);
    }
    let scores = folder.json("ldm score ldm.json log.csv --level 0.5", 0);
    assert!(number(&scores, "/ldm/0") >= number(&scores, "/energy/0"));
    // The density alone would admit half, and some of that half is irrecoverable.
    let tight = share(&admitted(&folder, "ldm.json log.csv --level 0.5"));
    assert!((0.1..0.45).contains(&tight), "{tight}");
    let page = folder.read("ldm.html");
    assert!(
        page.contains("estimate")
            && !page.to_lowercase().contains("certif")
            && !page.contains("<u>")
    );
}

#[test]
fn a_raw_log_is_scored_row_by_row() {
    let folder = Folder::new();
    let (mut text, mut q, mut v) = (String::from("t,q,u\n"), 0.0, 0.0);
    for (row, [.., u]) in (0..4000).zip(Data::ZeroMean.samples(2)) {
        writeln!(text, "{},{q},{u}", f64::from(row) / 20.0).unwrap();
        for _ in 0..50 {
            v += 1e-3 * (-9.0 * q - 2.0 * v + 4.0 * u);
            q += 1e-3 * v;
        }
    }
    folder.write("log.csv", &text);
    let fit =
        folder.json(&format!("ldm fit log.csv --position q --action u {BRIEF} --out ldm.json"), 0);
    assert_eq!(fit["columns"], serde_json::json!(["q", "q'", "u"]));
    let flags = admitted(&folder, "ldm.json log.csv --level 0.9");
    assert!(flags.len() == 4000 && (0.75..0.92).contains(&share(&flags)), "{}", share(&flags));
    folder.write("points.csv", "q,q',u\n0,0,0\n0,9,0\n");
    assert_eq!(admitted(&folder, "ldm.json points.csv"), [true, false]);
}

#[test]
fn what_cant_be_learned_is_refused_and_misuse_is_named() {
    let (folder, fit) = (spiral(150), "ldm fit log.csv --state x,y --action <u> --steps 300");
    assert!(reason(&folder.json(&format!("{fit} --episode run"), 1)).contains("150 transitions"));
    assert!(reason(&folder.json(&format!("{fit} --terminal x"), 1)).contains("safe data"));
    folder.json(&format!("{fit} --next x2,y2 --out ldm.json --force"), 0);
    for (line, complaint) in [
        (format!("{fit} --next x2"), "--next"),
        (format!("{fit} --episode nothing"), "no column `nothing`"),
        (format!("{fit} --out log.csv"), "one of the inputs"),
        (format!("{fit} --method best"), "--method"),
        ("ldm fit log.csv --action <u>".into(), "--state"),
        (format!("{fit} --width 0"), "--width"),
        (format!("{fit} --discount 2"), "--discount"),
        (format!("{fit} --cutoff 5"), "--cutoff"),
        ("ldm fit log.csv --position x --action <u>".into(), "--time"),
        ("ldm score ldm.json log.csv --level 90".into(), "--level"),
        ("ldm score ldm.json samples.csv".into(), "no column `x`"),
        ("ldm score model-v1.json log.csv".into(), "rhogap-ldm"),
    ] {
        let outcome = folder.run(&line);
        assert!(
            outcome.status == 2 && outcome.stderr.contains(complaint),
            "{line}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn a_filter_that_is_expected_to_fail_is_written_only_by_force() {
    let (folder, mut text) = (Folder::new(), String::from("x,odometer,u,timeouts\n"));
    let mut x = 0.0;
    for (row, [.., u]) in (0..3000).zip(Data::ZeroMean.samples(4)) {
        writeln!(text, "{x},{},{u},{}", row % 100, u8::from(row % 100 == 99)).unwrap();
        x = 0.8 * x + 0.1 * u;
    }
    folder.write("log.csv", &text);
    let fit = "ldm fit log.csv --state x,odometer --action u --steps 400 --out ldm.json --report ldm.html";
    let refused = folder.json(fit, 1);
    assert!(reason(&refused).contains("No level passes"), "{refused}");
    // No row is paired across a time limit.
    assert_eq!(number(&refused, "/rows"), 2970.0);
    assert!(folder.read("ldm.html").contains("expected to fail"));
    assert_eq!(folder.run("ldm score ldm.json log.csv").status, 2);
    folder.json(&format!("{fit} --force"), 0);
    assert_eq!(admitted(&folder, "ldm.json log.csv").len(), 3000);
}

/// The rotary pendulum is that of Dahdah and Forbes, arXiv:2303.15318.
#[test]
#[ignore = "needs RHOGAP_DATA"]
fn one_episode_of_a_rotary_pendulum_admits_another_but_not_with_its_input_reversed() {
    let folder = folder_with("qube_servo", &["episode1.csv", "episode2.csv"]);
    folder.json(
        "ldm fit episode1.csv --position theta,alpha --action plant_input --out ldm.json --force",
        0,
    );
    let mut reversed = String::from("t,theta,alpha,plant_input\n");
    for line in folder.read("episode2.csv").lines().skip(1) {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.trim().parse().unwrap()).collect();
        writeln!(reversed, "{},{},{},{}", cells[0], cells[3], cells[4], -3.0 * cells[7]).unwrap();
    }
    folder.write("reversed.csv", &reversed);
    let [same, reversed] = ["episode2", "reversed"]
        .map(|name| admitted(&folder, &format!("ldm.json {name}.csv --level 0.9")));
    assert!(share(&same) > 0.6 && share(&reversed) < share(&same) - 0.2);
    // Outside these rows the pendulum is balanced, and even a tripled input is small.
    let moving = 2000..8000;
    assert!(share(&same[moving.clone()]) > 3.0 * share(&reversed[moving]));
}
