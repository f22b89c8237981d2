//! The ρ-gap without a controller: where to measure a field, until its map is provably good enough.
//!
//! A floor's height is wanted to 2 mm under a machine, and to 6 mm elsewhere. The gap needs only the
//! places of the measurements, so the whole survey is planned before any is made.

#![expect(clippy::print_stdout, reason = "an example reports by printing")]

use std::error::Error;

use fill_distance::{
    Demand, Deviations, KdTree, Metric, SquaredExponential, VarianceBound, Window,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use regression::{Hyperparameters, Options, Region, Regressor, unobserved};

/// What is known of such floors and of the level: heights in millimetres, and distances in metres.
const HEIGHT_SD: f64 = 1.5;
const LENGTH_SCALE: f64 = 2.0;
const NOISE_SD: f64 = 0.05;
const SIDE: f64 = 6.0;

fn height(at: &[f64]) -> f64 {
    1.5 * (0.6 * at[0]).sin() * (0.4 * at[1]).cos()
}

fn tolerance(at: &[f64]) -> f64 {
    if (at[0] - 2.0).hypot(at[1] - 4.0) < 1.0 { 2.0 } else { 6.0 }
}

fn main() -> Result<(), Box<dyn Error>> {
    let along = || (0..=30).map(|step| SIDE * f64::from(step) / 30.0);
    let nodes: Vec<f64> = along().flat_map(|x| along().flat_map(move |y| [x, y])).collect();
    let region = Region { low: vec![0.0], high: vec![SIDE], delta: 0.01 };
    let prior = Hyperparameters {
        signal_sd: HEIGHT_SD,
        length_scale: vec![LENGTH_SCALE],
        noise_sd: NOISE_SD,
    };
    let blank = Regressor::fit((&[], 2), (&[], 1), Options::given(prior), &unobserved)?;

    // The band is √β σ + γ. More rows raise √β a little, which a tenth allows for.
    let band = blank.band(&region)?;
    let (beta, gamma) =
        ((1.1 * band.outputs()[0].multiplier()).powi(2), band.outputs()[0].slack()[0]);
    // Plain regression is the case of an input that is always zero.
    let deviations = Deviations { f: HEIGHT_SD, g: &[0.0], noise: NOISE_SD };
    let kernel = SquaredExponential::new(LENGTH_SCALE)?;
    let bound = VarianceBound::new(deviations, kernel, &Window::for_f(&[0.0])?, 1)?;

    let (mut tree, mut places) = (KdTree::new(&[], Metric::euclidean(2)?)?, Vec::new());
    loop {
        let mut widest: Option<(f64, &[f64])> = None;
        for (node, fill) in nodes.chunks(2).zip(tree.fill_distances(&nodes, 1)?) {
            let demand = Demand { tolerance: tolerance(node), factor: 1.0, beta, gamma };
            let gap = bound.gap(fill, demand)?;
            if !gap.suffices() && widest.is_none_or(|(rho, _)| gap.rho > rho) {
                widest = Some((gap.rho, node));
            }
        }
        let Some((rho, node)) = widest else { break };
        if tree.len().is_power_of_two() {
            println!(
                "After {:3} places the widest gap is {rho:5.2} m², at {node:.1?}.",
                tree.len()
            );
        }
        tree.insert(node)?;
        places.extend_from_slice(node);
    }
    let under = places.chunks(2).filter(|place| tolerance(place) < 6.0).count();
    println!("{} places close every gap, and {under} of them are under the machine.", tree.len());

    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut measure = |at| height(at) + NOISE_SD * random.sample::<f64, _>(StandardNormal);
    let heights: Vec<f64> = places.chunks(2).map(&mut measure).collect();
    let map = blank.with_rows(&places, &heights, &unobserved)?;
    let mut used = 0.0_f64;
    for (node, bounds) in nodes.chunks(2).zip(map.band(&region)?.bounds(&nodes, &[])?) {
        assert!(bounds.contains(height(node)));
        used = used.max(0.5 * bounds.width() / tolerance(node));
    }
    assert!(used <= 1.0);
    println!(
        "The band holds the floor, and takes at most {:.0}% of the tolerance. The gap sees only the \
         nearest place, so it errs on the safe side.",
        100.0 * used
    );
    Ok(())
}

#[test]
fn closing_every_gap_meets_the_tolerance() -> Result<(), Box<dyn Error>> {
    main()
}
