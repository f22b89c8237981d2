//! A coarse, quick form of `cargo xtask reproduce ldm-linear`.

use std::ops::ControlFlow::Continue;

use ldm::spiral::{Data, Spiral};
use ldm::{Axis, Density, Error, Grid, GridLdm, Refinement, SafetyFilter, Threshold};

#[test]
fn the_step_equals_scipys_matrix_exponential() {
    let mut next = [0.0; 2];
    Spiral::default().step(&[1.0, 2.0], &[3.0], &mut next);
    assert!(
        (next[0] - 1.2339937642291148).abs() < 1e-14 && (next[1] - 2.230871774263741).abs() < 1e-14
    );
}

/// How many of 200 rollouts leave the dense set, when the policy always pushes outward.
fn escapes(data: Data, threshold: Threshold, ldm: &GridLdm, filter: SafetyFilter) -> usize {
    let starts = data.samples(7).map(|[x, y, _]| [x, y]);
    let starts = starts.filter(|state| ldm.state_value(state).unwrap() <= threshold.energy());
    let escapes = |&start: &[f64; 2]| {
        let mut state = start;
        (0..400).any(|_| {
            let ([x, y], mut action) = (state, [5f64.copysign(state[1])]);
            let _ = filter.apply(&state, &mut action).unwrap();
            Spiral::default().step(&[x, y], &action, &mut state);
            data.energy(&[x, y, action[0]]) > threshold.energy()
        })
    };
    starts.take(200).filter(escapes).count()
}

#[test]
fn only_the_sound_filter_holds_and_refinement_wins_its_area_back() {
    for data in Data::ALL {
        let (spiral, threshold) = (Spiral::default(), data.threshold(0.9).unwrap());
        let step = |s: &[f64], a: &[f64], next: &mut [f64]| spiral.step(s, a, next);
        let reach = if data == Data::Lqr { 5.0 } else { 1.8 };
        let actions = [Axis::levels(-reach, reach, 13)];
        let grid = Grid::new(&[Axis::cells(-10.0, 10.0, 101); 2], &actions).unwrap();

        let mut areas = Vec::new();
        let refinement = Refinement { threshold, depth: 3 };
        let record = |progress| {
            if let ldm::Progress::Solved { admitted_volume, .. } = progress {
                areas.push(admitted_volume);
            }
            Continue(())
        };
        let sound = GridLdm::sound(&grid, &data, &spiral, refinement, record).unwrap();
        assert_eq!(
            escapes(
                data,
                threshold,
                &sound,
                sound.filter(threshold).unwrap().into_result().unwrap()
            ),
            0
        );

        let interpolated = GridLdm::interpolated_estimate(&grid, &data, step).unwrap();
        let kept = sound.admitted_volume(threshold) / interpolated.admitted_volume(threshold);
        assert!((0.75..1.05).contains(&kept), "{data:?} keeps {kept}, through {areas:?}");
        assert!(areas[0] < 0.9 * areas[3]);

        let snapped = GridLdm::snapped_estimate(&grid, &data, step).unwrap();
        let filter = snapped.filter_without_guarantee(threshold).into_result().unwrap();
        assert!(escapes(data, threshold, &snapped, filter) > 100);
        for estimate in [snapped, interpolated] {
            assert!(matches!(estimate.filter(threshold), Err(Error::NotSound)));
        }
    }
}
