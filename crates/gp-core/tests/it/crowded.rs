//! More rows than a dense factor holds, under a kernel whose rank doesn't drop.

use gp_core::{FitOptions, Guards, Posterior, Prior, Rows, StoredPosterior, fit, unobserved};
use kernels::{Kernel, Profile};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::regression::{error, samples, wave};
use crate::support::{Textbook, distance, prior, random_rows};

fn stored(posterior: &Posterior) -> Value {
    serde_json::to_value(posterior.store().unwrap()).unwrap()
}

fn restored(file: Value) -> Result<Posterior, gp_core::GpError> {
    serde_json::from_value::<StoredPosterior>(file).unwrap().restore()
}

fn gap(a: &Posterior, b: &Posterior) -> f64 {
    let points = random_rows(20, a.prior().states(), 0, 0.0, 7);
    distance(&a.predict(points.x()).unwrap(), &b.predict(points.x()).unwrap())
}

#[test]
fn regression_uses_every_row_and_bands_get_an_exact_posterior() {
    let rows = samples(30_000, 2, 0.5, 1, wave);
    let rough = Kernel::isotropic(Profile::Matern32, 1.0, 3.0, 2).unwrap();
    let mut all = Posterior::new(Prior::new(rough, 0.5).unwrap(), rows).unwrap();
    assert!(all.is_approximate() && all.rows().len() == 30_000 && all.omitted_rows() == 0);
    let provable = all.provable().unwrap();
    assert!(!provable.is_approximate() && provable.error_bound().sd_factor < 1.001);
    assert!(error(&all, wave) < 0.6 * error(provable, wave));
    assert!((all.held_out().unwrap().coverage() - 0.954).abs() < 0.01);

    all.add(&[0.1, 0.2], &[], 9.0).unwrap();
    all.remove(3).unwrap();
    let again = restored(stored(&all)).unwrap();
    assert!(again.is_approximate() && gap(&all, &again) < 1e-8);
}

#[test]
fn a_controllers_posterior_stays_exact_and_keeps_the_rows_that_it_omits() {
    let base = random_rows(900, 3, 1, 0.01, 0);
    let target = |(x, u, _): (&[f64], &[f64], f64)| {
        x.iter().map(|x| (4.0 * x).sin()).product::<f64>() + u[0]
    };
    let y = base.iter().map(target).collect();
    let rows = Rows::new(3, 1, base.x().to_vec(), base.u().to_vec(), y).unwrap();
    let options = FitOptions::guarded(Guards::default().with_max_dense_rows(300)).with_restarts(2);
    let mut posterior = fit(rows.clone(), &options, &unobserved).unwrap();
    assert_eq!((posterior.rows().len(), posterior.omitted_rows()), (300, 600));
    assert!(!posterior.is_approximate() && posterior.error_bound().sd_factor < 1.001);
    let exact = Posterior::new(posterior.prior().clone(), rows).unwrap();
    assert!(
        gap(posterior.on_every_row().unwrap(), &exact) < 1e-5 && gap(&posterior, &exact) > 1e-3
    );

    posterior.add(&[0.1, 0.2, 0.3], &[1.0], 1.3).unwrap();
    posterior.remove(5).unwrap();
    let mut file = stored(&posterior);
    let again = restored(file.clone()).unwrap();
    let [updated, afresh] = [&posterior, &again].map(|own| own.on_every_row().unwrap());
    assert!(updated.rows() == afresh.rows() && gap(updated, afresh) < 1e-5);

    // A file of release 0.3.0 has only their number.
    file.as_object_mut().unwrap().remove("omitted");
    let old = restored(file).unwrap();
    assert_eq!((old.omitted_rows(), old.on_every_row().unwrap().rows().len()), (600, 300));
}

#[test]
fn a_file_that_was_held_at_reduced_rank_is_restored_so() {
    // At this noise the rank drops only for a truncation that is small, and not for one at rounding level.
    let (prior, rows) =
        (prior(Profile::SquaredExponential, 4, 1, 2.0, 1.0, true), random_rows(2100, 4, 1, 1.0, 0));
    let dense = Posterior::new(prior, rows).unwrap();
    let mut file = stored(&dense);
    assert!(dense.rank().is_none() && restored(file.clone()).unwrap().rank().is_none());
    file["reduced"] = true.into();
    let reduced = restored(file.clone()).unwrap();
    assert!(reduced.rank().is_some() && !reduced.is_approximate() && gap(&reduced, &dense) < 1e-4);
    assert_eq!(stored(&reduced), file);
}

#[test]
fn damaged_centres_and_omitted_rows_are_refused() {
    let prior = prior(Profile::Matern32, 2, 0, 1.0, 0.1, false);
    let file = stored(&Posterior::new(prior, random_rows(9, 2, 0, 0.1, 0)).unwrap());
    for (key, value) in [
        ("centres", json!([])),
        ("centres", json!([[0.0, 1.0, 2.0]])),
        ("centres", json!([[0.0, 1e200]])),
        ("centres", json!([vec![0.0; 5000]])),
        ("omitted", json!(random_rows(1, 2, 0, 0.1, 0))),
        ("omitted", json!(random_rows(0, 3, 0, 0.1, 0))),
    ] {
        let mut file = file.clone();
        file[key] = value;
        assert!(restored(file).is_err(), "{key}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn the_error_bound_holds_however_few_the_centres(seed in any::<u64>(), inputs in 0..2usize, centres in 0..50usize, noise in 0.01..1.0f64) {
        let (prior, rows) = (prior(Profile::Matern52, 2, inputs, 0.7, noise, true), random_rows(50, 2, inputs, noise, seed));
        let mut file = stored(&Posterior::new(prior.clone(), rows.clone()).unwrap());
        file["centres"] = json!(vec![&rows.x()[..2 * centres]; inputs + 1]);
        let (posterior, exact) = (restored(file).unwrap(), Textbook::new(&prior, &rows));
        let points = random_rows(8, 2, 0, 0.0, 1);
        for ((x, ..), at) in points.iter().zip(posterior.predict(points.x()).unwrap().iter()) {
            for c in 0..=inputs {
                prop_assert!((at.mean(c) - exact.mean(x, c)).abs() <= at.mean_errors()[c]);
                prop_assert!(exact.covariance((x, c), (x, c)).sqrt() <= posterior.error_bound().sd_factor * at.sd(c));
            }
        }
    }
}
