//! Seeds, units, storage and refusals.

use std::ops::ControlFlow;

use ldm::learned::{Ending, Ensemble, LearnedLdm, NetworkOptions, Options, Stage, Transitions};
use ldm::{Error, Outcome, Refusal, Setting};
use numerics::ArgumentError;
use serde_json::{Value, json};

use super::spirals::USUAL;
use super::{QUICK, fit};

const BRIEF: Options = Options { steps: 30, ..QUICK };

#[test]
fn a_seed_fixes_the_fit_whatever_the_thread_count() {
    let log = USUAL.log(2000, 1);
    let on = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&log, &Options { seed, ..BRIEF }))
    };
    assert!(on(1, 0) == on(3, 0) && on(1, 0).0 != on(1, 1).0);
}

#[test]
fn units_and_offsets_change_only_the_energys_zero() {
    let (log, step) = (USUAL.log(2000, 1), USUAL.dynamics());
    let convert = |state: &[f64]| [1e9 + 1000.0 * state[0], state[1] / 1000.0];
    let mut converted = Transitions::new(2, 1).unwrap();
    for pair in log.pairs().chunks(3) {
        converted.push(&convert(pair), &[50.0 * pair[2]], &convert(&step(pair))).unwrap();
        converted.end_episode(Ending::Cut);
    }
    let [ours, theirs] =
        [log, converted].map(|log| fit(&log, &BRIEF).0.score(log.pairs()).unwrap());
    for (ours, theirs) in ours.into_iter().zip(theirs) {
        // Past the data, G steps from one box to the next, and rounding may tip it.
        let gap =
            if ours.value < 8.0 { theirs.value - ours.value } else { theirs.energy - ours.energy };
        assert!((gap - 50f64.ln()).abs() < 0.01, "{ours:?} {theirs:?}");
    }
}

#[test]
fn a_stored_ldm_comes_back_equal_and_a_damaged_one_is_refused() {
    let (ldm, _) = fit(&USUAL.log(500, 1), &BRIEF);
    let text = serde_json::to_string(&ldm).unwrap();
    assert!(serde_json::from_str::<LearnedLdm>(&text).unwrap() == ldm);
    for (pointer, value, complaint) in [
        ("/version", json!(3), "format version"),
        ("/version", json!(1), "filter"),
        ("/policy/mean/network/widths/1", json!(u64::MAX), "policy"),
        ("/filter/backup/mean/linear", json!([1.0]), "backup"),
        ("/filter/selection/used/1", json!(7), "used states"),
        ("/filter/lookout/method", json!("iteration"), "network"),
        ("/filter/lookout/members", json!([]), "lookout"),
        ("/filter/lookout/horizon", json!(1e9 as u64), "lookout"),
        ("/filter/lookout/gates/0/0", json!(3), "lookout"),
        ("/filter/lookout/edges/lows", json!([0.0]), "lookout"),
        ("/filter/closed_loop/level", json!(0.0), "check"),
        ("/scale/deviations/0", json!(0.0), "scale"),
        ("/energy_quantiles/3", json!(1e9), "energies"),
        ("/policy/ranges/0", json!([1.0, -1.0]), "policy"),
        ("/policy/ranges", json!([]), "actions"),
        ("/mixture", json!([{ "weight": 1.0, "mean": [0.0], "covariance": [1.0] }]), "mixture"),
    ] {
        let mut stored: Value = serde_json::from_str(&text).unwrap();
        *stored.pointer_mut(pointer).unwrap() = value;
        let error = serde_json::from_value::<LearnedLdm>(stored).unwrap_err().to_string();
        assert!(error.contains(complaint), "{pointer}: {error}");
    }
}

#[test]
fn constant_columns_fit_and_distant_pairs_are_never_admitted() {
    let mut log = Transitions::new(2, 1).unwrap();
    (0..300).for_each(|row| {
        log.push(&[f64::from(row % 7), 4.0], &[0.0], &[f64::from((row + 1) % 7), 4.0]).unwrap()
    });
    let (ldm, _) = fit(&log, &BRIEF);
    let loosest = ldm.density().threshold(1.0).unwrap().energy();
    let scores = ldm.score(&[3.0, 4.0, 0.0, 3.0, 4.0, 1.0, 1e308, -1e308, 1e308]).unwrap();
    assert!(scores[0].value.is_finite() && scores[1..].iter().all(|score| score.value > loosest));
}

#[test]
fn bad_input_is_refused_and_a_fit_can_be_stopped() {
    let mut log = USUAL.log(199, 1);
    let attempt = |log: &Transitions, options| {
        let until_policy = |stage| {
            if stage == Stage::Policy { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        LearnedLdm::fit(log, &options, until_policy)
    };
    let short = Refusal::TooFewTransitions { found: 199, needed: 200 };
    assert_eq!(attempt(&log, BRIEF).unwrap(), Outcome::Refused(short));
    let not_finite = log.push(&[0.0; 2], &[0.0], &[0.0, f64::NAN]);
    assert!(matches!(
        not_finite,
        Err(Error::Argument(ArgumentError::Entry { row: 199, column: 1, .. }))
    ));
    assert!(matches!(
        log.push(&[0.0], &[0.0], &[0.0; 2]),
        Err(Error::Argument(ArgumentError::Count { .. }))
    ));
    log.push(&[0.0; 2], &[0.0], &[0.0; 2]).unwrap();
    assert!(matches!(attempt(&log, BRIEF), Err(Error::Interrupted)));
    for (options, expected) in [
        (Options { level: Some(1.5), ..BRIEF }, Setting::Level),
        (Options { width: 0, ..BRIEF }, Setting::Width),
        (Options { steps: 0, ..BRIEF }, Setting::Steps),
        (Options { lookahead: 0, ..BRIEF }, Setting::Lookahead),
        (Options { most_components: 0, ..BRIEF }, Setting::MostComponents),
        (Options { discount: f64::NAN, ..BRIEF }, Setting::Discount),
    ] {
        let fault = attempt(&log, options);
        assert!(matches!(fault, Err(Error::Setting { setting, .. }) if setting == expected));
    }
    let stopped = Ensemble::fit(&log, 2, NetworkOptions::default(), &|_| ControlFlow::Break(()));
    assert!(matches!(stopped, Err(Error::Interrupted)));
    assert!(Transitions::new(0, 1).is_err() && Transitions::new(1, 33).is_err());
}
