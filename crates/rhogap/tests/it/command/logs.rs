//! Logs in the forms that instruments and tools save. All hold one simulated pendulum,
//! q̈ = −9 sin q − q̇ + 4u, in 800 rows at 50 Hz.

use serde_json::Value;

use super::{Folder, number};
use crate::support::fixture;

/// Given hyperparameters spare the search, and leave the reading as it is.
const GIVEN: &str = r#"{"f": {"sd": 9, "lengthscales": [2, 9]}, "g": [{"sd": 4, "lengthscales": [99]}], "noise_sd": 0.05}"#;

fn log(name: &str) -> String {
    fixture(&format!("logs/{name}")).display().to_string()
}

fn fit(folder: &Folder, arguments: &[&str]) -> Value {
    folder.write("given.json", GIVEN);
    let output =
        folder.command("fit --json --hyperparameters given.json").args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_pendulum(found: &Value, rows: f64, delay: f64, case: &str) {
    for (key, truth, tolerance) in [
        ("/chains/0/median_g/0", 4.0, 0.02),
        ("/rate_hz", 50.0, 0.05),
        ("/input_delay_s", delay, 5e-4),
        ("/rows", rows, 3.0),
    ] {
        assert!(
            (number(found, key) - truth).abs() <= tolerance,
            "{case}: {key} is {}",
            number(found, key)
        );
    }
    assert_eq!(found["warnings"], serde_json::json!([]), "{case}");
}

#[test]
fn every_form_gives_the_pendulum() {
    let folder = Folder::new();
    for case in std::fs::read_to_string(log("cases.tsv")).unwrap().lines().skip(1) {
        let cells: Vec<&str> = case.split('\t').collect();
        let flags = ["--position", "--input", "--time", "--dt"].into_iter().zip(&cells[1..]);
        let file = log(cells[0]);
        let mut arguments = vec![file.as_str()];
        arguments.extend(
            flags.filter(|(_, value)| !value.is_empty()).flat_map(|(flag, value)| [flag, value]),
        );
        assert_pendulum(&fit(&folder, &arguments), 383.0, cells[5].parse().unwrap(), case);
    }
}

#[test]
fn rows_that_were_changed_are_counted_and_stored() {
    let folder = Folder::new();
    for (file, count) in [
        ("serial-footer.csv", "1 row of text skipped, on line 802"),
        ("serial-cut-last-row.csv", "1 row dropped as cut short, on line 802"),
        ("out-of-order.csv", "40 rows moved"),
        ("every-step-twice.csv", "800 rows with a repeated position merged"),
        ("stamped-by-windows.csv", "800 rows taken as evenly spaced"),
    ] {
        let found = fit(
            &folder,
            &[&log(file), "--position", "angle", "--input", "torque", "--out", "m.json"],
        );
        assert!(found["notes"][0].as_str().unwrap().contains(count), "{}", found["notes"]);
        assert!(
            rhogap::Fit::load(folder.0.path().join("m.json")).unwrap().to_string().contains(count)
        );
    }
}

#[test]
fn formulas_spans_and_joined_files_reach_the_fit() {
    let (folder, clean) = (Folder::new(), std::fs::read_to_string(log("clean.csv")).unwrap());
    let rewrite = |name: &str, header: &str, line: fn(f64, f64, f64) -> String| {
        let rows = clean.lines().skip(1).map(|row| {
            let cells: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
            line(cells[0], cells[1], cells[2]) + "\n"
        });
        folder.write(name, &format!("{header}\n{}", rows.collect::<String>()));
    };
    rewrite("encoder.csv", "time,counts", |t, q, _| format!("{t},{}", q * 1e6));
    rewrite("drive.csv", "time_ms,current", |t, _, u| format!("{},{}", 1e3 * t + 1.0, -u / 30.0));
    let columns = [
        "--position",
        "angle=counts/1e6|angle",
        "--input",
        "-30*current|torque",
        "--time",
        "time|time_ms",
    ];
    let found = fit(
        &folder,
        &[&["encoder.csv", "drive.csv", &log("clean.csv"), "--span", "3.99:"], &columns[..]]
            .concat(),
    );
    assert_pendulum(&found, 2.0 * 283.0, 0.01, "two runs");
    assert_eq!(found["names"]["states"][1], "angle'");
}

#[test]
fn an_array_of_one_row_is_one_point() {
    let folder = Folder::new();
    fit(
        &folder,
        &[&log("clean.csv"), "--position", "angle", "--input", "torque", "--out", "m.json"],
    );
    std::fs::copy(log("one-point.npy"), folder.0.path().join("point.npy")).unwrap();
    let found = folder.json("predict m.json point.npy", 0);
    assert_eq!(found["mean_f"].as_array().unwrap().len(), 1);
    assert!((number(&found, "/mean_f/0") + 4.31).abs() < 0.03, "{found}");
}
