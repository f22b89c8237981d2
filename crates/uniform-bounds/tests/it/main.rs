//! Each band against plants drawn independently of the crate, and against published figures.

mod local;
mod properties;
mod widening;

use gp_core::{Posterior, Prior, Rows};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Interval;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use uniform_bounds::{
    BandError, Draws, JointBand, LatticeBand, Lipschitz, RkhsBand, SeparateBands,
};

const NOISE: f64 = 0.2;

fn kernel(length: f64) -> Kernel {
    Kernel::new(Profile::SquaredExponential, 1.0, vec![length]).unwrap()
}

/// An exact draw from the unit squared-exponential prior, by the series exp(−x²/2) Σ wₖ xᵏ/√k!.
fn draw(rng: &mut ChaCha8Rng) -> impl Fn(f64) -> f64 + use<> {
    let weights: Vec<f64> = (0..40).map(|_| rng.sample(StandardNormal)).collect();
    move |x| {
        (-0.5 * x * x).exp()
            * weights
                .iter()
                .enumerate()
                .rev()
                .fold(0.0, |sum, (k, w)| w + sum * x / ((k + 1) as f64).sqrt())
    }
}

/// A posterior on 150 rows in [−2, 2], and the true [f, g].
fn experiment(seed: u64) -> (Posterior, impl Fn(f64) -> [f64; 2]) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (f, g) = (draw(&mut rng), draw(&mut rng));
    let x: Vec<f64> = (0..150).map(|_| rng.random_range(-2.0..2.0)).collect();
    let u: Vec<f64> = x.iter().map(|x| x + rng.random_range(-0.3..0.3)).collect();
    let y = x
        .iter()
        .zip(&u)
        .map(|(&x, u)| f(x) + g(x) * u + NOISE * rng.sample::<f64, _>(StandardNormal))
        .collect();
    let prior =
        Prior::new(ControlAffineKernel::new(kernel(1.0), vec![kernel(1.0)]).unwrap(), NOISE)
            .unwrap();
    (Posterior::new(prior, Rows::new(1, 1, x, u, y).unwrap()).unwrap(), move |x| [f(x), g(x)])
}

fn grid(steps: u32) -> Vec<f64> {
    (0..=steps).map(|i| -2.0 + 4.0 * f64::from(i) / f64::from(steps)).collect()
}

fn errors(
    posterior: &Posterior,
    truth: &impl Fn(f64) -> [f64; 2],
    points: &[f64],
) -> Vec<[f64; 2]> {
    let predictions = posterior.predict(points).unwrap();
    points
        .iter()
        .zip(predictions.iter())
        .map(|(&x, p)| [0, 1].map(|c| truth(x)[c] - p.mean(c)))
        .collect()
}

#[test]
fn the_joint_band_holds_and_beats_two_separate_bands() {
    let points = grid(200);
    let violated = (0..100).filter(|&seed| {
        let (posterior, truth) = experiment(seed);
        let band = JointBand::new(&posterior, &[Interval::new(-2.0, 2.0)], 0.05).unwrap();
        let predictions = posterior.predict(&points).unwrap();
        let at_one = predictions.at(150);
        assert!(
            band.half_width(&at_one, &[1.0])
                < 0.5
                    * (band.component_half_width(&at_one, 0)
                        + band.component_half_width(&at_one, 1))
        );
        let outside = |(p, [f, g]): (_, [f64; 2])| {
            [-3.0, 0.0, 1.0].into_iter().any(|u| (f + g * u).abs() > band.half_width(&p, &[u]))
        };
        predictions.iter().zip(errors(&posterior, &truth, &points)).any(outside)
    });
    assert!(violated.count() <= 5);
}

#[test]
fn the_calibrated_band_is_violated_about_as_often_as_delta() {
    let (nodes, points, trials) = (grid(40), grid(400), 600);
    let allowances: Vec<f64> = nodes.iter().map(|x| 1.0 + 0.2 * x.max(0.0)).collect();
    let mut violated = 0;
    for seed in 0..trials {
        let (posterior, truth) = experiment(seed);
        let band = LatticeBand::calibrated(
            &posterior,
            &Draws { nodes: &nodes, allowances: &allowances, thorough: false, seed },
            0.3,
        )
        .unwrap()
        .unwrap();
        assert!(
            band.multiplier()
                < 0.9 * LatticeBand::union(&posterior, nodes.len(), 0.3).unwrap().multiplier()
        );
        let at_nodes = errors(&posterior, &truth, &nodes);
        let norms = posterior.predict(&nodes).unwrap();
        let outside =
            norms.iter().zip(&at_nodes).zip(&allowances).any(|((p, [f, g]), allowance)| {
                let (a, b, c) = (p.covariance(0, 0), p.covariance(0, 1), p.covariance(1, 1));
                (c * f * f - 2.0 * b * f * g + a * g * g) / (a * c - b * b)
                    > (band.multiplier() * allowance).powi(2)
            });
        violated += u32::from(outside);
        let slack = band.slack(&posterior, &[0.1]);
        for (i, error) in errors(&posterior, &truth, &points).iter().enumerate().take(400) {
            let share = (i % 10) as f64 / 10.0;
            assert!((0..2).all(|c| {
                (error[c] - (1.0 - share) * at_nodes[i / 10][c] - share * at_nodes[i / 10 + 1][c])
                    .abs()
                    < slack[c]
            }));
        }
    }
    assert!((0.17..0.3).contains(&(f64::from(violated) / trials as f64)), "{violated}");
}

#[test]
fn the_rkhs_band_reproduces_fiedler_scherer_and_trimpe() {
    // Their Table 1 has the prefactor R/λ, which is the theorem's R/√λ with R raised by 1/√λ.
    let lambda = 0.5f64;
    for (noise_bound, table) in
        [(0.5 / lambda.sqrt(), [6.95, 7.39, 7.80, 8.19]), (0.5, [5.50, 5.81, 6.10, 6.37])]
    {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut means = [0.0; 4];
        for _ in 0..200 {
            let rows = Rows::new(
                1,
                0,
                (0..50).map(|_| rng.random_range(-1.0..1.0)).collect(),
                vec![],
                vec![0.0; 50],
            )
            .unwrap();
            let posterior =
                Posterior::new(Prior::new(kernel(0.2), lambda.sqrt()).unwrap(), rows).unwrap();
            for (mean, delta) in means.iter_mut().zip([0.1, 0.01, 0.001, 0.0001]) {
                *mean += RkhsBand::new(&posterior, 2.0, noise_bound, delta).unwrap().multiplier()
                    / 200.0;
            }
        }
        assert!(
            means.iter().zip(table).all(|(mean, expected)| (mean - expected).abs() < 0.015),
            "{means:?}"
        );
    }
}

#[test]
fn lemma_one_has_the_papers_beta_and_holds() {
    let plane =
        Prior::new(Kernel::isotropic(Profile::SquaredExponential, 1.0, 1.0, 2).unwrap(), NOISE)
            .unwrap();
    let plane = Posterior::new(plane, Rows::new(2, 0, vec![], vec![], vec![]).unwrap()).unwrap();
    let bands = SeparateBands::new(
        &plane,
        5.0,
        1e-4,
        0.01,
        &[Lipschitz { truth: 2.0, mean: 1.0, variance: 0.25 }],
    )
    .unwrap();
    assert!((bands.beta() - 52.489_533_51).abs() < 1e-8);
    assert!((bands.gammas()[0] - (3e-4 + 0.005 * 52.489_533_51f64.sqrt())).abs() < 1e-10);

    let ((posterior, truth), points) = (experiment(0), grid(200));
    let bands = SeparateBands::new(
        &posterior,
        4.0,
        1e-4,
        0.01,
        &Lipschitz::estimate(&posterior, &points, &[5.0, 5.0]).unwrap(),
    )
    .unwrap();
    for (p, error) in
        posterior.predict(&points).unwrap().iter().zip(errors(&posterior, &truth, &points))
    {
        assert!((0..2).all(|c| error[c].abs() < bands.half_width(&p, c)));
    }
}

#[test]
fn bad_arguments_are_refused() {
    let posterior = experiment(0).0;
    let certain = JointBand::new(&posterior, &[Interval::ZERO], 1.0);
    assert!(matches!(certain, Err(BandError::Argument(fault)) if fault.name() == "delta"));
    assert_eq!(JointBand::new(&posterior, &[Interval::ENTIRE], 0.1), Err(BandError::Domain(1)));
    assert!(RkhsBand::new(&posterior, f64::NAN, 1.0, 0.1).is_err());
    assert_eq!(
        LatticeBand::calibrated(
            &posterior,
            &Draws { nodes: &grid(40), allowances: &[1.0; 41], thorough: true, seed: 0 },
            1e-12
        ),
        Ok(None)
    );
}
