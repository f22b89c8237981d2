use std::fs;
use std::ops::ControlFlow::Continue;

use ldm::{Axis, Error, Grid, GridLdm, Interval, Refinement, Threshold, Verdict};
use proptest::prelude::*;

fn threshold() -> Threshold {
    Threshold::from_energy(3.0).unwrap()
}

/// s′ = 1.5 s + a₁ − a₂, with energy |s| + |a₁| + |a₂|.
fn solution() -> GridLdm {
    let actions = [Axis::cells(-2.0, 2.0, 20), Axis::cells(-1.0, 1.0, 10)];
    let grid = Grid::new(&[Axis::cells(-4.0, 4.0, 30)], &actions).unwrap();
    let energy = |z: &[Interval]| z.iter().map(|side| side.magnitude()).sum();
    let dynamics = |s: &[Interval], a: &[Interval], next: &mut [Interval]| {
        next[0] = s[0] * 1.5 + a[0] - a[1];
    };
    let refinement = Refinement { threshold: threshold(), depth: 2 };
    GridLdm::sound(&grid, &energy, &dynamics, refinement, |_| Continue(())).unwrap()
}

#[test]
fn the_filter_gives_the_nearest_admitted_action() {
    let ldm = solution();
    let filter = ldm.filter(threshold()).unwrap().into_result().unwrap();
    let admitted = |state: f64, action: &[f64]| ldm.value(&[state], action).unwrap() <= 3.0;
    proptest!(ProptestConfig::with_cases(100), |(state in -1.4..1.4, asked in [-3.0..3.0, -1.5..1.5])| {
        let mut action: [f64; 2] = asked;
        let verdict = filter.apply(&[state], &mut action)?;
        prop_assert!(admitted(state, &action));
        prop_assert_eq!(verdict == Verdict::Unchanged, admitted(state, &asked));
        prop_assert_eq!(verdict == Verdict::Unchanged, action == asked);
        let distance = |to: [f64; 2]| (to[0] - asked[0]).hypot(to[1] - asked[1]);
        let others = (-20..=20).flat_map(|i| (-10..=10).map(move |j| [i, j].map(|k| f64::from(k) / 10.0)));
        for other in others.filter(|&other| distance(other) < distance(action) - 1e-9) {
            prop_assert!(!admitted(state, &other));
        }
    });
}

#[test]
fn the_fallback_steers_back_and_no_step_allocates() {
    let ldm = solution();
    let filter = ldm.filter(threshold()).unwrap().into_result().unwrap();
    let allocations = allocation_counter::measure(|| {
        let (mut state, mut verdicts) = (3.5, [Verdict::Unchanged; 8]);
        for verdict in &mut verdicts {
            let mut action = [2.0, 0.0];
            *verdict = filter.apply(&[state], &mut action).unwrap();
            state = 1.5 * state + action[0] - action[1];
        }
        assert_eq!((verdicts[0], verdicts[7]), (Verdict::Fallback, Verdict::Corrected));

        let mut action = [0.0; 2];
        assert_eq!(filter.apply(&[-1e300], &mut action).unwrap(), Verdict::Fallback);
        assert!(action[0] > 1.0);
        assert!(filter.apply(&[f64::NAN], &mut action).is_err());
        assert!(filter.apply(&[0.0], &mut [f64::NAN, 0.0]).is_err());
        assert!(filter.apply(&[0.0, 0.0], &mut action).is_err());
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn edges_are_inside_and_a_periodic_action_goes_the_short_way() {
    let grid = Grid::new(&[Axis::cells(-0.7, 0.3, 7)], &[Axis::periodic(0.0, 360.0, 36)]).unwrap();
    let energy = |z: &[Interval]| if z[1].hi() < 31.0 { z[0].hi() } else { 9.0 };
    let rest =
        |_: &[Interval], _: &[Interval], next: &mut [Interval]| next[0] = Interval::point(-0.7);
    let refinement = Refinement { threshold: threshold(), depth: 0 };
    let ldm = GridLdm::sound(&grid, &energy, &rest, refinement, |_| Continue(())).unwrap();
    assert_eq!(ldm.state_value(&[0.3]).unwrap(), 0.3);
    for outside in [0.3f64.next_up(), (-0.7f64).next_down()] {
        assert_eq!(ldm.state_value(&[outside]).unwrap(), f64::INFINITY);
    }
    for (asked, expected) in [(340.0, 0.0), (100.0, 30.0), (375.0, 15.0)] {
        let mut action = [asked];
        let _ = ldm
            .filter(threshold())
            .unwrap()
            .into_result()
            .unwrap()
            .apply(&[0.3], &mut action)
            .unwrap();
        assert!((action[0] - expected).abs() < 1e-5, "{asked} became {action:?}");
    }
}

#[test]
fn a_saved_solution_comes_back_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (ldm, path) = (solution(), folder.path().join("plant.ldm"));
    assert!(matches!(GridLdm::load(&path), Err(Error::Io { .. })));
    ldm.save(&path).unwrap();
    assert!(ldm.cells() > 30 && GridLdm::load(&path).unwrap() == ldm);

    let intact = fs::read(&path).unwrap();
    let reason = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        match GridLdm::load(&path) {
            Err(Error::File { reason, .. }) => reason,
            other => panic!("expected a refusal, found {:?}", other.map(|ldm| ldm.cells())),
        }
    };
    let flipped = |at: usize| {
        let mut bytes = intact.clone();
        bytes[at] ^= 2;
        bytes
    };
    assert!(reason(b"").contains("another kind"));
    assert!(reason(&flipped(8)).contains("version"));
    assert!(reason(&flipped(5000)).contains("damaged"));
    assert!(reason(&intact[..intact.len() - 1]).contains("cut short"));

    assert!(reason(&[&intact[..], &intact].concat()).contains("damaged"));

    // With a correct checksum, the last cell's fallback is an action that doesn't exist.
    let mut inconsistent = intact.clone();
    inconsistent.splice(intact.len() - 1.., [255, 127]);
    let sum = crc32fast::hash(&inconsistent[16..]).to_le_bytes();
    inconsistent[12..16].copy_from_slice(&sum);
    assert!(reason(&inconsistent).contains("don't fit"));
}

#[test]
fn a_version_1_file_still_opens() {
    let ldm =
        GridLdm::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/grid-v1.ldm")).unwrap();
    assert_eq!(ldm.value(&[1.0], &[-1.0]).unwrap(), 3.937_274_246_976_313_6);
    let mut action = [3.0];
    let filter = ldm.filter(Threshold::from_energy(4.6).unwrap()).unwrap().into_result().unwrap();
    assert_eq!(filter.apply(&[1.0], &mut action).unwrap(), Verdict::Corrected);
    assert!((action[0] + 0.75).abs() < 1e-12);
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_even_to_a_new_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    symlink("file", &link).unwrap();
    let solution = solution();
    for _ in 0..2 {
        solution.save(&link).unwrap();
        assert!(link.is_symlink() && GridLdm::load(&file).is_ok());
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o111, 0);
    }
    fs::write(&file, "t,q\n").unwrap();
    assert!(solution.save(&link).unwrap_err().to_string().contains("another kind"));
    assert_eq!(fs::read(&file).unwrap(), b"t,q\n");
}
