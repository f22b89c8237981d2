use gp_core::{Posterior, Prior, Rows};
use kernels::{Kernel, Profile};
use numerics::Interval;
use uniform_bounds::{Draws, JointBand, LatticeBand, Lipschitz, RkhsBand, SeparateBands};

#[test]
fn every_band_widens_for_a_fitted_prior() {
    let x: Vec<f64> = (0..40).map(|i| 0.1 * f64::from(i)).collect();
    let rows = Rows::new(1, 0, x.clone(), vec![], x.iter().map(|x| x.sin()).collect()).unwrap();
    let kernel = Kernel::new(Profile::SquaredExponential, 1.0, vec![1.0]).unwrap();
    let prior = Prior::new(kernel, 0.05).unwrap();
    let [known, fitted] = [prior.clone(), prior.with_widening(1.3).unwrap()].map(|prior| {
        let posterior = Posterior::new(prior, rows.clone()).unwrap();
        let draws = Draws { nodes: &x, allowances: &[1.0; 40], thorough: false, seed: 0 };
        let constants = [Lipschitz { truth: 1.0, mean: 1.0, variance: 1.0 }];
        let union = LatticeBand::union(&posterior, 40, 0.1).unwrap();
        [
            JointBand::new(&posterior, &[Interval::new(0.0, 4.0)], 0.1).unwrap().multiplier(),
            union.multiplier(),
            union.slack(&posterior, &[0.1])[0],
            LatticeBand::calibrated(&posterior, &draws, 0.1).unwrap().unwrap().multiplier(),
            RkhsBand::new(&posterior, 2.0, 0.05, 0.1).unwrap().multiplier(),
            SeparateBands::new(&posterior, 4.0, 1e-3, 0.1, &constants).unwrap().beta().sqrt(),
        ]
    });
    for (known, fitted) in known.into_iter().zip(fitted) {
        assert!((fitted / known - 1.3).abs() < 1e-6, "{fitted} against {known}");
    }
}
