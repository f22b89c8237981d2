//! `identify` and `flc-controller` alone give the command's answers.

use flc_controller::{Model, Reference, TaskSettings, certify, unobserved};
use identify::{Clock, Data, LogOptions, Run, Samples, Settings, identify};

use super::{Folder, number, reason};
use crate::support::reference;

fn columns(csv: &str) -> impl Fn(std::ops::Range<usize>) -> Vec<f64> + use<> {
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = csv.lines().skip(1).map(cells).collect();
    move |range| rows.iter().flat_map(|row| &row[range.clone()]).copied().collect()
}

#[test]
fn the_certificate_for_a_log() {
    let folder = Folder::new();
    let demo = folder.json("demo", 0);
    let log = columns(&folder.read("rhogap-demo/pendulum-log.csv"));
    let (clock, positions, inputs) = (Clock::Stamps(log(0..1)), vec![log(1..2)], vec![log(2..3)]);
    let run = Run { name: "log".into(), clock, positions, inputs };
    let data = Data::from_runs(&[run], &LogOptions::default()).unwrap().into_result().unwrap();
    let identified = identify(&data, &Settings::default(), &unobserved).unwrap().into_result();
    let model = Model::identified(&identified.unwrap()).unwrap();
    let settings = TaskSettings {
        duration: Some(4.0),
        gain: vec![number(&demo, "/gain/0")],
        lambda: vec![number(&demo, "/lambda/0")],
        ..TaskSettings::new(Reference::Formulas(vec!["0.5*sin(pi*t)".into()]))
    };
    let certificate = certify(&model, &settings.task(&model).unwrap(), &unobserved).unwrap();
    assert_eq!(certificate.unwrap().error, ["/error/0", "/error/1"].map(|key| number(&demo, key)));
}

#[test]
fn the_refusal_for_a_table() {
    let (folder, csv) =
        (Folder::new(), std::fs::read_to_string(reference("gain_collapse.csv")).unwrap());
    folder.write("table.csv", &csv);
    let printed = folder.json("fit table.csv --state x1,x2 --input u --target y", 1);
    let table = columns(&csv);
    let (states, inputs, targets) = (table(0..2), table(2..3), table(3..4));
    let samples = Samples { chains: 1, state_count: 2, input_count: 1, states, inputs, targets };
    let outcome =
        identify(&Data::from_samples(samples, &[]).unwrap(), &Settings::default(), &unobserved);
    assert_eq!(outcome.unwrap().into_result().unwrap_err().to_string(), reason(&printed));
}
