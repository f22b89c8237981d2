//! The ensemble, the cloned policy and the planner.

use std::cell::RefCell;
use std::sync::LazyLock;

use ldm::learned::{
    Constraint, Ensemble, LearnedLdm, Limit, Method, Mpc, MpcOptions, NetworkOptions, Options,
};
use ldm::spiral::Data;
use ldm::{Density, Error};
use proptest::prelude::*;

use super::spirals::{Case, USUAL};
use super::{QUICK, fit};

static MODELS: LazyLock<(LearnedLdm, Ensemble)> = LazyLock::new(|| {
    let log = USUAL.log(20_000, 1);
    let ensemble = Ensemble::fit(
        &log,
        3,
        NetworkOptions { width: 24, steps: 800, seed: 0 },
        &numerics::unobserved,
    )
    .unwrap()
    .into_result();
    (
        fit(&log, &Options { method: Some(Method::Learned), width: 32, steps: 2500, ..QUICK }).0,
        ensemble.unwrap(),
    )
});

#[test]
fn the_ensemble_learns_the_step_and_disagrees_away_from_the_data() {
    let (ensemble, pair) = (&MODELS.1, [2.0, -3.0, 0.5]);
    for (ours, truth) in ensemble.predict(&pair).unwrap().into_iter().zip(USUAL.dynamics()(&pair)) {
        assert!((ours - truth).abs() < 0.01);
    }
    let variances = ensemble.values(&[pair, [30.0, 30.0, 9.0]].concat()).unwrap();
    assert!(variances[1] > 100.0 * variances[0]);
}

#[test]
fn the_cloned_policy_is_the_lqr_law_behind_the_data() {
    let (ldm, _) = fit(&Case { data: Data::Lqr, ..USUAL }.log(10_000, 1), &QUICK);
    assert!((ldm.policy().actions(&[2.0, 1.0]).unwrap()[0] + 2.97).abs() < 0.2);
}

#[test]
fn a_planner_that_pushes_outward_stays_in_the_data_only_under_the_ldm() {
    let (ldm, ensemble) = &*MODELS;
    let highest = ldm.density().threshold(0.8).unwrap().energy();
    let worst_energy = |constraint: Option<&dyn Constraint>| {
        let options = MpcOptions { horizon: 2, ..MpcOptions::default() };
        let mut mpc = Mpc::new(ensemble, ldm.policy(), options).unwrap();
        let limit = constraint.map(|constraint| Limit { constraint, highest });
        let (mut state, outward) = ([1.0, 0.0], |states: &[f64]| states[2].hypot(states[3]));
        let energies = (0..400).map(|_| {
            let pair = [state[0], state[1], mpc.act(&state, &outward, limit).unwrap().action[0]];
            state = USUAL.dynamics()(&pair);
            USUAL.data.energy(&pair)
        });
        energies.fold(0.0, f64::max)
    };
    assert!(worst_energy(Some(ldm)) < highest + 0.5, "{} {highest}", worst_energy(Some(ldm)));
    assert!(worst_energy(Some(ldm.density())) > highest + 10.0);
    assert!(worst_energy(None) > highest + 10.0);
}

#[test]
fn a_planner_within_a_filter_takes_admitted_actions_or_else_the_backups() {
    let (ldm, ensemble) = &*MODELS;
    let filter = ldm.filter(ldm.density().threshold(0.8).unwrap());
    let mut mpc = Mpc::new(ensemble, ldm.policy(), MpcOptions::default()).unwrap().into_owned();
    let (mut state, outward) = ([1.0, 0.0], |states: &[f64]| states[2].hypot(states[3]));
    for _ in 0..300 {
        let decision = mpc.act_within(&state, &outward, filter).unwrap();
        assert!(!decision.feasible || filter.admits(&state, &decision.action).unwrap());
        state = USUAL.dynamics()(&[state[0], state[1], decision.action[0]]);
    }
    assert!((2.0..5.0).contains(&state[0].hypot(state[1])), "{state:?}");
    let lost = mpc.act_within(&[9.0, 9.0], &outward, filter).unwrap();
    assert!(!lost.feasible && lost.action == ldm.best_pairs(&[9.0, 9.0]).unwrap()[2..]);
}

/// A constraint on the state alone, which rises and falls along a plan.
struct Ripples;

fn ripple(state: &[f64]) -> f64 {
    (9.0 * state[1]).sin() + 0.3 * state[0]
}

impl Constraint for Ripples {
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        Ok(pairs.chunks(3).map(ripple).collect())
    }
}

proptest! {
    #[test]
    fn the_choice_equals_checking_every_plan(seed: u64, highest in -1.0..1.5, candidates in 1..30_usize) {
        let ((ldm, ensemble), start) = (&*MODELS, [0.0, -0.17]);
        let options = MpcOptions { candidates, horizon: 6, seed, ..MpcOptions::default() };
        let plans = RefCell::new(Vec::new());
        let record = |states: &[f64]| {
            let worst = states[..10].chunks(2).map(ripple).fold(ripple(&start), f64::max);
            plans.borrow_mut().push((worst.max(highest), -states[11], states[1]));
            states[11]
        };
        let mut mpc = Mpc::new(ensemble, ldm.policy(), options).unwrap();
        let decision = mpc.act(&start, &record, Some(Limit { constraint: &Ripples, highest })).unwrap();

        let reached = ensemble.predict(&[start[0], start[1], decision.action[0]]).unwrap()[1];
        let plans = plans.into_inner();
        let best = plans.iter().min_by(|a, b| a.partial_cmp(b).unwrap()).unwrap();
        prop_assert_eq!(decision.feasible, best.0 <= highest);
        // Infeasible plans may tie, when the start itself is their worst step.
        let is_as_good = |plan: &&(f64, f64, f64)| plan.0 == best.0 && (!decision.feasible || plan.1 == best.1);
        prop_assert!(plans.iter().filter(is_as_good).any(|plan| (plan.2 - reached).abs() < 1e-6));
    }
}
