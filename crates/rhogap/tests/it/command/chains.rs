//! Several inputs and wrapped angles, through every command.

use std::f64::consts::{PI, TAU};

use numerics::Plant;
use plants::{Hardware, Multisine, Recorder, Truth};

use super::{Folder, number};

/// Two rotors that turn freely. Each input drives mostly the other's, one of them backwards.
struct Crossed;

impl Plant for Crossed {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        out[0] = -2.0 * x[0].sin() - x[1] + 2.0 * u[0] - (6.0 + 0.5 * x[0].cos()) * u[1];
        out[1] = -1.5 * x[3] + 8.0 * u[0] + 1.0 * u[1];
    }
}

#[test]
fn a_coupled_plant_with_wrapped_angles_goes_through_every_command() {
    let signals = [1, 2].map(|seed| Multisine::new(0.8, 0.05..1.5, seed));
    let policy =
        |t: f64, _: &[f64], u: &mut [f64]| u.copy_from_slice(&[0, 1].map(|j| signals[j].at(t)));
    let hardware = Hardware { delay: 0.01, resolution: TAU / 4096.0, noise_sd: 0.0 };
    let log = Recorder { max_step: 0.01, ..Recorder::new(2000, 0.03) }
        .log(&Crossed, policy, hardware)
        .unwrap();
    assert!(log.positions.iter().all(|angles| angles.iter().any(|angle| angle.abs() > PI)));
    let row = |row: usize| {
        let [q1, q2] = [0, 1].map(|chain| (log.positions[chain][row] + PI).rem_euclid(TAU) - PI);
        format!("{},{q1},{q2},{},{}\n", log.time[row], log.inputs[0][row], log.inputs[1][row])
    };
    let folder = Folder::new();
    folder.write("log.csv", &format!("t,q1,q2,u1,u2\n{}", (0..2000).map(row).collect::<String>()));
    let fitted = folder.json("fit log.csv --position q1,q2 --input u1,u2 --out model.json", 0);
    assert_eq!(number(&fitted, "/periods/2"), TAU);

    folder.write(
        "points.csv",
        &format!("x1,x2,x3,x4\n0.5,1,-1,0\n{},1,{},0\n", 0.5 + TAU, -1.0 - TAU),
    );
    let predicted = folder.json("predict model.json points.csv", 0);
    for (entry, truth) in Crossed.g(&[0.5, 1.0, -1.0, 0.0]).into_iter().enumerate() {
        let at = |kind: &str, point: usize| {
            number(&predicted, &format!("/{kind}_g_{}_{}/{point}", 1 + entry / 2, 1 + entry % 2))
        };
        assert!(
            (at("mean", 0) - truth).abs() < 3.0 * at("sd", 0) && at("sd", 0) < 0.2,
            "{truth}: {} ± {}",
            at("mean", 0),
            at("sd", 0)
        );
        assert!((at("mean", 0) - at("mean", 1)).abs() < 1e-8);
    }

    let task =
        "model.json --reference 3+0.5*sin(t) --reference t --duration 1 --rate 500 --bound union";
    let gains = "--gain 20 --lambda 10";
    let certified = folder.json(&format!("certify {task} {gains}"), 0);
    let plant = "--f -2*sin(x1)-x2 --f -1.5*x4 --g 2 --g -6-0.5*cos(x1) --g 8 --g 1";
    let simulated = folder.json(&format!("simulate {task} {gains} {plant} --step 0.002"), 0);
    assert!(
        (0..4)
            .map(|state| format!("/error/{state}"))
            .all(|error| number(&simulated, &error) < number(&certified, &error))
    );
    assert!(number(&folder.json(&format!("tune {task} --tolerance 0.1"), 0), "/error/2") <= 0.1);
    assert_eq!(
        folder.json(&format!("gaps {task} {gains}"), 0)["functions"].as_array().unwrap().len(),
        6
    );
    let advised = folder.json(&format!("advise {task} {gains} --input-limit 3 --rows 8"), 0);
    assert!(number(&advised, "/rows/7/input/1").abs() <= 3.0);
    assert_eq!(
        folder.json(&format!("select {task} {gains} --rows 100"), 0)["rows"]
            .as_array()
            .unwrap()
            .len(),
        100
    );
}
