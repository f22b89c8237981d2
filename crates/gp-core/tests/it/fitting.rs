//! Hyperparameters from data.

use std::ops::ControlFlow;

use gp_core::{FitOptions, GpError, Rows, fit, unobserved};
use proptest::prelude::*;

use crate::support::{constants, random_rows, rows_of};

fn options(plain: bool) -> FitOptions {
    if plain { FitOptions::plain() } else { FitOptions::default() }
}

#[test]
fn the_plain_fit_reaches_scipys_maximum() {
    let options = FitOptions::plain().with_means(constants(&[0.0, 20.0]));
    let posterior =
        fit(rows_of(include_str!("../reference/samples.csv")), &options, &unobserved).unwrap();
    assert!(
        posterior.log_marginal_likelihood() > -758.788_92 - 1e-4,
        "{}",
        posterior.log_marginal_likelihood()
    );
}

#[test]
fn lack_of_evidence_widens_the_band_on_g() {
    let rows = rows_of(include_str!("../reference/gain_collapse.csv"));
    for means in [vec![], constants(&[0.0, 20.0])] {
        let posterior =
            fit(rows.clone(), &FitOptions::default().with_means(means), &unobserved).unwrap();
        for ((x, ..), p) in rows.iter().zip(posterior.predict(rows.x()).unwrap().iter()) {
            let truth = 20.0 + 10.0 * (x[1] / 4.0).sin();
            assert!(
                (p.mean(1) - truth).abs() < 3.0 * posterior.prior().widening() * p.sd(1),
                "{truth} is outside {} ± {}",
                p.mean(1),
                p.sd(1)
            );
        }
    }
}

#[test]
fn thirty_noisy_points_of_a_large_sine_give_the_sine() {
    for (seed, plain) in (0..10).zip([true, false].into_iter().cycle()) {
        let base = random_rows(30, 1, 1, 0.0, seed);
        let x: Vec<f64> = base.x().iter().map(|x| 5.0 * x).collect();
        let y = x.iter().zip(base.u()).map(|(x, noise)| 100.0 * x.sin() + 5.0 * noise).collect();
        let posterior =
            fit(Rows::new(1, 0, x, vec![], y).unwrap(), &options(plain), &unobserved).unwrap();
        assert!((1.0..4.0).contains(&posterior.prior().kernel().f().lengthscales()[0]));
        assert!(
            (posterior.predict(&[1.5]).unwrap().at(0).mean(0) - 100.0 * 1.5f64.sin()).abs() < 15.0
        );
    }
}

#[test]
fn constant_targets_give_a_finite_fit() {
    for (value, plain) in [(0.0, true), (0.0, false), (7.0, true), (7.0, false)] {
        let base = random_rows(60, 2, 1, 0.0, 1);
        let rows = Rows::new(2, 1, base.x().to_vec(), base.u().to_vec(), vec![value; 60]).unwrap();
        let posterior = fit(rows, &options(plain), &unobserved).unwrap();
        assert!(posterior.log_marginal_likelihood().is_finite());
        assert!((posterior.predict(&[0.1, 0.2]).unwrap().at(0).mean(0) - value).abs() < 1e-2);
    }
}

#[test]
fn held_out_rows_are_covered_as_often_as_claimed() {
    let posterior =
        fit(random_rows(3000, 2, 1, 0.2, 5), &FitOptions::default(), &unobserved).unwrap();
    let held_out = posterior.held_out().unwrap();
    assert!((held_out.rmse() - 0.2).abs() < 0.01 && (held_out.coverage() - 0.954).abs() < 0.015);
}

#[test]
fn a_fit_is_the_same_on_any_number_of_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            fit(random_rows(1500, 2, 1, 0.2, 5), &FitOptions::default(), &unobserved)
                .unwrap()
                .log_marginal_likelihood()
        })
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn a_fit_can_be_interrupted() {
    let outcome =
        fit(random_rows(50, 1, 1, 0.2, 5), &FitOptions::default(), &|_| ControlFlow::Break(()));
    assert_eq!(outcome.unwrap_err(), GpError::Interrupted);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn a_change_of_units_changes_no_result(seed in any::<u64>(), logs in [-8.0..8.0f64, -8.0..8.0, -8.0..8.0, -8.0..8.0]) {
        let ([a, b, for_u, for_y], rows) = (logs.map(f64::exp), random_rows(300, 2, 1, 0.2, seed));
        let times = |values: &[f64], factors: &[f64]| values.iter().zip(factors.iter().cycle()).map(|(v, f)| v * f).collect();
        let scaled = Rows::new(2, 1, times(rows.x(), &[a, b]), times(rows.u(), &[for_u]), times(rows.y(), &[for_y])).unwrap();
        let original = fit(rows, &FitOptions::default(), &unobserved).unwrap().predict(&[0.3, 1.4]).unwrap();
        let scaled = fit(scaled, &FitOptions::default(), &unobserved).unwrap().predict(&[0.3 * a, 1.4 * b]).unwrap();
        for (c, unit) in [for_y, for_y / for_u].into_iter().enumerate() {
            prop_assert!((scaled.at(0).mean(c) / unit - original.at(0).mean(c)).abs() < 1e-4);
            prop_assert!((scaled.at(0).sd(c) / unit - original.at(0).sd(c)).abs() < 1e-4);
        }
    }
}

#[test]
fn only_a_default_fit_is_marked_as_fitted_and_its_file_remembers() {
    let x: Vec<f64> = (0..30).map(|i| 0.1 * f64::from(i)).collect();
    let y = x.iter().map(|x| x.sin() + 0.01 * (1e3 * x * x).sin()).collect();
    let rows = gp_core::Rows::new(1, 0, x, vec![], y).unwrap();
    let restored = |json: serde_json::Value| {
        serde_json::from_value::<gp_core::StoredPosterior>(json).unwrap().restore().unwrap()
    };
    for plain in [false, true] {
        let mut posterior = fit(rows.clone(), &options(plain), &unobserved).unwrap();
        posterior.add(&[0.05], &[], 0.05).unwrap();
        posterior.remove(0).unwrap();
        let mut json = serde_json::to_value(posterior.store().unwrap()).unwrap();
        let again = restored(json.clone());
        assert_eq!(again.prior().is_fitted(), !plain);
        assert_eq!(again.prior().widening(), posterior.prior().widening());
        assert_eq!(again.prior().widening() > 1.0, !plain);

        json.as_object_mut().unwrap().remove("widening");
        json["format_version"] = 1.into();
        assert!(!restored(json.clone()).prior().is_fitted());
        for (key, mark) in [("fitted", true.into()), ("covering_disturbance", 0.03.into())] {
            let mut json = json.clone();
            json[key] = mark;
            assert_eq!(restored(json).prior().widening(), 1.75);
        }
    }
}

#[test]
fn a_linear_plant_is_followed_far_outside_its_rows() {
    let base = random_rows(400, 2, 1, 0.0, 3);
    let noise = random_rows(400, 1, 1, 0.0, 4);
    let plant = |x: &[f64], u: f64| 5.0 - 30.0 * x[0] + 4.0 * x[1] + 8.0 * u;
    let y = base.iter().zip(noise.u()).map(|((x, u, _), e)| plant(x, u[0]) + 0.05 * e).collect();
    let rows = Rows::new(2, 1, base.x().to_vec(), base.u().to_vec(), y).unwrap();
    let posterior = fit(rows, &FitOptions::default(), &unobserved).unwrap();
    let far = [20.0, -15.0];
    let error = posterior.predict(&far).unwrap().at(0).mean_at(&[1.0]) / plant(&far, 1.0) - 1.0;
    assert!(error.abs() < 0.002, "{error}");
}
