//! Logging faults are left out and named, and what the plant really did stays.

use identify::{Clock, FaultKind, LogOptions, Prepared, Run, prepare};
use proptest::prelude::*;

use crate::simulation::{Experiment, Input, Plant, Sensor};

const AT: usize = 1700;

fn prepared(run: Run) -> Prepared {
    prepare(&[run], &LogOptions::default()).unwrap().into_result().unwrap()
}

/// The damaged log's faults, once it has been seen to fit as well as the clean one.
fn mended(
    experiment: Experiment,
    damage: impl Fn(&mut Run),
) -> Vec<(FaultKind, usize, [usize; 2])> {
    let mut run = experiment.run();
    damage(&mut run);
    let (clean, found) = (experiment.prepare(), prepared(run));
    let [before, after] = [&clean, &found].map(|log| &log.screening.chains[0]);
    assert!(clean.faults.is_empty(), "{:?}", clean.faults);
    assert!(after.noise_floor < 1.2 * before.noise_floor, "{after:?} against {before:?}");
    assert!((after.gain[0] / before.gain[0] - 1.0).abs() < 0.005);
    found.faults.iter().map(|fault| (fault.kind, fault.channel, fault.rows)).collect()
}

proptest! {
    #![proptest_config(crate::seeded(8))]

    #[test]
    fn a_wild_value_is_replaced(seed in 0..100_u64, row in 20..3980_usize, digits in 0.0..5.0_f64) {
        let (experiment, size) = (Experiment { seed, ..Experiment::default() }, 10_f64.powf(digits));
        let found = mended(experiment, |run| run.positions[0][row] += 0.02 * size);
        prop_assert_eq!(found, [(FaultKind::WildValue, 0, [row + 1; 2])]);
        let found = mended(experiment, |run| run.inputs[0][row] -= 20.0 * size);
        prop_assert_eq!(found, [(FaultKind::WildValue, 1, [row + 1; 2])]);
    }

    #[test]
    fn a_frozen_encoder_is_left_out(seed in 0..100_u64, row in 100..3900_usize) {
        let freeze = |run: &mut Run| {
            let held = run.positions[0][row];
            run.positions[0][row..=row + 25].fill(held);
        };
        let found = mended(Experiment { seed, ..Experiment::default() }, freeze);
        prop_assert_eq!(found, [(FaultKind::Frozen, 0, [row + 2, row + 26])]);
    }

    #[test]
    fn a_slip_is_undone(seed in 0..100_u64, row in 500..3500_usize, size in 0.03..0.3_f64) {
        let slip = |run: &mut Run| run.positions[0][row..].iter_mut().for_each(|q| *q -= size);
        let found = mended(Experiment { seed, ..Experiment::default() }, slip);
        prop_assert_eq!(found, [(FaultKind::Slip, 0, [row + 1; 2])]);
    }
}

#[test]
fn a_wild_value_is_found_in_a_log_that_is_resampled() {
    let experiment = Experiment { jitter: 0.2, ..Experiment::default() };
    let [(kind, _, rows)] = mended(experiment, |run| run.positions[0][AT] += 0.5)[..] else {
        panic!()
    };
    assert!(
        kind == FaultKind::WildValue && rows.iter().all(|row| row.abs_diff(AT + 1) <= 1),
        "{kind:?} {rows:?}"
    );
}

#[test]
fn rows_that_were_dropped_are_named_and_move_no_later_position() {
    for (lost, has_stamps) in [(2, false), (40, false), (1, true), (40, true)] {
        let drop = |run: &mut Run| {
            let mut stamps: Vec<f64> = (0..4000).map(|row| 0.01 * f64::from(row)).collect();
            for column in run.positions.iter_mut().chain(&mut run.inputs).chain([&mut stamps]) {
                column.drain(AT..AT + lost);
            }
            run.clock = if has_stamps { Clock::Stamps(stamps) } else { Clock::Period(0.01) };
        };
        let kind = if has_stamps { FaultKind::MissingRows } else { FaultKind::Jump };
        let found = mended(Experiment::default(), drop);
        assert!(
            matches!(found[..], [(own, 0, [row, _])] if own == kind && row.abs_diff(AT) <= 3),
            "{lost}: {found:?}"
        );
    }
}

/// A pulse of the input that was left out of the log is a knock. One that was logged is a real input.
#[test]
fn a_knock_and_a_real_pulse_stay() {
    let rig = plants::Rig {
        rate_hz: 100.0,
        hardware: plants::Hardware { resolution: 4e-4, ..Default::default() },
        ..Default::default()
    };
    let shake = plants::Multisine::new(0.6, 0.2..4.0, 1);
    let pulsed = |t: f64, _| shake.at(t) + if (t - 17.0).abs() < 1e-3 { 15.0 } else { 0.0 };
    let logged = crate::support::run_of(&rig, rig.log(40.0, 1, pulsed).unwrap());
    let mut knocked = logged.clone();
    knocked.inputs[0][AT] -= 15.0;
    let [logged, knocked] = [logged, knocked].map(prepared);
    assert!(logged.faults.is_empty() && knocked.faults.is_empty());
    let floor = |log: &Prepared| log.screening.chains[0].noise_floor;
    assert!(floor(&knocked) > 2.0 * floor(&logged));
}

#[test]
fn steps_friction_and_feedback_are_no_faults() {
    for plant in [Plant::Tank, Plant::Rubbing, Plant::Third] {
        for input in [Input::Steps, Input::White, Input::Tracking] {
            for sensor in [Sensor::Exact, Sensor::Counts(4096.0)] {
                let experiment =
                    Experiment { plant, input, sensor, seconds: 20.0, ..Experiment::default() };
                let found =
                    prepare(&[experiment.run()], &experiment.options()).unwrap().into_result();
                let faults = found.map_or(Vec::new(), |found| found.faults);
                assert!(faults.is_empty(), "{experiment:?} {faults:?}");
            }
        }
    }
}
