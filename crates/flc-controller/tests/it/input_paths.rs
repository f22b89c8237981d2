//! Certificates for inputs that lag, that are far from zero, or whose delay the log doesn't show.

use flc_controller::{
    Cause, Controller, InputLimit, Model, Reference, Survey, Task, TaskSettings, propose,
};
use plants::{RawLog, Recording, Rig};

use crate::machines::{data_of, fitted_to, following, rig};
use crate::support::verdict;

const REFERENCE: &str = "0.2*sin(pi*t)";

fn log(rig: &Rig) -> RawLog {
    let recording = Recording { duration: 30.0, rms: 0.8, band_hz: 0.1..4.0, feedback: 0.0 };
    rig.record(&recording, 1).unwrap()
}

fn stiff(model: &Model, gain: f64) -> Task {
    Task { rigid_below: Some(5000.0), ..following(model, REFERENCE, gain, gain) }
}

/// The rig's largest share of the bound on its position, when its actuator takes the input less `offset`.
fn share_of_bound(rig: &Rig, model: &Model, task: &Task, offset: f64) -> f64 {
    let certificate = verdict(model, task).unwrap_or_else(|refusal| panic!("{refusal}"));
    let (mut controller, mut largest) = (Controller::for_task(model, task).unwrap(), 0.0_f64);
    let control = |position| {
        let input = controller.step(&[position]).unwrap()[0];
        assert!(certificate.input_range[0].contains(input));
        input - offset
    };
    let watch = |t: f64, position: f64, _, _| {
        let error = position - task.tracking.state(2, t)[0];
        largest = largest.max(error.abs() / certificate.error_at(t)[0]);
    };
    let start = task.tracking.state(2, 0.0);
    rig.run([start[0], start[1]], task.duration, 1, control, watch).unwrap();
    largest
}

#[test]
fn a_lag_is_certified_as_a_state_and_refused_as_a_disturbance() {
    let rig = Rig { lag: Some(0.1), ..rig(200.0, 0.002, 65_536.0) };
    let data = data_of([log(&rig)]);
    let raised = fitted_to(&data);
    assert_eq!(raised.order(), 3);
    assert!(share_of_bound(&rig, &raised, &stiff(&raised, 25.0), 0.0) < 1.0);

    let kept = fitted_to(&data.at_given_order());
    let task = stiff(&kept, 10.0);
    assert_eq!(verdict(&kept, &task).unwrap_err().cause, Cause::MissingState { chain: 0 });
    let stated = verdict(&kept, &Task { disturbance: vec![1.0], ..task });
    assert!(!stated.is_err_and(|refusal| matches!(refusal.cause, Cause::MissingState { .. })));
}

#[test]
fn inputs_are_given_as_they_were_logged_whatever_their_offset() {
    let rig = rig(200.0, 0.002, 16_384.0);
    let [plain, counts] = [0.0, 32_768.0].map(|offset| {
        let mut log = log(&rig);
        log.inputs[0].iter_mut().for_each(|input| *input += offset);
        let model = fitted_to(&data_of([log]));
        let limit = InputLimit { low: offset - 3.0, high: offset + 3.0 };
        let task = Task { input_limit: vec![limit], ..stiff(&model, 25.0) };
        assert!(share_of_bound(&rig, &model, &task, offset) < 1.0);
        let advised = propose(&model, &task, &Survey::default(), 8).unwrap();
        assert!(advised.iter().all(|row| (row.input[0] - offset).abs() < 3.001));
        verdict(&model, &task).unwrap().error[0]
    });
    assert!((counts / plain - 1.0).abs() < 0.05, "{plain} {counts}");
}

#[test]
fn a_delay_that_the_log_does_not_show_must_be_stated() {
    let mut log = log(&rig(100.0, 0.002, 16_384.0));
    log.inputs[0].rotate_right(4);
    let model = fitted_to(&data_of([log]));
    let mut settings = TaskSettings::new(Reference::Formulas(vec![REFERENCE.into()]));
    (settings.duration, settings.gain, settings.lambda) = (Some(2.0), vec![10.0], vec![10.0]);
    assert!(settings.task(&model).unwrap_err().to_string().starts_with("delay"));
    assert!(TaskSettings { delay: Some(0.002), ..settings }.task(&model).is_ok());
}
