//! Invariants of the posterior.

use gp_core::{Posterior, Prior, Rows, Solver};
use kernels::{ControlAffineKernel, Kernel};
use proptest::prelude::*;

use crate::support::{Textbook, any_model, distance, random_points, smooth_model};

fn both_kinds() -> impl Strategy<Value = (Prior, Rows)> {
    prop_oneof![3 => any_model(), 1 => smooth_model()]
}

/// The prior with one hyperparameter, in the order of the likelihood's gradient, multiplied by e^step.
fn nudged(prior: &Prior, parameter: usize, step: f64) -> Prior {
    let mut index = 0..;
    let mut nudge =
        |value: f64| if index.next() == Some(parameter) { value * step.exp() } else { value };
    let kernels = prior.kernel().components().iter();
    let mut kernels: Vec<Kernel> = kernels
        .map(|k| {
            Kernel::new(
                k.profile(),
                nudge(k.sd()),
                k.lengthscales().iter().map(|&l| nudge(l)).collect(),
            )
            .unwrap()
        })
        .collect();
    let nudged = Prior::new(
        ControlAffineKernel::new(kernels.remove(0), kernels).unwrap(),
        nudge(prior.noise_sd()),
    )
    .unwrap();
    nudged.with_trends(prior.trends().to_vec()).unwrap().with_means(prior.means().to_vec()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn every_path_equals_the_textbook((prior, rows) in any_model()) {
        let (textbook, components) = (Textbook::new(&prior, &rows), prior.components());
        let posterior = Posterior::new(prior.clone(), rows.clone()).unwrap();
        prop_assert!((posterior.log_marginal_likelihood() - textbook.log_likelihood()).abs() < 1e-6);
        let points = random_points(5, prior.states(), 1.5);
        let (mut workspace, mut means) = (posterior.workspace(), vec![0.0; components]);
        for (x, in_batch) in points.chunks(prior.states()).zip(posterior.predict(&points).unwrap().iter()) {
            posterior.means(x, &mut means).unwrap();
            for p in [in_batch, posterior.predict_into(x, &mut workspace).unwrap()] {
                for (c, mean) in means.iter().enumerate() {
                    prop_assert!((p.mean(c) - textbook.mean(x, c)).abs() < 1e-7 && (p.mean(c) - mean).abs() < 1e-9);
                    for d in 0..components {
                        prop_assert!((p.covariance(c, d) - textbook.covariance((x, c), (x, d))).abs() < 1e-7);
                    }
                }
            }
        }
    }

    #[test]
    fn covariances_between_points_equal_the_textbook((prior, rows) in both_kinds()) {
        prop_assume!(rows.len() < 300 && prior.noise_sd() > 0.05);
        let (textbook, components, states) = (Textbook::new(&prior, &rows), prior.components(), prior.states());
        let posterior = Posterior::new(prior.clone(), rows.clone()).unwrap();
        let (points, weights) = (random_points(250, states, 1.2), &[1.0, -0.5, 2.0][..components]);
        let mut found = vec![0.0; 250 * components];
        posterior.joint(&points).unwrap().covariances(245, weights, &mut found).unwrap();
        for index in (0..found.len()).step_by(49) {
            let other = (&points[index / components * states..][..states], index % components);
            let expected: f64 = (0..components).map(|c| weights[c] * textbook.covariance((&points[245 * states..][..states], c), other)).sum();
            prop_assert!((found[index] - expected).abs() < 1e-5, "{} {expected}", found[index]);
        }
    }

    #[test]
    fn reduced_rank_agrees_with_dense_inside_and_outside_the_data((prior, rows) in smooth_model()) {
        let reduced = Posterior::new(prior.clone(), rows.clone()).unwrap();
        let dense = Posterior::with_solver(prior.clone(), rows, Solver::Dense).unwrap();
        prop_assert!(reduced.rank().is_some());
        prop_assert!((reduced.log_marginal_likelihood() / dense.log_marginal_likelihood() - 1.0).abs() < 1e-6);
        let points = [1.0, 4.0, 20.0].map(|reach| random_points(30, prior.states(), reach)).concat();
        let (exact, refined, as_is) = (dense.predict(&points).unwrap(), reduced.predict_refined(&points).unwrap(), reduced.predict(&points).unwrap());
        for ((exact, refined), as_is) in exact.iter().zip(refined.iter()).zip(as_is.iter()) {
            for (c, kernel) in prior.kernel().components().iter().enumerate() {
                prop_assert!((refined.mean(c) - exact.mean(c)).abs() < 1e-6 * kernel.sd());
                prop_assert!((refined.sd(c) - exact.sd(c)).abs() < 1e-6 * kernel.sd());
                prop_assert!((as_is.mean(c) - exact.mean(c)).abs() <= as_is.mean_errors()[c]);
                prop_assert!(exact.sd(c) <= reduced.error_bound().sd_factor * as_is.sd(c));
            }
        }
    }

    #[test]
    fn incremental_equals_batch((prior, rows) in both_kinds(), removed in any::<prop::sample::Index>()) {
        let mut posterior = Posterior::new(prior.clone(), rows.select(0..rows.len() * 3 / 4)).unwrap();
        for (x, u, y) in rows.iter().skip(rows.len() * 3 / 4) {
            posterior.add(x, u, y).unwrap();
        }
        let removed = removed.index(rows.len());
        posterior.remove(removed).unwrap();
        let batch = Posterior::with_solver(prior.clone(), rows.select((0..rows.len()).filter(|&row| row != removed)), Solver::Dense).unwrap();
        let points = random_points(8, prior.states(), 1.0);
        prop_assert_eq!(posterior.rows(), batch.rows());
        prop_assert!(distance(&posterior.predict_refined(&points).unwrap(), &batch.predict_refined(&points).unwrap()) < 1e-7);
        let likelihood = batch.log_marginal_likelihood();
        prop_assert!((posterior.log_marginal_likelihood() - likelihood).abs() < 1e-6 * (1.0 + likelihood.abs()));
    }

    #[test]
    fn variance_never_rises_with_more_data((prior, rows) in both_kinds()) {
        let points = random_points(10, prior.states(), 2.0);
        let [fewer, all] = [rows.len() - 1, rows.len()].map(|count| Posterior::new(prior.clone(), rows.select(0..count)).unwrap().predict(&points).unwrap());
        for (fewer, all) in fewer.iter().zip(all.iter()) {
            prop_assert!((0..prior.components()).all(|c| all.sd(c) <= fewer.sd(c) + 1e-6));
        }
    }

    #[test]
    fn gradients_equal_finite_differences((prior, rows) in both_kinds()) {
        let (posterior, step) = (Posterior::new(prior.clone(), rows.clone()).unwrap(), 1e-4);
        let x = vec![0.4; prior.states()];
        let (of_means, of_variances) = (posterior.mean_gradients(&x).unwrap(), posterior.variance_gradients(&x).unwrap());
        for state in 0..x.len() {
            let mut pair = [x.clone(), x.clone()].concat();
            (pair[state], pair[x.len() + state]) = (x[state] + step, x[state] - step);
            let p = posterior.predict(&pair).unwrap();
            for c in 0..prior.components() {
                prop_assert!((of_means[c * x.len() + state] - (p.at(0).mean(c) - p.at(1).mean(c)) / (2.0 * step)).abs() < 1e-3);
                prop_assert!((of_variances[c * x.len() + state] - (p.at(0).covariance(c, c) - p.at(1).covariance(c, c)) / (2.0 * step)).abs() < 1e-3);
            }
        }
        for (parameter, slope) in posterior.likelihood_gradient().into_iter().enumerate() {
            let at = |step| Posterior::new(nudged(&prior, parameter, step), rows.clone()).unwrap().log_marginal_likelihood();
            let expected = (at(step) - at(-step)) / (2.0 * step);
            prop_assert!((slope - expected).abs() < 2e-3 * (1.0 + expected.abs()), "{parameter}: {slope} against {expected}");
        }
    }

    #[test]
    fn the_mean_norm_bounds_the_means_slope((prior, rows) in both_kinds()) {
        let posterior = Posterior::new(prior.clone(), rows).unwrap();
        for x in random_points(5, prior.states(), 1.5).chunks(prior.states()) {
            let gradients = posterior.mean_gradients(x).unwrap();
            for (component, kernel) in prior.kernel().components().iter().enumerate() {
                let sloping = prior.trends().iter().filter(|t| t.component == component && t.shape.sloping_state() == Some(0));
                let slope_sd = sloping.fold(kernel.slope_sd(0), |sd, trend| sd.hypot(trend.sd));
                prop_assert!(gradients[component * x.len()].abs() <= posterior.mean_norm() * slope_sd);
            }
        }
    }
}
