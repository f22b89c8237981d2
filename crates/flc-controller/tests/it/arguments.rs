//! Lists of the wrong length and indices out of range give errors, never numbers or panics.

use flc_controller::{
    Controller, GapSettings, Gaps, Learning, OnlineController, Sampling, Scenario, Survey, Task,
    certify, forecast, propose, simulate, tune, unobserved,
};
use plants::FnPlant;
use proptest::prelude::*;

use crate::support::{exact_model, task, verdict};

fn good() -> Task {
    let task = task(&["sin(t)"], 8.0, 4.0, 0.2, Sampling::Sampled { rate: 100.0, delay: 0.0 });
    Task { tolerance: vec![1.0], input_limit: vec![50.0.into()], ..task }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_task_with_a_list_of_the_wrong_length_is_an_error(field in 0..9usize, length in 3..6usize) {
        let (model, mut task, values) = (exact_model(2, "-x1", 2.0), good(), vec![0.1; length]);
        match field {
            0 => task.observer = values,
            1 => task.disturbance = values,
            2 => task.initial_error = values,
            3 => task.state_error = values,
            4 => task.sensor_error = values,
            5 => task.tolerance = values,
            6 => task.input_limit = vec![1.0.into(); length],
            7 => task.tracking.references = vec![task.tracking.references[0].clone(); length],
            _ => task.tracking.references.clear(),
        }
        prop_assert!(certify(&model, &task, &unobserved).is_err());
        prop_assert!(tune(&model, &task, None, &unobserved).is_err());
        prop_assert!(forecast(&model, &task, &unobserved).is_err());
        prop_assert!(propose(&model, &task, &Survey::default(), 1).is_err());
        prop_assert!(Gaps::new(&model, &task, GapSettings::default()).is_err());
        prop_assert!(Controller::for_task(&model, &task).is_err());
    }

    #[test]
    fn so_is_a_state_or_a_row_that_does_not_fit(length in 0..6usize, t in prop::num::f64::ANY) {
        let (model, task, values) = (exact_model(2, "-x1", 2.0), good(), vec![0.1; length]);
        let observed = Task { observer: vec![20.0], ..task.clone() };
        let mut controller = Controller::new(&model, task.tracking.clone()).unwrap();
        prop_assert_eq!(controller.input(0.0, &values).is_ok(), length == 2);
        prop_assert!(controller.input(t, &[0.0; 2]).ok().is_none_or(|inputs| inputs[0].is_finite()));
        prop_assert_eq!(Controller::for_task(&model, &observed).unwrap().step(&values).is_ok(), length == 1);
        prop_assert_eq!(tune(&model, &task, Some(&values), &unobserved).is_ok(), length == 1);
        prop_assert!(model.subset(&[length]).is_err());

        let plant = FnPlant::new(2, |x: &[f64]| -x[0], |_: &[f64]| 2.0);
        let start = Scenario { initial_error: values.clone(), ..Scenario::new(0.01, task.sampling) };
        prop_assert_eq!(simulate(&plant, &mut controller, &start).is_ok(), length == 0 || length == 2);
        let rounded = Scenario { resolution: values.clone(), ..Scenario::new(0.01, task.sampling) };
        prop_assert_eq!(simulate(&plant, &mut controller, &rounded).is_ok(), length <= 1);

        let online = |learning| OnlineController::new(model.clone(), task.tracking.clone(), learning);
        prop_assert_eq!(online(Learning::new(values.clone(), 1.0)).is_ok(), length == 1);
        let mut online = online(Learning::new(vec![0.1], 1.0)).unwrap();
        prop_assert_eq!(online.input(0.0, &values).is_ok(), length == 2);
        prop_assert_eq!(online.learn(&values, &[0.0], &[0.0]).is_ok(), length == 2);
        prop_assert_eq!(online.learn(&[0.0; 2], &values, &[0.0]).is_ok(), length == 1);

        let mut certificate = verdict(&model, &task).unwrap();
        prop_assert!(certificate.is_consistent() && certificate.error_at(t).len() == 2);
        certificate.tube.errors.truncate(length);
        prop_assert!(!certificate.is_consistent() && certificate.error_at(t).len() <= 2);
    }
}
