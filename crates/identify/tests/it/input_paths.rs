//! Lags, delays that can't be found, offsets, wrong orders and missing states.

use identify::{Clock, Data, DelayDoubt, Fitted, LogOptions, Run, Settings, Variant, unobserved};
use plants::{Hardware, Multisine, Rig};

use crate::simulation::{Experiment, Plant};
use crate::support::{data, model, shaken};

fn rig(lag: Option<f64>) -> Rig {
    let hardware = Hardware { delay: 0.005, resolution: 1e-4, noise_sd: 0.0 };
    Rig { rate_hz: 100.0, hardware, lag, ..Rig::default() }
}

#[test]
fn a_long_lag_becomes_a_state_and_a_short_one_stays_a_delay() {
    let lagging = data(&[shaken(&rig(Some(0.1)), 20.0, 4.0, 1)]);
    let raised = model(&lagging);
    let lag = raised.evidence().input_path.lag.unwrap();
    assert!(
        lag.is_state
            && (lag.time_constant_s / 0.1 - 1.0).abs() < 0.05
            && (lag.delay_s - 0.01).abs() < 0.003
    );
    assert_eq!(raised.names().states, ["q", "q'", "q''"]);
    // g is the motor's 0.3 over the inertia of 0.02, and over the lag.
    let gain = raised.posteriors()[0].predict(&[0.0; 3]).unwrap().at(0).mean(1);
    assert!((gain / 150.0 - 1.0).abs() < 0.03 && raised.warnings().is_empty());

    let kept = model(&lagging.clone().at_given_order());
    assert!(kept.order() == 2 && kept.evidence().input_path.incomplete_chain() == Some(0));
    assert!(kept.warnings()[0].contains("order 3"));
    let mut settings = Settings::default();
    settings.variant = Variant::Plain;
    assert_eq!(
        Fitted::new(&lagging, &settings, &unobserved).unwrap().into_result().unwrap().order(),
        2
    );

    for lag in [None, Some(0.01)] {
        let fitted = model(&data(&[shaken(&rig(lag), 20.0, 4.0, 1)]));
        assert!(fitted.order() == 2 && fitted.warnings().is_empty(), "{:?}", fitted.warnings());
    }
}

#[test]
fn an_input_that_is_logged_too_late_has_no_delay() {
    let mut run = shaken(&rig(None), 20.0, 4.0, 1);
    run.inputs[0].rotate_right(4);
    assert_eq!(model(&data(&[run])).evidence().input_path.delay_doubt, Some(DelayDoubt::TooEarly));
}

#[test]
fn a_first_order_plant_at_order_two_is_told_so() {
    let run = Experiment { plant: Plant::Tank, ..Experiment::default() }.run();
    let outcome =
        Fitted::new(&data(&[run]), &Settings::default(), &unobserved).unwrap().into_result();
    let said =
        outcome.map_or_else(|refusal| refusal.to_string(), |fitted| fitted.warnings().concat());
    assert!(said.contains("order 1"), "{said}");
}

#[test]
fn an_offset_on_the_input_only_moves_its_origin() {
    let run = shaken(&rig(None), 10.0, 4.0, 1);
    let [plain, near, far] = [0.0, 1000.0, 32768.0].map(|offset| {
        let inputs = vec![run.inputs[0].iter().map(|u| u + offset).collect()];
        let fitted = model(&data(&[Run { inputs, ..run.clone() }]));
        let origins = &fitted.evidence().input_path.origins;
        assert!((fitted.evidence().input_path.origin(0) - offset).abs() < 0.1);
        let at =
            fitted.posteriors()[0].predict(&[0.1, 0.5]).unwrap().with_inputs_counted_from(origins);
        (at.at(0).mean_at(&[offset + 0.4]), at.at(0).sd_at(&[offset + 0.4]))
    });
    for (mean, sd) in [near, far] {
        assert!((mean - plain.0).abs() < 0.2 * plain.1 && (sd / plain.1 - 1.0).abs() < 0.1);
    }
}

/// A cart that balances a pole, or carries a swinging load, with only the cart's position logged.
fn cart(upright: bool) -> Run {
    let (shake, period, way) =
        (Multisine::new(1.0, 0.2..3.0, 2), 0.005, if upright { 1.0 } else { -1.0 });
    let [mut x, mut v, mut angle, mut turn] = [0.0_f64; 4];
    let (mut positions, mut inputs) = (Vec::new(), Vec::new());
    for row in 0..8000 {
        let feedback = if upright { 60.0 * angle + 8.0 * turn + 4.0 * x + 5.0 * v } else { -x - v };
        let u = shake.at(f64::from(row) * period) + feedback;
        positions.push((x / 1e-5).round() * 1e-5);
        inputs.push(u);
        for _ in 0..50 {
            let push = u - way * 10.0 * angle;
            v += 1e-4 * push;
            turn +=
                1e-4 * (way * 30.0 * angle - 3.0 * push - if upright { 0.0 } else { 4.0 * turn });
            (x, angle) = (x + 1e-4 * v, angle + 1e-4 * turn);
        }
    }
    Run {
        name: "cart".into(),
        clock: Clock::Period(period),
        positions: vec![positions],
        inputs: vec![inputs],
    }
}

#[test]
fn a_joint_that_was_not_logged_shows_as_a_missing_state() {
    for upright in [true, false] {
        let data = Data::from_runs(&[cart(upright)], &LogOptions::default())
            .unwrap()
            .into_result()
            .unwrap();
        let fitted =
            Fitted::new(&data, &Settings::default(), &unobserved).unwrap().into_result().unwrap();
        let state = fitted.evidence().input_path.missing_state;
        assert_eq!(
            state.map(|state| state.is_unstable),
            Some(upright),
            "{:?}",
            (fitted.sampling(), fitted.evidence().resonance, &fitted.evidence().input_path)
        );
        assert!(fitted.warnings().concat().contains("a state is missing"));
    }
}

/// A drone's height, whose sensor's noise is far above the slow motion's acceleration.
#[test]
fn a_cutoff_that_hides_the_input_gives_way_to_one_that_shows_it() {
    use rand::{RngExt, SeedableRng};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let (dither, period) = (Multisine::new(0.15, 2.0..3.0, 1), 0.01);
    let ([mut height, mut climb], mut positions, mut inputs) = ([0.0_f64; 2], vec![], vec![]);
    for row in 0..6000 {
        let t = f64::from(row) * period;
        let thrust = 0.5 * (0.5 * (0.7 * t).sin() - height) - 0.2 * climb + dither.at(t);
        positions.push(height + 0.01 * random.sample::<f64, _>(rand_distr::StandardNormal));
        inputs.push(thrust);
        height += period * (climb + 0.5 * period * 10.0 * thrust);
        climb += period * 10.0 * thrust;
    }
    let (clock, positions, inputs) = (Clock::Period(period), vec![positions], vec![inputs]);
    let fitted = model(&data(&[Run { name: "drone".into(), clock, positions, inputs }]));
    let gain = fitted.posteriors()[0].predict(&[0.0, 0.0]).unwrap().at(0).mean(1);
    assert!((gain / 10.0 - 1.0).abs() < 0.05, "{gain} {:?}", fitted.sampling());
}
