//! Inputs that have broken other libraries.

use std::sync::Arc;

use gp_core::{
    FitOptions, GpError, Posterior, Prior, Rows, Solver, StoredPosterior, fit, unobserved,
};
use kernels::{Kernel, Profile};
use numerics::{Interval, StateFunction};

use crate::support::{distance, prior, random_points, random_rows};

const SE: Profile = Profile::SquaredExponential;

fn plain(length: f64, noise: f64, x: Vec<f64>, y: Vec<f64>) -> Result<Posterior, GpError> {
    Posterior::new(
        Prior::new(Kernel::new(SE, 1.0, vec![length])?, noise)?,
        Rows::new(1, 0, x, vec![], y)?,
    )
}

#[test]
fn a_nearly_singular_matrix_gives_positive_variances_and_reports_its_jitter() {
    let x: Vec<f64> = (0..50).map(|i| f64::from(i) / 49.0).collect();
    for (noise, jittered) in [(1e-4, false), (1e-8, true)] {
        let posterior = plain(10.0, noise, x.clone(), x.iter().map(|x| 0.1 * x).collect()).unwrap();
        assert_eq!(posterior.jitter() > 0.0, jittered);
        // Fifty rows can't pin a point down better than fifty repeats of it.
        assert!(
            posterior.predict(&x).unwrap().iter().all(|p| p.sd(0) >= 0.99 * noise / 50f64.sqrt())
        );
    }
}

#[test]
fn contradictory_rows_without_noise_are_named() {
    let error = plain(1.0, 0.0, vec![3.0, 1.0, 3.0], vec![0.0, 0.0, 1.0]).unwrap_err();
    assert_eq!(error, GpError::Contradiction { first: 0, second: 2 });
    let mut posterior = plain(1.0, 0.0, vec![3.0, 1.0], vec![0.0, 0.0]).unwrap();
    assert_eq!(
        posterior.add(&[1.0], &[], 2.0),
        Err(GpError::Contradiction { first: 1, second: 2 })
    );
}

#[test]
fn no_rows_give_the_prior_and_one_row_a_posterior() {
    let mut posterior = plain(1.0, 1.0, vec![], vec![]).unwrap();
    let at_zero = |posterior: &Posterior| {
        posterior.predict(&[0.0]).map(|p| (p.at(0).mean(0), p.at(0).covariance(0, 0))).unwrap()
    };
    let near = |(a, b): (f64, f64), (c, d): (f64, f64)| (a - c).abs() + (b - d).abs() < 1e-12;
    assert!(near(at_zero(&posterior), (0.0, 1.0)) && posterior.log_marginal_likelihood() == 0.0);
    posterior.add(&[0.0], &[], 3.0).unwrap();
    assert!(near(at_zero(&posterior), (1.5, 0.5)));
    posterior.remove(0).unwrap();
    assert!(near(at_zero(&posterior), (0.0, 1.0)) && posterior.predict(&[]).unwrap().is_empty());
}

#[test]
fn far_from_the_origin_is_the_same_as_near_it() {
    // Multiples of 2⁻⁷ survive the shift exactly.
    let x: Vec<f64> = (0..128).map(|i| f64::from(i) / 128.0).collect();
    let predict = |shift: f64| {
        let rows = Rows::new(
            1,
            0,
            x.iter().map(|x| x + shift).collect(),
            vec![],
            x.iter().map(|x| (5.0 * x).sin() + 0.1 * (1e4 * x).sin()).collect(),
        );
        fit(rows.unwrap(), &FitOptions::default(), &unobserved)
            .unwrap()
            .predict(&[0.25 + shift, 1.25 + shift])
            .unwrap()
    };
    assert!(
        distance(&predict(0.0), &predict(500.0)) < 1e-6
            && distance(&predict(0.0), &predict(1e9)) < 1e-6
    );
}

#[test]
fn values_that_are_not_finite_are_named_and_change_nothing() {
    let error =
        Rows::new(2, 0, vec![0.0, 0.0, 0.0, f64::INFINITY], vec![], vec![0.0; 2]).unwrap_err();
    assert!(error.to_string().starts_with("x: row 2, column 2 must be"));
    let mut posterior =
        Posterior::new(prior(SE, 1, 1, 1.0, 0.1, true), random_rows(9, 1, 1, 0.1, 0)).unwrap();
    let before = posterior.predict(&[0.5]).unwrap();
    assert!(
        posterior
            .add(&[0.0], &[f64::NAN], 0.0)
            .unwrap_err()
            .to_string()
            .starts_with("u: row 10, column 1")
    );
    assert!(
        posterior.add(&[0.0], &[0.0], f64::NAN).is_err()
            && posterior.add(&[], &[0.0], 0.0).is_err()
    );
    assert!(posterior.remove(9).is_err() && posterior.predict(&[f64::NAN]).is_err());
    assert_eq!(posterior.predict(&[0.5]).unwrap(), before);
}

#[test]
fn long_runs_of_updates_do_not_drift() {
    for (solver, held, cycles) in [
        (Solver::Automatic, 1000, 0),
        (Solver::Dense, 30, 100_000),
        (Solver::Automatic, 120, 100_000),
    ] {
        let (prior, rows) =
            (prior(SE, 1, 1, 1.5, 0.1, true), random_rows(held + cycles, 1, 1, 0.1, 3));
        let mut posterior =
            Posterior::with_solver(prior.clone(), rows.select(0..0), solver).unwrap();
        for (x, u, y) in rows.iter() {
            posterior.add(x, u, y).unwrap();
            if posterior.rows().len() > held {
                posterior.remove(0).unwrap();
            }
        }
        assert_eq!(posterior.rank().is_some(), solver == Solver::Automatic);
        let (batch, points) = (
            Posterior::with_solver(prior, rows.select(cycles..rows.len()), Solver::Dense).unwrap(),
            random_points(9, 1, 1.0),
        );
        assert!(
            distance(
                &posterior.predict_refined(&points).unwrap(),
                &batch.predict_refined(&points).unwrap()
            ) < 1e-8
        );
    }
}

#[derive(Debug)]
struct Steep;

impl StateFunction for Steep {
    fn value(&self, x: &[f64]) -> f64 {
        1000.0 * x[0].sin()
    }

    fn gradient(&self, x: &[f64], out: &mut [f64]) {
        out[0] = 1000.0 * x[0].cos();
    }

    fn range(&self, _: &[Interval]) -> Interval {
        Interval::ENTIRE
    }

    fn variation(&self, _: &[Interval], _: &[f64]) -> f64 {
        f64::INFINITY
    }
}

#[test]
fn gradients_include_the_prior_mean() {
    let prior = prior(SE, 1, 0, 1.0, 0.1, false).with_means(vec![Arc::new(Steep)]).unwrap();
    let posterior = Posterior::new(prior, random_rows(20, 1, 0, 0.1, 0)).unwrap();
    let p = posterior.predict(&[0.3 + 1e-5, 0.3 - 1e-5]).unwrap();
    assert!(
        (posterior.mean_gradients(&[0.3]).unwrap()[0] - (p.at(0).mean(0) - p.at(1).mean(0)) / 2e-5)
            .abs()
            < 1e-4
    );
    assert!(matches!(posterior.store(), Err(GpError::Mean { component: 0, .. })));
}

#[test]
fn a_stored_model_predicts_the_same_and_is_validated() {
    let posterior =
        Posterior::new(prior(SE, 2, 1, 3.0, 0.1, true), random_rows(400, 2, 1, 0.1, 0)).unwrap();
    let text = serde_json::to_string(&posterior.store().unwrap()).unwrap();
    let read =
        |text: &str| serde_json::from_str::<StoredPosterior>(text).map(StoredPosterior::restore);
    assert_eq!(
        read(&text).unwrap().unwrap().predict(&[0.1, 0.2]).unwrap(),
        posterior.predict(&[0.1, 0.2]).unwrap()
    );
    assert_eq!(
        read(&text.replace("\"format_version\":2", "\"format_version\":9")).unwrap().unwrap_err(),
        GpError::Version { found: 9, known: 2 }
    );
    assert!(read(&text.replace("\"states\":2", "\"states\":3")).is_err());
}
