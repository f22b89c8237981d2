//! Code for an input that is a converter's counts.

use flc_controller::{ExportSettings, Model, Reference, TaskSettings, export, unobserved};
use identify::{Clock, Data, LogOptions, Run, Settings, identify};
use plants::{Hardware, RawLog, Recording, Rig};

use crate::compiled::Shadowed;

const IDLE: f64 = 32_768.0;
const COUNTS_PER_VOLT: f64 = 400.0;

#[test]
fn the_code_gives_its_inputs_as_they_were_logged() {
    let hardware = Hardware { delay: 0.002, resolution: 2e-4, noise_sd: 0.0 };
    let rig = Rig { hardware, ..Rig::default() };
    let recording = Recording { duration: 20.0, rms: 0.8, band_hz: 0.1..4.0, feedback: 0.0 };
    let RawLog { time, positions, mut inputs } = rig.record(&recording, 1).unwrap();
    inputs[0].iter_mut().for_each(|volts| *volts = IDLE + COUNTS_PER_VOLT * *volts);
    let run = Run { name: "log".into(), clock: Clock::Stamps(time), positions, inputs };
    let data = Data::from_runs(&[run], &LogOptions::default()).unwrap().into_result().unwrap();
    let fitted = identify(&data, &Settings::default(), &unobserved).unwrap().into_result().unwrap();
    let model = Model::identified(&fitted).unwrap();
    assert!(model.input_origin(0) > 0.9 * IDLE);

    let mut settings = TaskSettings::new(Reference::Formulas(vec!["0.2*sin(pi*t)".into()]));
    (settings.gain, settings.lambda) = (vec![25.0], vec![25.0]);
    (settings.duration, settings.rigid_below) = (Some(2.0), Some(5000.0));
    let task = settings.task(&model).unwrap();
    let exported = export(&model, &task, &ExportSettings::default(), &unobserved).unwrap();
    let certificate = exported.outcome.unwrap();
    let mut both = Shadowed::new(&exported.code.unwrap(), &model, &task, &certificate);
    let control = |position| {
        let [(of_code, _), (of_law, _)] = both.step(&[position]);
        assert!(certificate.input_range[0].contains(of_code[0]));
        assert!((of_code[0] - of_law[0]).abs() < 1.0, "{of_code:?} {of_law:?}");
        (of_code[0] - IDLE) / COUNTS_PER_VOLT
    };
    let watch = |t: f64, position: f64, _, _| {
        assert!((position - task.tracking.state(2, t)[0]).abs() <= certificate.error_at(t)[0]);
    };
    let start = task.tracking.state(2, 0.0);
    rig.run([start[0], start[1]], task.duration, 1, control, watch).unwrap();
    assert_eq!(both.raised, [0; 2]);
}
