//! Logging faults are named by their file and line.

use plants::{Recording, Rig};

use super::Folder;

#[test]
fn a_wild_value_is_named_by_its_line_below_a_title_and_empty_rows() {
    let recording = Recording { duration: 15.0, rms: 0.5, band_hz: 0.1..4.0, feedback: 0.0 };
    let log = Rig::default().record(&recording, 1).unwrap();
    let mut lines = vec!["Bench test".to_owned(), "time,angle,torque".to_owned()];
    for (row, time) in log.time.iter().enumerate() {
        let angle = log.positions[0][row] + if row == 1000 { 0.3 } else { 0.0 };
        lines.push(format!("{time},{angle},{}", log.inputs[0][row]));
        lines.extend((row == 500).then(String::new));
    }
    let folder = Folder::new();
    folder.write("log.csv", &lines.join("\n"));
    let said =
        folder.run("fit log.csv --position angle --input torque=2*torque --report fit.html").stdout;
    // The title, the header and the empty row come before the row that has index 1000.
    let fault = "log.csv, line 1004: angle has a wild value";
    assert!(said.contains(fault) && said.matches("Fault:").count() == 1, "{said}");
    assert!(folder.read("fit.html").contains(fault));
}
