//! A two-link arm: from a raw log of two angles and two torques to a certified controller.

#![expect(clippy::print_stdout, reason = "an example reports by printing")]

use plants::{Hardware, Multisine, Recorder, TwoLinkArm};
use rhogap::{Clock, Data, Fit, FitSettings, LogOptions, Reference, Run, TaskSettings, unobserved};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // On hardware, `Data::read_logs` takes the place of this simulated run.
    let shake = [Multisine::new(2.0, 0.1..3.0, 0), Multisine::new(1.0, 0.1..3.0, 1)];
    let torques =
        |t: f64, _: &[f64], u: &mut [f64]| u.copy_from_slice(&[shake[0].at(t), shake[1].at(t)]);
    let encoders = Hardware { resolution: 4e-4, ..Hardware::default() };
    let log = Recorder::new(3000, 0.01).log(&TwoLinkArm::default(), torques, encoders)?;
    let run = Run {
        name: "arm".into(),
        clock: Clock::Stamps(log.time),
        positions: log.positions,
        inputs: log.inputs,
    };

    let fit = Fit::new(
        &Data::from_runs(&[run], &LogOptions::default())?,
        &FitSettings::default(),
        &unobserved,
    )?;
    let task = TaskSettings {
        duration: Some(4.0),
        gain: vec![30.0],
        lambda: vec![15.0],
        // The log is too slow to show that, but the arm's maker knows.
        rigid_below: Some(100.0),
        ..TaskSettings::new(Reference::Formulas(vec!["0.4*sin(2*t)".into(), "0.5*cos(2*t)".into()]))
    };
    let verdict = fit.certify(&task, &unobserved)?;
    println!("{verdict}");
    if !verdict.is_certified() {
        return Err("the controller must not run".into());
    }

    let mut controller = fit.controller(&task)?;
    println!("The first torques are {:.3?}.", controller.step(&[0.0, 0.5])?);
    Ok(())
}

#[test]
fn it_is_certified() {
    main().unwrap();
}
