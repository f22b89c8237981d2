//! The plants and the recorder, against closed forms and an independent simulation.

mod originals;
mod rigs;

use numerics::Plant;
use plants::{
    FnPlant, Hardware, Multisine, PaperPlant, Pendulum, RecordError, Recorder, StateTable,
    ThirdOrder, Truth, TwoLinkArm,
};

fn rms(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}

/// The largest difference in the states and inputs from a NumPy simulation with steps of 10 ms.
fn distance_from_numpy(table: &StateTable) -> f64 {
    let mut worst = 0.0_f64;
    for (row, line) in
        include_str!("../../../gp-core/tests/reference/samples.csv").lines().skip(1).enumerate()
    {
        let ours = [table.x[2 * row], table.x[2 * row + 1], table.u[row]];
        for (cell, value) in line.split(',').zip(ours) {
            worst = worst.max((cell.parse::<f64>().unwrap() - value).abs());
        }
    }
    worst
}

#[test]
fn the_papers_data_matches_independent_simulations() {
    let coarse = Recorder { max_step: 0.01, ..Recorder::new(1000, 0.01) };
    let coarse = coarse.table(&PaperPlant, PaperPlant::prior_controller(40.0), 0.0).unwrap();
    assert!(distance_from_numpy(&coarse) < 1e-12);

    let table = PaperPlant::training_data(3);
    assert!(distance_from_numpy(&table) < 1e-3);
    // SciPy's DOP853 at a tolerance of 1e-12.
    for (row, velocity) in [(1, 0.7140593586), (5, 1.8702440301), (999, -1.6651201287)] {
        assert!((table.x[2 * row + 1] - velocity).abs() < 1e-7);
    }
    let noise = table.x.chunks(2).zip(&table.u).zip(&table.y);
    let sd = rms(noise.map(|((x, u), y)| y - PaperPlant.f(x)[0] - PaperPlant.g(x)[0] * u));
    assert!((sd - 0.5).abs() < 0.04, "{sd}");
}

#[test]
fn the_seed_fixes_the_noise() {
    assert_eq!(PaperPlant::training_data(1), PaperPlant::training_data(1));
    assert_ne!(PaperPlant::training_data(1).y, PaperPlant::training_data(2).y);
}

#[test]
fn a_step_arrives_after_the_delay_and_is_rounded() {
    let mass = FnPlant::new(2, |_| 0.0, |_| 2.0);
    for delay in [0.0, 0.013, 0.02, 0.047] {
        let hardware = Hardware { delay, resolution: 1e-6, noise_sd: 0.0 };
        let log = Recorder::new(50, 0.01).log(&mass, |_, _, u| u[0] = 1.0, hardware).unwrap();
        for (time, position) in log.time.iter().zip(&log.positions[0]) {
            assert!((position - (time - delay).max(0.0).powi(2)).abs() <= 0.51e-6);
            assert!((position * 1e6 - (position * 1e6).round()).abs() < 1e-6);
        }
    }
}

#[test]
fn an_arm_without_friction_keeps_its_energy() {
    let arm = TwoLinkArm { viscous: 0.0, ..TwoLinkArm::default() };
    let ([m1, m2], [l1, l2]) = (arm.masses, arm.lengths);
    let energy = |x: &[f64]| {
        let (inner, outer) = (l1 * x[1], l2 * (x[1] + x[3]));
        let tip = inner * inner + outer * outer + 2.0 * inner * outer * x[2].cos();
        let motors = arm.motor_inertia * (x[1] * x[1] + x[3] * x[3]);
        let depth = (m1 + m2) * l1 * x[0].cos() + m2 * l2 * (x[0] + x[2]).cos();
        0.5 * (m1 * inner * inner + m2 * tip + motors) - arm.gravity * depth
    };
    let recorder = Recorder { start: vec![2.0, 0.0, -1.0, 3.0], ..Recorder::new(300, 0.01) };
    let table = recorder.table(&arm, |_, _, u| u.fill(0.0), 0.0).unwrap();
    assert!(table.x.chunks(4).all(|x| (energy(x) - energy(&recorder.start)).abs() < 1e-6));
}

#[test]
fn f_and_g_rebuild_every_plant() {
    let plants: [&dyn Plant; 4] =
        [&PaperPlant, &Pendulum::default(), &ThirdOrder, &TwoLinkArm::default()];
    for plant in plants {
        let chains = plant.chains();
        let (x, u) = (&[0.3, -1.1, 0.7, 2.0][..chains * plant.order()], &[1.7, -0.4][..chains]);
        let mut out = vec![0.0; chains];
        plant.highest_derivatives(x, u, &mut out);
        for ((f, g), y) in plant.f(x).iter().zip(plant.g(x).chunks(chains)).zip(out) {
            assert!((f + g.iter().zip(u).map(|(g, u)| g * u).sum::<f64>() - y).abs() < 1e-12);
        }
    }
}

#[test]
fn a_multisine_has_the_power_asked_for() {
    let signal = Multisine::new(0.7, 0.2..5.0, 9);
    assert!((rms((0..50_000).map(|step| signal.at(0.02 * step as f64))) - 0.7).abs() < 0.02);
}

#[test]
fn bad_settings_and_unstable_loops_are_errors() {
    let idle = |_: f64, _: &[f64], u: &mut [f64]| u.fill(0.0);
    let backwards = Recorder::new(10, -1.0).table(&PaperPlant, idle, 0.0);
    assert!(matches!(backwards, Err(RecordError::Setting(fault)) if fault.name() == "period"));
    let explosive = FnPlant::new(1, |x| 1.0 + x[0] * x[0], |_| 1.0);
    let result = Recorder::new(300, 0.01).table(&explosive, idle, 0.0);
    assert!(matches!(result, Err(RecordError::Diverged { .. })));
}
