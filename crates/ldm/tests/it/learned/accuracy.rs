//! What the estimate admits, and what its errors do to the guarantee.

use std::sync::LazyLock;

use ldm::Density;
use ldm::learned::{Constraint, Ending, HeldOut, LearnedLdm, Method, Options, Transitions};
use ldm::spiral::Data;

use super::spirals::{Case, USUAL};
use super::{QUICK, fit};

static FITTED: LazyLock<(LearnedLdm, HeldOut)> =
    LazyLock::new(|| fit(&USUAL.log(100_000, 1), &Options::default()));

#[test]
fn the_default_fit_rejects_the_irrecoverable_pairs_and_few_others() {
    let ((ldm, held_out), exact) = (&*FITTED, USUAL.exact());
    let [irrecoverable, recoverable] = USUAL.rejected(ldm, &exact);
    assert!(irrecoverable >= 0.98 && recoverable <= 0.1, "{irrecoverable} {recoverable}");

    // If G is at most δ below the exact LDM, what it admits at c is recoverable at c + δ.
    let threshold = ldm.density().threshold(0.9).unwrap();
    let pairs: Vec<_> = USUAL.data.samples(5).take(20_000).collect();
    for (pair, score) in pairs.iter().zip(ldm.score(pairs.as_flattened()).unwrap()) {
        assert!(score.value > threshold.energy() || exact(pair) < threshold.energy() + 0.15);
    }

    let figures = held_out.summary(threshold);
    // The entropy of N(0, diag(9, 9, 1)).
    assert!((figures.log_likelihood + 6.454).abs() < 0.04, "{figures:?}");
    assert!((figures.dense - 0.9).abs() < 0.01 && figures.invariant > 0.99, "{figures:?}");
}

#[test]
fn the_held_out_residual_bounds_how_fast_a_run_strays() {
    let ((ldm, held_out), step) = (&*FITTED, USUAL.dynamics());
    let cutoff = ldm.density().threshold(0.9).unwrap().energy();
    let admitted = held_out.checks.iter().filter(|check| check.score.value <= cutoff);
    let residual = admitted.map(|check| check.residual()).fold(0.0, f64::max);
    assert!(residual < 0.3, "{residual}");
    const DENSITY_ERROR: f64 = 0.1;

    let starts = USUAL.data.samples(6).take(400);
    let mut pairs: Vec<_> =
        starts.filter(|pair| ldm.score(pair).unwrap()[0].value <= cutoff).flatten().collect();
    let first = ldm.score(&pairs).unwrap();
    for time in 0..300 {
        for (pair, first) in pairs.chunks(3).zip(&first) {
            let energy = USUAL.data.energy(pair) - DENSITY_ERROR;
            assert!(energy <= first.value + f64::from(time) * residual, "{pair:?} at {time}");
            // The bound is a worst case: these runs never leave the dense set.
            assert!(energy <= cutoff, "{pair:?} at {time}");
        }
        pairs = ldm.best_pairs(&pairs.chunks(3).flat_map(&step).collect::<Vec<_>>()).unwrap();
    }
}

/// Prints the shares that the manual quotes, and holds the spirals to the goal. The one of growth 0.4
/// is known to reject too many recoverable pairs.
#[test]
#[ignore = "takes over a minute"]
#[expect(clippy::print_stdout, reason = "the manual quotes these figures")]
fn a_survey_of_spirals() {
    let cases = [
        USUAL,
        Case { data: Data::Lqr, ..USUAL },
        Case { growth: 0.1, turn: 2.0, ..USUAL },
        Case { growth: 0.3, turn: 0.5, gain: 2.0, period: 0.2, ..USUAL },
        Case { data: Data::Ring, ..USUAL },
        Case { growth: 0.4, ..USUAL },
        Case { growth: 0.3, turn: 1.5, period: 0.05, ..USUAL },
    ];
    for case in cases {
        let (ldm, _) = fit(&case.log(100_000, 8), &Options { seed: 7, ..Options::default() });
        let [irrecoverable, recoverable] = case.rejected(&ldm, case.exact());
        println!("{case:?}: {:?} {irrecoverable:.4} {recoverable:.4}", ldm.method());
        assert!(irrecoverable >= 0.98 && (recoverable <= 0.1 || case.growth == 0.4));
    }
}

#[test]
fn the_mixture_grows_for_a_ring_and_its_batches_equal_its_formula() {
    let log = Case { data: Data::Ring, ..USUAL }.log(8000, 2);
    let (ldm, held_out) = fit(&log, &Options { most_components: 8, steps: 1, ..QUICK });
    assert_eq!(ldm.density().mixture().components().len(), 8);
    assert!(held_out.trials[3].log_likelihood > held_out.trials[0].log_likelihood + 0.2);
    let exact = ldm.density().mixture().energies(log.pairs()).unwrap();
    let batches = ldm.density().values(log.pairs()).unwrap();
    for ((score, batch), exact) in
        ldm.score(log.pairs()).unwrap().into_iter().zip(batches).zip(exact)
    {
        assert!((score.energy - exact).abs() < 1e-3 && (batch - exact).abs() < 1e-3);
    }
}

/// Two belts, at 0 and at 1, that each carry their load from 0 to 1 in 50 steps, whatever the action.
/// The first finishes there, and the second fails.
fn belts() -> Transitions {
    let mut log = Transitions::new(2, 1).unwrap();
    for (row, [.., action]) in (0..6000).zip(Data::ZeroMean.samples(3)) {
        let belt = row / 50 % 2;
        let state =
            |step: i32| [(f64::from(step) + f64::from(row / 50) / 120.0) / 50.0, belt.into()];
        log.push(&state(row % 50), &[action], &state(row % 50 + 1)).unwrap();
        if row % 50 == 49 {
            log.end_episode(if belt == 0 { Ending::Finished } else { Ending::Failed });
        }
    }
    log
}

#[test]
fn a_certain_failure_is_seen_from_afar_unless_it_is_discounted() {
    let admitted = |options: Options| {
        let (ldm, _) = fit(&belts(), &options);
        let filter = ldm.filter(ldm.density().threshold(0.99).unwrap());
        [0.0, 1.0].map(|belt| filter.admits(&[0.2, belt], &[0.0]).unwrap())
    };
    let iterated = Options { method: Some(Method::Iteration), lookahead: 10, ..QUICK };
    assert_eq!(admitted(Options { steps: 2000, ..QUICK }), [true, false]);
    assert_eq!(admitted(iterated.clone()), [true, false]);
    assert_eq!(admitted(Options { discount: 0.7, ..iterated }), [true, true]);
}
