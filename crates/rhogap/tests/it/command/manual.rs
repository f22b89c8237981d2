//! The manual's commands do what it says.

use plants::{Multisine, Pendulum, Recorder};

use super::{Folder, number};

/// Runs the page's commands in order. One that ends in `# exits 1` must give the answer no.
fn run_page(folder: &Folder, name: &str) {
    let page = std::fs::read_to_string(format!("{}/../../{name}", env!("CARGO_MANIFEST_DIR")));
    run_commands(folder, &page.unwrap());
}

/// The same for a page's text.
pub(super) fn run_commands(folder: &Folder, page: &str) {
    let page = page.replace("\r", "").replace("\\\n", "");
    let lines: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("rhogap ")).collect();
    assert!(!lines.is_empty());
    for line in lines {
        let (line, comment) = line.split_once('#').unwrap_or((line, ""));
        // The odd pieces are the quoted ones.
        let pieces = line.split('\'').enumerate();
        let words = pieces.flat_map(|(index, piece)| {
            if index % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
        });
        let output = folder.command("").args(words).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some((comment.trim() == "exits 1").into()),
            "{line}\n{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}

/// A shaken pendulum at 200 Hz, with every column that the pages name. A second is `tick` long.
fn pendulum_log(seed: u64, tick: f64) -> String {
    let torque = Multisine::new(0.7, 0.1..6.0, seed);
    let recorder = Recorder { seed, ..Recorder::new(6000, 0.005) };
    let table = recorder.table(&Pendulum::default(), |t, _, u| u[0] = torque.at(t), 0.1).unwrap();
    let row = |row: usize| {
        let (time, x) = (tick * row as f64 / 200.0, &table.x[2 * row..]);
        format!("{time},{},{},{},{},{}\n", x[0], x[1], table.u[row], table.y[row], row / 600)
    };
    "time,angle,speed,torque,acceleration,run\n".to_owned()
        + &(0..6000).map(row).collect::<String>()
}

fn folder_of_logs() -> Folder {
    let folder = Folder::new();
    for (seed, name) in (0..).zip(["log.csv", "run1.csv", "run2.csv", "table.csv", "points.csv"]) {
        folder.write(name, &pendulum_log(seed, 1.0));
    }
    folder
}

#[test]
fn the_walkthrough_runs() {
    run_page(&Folder::new(), "docs/walkthrough.md");
}

#[test]
fn the_readme_runs() {
    run_page(&folder_of_logs(), "README.md");
}

#[test]
fn the_command_reference_runs() {
    run_page(&folder_of_logs(), "docs/command.md");
}

#[test]
fn the_page_on_learned_ldms_runs() {
    run_page(&folder_of_logs(), "docs/learned-ldm.md");
}

#[test]
fn the_page_on_arms_runs() {
    let folder = super::arm::folder();
    run_page(&folder, "docs/arms.md");
}

#[test]
fn a_clock_of_bare_milliseconds_is_doubted_until_its_unit_is_given() {
    let folder = Folder::new();
    folder.write("log.csv", &pendulum_log(0, 1000.0));
    let fit = "fit log.csv --position angle --input torque";
    assert!(folder.json(fit, 0)["warnings"][0].as_str().unwrap().contains("`time [ms]`"));
    let told = folder.json(&format!("{fit} --time time[ms]"), 0);
    assert!(told["warnings"][0].is_null() && (number(&told, "/rate_hz") - 200.0).abs() < 1e-6);
}
