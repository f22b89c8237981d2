//! Energies that are given cell by cell.

use std::ops::ControlFlow::Continue;

use ldm::{Axis, EnergyBound, EnergyTable, Grid, GridLdm, Interval, Refinement, Threshold};
use proptest::prelude::*;

fn tabulated(grid: &Grid, energy: impl Fn(f64, f64) -> f64, lipschitz: &[f64]) -> EnergyTable {
    let [states, actions] = &grid.centres()[..] else { panic!("not two axes") };
    let pairs = states.iter().flat_map(|&s| actions.iter().map(move |&a| (s, a)));
    EnergyTable::from_centres(grid, pairs.map(|(s, a)| energy(s, a)).collect(), lipschitz).unwrap()
}

proptest! {
    #[test]
    fn a_table_bounds_the_energy_all_over_any_box(
        [s, a] in [-9.0..9.0, -1.0..0.5], [ds, da] in [0.0..2.0, 0.0..0.5], [u, v] in [0.0..1.0, 0.0..1.0],
    ) {
        let energy = |s: f64, a: f64| (2.0 * s).sin() + a.abs();
        let grid = Grid::new(&[Axis::periodic(0.0, std::f64::consts::PI, 13)], &[Axis::cells(-1.0, 1.0, 7)]).unwrap();
        for lipschitz in [&[5f64.sqrt()][..], &[2.0, 1.0]] {
            let bound = tabulated(&grid, energy, lipschitz).upper_bound(&[Interval::new(s, s + ds), Interval::new(a, a + da)]);
            prop_assert!((energy(s + u * ds, a + v * da)..2.5).contains(&bound));
        }
    }
}

#[test]
fn a_limit_on_the_state_gives_the_known_invariant_set() {
    // Under s′ = 1.5 s + a with |a| ≤ 0.5, exactly |s| ≤ 1 can stay within |s| ≤ 2.
    let dynamics =
        |s: &[Interval], a: &[Interval], next: &mut [Interval]| next[0] = s[0] * 1.5 + a[0];
    let grid = Grid::new(&[Axis::cells(-3.0, 3.0, 120)], &[Axis::levels(-0.5, 0.5, 11)]).unwrap();
    let (table, threshold) =
        (tabulated(&grid, |s, _| s.abs(), &[1.0]), Threshold::from_energy(2.0).unwrap());
    let refinement = Refinement { threshold, depth: 3 };
    let ldm = GridLdm::sound(&grid, &table, &dynamics, refinement, |_| Continue(())).unwrap();
    assert!((1.9..=2.0).contains(&ldm.admitted_volume(threshold)));
    let off_the_levels = [Interval::point(0.0), Interval::point(0.05)];
    assert_eq!(table.upper_bound(&off_the_levels), f64::INFINITY);
    assert!(EnergyTable::from_bounds(&grid, vec![0.0; 5]).is_err());
}
