//! The guarantee itself, checked one step at a time on a nonlinear system.

use std::f64::consts::{PI, TAU};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicUsize, Ordering};

use ldm::{
    Axis, Density, Disturbed, EnergyFn, Error, Grid, GridLdm, Interval, LipschitzDynamics,
    LipschitzEnergy, Outcome, Progress, Refinement, Refusal, Threshold,
};
use numerics::ArgumentError;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn refinement(energy: f64, depth: u32) -> Refinement {
    Refinement { threshold: Threshold::from_energy(energy).unwrap(), depth }
}

/// A damped pendulum with two actions. Its energy is lowest at the angle's seam.
fn step(s: &[f64], a: &[f64], next: &mut [f64]) {
    next[0] = s[0] + 0.3 * s[1] + 0.5 * a[1];
    next[1] = 0.7 * s[1] + 0.3 * s[0].sin() + 0.5 * a[0];
}

fn pendulum_data() -> impl Density {
    EnergyFn::new(4, |z: &[f64]| z[0].cos() + z[1].abs() + 0.3 * (z[2].abs() + z[3].abs()))
}

fn gust(speed: f64, action: f64) -> f64 {
    0.05 * speed + 0.1 * action
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn every_successor_of_a_pair_is_admitted_at_the_pairs_value(
        counts in [1..20usize, 8..20usize],
        depth in 0..4u32,
        level in 0.0..3.0,
        one_constant: bool,
        seed: u64,
    ) {
        let states = [Axis::periodic(-PI, PI, counts[0]), Axis::cells(-4.0, 4.0, counts[1])];
        let grid = Grid::new(&states, &[Axis::cells(-1.5, 1.5, 7), Axis::levels(-1.0, 1.0, 3)])?;
        let nominal = match one_constant {
            true => LipschitzDynamics::new(step, 1.35)?,
            false => LipschitzDynamics::per_entry(step, 2, &[1.0, 0.3, 0.0, 0.5, 0.3, 0.7, 0.5, 0.0])?,
        };
        let dynamics = Disturbed::new(nominal, |s: &[Interval], a: &[Interval], w: &mut [f64]| {
            w.copy_from_slice(&[0.0, gust(s[1].magnitude(), a[0].magnitude())]);
        });
        let energy = LipschitzEnergy::new(pendulum_data(), 1.5)?;
        let mut volumes = Vec::new();
        let refinement = refinement(level, depth);
        let ldm = GridLdm::sound(&grid, &energy, &dynamics, refinement, |progress| {
            if let Progress::Solved { admitted_volume, .. } = progress {
                volumes.push(admitted_volume);
            }
            Continue(())
        })?;
        prop_assert!(volumes.windows(2).all(|pair| pair[1] >= pair[0] - 1e-9));

        // Half of the coordinates are on a cell's edge, or one ulp from it.
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut draw = |lo: f64, hi: f64, cells: usize| {
            let edge = lo + (hi - lo) * rng.random_range(0..=cells) as f64 / cells as f64;
            let near = [edge.next_down(), edge, edge.next_up()];
            near.get(rng.random_range(0..6)).copied().unwrap_or_else(|| rng.random_range(lo..hi))
        };
        let mut finite = 0;
        for trial in 0..4000 {
            let turns = TAU * [0.0, -3.0, 1e5, 0.0][trial % 4];
            let state = [draw(-PI, PI, counts[0] << depth) + turns, draw(-4.0, 4.0, counts[1] << depth)];
            let action = [draw(-1.5, 1.5, 7), (trial % 3) as f64 - 1.0];
            let value = ldm.value(&state, &action)?;
            finite += usize::from(value.is_finite());
            prop_assert!(pendulum_data().energy(&[state, action].concat()) <= value);
            for sign in [-1.0, 0.0, 1.0] {
                let mut next = [0.0; 2];
                step(&state, &action, &mut next);
                next[1] += sign * gust(state[1].abs(), action[0].abs());
                prop_assert!(ldm.state_value(&next)? <= value);
            }
        }
        prop_assert!(finite > 1000 || (one_constant && counts[0] < 8), "{finite}");
    }
}

fn unstable(s: &[Interval], a: &[Interval], next: &mut [Interval]) {
    for (next, (&s, &a)) in next.iter_mut().zip(s.iter().zip(a)) {
        *next = s * 1.5 + a;
    }
}

fn flat(_: &[Interval]) -> f64 {
    0.0
}

/// s′ = 1.5 s + a with |a| ≤ 1 can be held exactly where |s| ≤ 2.
#[test]
fn refinement_nears_the_known_set_from_inside_in_any_dimension() {
    for (dimension, depth, least) in [(1, 12, 0.999), (2, 4, 0.93), (3, 2, 0.6)] {
        let states = vec![Axis::cells(-3.0, 3.0, 11); dimension];
        let grid = Grid::new(&states, &vec![Axis::levels(-1.0, 1.0, 3); dimension]).unwrap();
        let ldm = GridLdm::sound(&grid, &flat, &unstable, refinement(0.0, depth), |_| Continue(()))
            .unwrap();
        let volume = ldm.admitted_volume(refinement(0.0, 0).threshold);
        let side = volume.powf(1.0 / dimension as f64) / 4.0;
        assert!((least..1.0).contains(&side), "{side} in {dimension} dimensions");
        assert!(ldm.cells() * 2 < (11usize << depth).pow(dimension as u32));
    }
}

#[test]
fn a_spike_between_the_centres_is_not_missed() {
    let grid = Grid::new(&[Axis::cells(0.0, 1.0, 10)], &[Axis::cells(0.0, 1.0, 1)]).unwrap();
    let spike = |z: &[Interval]| if z[0].contains(0.512) { 9.0 } else { 0.0 };
    let jump =
        |_: &[Interval], _: &[Interval], next: &mut [Interval]| next[0] = Interval::point(0.512);
    let ldm = GridLdm::sound(&grid, &spike, &jump, refinement(1.0, 5), |_| Continue(())).unwrap();
    assert_eq!(ldm.state_value(&[0.1]).unwrap(), 9.0);
}

#[test]
fn missing_or_mismatched_bounds_admit_nothing() {
    let grid = Grid::new(&[Axis::periodic(0.0, 1.0, 4)], &[Axis::cells(0.0, 1.0, 2)]).unwrap();
    let plain = refinement(1.0, 1);
    let silent = |_: &[Interval], _: &[Interval], _: &mut [Interval]| ();
    let negative =
        Disturbed::new(unstable, |_: &[Interval], _: &[Interval], w: &mut [f64]| w[0] = -1.0);
    for ldm in [
        GridLdm::sound(&grid, &flat, &silent, plain, |_| Continue(())),
        GridLdm::sound(&grid, &flat, &negative, plain, |_| Continue(())),
    ] {
        assert!(matches!(
            ldm.unwrap().filter(plain.threshold),
            Ok(Outcome::Refused(Refusal::NothingAdmitted { .. }))
        ));
    }
    let undefined =
        GridLdm::sound(&grid, &|_: &[Interval]| f64::NAN, &unstable, plain, |_| Continue(()));
    assert!(matches!(undefined, Err(Error::UndefinedEnergy { .. })));
    let wrong_shape =
        GridLdm::sound(&grid, &flat, &ldm::spiral::Spiral::default(), plain, |_| Continue(()));
    assert!(matches!(
        wrong_shape,
        Err(Error::Argument(ArgumentError::Count { expected: 1, found: 2, .. }))
    ));
}

#[test]
fn what_would_not_fit_is_refused_with_its_size() {
    let refused = Grid::new(&[Axis::cells(0.0, 1.0, 1000); 8], &[Axis::cells(0.0, 1.0, 10)]);
    assert!(refused.unwrap_err().to_string().starts_with("1.000e25 state-action pairs need"));

    let (states, actions) = ([Axis::cells(-3.0, 3.0, 11); 2], [Axis::levels(-1.0, 1.0, 3); 2]);
    let grid = Grid::with_memory_limit(&states, &actions, 200_000).unwrap();
    let refined = GridLdm::sound(&grid, &flat, &unstable, refinement(0.0, 10), |_| Continue(()));
    assert!(matches!(refined, Err(Error::TooLarge { .. })));
    assert!(
        GridLdm::sound(&grid, &flat, &unstable, refinement(0.0, 99), |_| Continue(())).is_err()
    );
    for axis in [
        Axis::cells(1.0, 1.0, 3),
        Axis::cells(0.0, f64::NAN, 3),
        Axis::cells(0.0, 1.0, 0),
        actions[0],
    ] {
        assert!(Grid::new(&[axis], &actions).is_err());
    }
}

#[test]
fn a_solve_stops_within_a_round_when_asked() {
    let grid = Grid::new(&[Axis::cells(-1.0, 1.0, 4000)], &[Axis::cells(-1.0, 1.0, 1000)]).unwrap();
    let bounded = AtomicUsize::new(0);
    let energy = |_: &[Interval]| bounded.fetch_add(1, Ordering::Relaxed) as f64;
    let rest = |_: &[Interval], _: &[Interval], next: &mut [Interval]| next.fill(Interval::ZERO);
    let early = |progress| match progress {
        Progress::Bounding { share: 0.0 } => Continue(()),
        _ => Break(()),
    };
    let stopped = GridLdm::sound(&grid, &energy, &rest, refinement(0.0, 0), early);
    assert!(matches!(stopped, Err(Error::Interrupted)));
    assert!((1..400_000).contains(&bounded.into_inner()));
}
