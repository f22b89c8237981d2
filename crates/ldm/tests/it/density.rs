use std::f64::consts::{PI, TAU};
use std::ops::ControlFlow::Continue;

use ldm::spiral::Data;
use ldm::{
    Component, Density, EnergyBound, EnergyFn, Error, GaussianMixture, Interval, LipschitzEnergy,
    Metric, MixtureOptions, NearestNeighbours, Threshold,
};
use proptest::array::uniform3;
use proptest::prelude::*;

fn rows(data: Data, seed: u64, count: usize) -> Vec<f64> {
    data.samples(seed).take(count).flatten().collect()
}

fn mean_energy(density: &impl Density, pairs: &[f64]) -> f64 {
    density.energies(pairs).unwrap().iter().sum::<f64>() * 3.0 / pairs.len() as f64
}

fn two_gaussians() -> GaussianMixture {
    let tilted = vec![2.0, 1.2, 0.0, 1.2, 1.0, -0.3, 0.0, -0.3, 0.5];
    let upright = vec![1.0, 0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.25];
    GaussianMixture::new(vec![
        Component { weight: 3.0, mean: vec![1.0, -1.0, 0.5], covariance: tilted },
        Component { weight: 1.0, mean: vec![-2.0, 0.0, 0.0], covariance: upright },
    ])
    .unwrap()
}

#[test]
fn a_mixture_equals_scipys() {
    let energies = two_gaussians().energies(&[0.0, -1.5, 0.3, 40.0, 0.0, 9.0]).unwrap();
    assert!((energies[0] - 2.1732326747433914).abs() < 1e-12);
    assert!((energies[1] - 1048.143109960734).abs() < 1e-9);
}

#[test]
fn a_mixture_is_validated_when_made_and_when_read_back() {
    let text = serde_json::to_string(&two_gaussians()).unwrap();
    assert_eq!(serde_json::from_str::<GaussianMixture>(&text).unwrap(), two_gaussians());
    assert!(serde_json::from_str::<GaussianMixture>(&text.replace("1.2", "9.0")).is_err());
    for covariance in [vec![1.0, 1.0, 1.0, 1.0], vec![1.0, 0.5, 0.0, 1.0]] {
        let made =
            GaussianMixture::new(vec![Component { weight: 1.0, mean: vec![0.0; 2], covariance }]);
        assert!(matches!(made, Err(Error::Covariance { component: 0 })));
    }
}

#[test]
fn a_fitted_mixture_nears_the_true_density_whatever_the_threads_and_units() {
    let (pairs, held_out) = (rows(Data::Ring, 1, 10_000), rows(Data::Ring, 2, 5_000));
    let fit = |pairs: &[f64], threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            GaussianMixture::fit(pairs, 3, MixtureOptions::default(), |_| Continue(())).unwrap()
        })
    };
    let mixture = fit(&pairs, 1);
    assert_eq!(mixture, fit(&pairs, 3));
    let divergence = mean_energy(&mixture, &held_out) - mean_energy(&Data::Ring, &held_out);
    assert!((0.0..0.03).contains(&divergence), "{divergence}");

    let moved = |pairs: &[f64]| pairs.iter().map(|x| 1e9 + 10.0 * x).collect::<Vec<_>>();
    let far = mean_energy(&fit(&moved(&pairs), 1), &moved(&held_out)) - 1000f64.ln();
    assert!((far - mean_energy(&mixture, &held_out)).abs() < 1e-4);
}

#[test]
fn equal_rows_give_one_finite_component() {
    let options = MixtureOptions { components: 4, ..Default::default() };
    let mixture =
        GaussianMixture::fit(&[0.1, 7.0].repeat(50), 2, options, |_| Continue(())).unwrap();
    assert_eq!(mixture.components().len(), 1);
    assert!((mixture.energy(&[0.1, 7.0]) - (TAU * 1e-3).ln()).abs() < 1e-9);
    assert!(GaussianMixture::fit(&[0.0; 6], 2, options, |_| Continue(())).is_err());
}

#[test]
fn nearest_neighbours_divide_by_the_volume_of_a_ball() {
    let balls = [2.0, PI, 4.0 / 3.0 * PI, PI * PI / 2.0];
    for (dimension, ball) in (1..).zip(balls) {
        let pairs: Vec<_> = (0..5).flat_map(|row| vec![f64::from(row); dimension]).collect();
        let metric = Metric::scaled(&vec![0.3; dimension]).unwrap();
        let density = NearestNeighbours::new(&pairs, metric, 2).unwrap();
        let volume = ball * (dimension as f64).sqrt().powi(dimension as i32);
        assert!((density.energy(&vec![0.0; dimension]) + (0.4 / volume).ln()).abs() < 1e-12);
    }
    let pairs = rows(Data::ZeroMean, 1, 20_000);
    let density = NearestNeighbours::new(&pairs, Metric::scaled(&[3.0, 3.0, 1.0]).unwrap(), 200);
    let pair = [2.0, -1.0, 0.5];
    assert!((density.unwrap().energy(&pair) - Data::ZeroMean.energy(&pair)).abs() < 0.15);
}

#[test]
fn a_share_is_the_share_of_rows_admitted() {
    let identity = EnergyFn::new(1, |pair: &[f64]| pair[0]);
    let pairs: Vec<_> = (1..=100).rev().map(f64::from).collect();
    let level = |share| Threshold::from_share(&identity, &pairs, share).map(Threshold::energy);
    assert_eq!([0.001, 0.07, 0.9, 1.0].map(|share| level(share).unwrap()), [1.0, 7.0, 90.0, 100.0]);
    assert!(level(0.0).is_err() && level(90.0).is_err() && Threshold::from_density(0.0).is_err());
    assert!(Threshold::from_share(&identity, &[], 0.5).is_err());
}

proptest! {
    #[test]
    fn a_bound_covers_its_box_and_is_tight_on_a_point(
        corner in uniform3(-8.0..8.0f64),
        widths in uniform3(prop_oneof![0.0..0.1f64, 0.0..6.0f64]),
        inner in uniform3(0.0..1.0f64),
    ) {
        let sides = [0, 1, 2].map(|i| Interval::new(corner[i], corner[i] + widths[i]));
        let check = |bound: &dyn EnergyBound, density: &dyn Density| {
            let corners = (0..8).map(|bits| [0, 1, 2].map(|i| f64::from(bits >> i & 1)));
            for shares in corners.chain([inner]) {
                let pair = [0, 1, 2].map(|i| corner[i] + shares[i] * widths[i]);
                assert!(density.energy(&pair) <= bound.upper_bound(&sides));
            }
            let slack = bound.upper_bound(&corner.map(Interval::point)) - density.energy(&corner);
            assert!((0.0..1e-8).contains(&slack));
        };
        check(&two_gaussians(), &two_gaussians());
        let metric = Metric::scaled(&[3.0, 2.0, 0.5])?.with_period(1, 9.0)?;
        let neighbours = NearestNeighbours::new(&rows(Data::Lqr, 0, 100), metric, 3)?;
        check(&neighbours, &neighbours);
        let wavy = || EnergyFn::new(3, |z: &[f64]| (2.0 * z[0] + z[1] - 2.0 * z[2]).sin());
        check(&LipschitzEnergy::new(wavy(), 3.0)?, &wavy());
        Data::ALL.iter().for_each(|data| check(data, data));
    }
}
