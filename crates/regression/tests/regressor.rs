//! The regressor, against textbook formulas and against its own other routes.

use std::ops::ControlFlow;

use gp_core::{GpError, Posterior, Prior, Rows, Shape, Trend};
use kernels::{ControlAffineKernel, Kernel};
use numerics::dot;
use numerics::small::inverse;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use regression::{
    Assumption, BoxBand, Error, Hyperparameters, Noise, Options, Profile, Region, Regressor,
    StoredRegressor, draw, unobserved,
};

fn uniform(seed: u64, count: usize, size: f64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-size..size)).collect()
}

/// Rows with two features and two outputs.
fn rows(seed: u64, count: usize) -> (Vec<f64>, Vec<f64>) {
    let (x, noise) = (uniform(seed, 2 * count, 2.0), uniform(!seed, 2 * count, 0.1));
    let clean = x.chunks(2).flat_map(|x| [x[0].sin() * x[1], (2.0 * x[1]).cos()]);
    let y = clean.zip(noise).map(|(y, noise)| y + noise).collect();
    (x, y)
}

fn given(x: &[f64], y: &[f64]) -> Regressor {
    let known = Hyperparameters { signal_sd: 2.0, length_scale: vec![1.0, 3.0], noise_sd: 0.1 };
    Regressor::fit((x, 2), (y, 2), Options::given(known), &unobserved).unwrap()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// A model of f + g·u whose input stays near 1, so that it knows the sum far better than its parts.
fn confounded(profile: Profile) -> Posterior {
    let kernel = |sd| Kernel::new(profile, sd, vec![1.0]).unwrap();
    let prior = Prior::new(ControlAffineKernel::new(kernel(3.0), vec![kernel(1.0)]).unwrap(), 0.01);
    let u = uniform(2, 80, 0.001).iter().map(|u| 1.0 + u).collect();
    let rows = Rows::new(1, 1, uniform(1, 80, 2.0), u, uniform(3, 80, 0.01));
    Posterior::new(prior.unwrap(), rows.unwrap()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn moments_are_the_textbooks(seed: u64, count in 1..120usize) {
        let ((x, y), points) = (rows(seed, count), uniform(seed ^ 1, 10, 2.0));
        let k = |a: &[f64], b: &[f64]| 4.0 * (-0.5 * ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) / 9.0)).exp();
        let with_rows = |at: &[f64]| x.chunks(2).map(|row| k(row, at)).collect::<Vec<_>>();
        let mut gram: Vec<f64> = x.chunks(2).flat_map(with_rows).collect();
        gram.iter_mut().step_by(count + 1).for_each(|own| *own += 0.01);
        let inverse = inverse(count, &gram);
        let weights = |at: &[f64]| inverse.chunks(count).map(|row| dot(row, &with_rows(at))).collect::<Vec<_>>();
        let (mut means, mut matrix) = (Vec::new(), Vec::new());
        for a in points.chunks(2) {
            let weights = weights(a);
            means.extend([0, 1].map(|at| weights.iter().zip(y.chunks(2)).map(|(w, y)| w * y[at]).sum::<f64>()));
            matrix.extend(points.chunks(2).map(|b| k(a, b) - dot(&weights, &with_rows(b))));
        }
        let sds: Vec<f64> = matrix.iter().step_by(6).flat_map(|own| [(own + 0.01).sqrt(); 2]).collect();
        let model = given(&x, &y);
        prop_assert!(distance(&model.predict(&points)?, &means) < 1e-5);
        prop_assert!(distance(&model.covariances(&points, Noise::Excluded)?, &matrix.repeat(2)) < 1e-6);
        prop_assert!(distance(&model.deviations(&points, Noise::Included)?, &sds) < 1e-6);
    }

    #[test]
    fn batches_and_storage_change_nothing(seed: u64, last in 0..12usize) {
        let ((x, y), points, cut) = (rows(seed, 100), uniform(seed ^ 1, 40, 2.0), 2 * (100 - last));
        let grown = given(&x[..cut], &y[..cut]).with_rows(&x[cut..], &y[cut..], &unobserved)?;
        let stored: StoredRegressor = serde_json::from_str(&serde_json::to_string(&grown.store()?)?)?;
        for model in [grown, stored.restore()?] {
            prop_assert!(distance(&model.predict(&points)?, &given(&x, &y).predict(&points)?) < 1e-5);
        }
    }
}

#[test]
fn draws_have_the_joint_covariance_of_f_and_g() {
    const DRAWS: usize = 4000;
    for profile in [Profile::SquaredExponential, Profile::Matern32] {
        let posteriors = [confounded(profile)];
        let points: Vec<f64> = (0..40).map(|step| 0.1 * f64::from(step)).collect();
        let draws = draw(&posteriors, &points, DRAWS, 0, &unobserved).unwrap();
        assert!(
            distance(&draw(&posteriors, &points, 1, 0, &unobserved).unwrap(), &draws[..80]) < 1e-12
        );
        let (joint, at) =
            (posteriors[0].joint(&points).unwrap(), posteriors[0].predict(&points).unwrap());
        for (a, b, u) in [(5, 5, 1.0), (5, 6, 1.0), (5, 30, 0.0), (25, 39, -2.0)] {
            let away =
                |draw: &[f64], p: usize| draw[2 * p] + u * draw[2 * p + 1] - at.at(p).mean_at(&[u]);
            let found: f64 = draws.chunks(80).map(|draw| away(draw, a) * away(draw, b)).sum();
            let mut exact = [0.0; 80];
            joint.covariances(a, &[1.0, u], &mut exact).unwrap();
            let error = found / DRAWS as f64 - (exact[2 * b] + u * exact[2 * b + 1]);
            assert!(error.abs() < 0.08 * at.at(a).sd_at(&[u]) * at.at(b).sd_at(&[u]), "{a} {b}");
        }
    }
}

#[test]
fn a_covariance_matrix_of_several_tiles_has_the_joints_columns() {
    let points = uniform(4, 250, 3.0);
    for posterior in [Profile::SquaredExponential, Profile::Matern32].map(confounded) {
        let (joint, mut matrix) = (posterior.joint(&points).unwrap(), vec![0.0; 250 * 250]);
        posterior.covariance_matrix(&points, 1, &mut matrix).unwrap();
        for (point, found) in matrix.chunks(250).enumerate() {
            let mut both = [0.0; 500];
            joint.covariances(point, &[0.0, 1.0], &mut both).unwrap();
            assert!(distance(found, &both.chunks(2).map(|own| own[1]).collect::<Vec<_>>()) < 1e-10);
        }
    }
}

#[test]
fn a_band_says_what_it_ignores_and_where_it_extrapolates() {
    let ((x, y), length_scale) = (rows(0, 50), vec![1.0, 1e9]);
    let options = Options::given(Hyperparameters { signal_sd: 1.0, length_scale, noise_sd: 0.1 });
    let model = Regressor::fit((&x, 2), (&y, 2), options, &unobserved).unwrap();
    let band = model.band(&Region { low: vec![-2.0], high: vec![5.0, 2.0], delta: 0.01 }).unwrap();
    let expected =
        [Assumption::Flat { states: vec![1] }, Assumption::Extrapolated { states: vec![0] }];
    assert_eq!(band.assumptions()[3..], expected);
}

#[test]
fn a_band_allows_for_slopes_that_a_fit_ignored() {
    // Each of seven slopes is two standard errors, and they add up at a corner.
    let (count, length_scale) = (2000, [vec![0.5], vec![1e9; 7]].concat());
    let slope = 2.0 * 0.1 / (count as f64).sqrt();
    let truth = |x: &[f64]| (2.0 * x[0]).sin() + slope * 3f64.sqrt() * x[1..].iter().sum::<f64>();
    let (x, noise) = (uniform(0, 8 * count, 1.0), uniform(1, count, 0.1 * 3f64.sqrt()));
    let y = x.chunks(8).zip(noise).map(|(x, noise)| truth(x) + noise).collect();
    let prior =
        Prior::new(Kernel::new(Profile::default(), 1.0, length_scale).unwrap(), 0.1).unwrap();
    let mut posteriors = [Posterior::new(prior, Rows::new(8, 0, x, vec![], y).unwrap()).unwrap()];
    let region = Region { low: vec![-1.0], high: vec![1.0], delta: 0.01 };
    let corner = [0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
    for is_fitted in [false, true] {
        posteriors[0].set_fitted(is_fitted);
        let band = BoxBand::new(&posteriors, &region).unwrap().into_owned();
        assert_eq!(band.bounds(&corner, &[]).unwrap()[0].contains(truth(&corner)), is_fitted);
        let sloped = Assumption::Sloped { states: (1..8).collect() };
        assert_eq!(band.assumptions().contains(&sloped), is_fitted);
        assert!(band.outputs()[0].multiplier() < 8.0);
    }
}

#[test]
fn a_band_holds_draws_whose_steep_trends_it_leaves_out_of_its_slack() {
    let kernel = Kernel::new(Profile::default(), 1.0, vec![1.0, 1e9]).unwrap();
    let trend = Trend { component: 0, shape: Shape::Linear { state: 1, centre: 0.0 }, sd: 100.0 };
    let prior = Prior::new(kernel, 0.1).unwrap().with_trends(vec![trend]).unwrap();
    let rows = Rows::new(2, 0, uniform(0, 60, 1.0), vec![], uniform(1, 30, 0.1)).unwrap();
    let posteriors = [Posterior::new(prior, rows).unwrap()];
    let region = Region { low: vec![-1.0, -50.0], high: vec![1.0, 50.0], delta: 0.05 };
    let points: Vec<f64> =
        uniform(2, 600, 1.0).chunks(2).flat_map(|x| [x[0], 50.0 * x[1].powi(5)]).collect();
    let band = BoxBand::new(&posteriors, &region).unwrap();
    let bounds = band.bounds(&points, &[]).unwrap();
    let leaves = |draw: &&[f64]| draw.iter().zip(&bounds).any(|(own, bound)| !bound.contains(*own));
    let draws = draw(&posteriors, &points, 1000, 0, &unobserved).unwrap();
    assert!(draws.chunks(300).filter(leaves).count() <= 50 && band.outputs()[0].multiplier() < 5.5);
}

#[test]
fn a_band_holds_whole_draws_with_inputs_as_logged() {
    let posteriors = [confounded(Profile::SquaredExponential)];
    let region = Region { low: vec![-3.0], high: vec![3.0], delta: 0.01 };
    let band = BoxBand::new(&posteriors, &region).unwrap().with_inputs_counted_from(&[100.0]);
    let points = uniform(7, 300, 3.0);
    let (sums, parts) = (band.bounds(&points, &[101.0; 300]), band.component_bounds(&points));
    let (sums, parts) = (sums.unwrap(), parts.unwrap());
    for draw in draw(&posteriors, &points, 100, 0, &unobserved).unwrap().chunks(600) {
        for ((own, sum), parts) in draw.chunks(2).zip(&sums).zip(parts.chunks(2)) {
            assert!(sum.contains(own[0] + own[1]) && parts[1].contains(own[1]));
            assert!(parts[0].contains(own[0] - 100.0 * own[1]));
        }
    }
    assert!(band.bounds(&[0.0], &[101.0]).unwrap()[0].width() < 0.1);
    assert!(band.assumptions().contains(&Assumption::Known));
    assert!(band.bounds(&[0.0], &[]).is_err() && band.bounds(&[0.0], &[f64::NAN]).is_err());
    let outside = band.bounds(&[0.0, 3.5], &[0.0; 2]).unwrap_err().to_string();
    assert!(outside.contains("row 2") && outside.contains("3.5"), "{outside}");
}

#[test]
fn outputs_share_delta_and_a_fit_widens_the_band() {
    let (x, y) = rows(0, 120);
    let model = Regressor::fit((&x, 2), (&y, 2), Options::default(), &unobserved).unwrap();
    let band = model.band(&Region::default()).unwrap();
    let mut alone = [model.posteriors()[0].clone()];
    let widening = alone[0].prior().widening();
    alone[0].set_fitted(false);
    let known = BoxBand::new(&alone, &Region { delta: 0.005, ..Region::default() }).unwrap();
    let ratio = band.outputs()[0].multiplier() / known.outputs()[0].multiplier();
    assert!(widening > 1.0 && (ratio - widening).abs() < 1e-12);
    assert!(matches!(band.assumptions()[2], Assumption::Fitted { .. }));
    assert!(band.bounds(&x, &[]).is_ok());
    for (low, high) in [(vec![1.0], vec![0.0]), (vec![f64::NAN], vec![]), (vec![0.0; 3], vec![])] {
        assert!(model.band(&Region { low, high, delta: 0.01 }).is_err());
    }
}

#[test]
fn a_stream_is_fitted_again_when_its_rows_double() {
    let ((x, y), (unseen, truth)) = (rows(0, 128), rows(1, 200));
    let streamed = |refits| {
        let mut options = Options::default();
        options.refits = refits;
        let first = Regressor::fit((&x[..8], 2), (&y[..8], 2), options, &unobserved).unwrap();
        let batches = x.chunks(8).zip(y.chunks(8)).skip(1);
        let last = batches
            .fold(first.clone(), |model, (x, y)| model.with_rows(x, y, &unobserved).unwrap());
        assert_eq!(last.rows(), 128);
        assert_eq!(last.hyperparameters() == first.hyperparameters(), !refits);
        last.score(&unseen, &truth, &[]).unwrap()
    };
    assert!(streamed(true) > streamed(false).max(0.98));
}

#[test]
fn bad_requests_are_errors() {
    let fit = |x, y| Regressor::fit(x, y, Options::default(), &unobserved).map(drop);
    assert_eq!(fit((&[0.0], 1), (&[0.0], 1)), Err(Error::TooFewRows(1)));
    assert!(fit((&[0.0; 4], 0), (&[0.0; 4], 1)).is_err() && fit((&[0.0; 4], 1), (&[], 0)).is_err());
    assert!(
        fit((&[0.0; 34], 17), (&[0.0; 2], 1)).is_err()
            && fit((&[0.0; 4], 1), (&[0.0; 3], 1)).is_err()
    );
    let (x, y) = rows(0, 20);
    let model = given(&x, &y);
    assert!(
        model.predict(&[0.0]).is_err() && model.with_rows(&[0.0; 2], &[0.0], &unobserved).is_err()
    );
    assert!(model.draw(&x, usize::MAX, 0, &unobserved).is_err());
    assert!(model.covariances(&vec![0.0; 40_000], Noise::Excluded).is_err());
    assert_eq!(model.covariances(&[], Noise::Excluded), Ok(vec![]));
    assert_eq!(model.draw(&x, 1, 0, &|_| ControlFlow::Break(())), Err(GpError::Interrupted.into()));
}
