//! The simple regression, on tables whose answer is known.

use identify::{Error, Outcome, Refusal, Samples, Screening, screen};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const NOISE: f64 = 0.1;

fn screened(samples: &Samples) -> Screening {
    screen(samples, &[]).unwrap().into_result().unwrap()
}

/// Standard normal states. `row` gets them and more normals, and returns the inputs and exact targets.
fn table(
    rows: usize,
    states: usize,
    row: impl Fn(&[f64], &[f64]) -> (Vec<f64>, Vec<f64>),
) -> Samples {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut normals = |count| (0..count).map(|_| rng.sample(StandardNormal)).collect::<Vec<f64>>();
    let (mut all_states, mut inputs, mut targets) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rows {
        let x = normals(states);
        let (u, y) = row(&x, &normals(4));
        targets.extend(y.iter().zip(normals(4)).map(|(y, noise)| y + NOISE * noise));
        inputs.extend(u);
        all_states.extend(x);
    }
    let (chains, input_count) = (targets.len() / rows, inputs.len() / rows);
    Samples { chains, state_count: states, input_count, states: all_states, inputs, targets }
}

#[test]
fn noise_gain_friction_and_excitation_match_the_truth() {
    let samples = table(4000, 2, |x, e| {
        let u = x[0] + 0.5 * e[0];
        (vec![u], vec![x[0].powi(3) - x[0] * x[1] - 0.7 * x[1].signum() - 3.0 * u])
    });
    let found = screened(&samples);
    let chain = &found.chains[0];
    assert!((chain.noise_floor / NOISE - 1.0).abs() < 0.03);
    assert!((chain.gain[0] + 3.0).abs() < 3.0 * chain.gain_error[0]);
    assert!((chain.gain_error[0] / (NOISE / 0.5 / 4000.0_f64.sqrt()) - 1.0).abs() < 0.05);
    assert!((chain.friction.unwrap() - 0.7).abs() < 0.02);
    assert!((found.excitation[0] - 0.25 / 1.25).abs() < 0.015);
}

#[test]
fn smooth_damping_is_not_friction() {
    for damping in [|v: f64| (2.0 * v).tanh(), |v: f64| v * v.abs(), |v: f64| (3.0 * v).atan()] {
        let samples = table(4000, 2, |x, e| (vec![e[0]], vec![e[0] - 2.0 * damping(x[1])]));
        assert_eq!(screened(&samples).chains[0].friction, None);
    }
}

#[test]
fn gravity_over_many_turns_is_explained_in_any_unit() {
    let samples = table(3000, 2, |x, e| (vec![e[0]], vec![5.0 * (17.0 * x[0]).sin() + 2.0 * e[0]]));
    assert!(screened(&samples).chains[0].noise_floor < 1.05 * NOISE);

    let compensated = table(3000, 2, |x, _| (vec![(17.0 * x[0]).sin()], vec![-x[1]]));
    let verdict = screened(&compensated).check();
    assert!(matches!(verdict, Err(Refusal::NoExcitation { input: 1, .. })));
}

#[test]
fn four_coupled_chains_with_a_varying_gain() {
    let gain = |chain: usize, input: usize| {
        if chain == input { 2.0 } else { 0.3 * (chain as f64 - input as f64) }
    };
    let samples = table(3000, 8, |x, u| {
        let driven = |chain| (0..4).map(|j| (gain(chain, j) + 0.3 * x[2 * j]) * u[j]).sum::<f64>();
        (u.to_vec(), (0..4).map(|chain| x[0] * x[3] * x[2 * chain + 1] + driven(chain)).collect())
    });
    for (index, chain) in screened(&samples).chains.iter().enumerate() {
        assert!(chain.noise_floor < 1.05 * NOISE);
        assert!((0..4).all(|input| (chain.gain[input] - gain(index, input)).abs() < 0.03));
    }
}

#[test]
fn inputs_that_move_together_are_refused() {
    let samples = table(500, 2, |x, e| (vec![e[0], x[0] - 2.0 * e[0]], vec![e[0]]));
    assert!(matches!(screened(&samples).check(), Err(Refusal::NoExcitation { .. })));
}

#[test]
fn rows_are_counted_and_checked() {
    let mut samples = table(2, 1, |x, e| (vec![e[0]], vec![x[0]]));
    assert!(matches!(
        screen(&samples, &[]),
        Ok(Outcome::Refused(Refusal::TooFewSamples { rows: 2, .. }))
    ));
    samples.inputs[1] = f64::INFINITY;
    assert!(matches!(
        screen(&samples, &[]),
        Err(Error::NotFinite { what: "input", row: 2, column: 1, .. })
    ));
    samples.states.pop();
    assert!(matches!(screen(&samples, &[]), Err(Error::Shape { .. })));
}
