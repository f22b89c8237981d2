//! A slice that doesn't fit gives an error, NaN or an unbounded image, and never a number.

use std::ops::ControlFlow::Continue;

use ldm::spiral::{Data, Spiral};
use ldm::{
    Component, Density, Disturbed, Dynamics, EnergyBound, EnergyFn, GaussianMixture, Graph,
    GridLdm, Interval, LipschitzDynamics, LipschitzEnergy, Metric, NearestNeighbours, Refinement,
    Threshold,
};
use proptest::prelude::*;

fn mixture(mean: usize, covariance: Vec<f64>) -> Result<GaussianMixture, ldm::Error> {
    GaussianMixture::new(vec![Component { weight: 1.0, mean: vec![0.0; mean], covariance }])
}

fn sides(count: usize) -> Vec<Interval> {
    vec![Interval::new(0.0, 0.1); count]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(600))]

    #[test]
    fn densities([a, b, count] in [0..7usize, 0..5usize, 1..4usize]) {
        prop_assert_eq!(mixture(b, vec![1.0; a]).is_ok(), [a, b] == [1, 1]);
        let gaussian = mixture(3, (0..9).map(|k| f64::from(k % 4 == 0)).collect()).unwrap();
        let neighbours = NearestNeighbours::new(&[1.0; 6], Metric::euclidean(3).unwrap(), 1).unwrap();
        let (flat, values) = (EnergyFn::new(3, |_: &[f64]| 0.0), vec![0.1; a]);
        for density in [&gaussian as &dyn Density, &neighbours, &flat, &Data::Ring] {
            prop_assert_eq!(density.energy(&values).is_nan(), a != 3);
            prop_assert_eq!(density.energies(&values).is_ok(), a % 3 == 0);
        }
        prop_assert_eq!(Threshold::from_share(&flat, &values, 0.5).is_ok(), a > 0 && a % 3 == 0);
        let lipschitz = LipschitzEnergy::new(flat, 1.0).unwrap();
        for energy in [&gaussian as &dyn EnergyBound, &neighbours, &lipschitz, &Data::Ring] {
            prop_assert_eq!(energy.upper_bound(&sides(a)).is_nan(), a != 3);
            let mut bounds = vec![0.0; count];
            energy.upper_bounds(&sides(b), &sides(a), &mut bounds);
            let fits = a > 0 && a % count == 0 && b + a / count == 3;
            prop_assert!(bounds.iter().all(|bound| bound.is_nan() != fits));
        }
    }

    #[test]
    fn dynamics([states, actions, written] in [0..4usize, 0..4usize, 1..6usize]) {
        let spiral = Spiral::default();
        let one = [states, actions, written] == [2, 1, 2];
        let mut next = vec![0.0; written];
        spiral.step(&vec![0.1; states], &vec![0.1; actions], &mut next);
        prop_assert!(next.iter().all(|value| value.is_nan() != one));

        let rest = |_: &[f64], _: &[f64], next: &mut [f64]| next.fill(0.0);
        let entries = LipschitzDynamics::per_entry(rest, 2, &[1.0; 6]).unwrap();
        let disturbed = Disturbed::new(spiral, |_: &[Interval], _: &[Interval], sizes: &mut [f64]| sizes.fill(0.1));
        for dynamics in [&spiral as &dyn Dynamics, &entries, &disturbed] {
            let mut next = sides(written);
            dynamics.image(&sides(states), &sides(actions), &mut next);
            prop_assert!(next.iter().all(|side| side.is_finite() == one));
            let mut next = sides(written);
            dynamics.images(&sides(states), &sides(actions), &mut next);
            prop_assert!(next.iter().all(|side| side.is_finite() == (states == 2 && written == 2 * actions)));
        }
    }

    #[test]
    fn graphs([actions, branches, energies, successors, values] in [0..3usize, 0..3usize, 1..5usize, 0..5usize, 0..5usize], to in -2..4i64) {
        let (energy, next) = (vec![0.0; energies], vec![to; successors]);
        let graph = Graph::branching(actions, branches, &energy, &next);
        let fits = actions > 0 && branches > 0 && energies % actions == 0 && successors == energies * branches;
        prop_assert_eq!(graph.is_ok(), fits && (-1..(energies / actions) as i64).contains(&to));
        if let Ok(graph) = graph {
            prop_assert_eq!(graph.solve().len(), energies);
            prop_assert_eq!(graph.apply_operator(&vec![0.0; values]).is_ok(), values == energies);
        }
    }

    #[test]
    fn grids([states, actions] in [0..4usize, 0..3usize]) {
        let threshold = Threshold::from_energy(1.0).unwrap();
        let (grid, refinement) = (Spiral::grid(2, 2).unwrap(), Refinement { threshold, depth: 0 });
        let rest = |_: &[Interval], _: &[Interval], next: &mut [Interval]| next.fill(Interval::ZERO);
        let ldm = GridLdm::sound(&grid, &|_: &[Interval]| 0.0, &rest, refinement, |_| Continue(())).unwrap();
        let (state, mut action, fits) = (vec![0.1; states], vec![0.1; actions], [states, actions] == [2, 1]);
        prop_assert_eq!(ldm.state_value(&state).is_ok(), states == 2);
        prop_assert_eq!(ldm.value(&state, &action).is_ok(), fits);
        let filter = ldm.filter(threshold).unwrap().into_result().unwrap();
        prop_assert_eq!(filter.apply(&state, &mut action).is_ok(), fits);
        let density = EnergyFn::new(states, |_: &[f64]| 0.0);
        prop_assert_eq!(GridLdm::snapped_estimate(&grid, &density, |_, _, _| ()).is_ok(), states == 3);
        prop_assert_eq!(GridLdm::interpolated_estimate(&grid, &density, |_, _, _| ()).is_ok(), states == 3);
    }
}
