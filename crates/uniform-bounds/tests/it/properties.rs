//! What holds for every band, whatever the posterior.

use gp_core::{Posterior, Prior, Rows};
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Interval;
use proptest::prelude::*;
use uniform_bounds::{Draws, JointBand, LatticeBand, Lipschitz, RkhsBand, SeparateBands};

const PROFILES: [Profile; 3] = [Profile::SquaredExponential, Profile::Matern32, Profile::Matern52];
const CONSTANTS: Lipschitz = Lipschitz { truth: 1.0, mean: 1.0, variance: 1.0 };

/// Two states in [−1, 1], with the targets in units of `unit`.
fn posterior(profile: usize, inputs: usize, length: f64, unit: f64) -> Posterior {
    let kernel = Kernel::isotropic(PROFILES[profile], unit, length, 2).unwrap();
    let kernel = ControlAffineKernel::new(kernel.clone(), vec![kernel; inputs]).unwrap();
    let wave = |count: usize, rate: f64| (0..count).map(move |k| (rate * (k * k) as f64).sin());
    let y = wave(20, 0.3).map(|y| unit * y).collect();
    let rows = Rows::new(2, inputs, wave(40, 1.0).collect(), wave(20 * inputs, 0.7).collect(), y);
    Posterior::new(Prior::new(kernel, 0.1 * unit).unwrap(), rows.unwrap()).unwrap()
}

fn square(half_side: f64) -> [Interval; 2] {
    [Interval::new(-half_side, half_side); 2]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(128))]

    #[test]
    fn a_smaller_risk_or_more_nodes_never_narrow_a_band(
        (profile, inputs, length) in (0..3usize, 0..3usize, 0.3..3.0),
        (delta, share) in (1e-6..0.5, 0.01..0.9),
        (nodes, more) in (1..1000usize, 0..1000usize),
    ) {
        let posterior = posterior(profile, inputs, length, 1.0);
        let sizes = |delta: f64, nodes: usize| {
            let lattice = LatticeBand::union(&posterior, nodes, delta).unwrap();
            let separate = SeparateBands::new(&posterior, 2.0, 1e-3, delta, &vec![CONSTANTS; inputs + 1]);
            [
                lattice.multiplier(),
                lattice.slack(&posterior, &[0.1, 0.2])[inputs],
                RkhsBand::new(&posterior, 1.0, 0.1, delta).unwrap().multiplier(),
                separate.unwrap().beta(),
            ]
        };
        for (narrow, wide) in sizes(delta, nodes).into_iter().zip(sizes(share * delta, nodes + more)) {
            prop_assert!(0.0 < narrow && narrow < wide);
        }
    }

    /// With one input, the squared Mahalanobis norm at a node is χ² with two degrees of freedom, whose
    /// tail is exp(−b²/2).
    #[test]
    fn the_nodes_spend_most_of_the_risk_and_no_more(profile in 0..3usize, nodes in 1..100_000usize, delta in 1e-9..0.9) {
        let posterior = posterior(profile, 1, 1.0, 1.0);
        let tail = |multiplier: f64| (-0.5 * multiplier * multiplier).exp();
        let spent = nodes as f64 * tail(LatticeBand::union(&posterior, nodes, delta).unwrap().multiplier());
        prop_assert!(0.9 * delta < spent && spent < delta);
        prop_assert!(tail(JointBand::new(&posterior, &square(1.0), delta).unwrap().multiplier()) < delta);
    }

    #[test]
    fn a_band_scales_with_the_units_and_is_no_wider_than_its_parts(
        (profile, length, unit) in (0..3usize, 0.3..3.0, 1e-3..1e3),
        (x, u) in ([-1.0..1.0, -1.0..1.0], -5.0..5.0f64),
    ) {
        let [(joint, parts), (scaled, _)] = [1.0, unit].map(|unit| {
            let posterior = posterior(profile, 1, length, unit);
            let band = JointBand::new(&posterior, &square(1.0), 0.01).unwrap();
            let predictions = posterior.predict(&x).unwrap();
            let part = |component| band.component_half_width(&predictions.at(0), component);
            (band.half_width(&predictions.at(0), &[u]), part(0) + u.abs() * part(1))
        });
        prop_assert!((scaled / (unit * joint) - 1.0).abs() < 1e-6);
        prop_assert!(joint <= parts * (1.0 + 1e-12));
    }

    #[test]
    fn the_slack_falls_with_the_spacing(profile in 0..3usize, spacing in [1e-3..1.0, 1e-3..1.0]) {
        let posterior = posterior(profile, 0, 1.0, 1.0);
        let band = LatticeBand::union(&posterior, 100, 0.01).unwrap();
        let halved = spacing.map(|side: f64| 0.5 * side);
        prop_assert!(band.slack(&posterior, &halved)[0] < 0.5 * band.slack(&posterior, &spacing)[0]);
    }
}

proptest! {
    #[test]
    fn a_slice_or_index_that_does_not_fit_gives_an_error_or_nan(
        [inputs, other_inputs, u] in [0..3usize, 0..3usize, 0..3usize],
        [sides, listed] in [0..4usize, 0..4usize],
        component in prop_oneof![0..4usize, Just(usize::MAX)],
    ) {
        let (own, other) = (posterior(0, inputs, 1.0, 1.0), posterior(0, other_inputs, 1.0, 1.0));
        prop_assert_eq!(JointBand::new(&own, &vec![Interval::ZERO; sides], 0.1).is_ok(), sides == 2);
        let (points, ones) = (vec![0.1; sides], vec![1.0; listed]);
        let estimate = Lipschitz::estimate(&own, &points, &ones);
        prop_assert_eq!(estimate.is_ok(), sides == 2 && listed == inputs + 1);
        let separate = |count: usize| SeparateBands::new(&own, 2.0, 1e-3, 0.1, &vec![CONSTANTS; count]);
        prop_assert_eq!(separate(listed).is_ok(), listed == inputs + 1);
        let draws = Draws { nodes: &points, allowances: &ones, thorough: false, seed: 0 };
        prop_assert_eq!(LatticeBand::calibrated(&own, &draws, 0.1).is_ok(), sides == 2 * listed);
        let slack = LatticeBand::union(&own, listed, 0.1).unwrap().slack(&own, &points);
        prop_assert!(slack.iter().all(|slack| slack.is_nan() == (sides != 2)));

        let predictions = other.predict(&[0.0, 0.0]).unwrap();
        let (at, u, foreign) = (predictions.at(0), vec![1.0; u], inputs != other_inputs);
        let joint = JointBand::new(&own, &square(1.0), 0.1).unwrap();
        let rkhs = RkhsBand::new(&own, 1.0, 0.1, 0.1).unwrap();
        for width in [joint.half_width(&at, &u), rkhs.half_width(&at, &u)] {
            prop_assert_eq!(width.is_nan(), foreign || u.len() != inputs);
        }
        let separate = separate(inputs + 1).unwrap();
        for width in [joint.component_half_width(&at, component), separate.half_width(&at, component)] {
            prop_assert_eq!(width.is_nan(), foreign || component > inputs);
        }
    }
}
