//! Published hardware logs, from the folder that `RHOGAP_DATA` names.

use std::path::Path;

use identify::{Clock, LogOptions, Prepared, Refusal, Run, prepare};
use logs::Table;

fn prepared(file: &str, position: &str, input: &str, period: Option<f64>) -> Prepared {
    let folder = std::env::var("RHOGAP_DATA").expect("RHOGAP_DATA names the folder of logs");
    let table = Table::read(Path::new(&folder).join(file)).unwrap();
    let clock = period.map_or_else(|| Clock::Stamps(table.seconds("time").unwrap()), Clock::Period);
    let [positions, inputs] =
        [position, input].map(|name| vec![table.column(name).unwrap().to_vec()]);
    let run = Run { name: "log".into(), clock, positions, inputs };
    prepare(&[run], &LogOptions::default()).unwrap().into_result().unwrap()
}

fn pendulum(name: &str) -> Prepared {
    prepared(&format!("dfki_pendulum/{name}.csv"), "position", "torque", None)
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn the_disk_matches_its_published_model_in_every_format() {
    let [csv, mat, npz] = ["csv", "mat", "npz"]
        .map(|format| prepared(&format!("unbalanced_disk/disk.{format}"), "th", "u", Some(0.025)));
    assert!(csv == mat && csv == npz);
    csv.screening.check().unwrap();
    assert!((1.25..1.75).contains(&(csv.delay_s * csv.rate_hz)));
    assert!((27.3..29.2).contains(&csv.screening.chains[0].gain[0]));
    assert!(csv.screening.chains[0].friction.is_some());
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn gravity_compensation_does_not_identify_g() {
    let verdict = pendulum("gravity_compensation").screening.check();
    assert!(matches!(verdict, Err(Refusal::NoExcitation { .. })));
}

#[test]
#[ignore = "needs RHOGAP_DATA"]
fn swing_ups_give_a_plausible_g_or_a_refusal() {
    for name in ["ddp", "energy_shaping"] {
        let screening = pendulum(name).screening;
        assert!(
            screening.check().is_err() || (2.0..7.0).contains(&screening.chains[0].gain[0]),
            "{name}"
        );
    }
}
