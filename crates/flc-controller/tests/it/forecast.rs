//! The forecast against the same controller, run one plant at a time.

use std::ops::ControlFlow;
use std::sync::Mutex;

use flc_controller::{ControlError, Sampling, Task, certify, forecast, tune, unobserved};
use kernels::Profile;
use numerics::quantile;
use rayon::prelude::*;

use crate::soundness::sine_model;
use crate::support::{PosteriorDraw, hostile_run, task};

#[test]
fn its_median_is_that_of_exact_posterior_plants() {
    let model = sine_model(2, 4.0, Profile::SquaredExponential).1;
    let delayed =
        task(&["0.2 + sin(t)"], 8.0, 4.0, 3.0, Sampling::Sampled { rate: 50.0, delay: 0.013 });
    let observed = Task { observer: vec![30.0], sensor_error: vec![0.0], ..delayed.clone() };
    for task in [Task { sampling: Sampling::Continuous, ..delayed.clone() }, delayed, observed] {
        let found = forecast(&model, &task, &unobserved).unwrap().unwrap();
        let run =
            |seed| hostile_run(&PosteriorDraw::new(&model, seed), &model, &task, &[]).max_error;
        let exact: Vec<Vec<f64>> = (0..120).into_par_iter().map(run).collect();
        for state in 0..2 {
            let median = quantile(exact.iter().map(|errors| errors[state]), 0.5);
            assert!(
                (found.median_error[state] / median - 1.0).abs() < 0.15,
                "{:?}, {median}",
                found.median_error
            );
            assert!(found.error[state] > quantile(exact.iter().map(|errors| errors[state]), 0.9));
        }
        assert_eq!((found.runs, found.diverged, found.saturated), (299, 0.0, 0.0));
    }
}

#[test]
fn a_seed_fixes_it_on_any_number_of_threads() {
    let model = sine_model(2, 4.0, Profile::SquaredExponential).1;
    let sampled = task(&["sin(t)"], 8.0, 4.0, 1.0, Sampling::Sampled { rate: 50.0, delay: 0.013 });
    let on = |threads: usize, seed: u64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| forecast(&model, &Task { seed, ..sampled.clone() }, &unobserved).unwrap())
    };
    assert!(on(1, 0) == on(3, 0) && on(1, 0) != on(1, 1));
}

#[test]
fn progress_rises_in_small_steps_and_any_report_can_stop_the_work() {
    let model = sine_model(2, 4.0, Profile::SquaredExponential).1;
    let sampled =
        task(&["sin(t)"], 8.0, 4.0, 1.0, Sampling::Sampled { rate: 2000.0, delay: 0.003 });
    let task = Task { tolerance: vec![0.01], ..sampled };
    let shares = Mutex::new(vec![0.0]);
    let watch = |share| {
        shares.lock().unwrap().push(share);
        ControlFlow::Continue(())
    };
    certify(&model, &task, &watch).unwrap().ok();
    let shares = shares.into_inner().unwrap();
    assert!(shares.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.1 && pair[1] < 1.0));
    for limit in [0.1, 0.3, 0.5] {
        let stop =
            |share| if share > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        assert_eq!(certify(&model, &task, &stop).err(), Some(ControlError::Interrupted));
        assert_eq!(
            tune(&model, &task, None, &|share| stop(2.0 * share)).err(),
            Some(ControlError::Interrupted)
        );
    }
}
