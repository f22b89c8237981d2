//! The default fit of rows without inputs.

use gp_core::{FitOptions, Guards, Posterior, Prior, Rows, Solver, fit, unobserved};
use kernels::Kernel;
use proptest::prelude::*;

use crate::support::{Textbook, random_rows};

/// Uniform states in [−1, 1], with normal noise on `truth`.
pub(crate) fn samples(
    count: usize,
    states: usize,
    noise: f64,
    seed: u64,
    truth: fn(&[f64]) -> f64,
) -> Rows {
    let base = random_rows(count, states, 1, 0.0, seed);
    let y = base.iter().map(|(x, draw, _)| truth(x) + noise * draw[0]).collect();
    Rows::new(states, 0, base.x().to_vec(), vec![], y).unwrap()
}

/// The root mean square distance from the mean of f to `truth`.
pub(crate) fn error(posterior: &Posterior, truth: fn(&[f64]) -> f64) -> f64 {
    let points = random_rows(500, posterior.prior().states(), 0, 0.0, 99);
    let predicted = posterior.predict(points.x()).unwrap();
    let misses = points.iter().zip(predicted.iter()).map(|((x, ..), at)| at.mean(0) - truth(x));
    (misses.map(|miss| miss * miss).sum::<f64>() / 500.0).sqrt()
}

pub(crate) fn wave(x: &[f64]) -> f64 {
    (2.5 * x[0]).sin() * (1.5 * x[1]).cos()
}

fn fitted(rows: Rows) -> Posterior {
    fit(rows, &FitOptions::default(), &unobserved).unwrap()
}

#[test]
fn states_that_do_not_matter_cost_little() {
    let all = samples(400, 10, 0.05, 1, wave);
    let two = all.iter().flat_map(|(x, ..)| [x[0], x[1]]).collect();
    let told = error(&fitted(Rows::new(2, 0, two, vec![], all.y().to_vec()).unwrap()), wave);
    let found = error(&fitted(all), wave);
    assert!(found < 1.5 * told && found < 0.025, "{found} against {told}");
}

#[test]
fn no_nearby_hyperparameters_are_likelier_by_the_textbook() {
    let rows = samples(120, 4, 0.1, 2, wave);
    let posterior = fitted(rows.clone());
    let (prior, kernel) = (posterior.prior(), posterior.prior().kernel().f());
    let best = Textbook::new(prior, &rows).log_likelihood();
    for (place, factor) in (0..6).flat_map(|place| [(place, 0.8), (place, 1.25)]) {
        let mut sizes = [kernel.lengthscales(), &[kernel.sd(), prior.noise_sd()]].concat();
        sizes[place] *= factor;
        let kernel = Kernel::new(kernel.profile(), sizes[4], sizes[..4].to_vec()).unwrap();
        let other = Prior::new(kernel, sizes[5]).unwrap().with_means(prior.means().to_vec());
        assert!(Textbook::new(&other.unwrap(), &rows).log_likelihood() < best + 2e-3, "{place}");
    }
}

#[test]
fn a_ripple_on_a_large_smooth_function_is_found() {
    let truth = |x: &[f64]| 3.0 * x[0] * x[0] + 0.2 * (14.0 * x[1]).sin();
    assert!(error(&fitted(samples(400, 4, 0.04, 3, truth)), truth) < 0.04);
}

#[test]
fn exact_targets_are_interpolated_closely() {
    assert!(error(&fitted(samples(250, 5, 0.0, 4, wave)), wave) < 1e-3);
}

#[test]
fn a_state_that_only_many_rows_can_show_is_kept_and_the_others_are_not() {
    let truth = |x: &[f64]| wave(x) + 0.012 * x[2];
    let posterior = fitted(samples(40_000, 5, 0.2, 5, truth));
    let scales = posterior.prior().kernel().f().lengthscales();
    assert!(scales[2] < 1e4 && scales[3] > 1e8 && scales[4] > 1e8, "{scales:?}");
}

#[test]
fn degenerate_rows_give_a_finite_fit_that_is_not_certain() {
    for (count, value) in [(2, 0.0), (3, 7.0), (60, -1e50), (700, 0.1)] {
        for spread in [0.0, 1.0] {
            let x = random_rows(count, 3, 0, 0.0, 6).x().iter().map(|x| spread * x).collect();
            let posterior = fitted(Rows::new(3, 0, x, vec![], vec![value; count]).unwrap());
            let predicted = posterior.predict(&[0.1, 0.2, 0.3]).unwrap();
            assert!((predicted.at(0).mean(0) - value).abs() <= 1e-6 * value.abs());
            assert!(predicted.at(0).sd(0) > 0.0 && posterior.prior().widening() >= 1.0);
        }
    }
    // Pure noise leaves the level as uncertain as the mean of so many rows is.
    let noise = fitted(samples(100, 1, 1.0, 7, |_| 0.0));
    assert!(noise.predict(&[0.0]).unwrap().at(0).sd(0) > 0.05);
}

#[test]
fn the_noise_keeps_its_floor_and_a_period_is_followed() {
    let options = FitOptions::guarded(Guards::default().with_noise_floor(0.1))
        .with_periods(vec![Some(1.0), None]);
    let rows = samples(200, 2, 0.01, 8, |x| (std::f64::consts::TAU * x[0]).sin());
    let posterior = fit(rows.clone(), &options, &unobserved).unwrap();
    assert!(posterior.prior().noise_sd() > 0.0999);
    let exact = Posterior::with_solver(posterior.prior().clone(), rows, Solver::Dense).unwrap();
    assert!((exact.predict(&[7.25, 0.0]).unwrap().at(0).mean(0) - 1.0).abs() < 0.03);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(6))]

    #[test]
    fn units_and_offsets_change_no_result(seed in any::<u64>(), logs in [-8.0..8.0f64, -8.0..8.0, -8.0..8.0, -8.0..8.0]) {
        let (units, rows) = (logs.map(f64::exp), samples(150, 3, 0.1, seed, wave));
        let scaled = |x: &[f64]| x.iter().zip(units[..3].iter().cycle()).map(|(x, unit)| (x + 5.0) * unit).collect::<Vec<_>>();
        let y = rows.y().iter().map(|y| (y - 100.0) * units[3]).collect();
        let other = fitted(Rows::new(3, 0, scaled(rows.x()), vec![], y).unwrap()).predict(&scaled(&[0.3, 0.9, 0.0])).unwrap();
        let original = fitted(rows).predict(&[0.3, 0.9, 0.0]).unwrap();
        prop_assert!((other.at(0).mean(0) / units[3] + 100.0 - original.at(0).mean(0)).abs() < 1e-3);
    }
}
