//! The simulators against trajectories that `recorded/record.py` took from the originals.

use plants::{Lander, Patient};

fn rows<const N: usize>(csv: &str) -> Vec<[f64; N]> {
    let row = |line: &str| {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        cells.try_into().unwrap()
    };
    csv.lines().skip(1).map(row).collect()
}

fn distance(ours: &[f64], theirs: &[f64]) -> f64 {
    assert!(ours.iter().all(|value| value.is_finite()));
    ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn the_lander_flies_as_gymnasiums_does() {
    let rows = rows::<8>(include_str!("../recorded/lander.csv"));
    let [x, y, vx, vy, angle, spin, ..] = rows[0];
    let mut lander = Lander { position: [x, y], velocity: [vx, vy], angle, spin };
    let mut worst = 0_f64;
    for [state @ .., main, side] in rows {
        let Lander { position: [x, y], velocity: [vx, vy], angle, spin } = lander;
        worst = worst.max(distance(&[x, y, vx, vy, angle, spin], &state));
        lander.step([main, side]);
    }
    // The original's legs are sprung, and ours are rigid.
    assert!(worst < 0.025, "{worst}");
}

#[test]
fn the_patient_follows_simglucose_through_two_meals() {
    let (mut patient, mut worst) = (Patient::default(), 0_f64);
    for [meal, insulin, glucose] in rows(include_str!("../recorded/glucose.csv")) {
        patient.serve(meal);
        (0..5).for_each(|_| patient.step(insulin));
        worst = worst.max(distance(&[patient.glucose()], &[glucose]));
    }
    assert!(worst < 0.003, "{worst}");
}

#[cfg(feature = "hopper")]
#[test]
fn the_hopper_moves_as_in_pythons_mujoco() {
    let mut hopper = plants::Hopper::default();
    assert!(!hopper.has_fallen());
    for [hip, knee, ankle, state @ ..] in rows::<15>(include_str!("../recorded/hopper.csv")) {
        hopper.step([hip, knee, ankle]);
        assert!(distance(&hopper.state(), &state) < 1e-8);
        assert_eq!(hopper.has_fallen(), state[1] <= 0.7 || state[2].abs() >= 0.2);
    }
}

#[cfg(feature = "hopper")]
#[test]
fn the_poles_move_as_in_gymnasiums_mujoco() {
    let (mut single, mut double) = (plants::Poles::single(), plants::Poles::double());
    single.reset([0.9, 0.05]);
    double.reset([0.9, 0.05, -0.05]);
    for [push, state @ ..] in rows::<5>(include_str!("../recorded/pole.csv")) {
        single.step(push);
        assert!(distance(&single.state(), &state) < 1e-8);
    }
    for [push, state @ ..] in rows::<7>(include_str!("../recorded/poles.csv")) {
        double.step(push);
        assert!(distance(&double.state(), &state) < 1e-8);
    }
}
