//! From raw logs to samples.

use std::f64::consts::{PI, TAU};

use identify::{Clock, Data, Error, LogOptions, Outcome, Prepared, Refusal, Run, prepare};
use proptest::prelude::*;

use crate::simulation::{Experiment, Input, Plant, Sensor};

fn assert_recovers(experiment: &Experiment, found: &Prepared) {
    found.screening.check().unwrap();
    let (gain, delay) = (experiment.gain_error(found), experiment.delay_error(found));
    assert!(gain.abs() < 0.03, "{experiment:?}: g is off by {gain}");
    assert!(
        delay.abs() < (0.002 * experiment.rate_hz).max(0.1),
        "{experiment:?}: delay is off by {delay}"
    );
}

fn prepared(runs: &[Run]) -> Result<Prepared, Error> {
    prepared_with(runs, &LogOptions::default())
}

fn prepared_with(runs: &[Run], options: &LogOptions) -> Result<Prepared, Error> {
    prepare(runs, options).map(|outcome| outcome.into_result().unwrap())
}

fn even_stamps(run: &Run) -> Vec<f64> {
    (0..run.inputs[0].len()).map(|row| row as f64 / 100.0).collect()
}

fn without(mut run: Run, lost: impl Fn(usize) -> bool) -> Run {
    let mut stamps = even_stamps(&run);
    for column in run.positions.iter_mut().chain(&mut run.inputs).chain([&mut stamps]) {
        *column = (0..column.len()).filter(|&row| !lost(row)).map(|row| column[row]).collect();
    }
    Run { clock: Clock::Stamps(stamps), ..run }
}

#[test]
fn g_and_the_delay_are_recovered() {
    let cases = [
        (Plant::Tank, Input::White, Sensor::Exact, 20.0, 0.3),
        (Plant::Pendulum, Input::White, Sensor::Exact, 20.0, 0.0),
        (Plant::Pendulum, Input::Steps, Sensor::Counts(4096.0), 500.0, 37.4),
        (Plant::Pendulum, Input::Tracking, Sensor::Noise(1e-3), 1000.0, 4.0),
        (Plant::Rotor, Input::Multisine, Sensor::Counts(4096.0), 100.0, 12.5),
        (Plant::Third, Input::Dithered, Sensor::Noise(1e-4), 100.0, 1.0),
        // Plain least squares prefers a delay of 0.2 s here, with g four times too large.
        (Plant::Third, Input::Multisine, Sensor::Noise(1e-2), 500.0, 6.0),
        (Plant::Fourth, Input::Multisine, Sensor::Noise(1e-5), 100.0, 2.2),
        (Plant::Arm, Input::Multisine, Sensor::Counts(65536.0), 100.0, 1.7),
    ];
    for (plant, input, sensor, rate_hz, delay) in cases {
        let experiment =
            Experiment { plant, input, sensor, rate_hz, delay, ..Experiment::default() };
        assert_recovers(&experiment, &experiment.prepare());
    }
}

#[test]
fn samples_obey_the_plant() {
    for plant in [Plant::Tank, Plant::Pendulum, Plant::Third, Plant::Arm] {
        let samples =
            Experiment { plant, sensor: Sensor::Exact, ..Experiment::default() }.prepare().samples;
        let rows = samples
            .states
            .chunks(samples.state_count)
            .zip(samples.inputs.chunks(samples.input_count));
        let truth = rows.flat_map(|(x, u)| plant.highest_derivative(x, u));
        let error: f64 = truth.zip(&samples.targets).map(|(truth, y)| (truth - y).powi(2)).sum();
        let size: f64 = samples.targets.iter().map(|y| y * y).sum();
        assert!((error / size).sqrt() < 0.01, "{plant:?}: {}", (error / size).sqrt());
    }
}

#[test]
fn uneven_sampling_and_uneven_stamps_are_both_handled() {
    let experiment = Experiment { jitter: 0.3, ..Experiment::default() };
    assert_recovers(&experiment, &experiment.prepare());

    let experiment = Experiment::default();
    let (mut run, clean) = (experiment.run(), experiment.prepare());
    let late = |time: &f64| 1.7e9 + time + 0.002 * (7777.0 * time).sin();
    run.clock = Clock::Stamps(even_stamps(&run).iter().map(late).collect());
    let found = prepared(&[run]).unwrap();
    assert!(found.screening.chains[0].noise_floor < 1.01 * clean.screening.chains[0].noise_floor);

    assert_recovers(
        &experiment,
        &prepared(&[without(experiment.run(), |row| row % 23 == 5)]).unwrap(),
    );
}

#[test]
fn nothing_is_differenced_across_gaps_or_runs() {
    let experiment = Experiment::default();
    let gapped = without(experiment.run(), |row| (1500..1540).contains(&row));
    let found = prepared(&[gapped, Experiment { seed: 2, ..experiment }.run()]).unwrap();
    assert_recovers(&experiment, &found);
    let mut pieces: Vec<_> =
        found.origins.iter().map(|origin| (origin.run, origin.segment)).collect();
    pieces.dedup();
    assert_eq!(pieces, [(0, 0), (0, 1), (1, 2)]);
    assert!(
        found.origins.iter().all(|origin| origin.run == 1 || (origin.time_s - 15.2).abs() > 0.35)
    );
    let alone = experiment.prepare().screening.chains[0].noise_floor;
    assert!(found.screening.chains[0].noise_floor < 1.2 * alone);
}

#[test]
fn of_two_rows_at_an_event_the_later_holds_the_input() {
    let experiment = Experiment { input: Input::Steps, ..Experiment::default() };
    let run = experiment.run();
    let (mut stamps, mut positions, mut inputs) = (Vec::new(), Vec::new(), Vec::<f64>::new());
    for (row, time) in even_stamps(&run).into_iter().enumerate() {
        let input = run.inputs[0][row];
        let before = inputs.last().copied().filter(|&before| before != input);
        for input in before.into_iter().chain([input]) {
            stamps.push(time);
            positions.push(run.positions[0][row]);
            inputs.push(input);
        }
    }
    let (positions, inputs) = (vec![positions], vec![inputs]);
    let found = prepared(&[Run { clock: Clock::Stamps(stamps), positions, inputs, ..run }]);
    assert_recovers(&experiment, &found.unwrap());
}

#[test]
fn runs_at_different_rates_share_the_slowest() {
    let slow = Experiment { delay: 1.0, ..Experiment::default() };
    let fast = Experiment { rate_hz: 250.0, delay: 2.5, seed: 2, ..slow };
    let found = prepared(&[fast.run(), slow.run()]).unwrap();
    assert_eq!(found.rate_hz, 100.0);
    assert_recovers(&slow, &found);
}

#[test]
fn wrapped_angles_are_unwrapped() {
    let experiment = Experiment { plant: Plant::Rotor, ..Experiment::default() };
    let wrapped = |period: f64| {
        let mut run = experiment.run();
        run.positions[0].iter_mut().for_each(|q| *q = (*q + PI).rem_euclid(TAU) * period / TAU);
        [run]
    };
    let gain = |found: &Prepared, period: f64| found.screening.chains[0].gain[0] * TAU / period;
    for period in [TAU, 360.0] {
        let found = prepared(&wrapped(period)).unwrap();
        assert_eq!(found.periods, [Some(period)]);
        assert!((gain(&found, period) - 30.0).abs() < 0.3);
    }
    assert!(matches!(prepared(&wrapped(4096.0)), Err(Error::Jump { position: 1, .. })));
    let options = LogOptions { periods: vec![Some(4096.0)], ..LogOptions::default() };
    assert!((gain(&prepared_with(&wrapped(4096.0), &options).unwrap(), 4096.0) - 30.0).abs() < 0.3);
    assert_eq!(experiment.prepare().periods, [None]);
}

#[test]
fn a_long_stuck_spell_is_left_out() {
    let experiment = Experiment::default();
    let pushes = (0..40_000).map(|row| 0.5 * (f64::from(row) / 30.0).sin()).collect();
    let stuck =
        Run { positions: vec![vec![0.1; 40_000]], inputs: vec![pushes], ..experiment.run() };
    let found = prepared(&[stuck, experiment.run()]).unwrap();
    assert_recovers(&experiment, &found);
    assert!(found.origins.iter().all(|origin| origin.run == 1));
    assert!(found.rest_rows > 9 * found.samples.rows());
}

#[test]
fn friction_is_reported_only_where_there_is_some() {
    let friction = |plant| {
        Experiment { plant, ..Experiment::default() }.prepare().screening.chains[0].friction
    };
    assert!((friction(Plant::Rubbing).unwrap() - 2.0).abs() < 0.5);
    assert_eq!(friction(Plant::Pendulum), None);
}

#[test]
fn logs_that_cannot_identify_g_are_refused() {
    let feedback = Experiment {
        input: Input::Feedback,
        sensor: Sensor::Exact,
        seconds: 6.0,
        ..Experiment::default()
    };
    assert!(matches!(
        feedback.prepare().screening.check(),
        Err(Refusal::NoExcitation { input: 1, .. })
    ));

    let run = Experiment::default().run();
    let unrelated =
        Experiment { input: Input::White, seed: 9, ..Experiment::default() }.run().inputs;
    let found = prepared(&[Run { inputs: unrelated, ..run.clone() }]).unwrap();
    assert!(matches!(found.screening.check(), Err(Refusal::NoEffect { input: 1, .. })));

    let refusal = |run: Run| match prepare(&[run], &LogOptions::default()) {
        Ok(Outcome::Refused(refusal)) => refusal,
        other => panic!("{other:?}"),
    };
    let noisy = Experiment {
        plant: Plant::Fourth,
        input: Input::White,
        sensor: Sensor::Noise(0.01),
        rate_hz: 20.0,
        seconds: 120.0,
        ..Experiment::default()
    };
    let verdict = prepare(&[noisy.run()], &noisy.options());
    assert!(matches!(verdict, Ok(Outcome::Refused(Refusal::TooNoisy { .. }))));
    let flat = vec![vec![1.0; 4000]];
    assert_eq!(
        refusal(Run { inputs: flat.clone(), ..run.clone() }),
        Refusal::ConstantInput { input: 1 }
    );
    assert_eq!(refusal(Run { positions: flat, ..run.clone() }), Refusal::NoMotion { position: 1 });
    assert!(matches!(refusal(without(run, |row| row > 25)), Refusal::TooFewSamples { .. }));
}

#[test]
fn overrides_are_obeyed_and_bad_arguments_named() {
    let mut run = Experiment::default().run();
    let options =
        LogOptions { cutoff_hz: Some(7.0), delay_s: Some(0.015), ..LogOptions::default() };
    let found = prepared_with(&[run.clone()], &options).unwrap();
    assert!((found.cutoff_hz - 7.0).abs() < 1e-9 && (found.delay_s - 0.015).abs() < 1e-12);
    assert_recovers(&Experiment::default(), &found);

    for options in [
        LogOptions { cutoff_hz: Some(40.0), ..LogOptions::default() },
        LogOptions { delay_s: Some(f64::NAN), ..LogOptions::default() },
        LogOptions { periods: vec![Some(0.0)], ..LogOptions::default() },
        LogOptions { order: 5, ..LogOptions::default() },
    ] {
        assert!(matches!(prepare(&[run.clone()], &options), Err(Error::Invalid { .. })));
    }
    let coarse = Clock::Stamps(even_stamps(&run).iter().map(|time| (time / 1e3).floor()).collect());
    assert!(matches!(
        prepared(&[Run { clock: coarse, ..run.clone() }]),
        Err(Error::StalledClock { .. })
    ));
    run.inputs[0][6] = f64::NAN;
    assert_eq!(
        prepared(&[run]).unwrap_err().to_string(),
        "simulated, row 7: input 1 is not a finite number below 1e60"
    );
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn units_change_nothing(
        exponents in prop::array::uniform3(-6.0..6.0_f64), shift in -1e3..1e3_f64, seed in 0..100_u64,
    ) {
        let [length, force, time] = exponents.map(|exponent| 10.0_f64.powf(exponent));
        let experiment = Experiment { plant: Plant::Rotor, seconds: 20.0, seed, ..Experiment::default() };
        let (mut run, before) = (experiment.run(), experiment.prepare());
        run.positions[0].iter_mut().for_each(|q| *q = (*q + shift) * length);
        run.inputs[0].iter_mut().for_each(|u| *u = (*u + shift) * force);
        run.clock = Clock::Period(0.01 * time);
        let after = prepared(&[run]).unwrap();

        let close = |a: f64, b: f64| (a / b - 1.0).abs() < 1e-6;
        let (old, new) = (&before.screening.chains[0], &after.screening.chains[0]);
        prop_assert_eq!(before.samples.rows(), after.samples.rows());
        prop_assert!(close(after.cutoff_hz * time, before.cutoff_hz));
        prop_assert!(close(after.delay_s / time, before.delay_s));
        prop_assert!(close(new.gain[0] * force * time * time / length, old.gain[0]));
        prop_assert!(close(new.noise_floor * time * time / length, old.noise_floor));
    }
}

fn awkward_column(rows: usize) -> impl Strategy<Value = Vec<f64>> {
    let scale =
        prop_oneof![Just(1.0), Just(0.0), Just(1e300), Just(1e-300), Just(1e50), Just(1e-160)];
    (prop::collection::vec(-2..3_i8, rows), scale, any::<bool>()).prop_map(
        |(steps, scale, summed)| {
            let walk = |level: &mut f64, step: &i8| {
                *level = if summed { *level } else { 0.0 } + f64::from(*step);
                Some(*level * scale)
            };
            steps.iter().scan(0.0, walk).collect()
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn any_numbers_give_finite_samples_or_an_error(
        (positions, inputs, steps) in (0..300_usize).prop_flat_map(|rows| {
            let step = prop_oneof![200 => Just(1.0), 20 => 0.0..3.0_f64, 1 => -1e9..1e9_f64];
            (awkward_column(rows), awkward_column(rows), prop::collection::vec(step, rows))
        }),
        tick in prop_oneof![Just(1.0), Just(1e-200), Just(1e200), Just(2e-12), Just(1e11)],
        order in 1..=4_usize,
    ) {
        let stamps = steps.iter().scan(0.0, |time, step| { *time += step * tick; Some(*time) }).collect();
        let run = Run { name: "odd".into(), clock: Clock::Stamps(stamps), positions: vec![positions], inputs: vec![inputs] };
        let (runs, options) = ([run], LogOptions { order, ..LogOptions::default() });
        if let Ok(Outcome::Accepted(found)) = prepare(&runs, &options) {
            let data = Data::from_runs(&runs, &options).unwrap().into_result().unwrap();
            let (sensor, resonance) = (data.sensors()[0], data.resonance().unwrap());
            let sizes = [sensor.step, sensor.noise_sd, resonance.ruled_out_below_hz];
            prop_assert!(sizes.iter().all(|size| (0.0..f64::INFINITY).contains(size)), "{sizes:?}");
            let samples = found.samples;
            prop_assert!([samples.states, samples.inputs, samples.targets].concat().iter().all(|v| v.is_finite()));
            let chain = &found.screening.chains[0];
            prop_assert!(chain.noise_floor.is_finite() && chain.gain[0].is_finite());
        }
    }
}

#[test]
fn the_period_of_a_coarse_clock_comes_from_the_whole_run() {
    let clocks: [fn(f64) -> f64; 5] = [
        |t| (t * 64.0).floor() / 64.0,
        |t| (t * 130.0).ceil() / 130.0,
        |t| (t * 10.0 + 1e-9).floor() / 10.0,
        f64::floor,
        // Bursts, each stamped as it is unpacked.
        |t| (t * 4.0 + 1e-9).floor() / 4.0 + 1e-3 * t,
    ];
    let experiment = Experiment::default();
    let whole = without(experiment.run(), |_| false);
    let with_gap = without(experiment.run(), |row| (700..1030).contains(&row));
    for (index, clock) in clocks.into_iter().enumerate() {
        for run in [&whole, &with_gap] {
            let Clock::Stamps(stamps) = &run.clock else { unreachable!() };
            let clock = Clock::Stamps(stamps.iter().copied().map(clock).collect());
            let found = prepared(&[Run { clock, ..run.clone() }]).unwrap();
            assert!((found.rate_hz - 100.0).abs() < 0.15, "{index}: {}", found.rate_hz);
            assert_recovers(&experiment, &found);
        }
    }
}

#[test]
fn regular_losses_and_pauses_are_not_taken_for_a_coarse_clock() {
    let patterns: [fn(usize) -> bool; 2] = [|row| row % 7 == 3, |row| row % 200 >= 150];
    for lost in patterns {
        let found = prepared(&[without(Experiment::default().run(), lost)]).unwrap();
        assert!((found.rate_hz - 100.0).abs() < 1e-6, "{}", found.rate_hz);
    }
}
