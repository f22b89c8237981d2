//! Values from a dense SciPy implementation.

use gp_core::{Posterior, Prior, Solver};
use kernels::{ControlAffineKernel, Kernel, Profile};

use crate::support::{constants, rows_of, table};

fn largest_error(solver: Solver) -> (Option<usize>, f64) {
    let kernel =
        |sd, length| Kernel::isotropic(Profile::SquaredExponential, sd, length, 2).unwrap();
    let kernel =
        ControlAffineKernel::new(kernel(1.585, 2.669), vec![kernel(2.645, 1.541)]).unwrap();
    let prior = Prior::new(kernel, 0.502).unwrap().with_means(constants(&[0.0, 20.0])).unwrap();
    let posterior =
        Posterior::with_solver(prior, rows_of(include_str!("../reference/samples.csv")), solver)
            .unwrap();
    // The reference is printed to seven decimals.
    assert!((posterior.log_marginal_likelihood() / -758.789_508_7 - 1.0).abs() < 1e-10);
    let expected = table(include_str!("../reference/posterior.csv"));
    let points: Vec<f64> = expected.iter().flat_map(|row| [row[0], row[1]]).collect();
    let mut largest = 0.0;
    for (p, row) in posterior.predict_refined(&points).unwrap().iter().zip(&expected) {
        for (found, expected) in
            [p.mean(0), p.mean(1), p.sd(0), p.sd(1), p.covariance(0, 1)].into_iter().zip(&row[2..])
        {
            largest = (found - expected).abs().max(largest);
        }
    }
    (posterior.rank(), largest)
}

#[test]
fn the_dense_posterior_matches_scipy() {
    let (rank, error) = largest_error(Solver::Dense);
    assert!(rank.is_none() && error < 1e-8, "{error:e}");
}

#[test]
fn reduced_rank_is_chosen_and_matches_scipy() {
    let (rank, error) = largest_error(Solver::Automatic);
    assert!(rank.is_some_and(|rank| rank < 120) && error < 2e-7, "{rank:?} {error:e}");
}
