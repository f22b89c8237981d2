use std::sync::LazyLock;

use ldm::learned::{
    Constraint, Ending, Ensemble, HeldOut, LearnedLdm, Mpc, MpcOptions, NetworkOptions,
    Transitions, Warning,
};
use ldm::spiral::{Data, Spiral};
use ldm::{Outcome, Refusal, Verdict};
use proptest::prelude::*;

use super::{QUICK, fit};

static FITTED: LazyLock<(LearnedLdm, HeldOut, Ensemble)> = LazyLock::new(|| {
    let (mut log, mut next) = (Transitions::new(2, 1).unwrap(), [0.0; 2]);
    for [x, y, action] in Data::Lqr.samples(1).take(2000) {
        Spiral::default().step(&[x, y], &[action], &mut next);
        log.push(&[x, y], &[action], &next).unwrap();
        log.end_episode(Ending::Cut);
    }
    let (ldm, held_out) = fit(&log, &QUICK);
    let brief = NetworkOptions { width: 4, steps: 5, seed: 0 };
    let ensemble = Ensemble::fit(&log, 2, brief, &numerics::unobserved).unwrap();
    (ldm, held_out, ensemble.into_result().unwrap())
});

#[test]
fn the_held_out_rows_decide_whether_a_level_is_trusted() {
    let (ldm, held_out, _) = &*FITTED;
    let assess = |change: fn(usize, &mut ldm::learned::Check)| {
        let mut held_out = held_out.clone();
        held_out.checks.iter_mut().enumerate().for_each(|(row, check)| change(row, check));
        ldm.assess(&held_out, 0.9).unwrap()
    };
    let warnings = |change| assess(change).into_result().unwrap().warnings;
    assert_eq!(warnings(|_, _| ()), []);
    assert_eq!(warnings(|_, check| check.successor = 1e9), [Warning::Stranded { share: 1.0 }]);
    let halved = warnings(|row, check| check.score.energy += 1e9 * (row % 2) as f64);
    assert!(matches!(halved[..], [Warning::UnlikeFittedRuns { dense: 0.3..0.5 }]));
    let hopeless = assess(|_, check| check.score.value = 1e9);
    assert!(matches!(hopeless, Outcome::Refused(Refusal::NoHeldOutPairAdmitted { .. })));
}

proptest! {
    #[test]
    fn the_verdict_says_what_was_and_is_admitted(state in [-9.0..9.0, -9.0..9.0], asked in -12.0..12.0) {
        let ldm = &FITTED.0;
        let threshold = ldm.density().threshold(0.9).unwrap();
        let value = |action: f64| ldm.score(&[state[0], state[1], action]).unwrap()[0].value;
        let mut action = [asked];
        let verdict = ldm.filter(threshold).apply(&state, &mut action).unwrap();
        prop_assert_eq!(verdict == Verdict::Unchanged, value(asked) <= threshold.energy());
        prop_assert_eq!(verdict == Verdict::Unchanged, action == [asked]);
        prop_assert!(action == [asked] || (action[0] - ldm.best_pairs(&state).unwrap()[2]).abs() < 1e-9);
        prop_assert_eq!(verdict == Verdict::Fallback, value(action[0]) > threshold.energy());
    }

    #[test]
    fn only_slices_that_fit_are_accepted([a, b, c] in [0..7usize, 0..3usize, 1..4usize]) {
        let (ldm, _, ensemble) = &*FITTED;
        let (first, mut action) = (vec![0.1; a], vec![50.0; b]);
        prop_assert_eq!(ldm.score(&first).is_ok(), a % 3 == 0);
        prop_assert_eq!(ensemble.predict(&first).is_ok(), a % 3 == 0);
        for constraint in [ldm as &dyn Constraint, ldm.density(), ensemble] {
            prop_assert_eq!(constraint.values(&first).ok().map(|values| values.len()), (a % 3 == 0).then_some(a / 3));
        }
        prop_assert_eq!(ldm.best_pairs(&first).is_ok(), a % 2 == 0);
        prop_assert_eq!(ldm.policy().actions(&first).is_ok(), a % 2 == 0);
        let mut planner = Mpc::new(ensemble, ldm.policy(), MpcOptions::default()).unwrap();
        prop_assert_eq!(planner.act(&first, &|_: &[f64]| 0.0, None).is_ok(), a == 2);
        let pushed = Transitions::new(2, 1).unwrap().push(&first, &action, &vec![0.0; c]);
        prop_assert_eq!(pushed.is_ok(), [a, b, c] == [2, 1, 2]);
        let filtered = ldm.filter(ldm.density().threshold(0.9).unwrap()).apply(&first, &mut action);
        prop_assert_eq!(filtered.is_ok(), [a, b] == [2, 1]);
        prop_assert!(filtered.is_ok() || action == vec![50.0; b]);
    }
}
