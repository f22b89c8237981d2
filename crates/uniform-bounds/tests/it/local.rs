//! The local bound on a posterior's covariance, against the posterior itself.

use gp_core::{Posterior, Prior, Rows, Shape, Trend};
use kernels::{ControlAffineKernel, Kernel, Profile};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use uniform_bounds::LocalPosterior;

fn uniform(seed: u64, count: usize, size: f64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| random.random_range(-size..size)).collect()
}

fn posterior(seed: u64) -> Posterior {
    let kernel = |sd| Kernel::new(Profile::SquaredExponential, sd, vec![1.0, 2.0]).unwrap();
    let prior = Prior::new(ControlAffineKernel::new(kernel(10.0), vec![kernel(1.0)]).unwrap(), 0.3);
    let trends = [(0, Shape::Constant), (0, Shape::Sign(1)), (1, Shape::Constant)];
    let trends = trends.map(|(component, shape)| Trend { component, shape, sd: 50.0 });
    let rows =
        Rows::new(2, 1, uniform(seed, 600, 2.0), uniform(!seed, 300, 1.0), uniform(1, 300, 0.5));
    Posterior::new(prior.unwrap().with_trends(trends.into()).unwrap(), rows.unwrap()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn it_holds_everywhere_and_is_tight_in_its_region(seed: u64, u in -3.0..3.0f64) {
        let posterior = posterior(seed);
        let local = LocalPosterior::new(&posterior, &uniform(2, 800, 0.4), &[1e-3, 1e-3], 200).unwrap().unwrap();
        prop_assert!(local.pivots() < 80);
        let (pair, mut exact) = (uniform(seed ^ 9, 4, 0.35), [0.0; 4]);
        posterior.joint(&pair).unwrap().covariances(0, &[0.0, 1.0], &mut exact).unwrap();
        let joint = local.joint(&pair).unwrap();
        prop_assert!(joint[1].iter().zip(exact).all(|(found, exact)| (found - exact).abs() < 0.02 * joint[1][1]));
        for (size, loosest) in [(0.35, 1.08), (4.0, f64::INFINITY)] {
            let points = uniform(seed ^ 5, 200, size);
            let (bounds, exact) = (local.predict(&points).unwrap(), posterior.predict(&points).unwrap());
            for (bound, exact) in bounds.chunks(8).zip(exact.iter()) {
                let sd = (bound[4] + 2.0 * u * bound[5] + u * u * bound[7]).sqrt();
                prop_assert!((1.0..loosest).contains(&(sd / exact.sd_at(&[u]))), "{sd}, {}", exact.sd_at(&[u]));
                prop_assert!((bound[0] - exact.mean(0)).abs() < 1e-8 && bound[2] >= exact.mean_errors()[0]);
            }
        }
    }
}

#[test]
fn too_few_pivots_give_none_and_bad_lists_an_error() {
    let (posterior, region) = (posterior(0), uniform(2, 800, 2.0));
    assert!(LocalPosterior::new(&posterior, &region, &[1e-3; 2], 20).unwrap().is_none());
    assert!(LocalPosterior::new(&posterior, &[], &[1e-3; 2], 20).unwrap().is_none());
    assert!(LocalPosterior::new(&posterior, &region[1..], &[1e-3; 2], 20).is_err());
    assert!(LocalPosterior::new(&posterior, &region, &[1e-3], 20).is_err());
    let coarse = LocalPosterior::new(&posterior, &region, &[10.0; 2], 20).unwrap().unwrap();
    assert!(coarse.predict(&[0.0]).is_err() && coarse.joint(&[0.0]).is_err());
}
