//! Filters on simulated plants, against what the closed-loop check said of them.

use std::sync::LazyLock;

use ldm::learned::{Ending, HeldOut, LearnedLdm, Method, Options, Transitions, Warning};
use ldm::{Exit, Outcome, Refusal, Verdict};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::{QUICK, fit};

/// A pendulum that must stay upright: its angle and rate, from which it shows a sine, a cosine, the
/// rate and a constant.
#[derive(Clone, Copy, Default)]
struct Upright([f64; 2]);

impl Upright {
    fn seen(self) -> [f64; 4] {
        [self.0[0].sin(), self.0[0].cos(), self.0[1], 9.81]
    }

    fn step(&mut self, torque: f64) -> bool {
        self.0[1] += 0.05 * (9.81 * self.0[0].sin() + 4.0 * torque.clamp(-1.0, 1.0));
        self.0[0] += 0.05 * self.0[1];
        self.0[0].abs() > 0.6
    }

    /// Thirty episodes of a noisy linear pilot, whose torque goes through `motor`.
    fn log(motor: fn(f64) -> f64) -> Transitions {
        let (mut log, mut rng) = (Transitions::new(4, 1).unwrap(), ChaCha8Rng::seed_from_u64(1));
        for _ in 0..30 {
            let mut plant = Self([rng.random_range(-0.1..0.1), 0.0]);
            for _ in 0..200 {
                let (seen, noise) = (plant.seen(), rng.sample::<f64, _>(StandardNormal));
                let torque = motor(-5.0 * plant.0[0] - 1.2 * plant.0[1] + 0.4 * noise);
                assert!(!plant.step(torque));
                log.push(&seen, &[torque], &plant.seen()).unwrap();
            }
            log.end_episode(Ending::Cut);
        }
        log
    }

    /// The falls in twenty episodes of random and of full torques, and the share of those kept.
    fn abused(motor: fn(f64) -> f64, filter: impl Fn(&[f64], &mut [f64]) -> bool) -> (usize, f64) {
        let (mut rng, mut kept) = (ChaCha8Rng::seed_from_u64(2), Vec::new());
        let falls = (0..20).filter(|episode| {
            let mut plant = Self::default();
            (0..300).any(|_| {
                let mut torque =
                    [motor(if episode % 2 == 0 { rng.random_range(-1.0..1.0) } else { 0.5 })];
                kept.push(filter(&plant.seen(), &mut torque));
                assert_eq!(torque[0], motor(torque[0]));
                plant.step(torque[0])
            })
        });
        (falls.count(), kept.iter().filter(|&&kept| kept).count() as f64 / kept.len() as f64)
    }
}

fn limited(torque: f64) -> f64 {
    torque.clamp(-1.0, 1.0)
}

const CHOSEN: Options = Options { method: None, steps: 1200, ..QUICK };
static FITTED: LazyLock<(LearnedLdm, HeldOut)> =
    LazyLock::new(|| fit(&Upright::log(limited), &CHOSEN));

fn holds(ldm: &LearnedLdm, motor: fn(f64) -> f64) {
    let filter = ldm.checked_filter(None).unwrap().into_result().unwrap();
    let (falls, kept) =
        Upright::abused(motor, |s, a| filter.apply(s, a).unwrap() == Verdict::Unchanged);
    assert!(falls == 0 && kept > 0.25, "{:?}: {falls} {kept}", ldm.method());
}

#[test]
fn the_chosen_filter_holds_a_pendulum_and_ignores_what_follows_from_its_sine() {
    let (ldm, held_out) = &*FITTED;
    assert_eq!(ldm.used_states(), [0, 2]);
    holds(ldm, limited);
    assert_eq!(ldm.assess(held_out, None).unwrap().into_result().unwrap().warnings, []);
    let filter = ldm.filter(ldm.density().threshold(1.0).unwrap());
    assert!(filter.admits(&[0.0, 1.0, 0.0, 9.81], &[0.0]).unwrap());
    assert!(!filter.admits(&[0.0, -1.0, 0.0, 9.81], &[0.0]).unwrap());
    assert!(!filter.admits(&[0.0, 1.0, 0.0, 1.62], &[0.0]).unwrap());
}

#[test]
fn every_method_holds_it_and_keeps_to_the_actions_of_a_relay() {
    let relay = |torque: f64| if torque > 0.0 { 1.0 } else { -1.0 };
    for method in Method::ALL {
        let (ldm, _) = fit(&Upright::log(relay), &Options { method: Some(method), ..CHOSEN });
        assert_eq!(ldm.method(), method);
        holds(&ldm, relay);
    }
}

#[test]
fn the_check_flags_a_filter_that_really_fails() {
    // It limits the torque to the usual, and knows nothing of the state.
    let careless = |_: &[f64], torque: &mut [f64]| {
        let asked = torque[0];
        torque[0] = asked.clamp(-0.5, 0.5);
        torque[0] == asked
    };
    assert_eq!(Upright::abused(limited, careless).0, 20);
    assert!(FITTED.1.simulator.check(&careless).failure_share() > 0.5);
}

#[test]
fn a_step_allocates_nothing() {
    let filter = FITTED.0.checked_filter(None).unwrap().into_result().unwrap();
    let cases = [
        (0.0, 0.0, Verdict::Unchanged),
        (0.05, 3.0, Verdict::Corrected),
        (0.5, 0.0, Verdict::Fallback),
    ];
    let counted = allocation_counter::measure(|| {
        for (angle, torque, verdict) in cases {
            assert_eq!(
                filter.apply(&Upright([angle, 0.0]).seen(), &mut [torque]).unwrap(),
                verdict
            );
        }
    });
    assert_eq!(counted.count_total, 0);
}

/// s′ = `growth` s + 0.1 a + `drift`, in episodes of 100 steps that are marked, or not.
fn scalar_log(growth: f64, drift: f64, is_marked: bool) -> Transitions {
    let (mut log, mut rng) = (Transitions::new(2, 1).unwrap(), ChaCha8Rng::seed_from_u64(3));
    let mut state = [0.0; 2];
    for row in 1..=4000 {
        let action: f64 = rng.sample(StandardNormal);
        let next = [0.8 * state[0] + 0.1 * action, growth * state[1] + 0.01 * state[0] + drift];
        let (ends, start) = (row % 100 == 0, [rng.random_range(-0.3..0.3), 0.0]);
        log.push(&state, &[action], if ends && !is_marked { &start } else { &next }).unwrap();
        if ends && is_marked {
            log.end_episode(Ending::Cut);
        }
        state = if ends { start } else { next };
    }
    log
}

#[test]
fn a_state_that_only_grows_is_refused_by_name_even_after_storage() {
    let (ldm, held_out) = fit(&scalar_log(1.0, 0.1, true), &CHOSEN);
    let stored: LearnedLdm = serde_json::from_str(&serde_json::to_string(&ldm).unwrap()).unwrap();
    let Outcome::Refused(refusal) = stored.checked_filter(0.93).unwrap() else {
        panic!("accepted")
    };
    let exit = Some(Exit::Range { state: 1 });
    assert!(
        matches!(refusal, Refusal::FailsInClosedLoop { exit: found, passing_level: None, .. } if found == exit),
        "{refusal}"
    );
    assert!(ldm.assess(&held_out, None).unwrap().into_result().is_err());
}

#[test]
fn resets_that_are_not_marked_get_a_warning() {
    let jumps = |is_marked| {
        let (ldm, held_out) = fit(&scalar_log(0.9, 0.1, is_marked), &QUICK);
        let warnings = ldm.describe(&held_out, 0.9).unwrap().warnings;
        warnings
            .into_iter()
            .any(|warning| matches!(warning, Warning::Jumps { transitions: 15..=40 }))
    };
    assert!(jumps(false) && !jumps(true));
}

/// The share of the held-out pairs that is admitted at the level 0.9, for a stable and noisy chain.
fn admitted_of_a_chain(states: usize, rows: usize) -> f64 {
    let (mut log, mut rng) = (Transitions::new(states, 4).unwrap(), ChaCha8Rng::seed_from_u64(4));
    let (mut state, mut normal) = (vec![0.0; states], || rng.sample::<f64, _>(StandardNormal));
    for _ in 0..rows {
        let action = [(); 4].map(|()| normal());
        let step = |i: usize| {
            0.8 * state[i] + 0.1 * state[(i + 1) % states] + 0.2 * (action[i % 4] + normal())
        };
        let next: Vec<_> = (0..states).map(step).collect();
        log.push(&state, &action, &next).unwrap();
        state = next;
    }
    let (ldm, held_out) = fit(&log, &Options::default());
    held_out.summary(ldm.density().threshold(0.9).unwrap()).admitted
}

#[test]
#[ignore = "takes half a minute"]
#[expect(clippy::print_stdout, reason = "the manual quotes these figures")]
fn more_data_does_not_shrink_the_set_of_64_stable_states() {
    let [few, many] = [100_000, 500_000].map(|rows| admitted_of_a_chain(64, rows));
    println!("{few} {many}");
    assert!(few > 0.84 && many > few - 0.015);
}
