//! What a fit finds, and what it refuses.

use std::f64::consts::TAU;
use std::ops::ControlFlow;

use identify::Refusal;
use plants::{
    FnPlant, Hardware, Multisine, PaperPlant, Pendulum, Recorder, StateTable, Truth, TwoLinkArm,
};
use rhogap::{
    Clock, Data, Error, Fit, FitSettings, LogOptions, Names, Objection, Run, Variant,
    read_hyperparameters, unobserved,
};
use serde_json::json;

use crate::support::{data, faulty_setting, fit, reference, strings};

fn objection(result: Result<Fit, Error>) -> Refusal {
    match result {
        Err(Error::Refused(refusal)) => match refusal.cause() {
            Objection::Model(cause) => cause.clone(),
            other => panic!("not about the model: {other}"),
        },
        other => panic!("not refused: {}", other.unwrap()),
    }
}

/// First-order rows whose states and inputs wander independently.
fn scattered(y: impl Fn(f64, f64, f64) -> f64) -> Data {
    let column = |seed| {
        let signal = Multisine::new(1.0, 0.5..5.0, seed);
        (0..400).map(|row| signal.at(f64::from(row))).collect::<Vec<f64>>()
    };
    let (x, u, noise) = (column(1), column(2), column(3));
    let y = (0..x.len()).map(|row| y(x[row], u[row], noise[row])).collect();
    data(StateTable { x, u, y }, 1, 1)
}

#[test]
fn a_raw_log_gives_the_gain_the_delay_and_the_friction() {
    let (pendulum, torque) = (Pendulum::default(), Multisine::new(0.7, 0.1..6.0, 4));
    let hardware = Hardware { delay: 0.012, resolution: TAU / 16384.0, noise_sd: 0.0 };
    let log = Recorder::new(3000, 0.01).log(&pendulum, |t, _, u| u[0] = torque.at(t), hardware);
    let log = log.unwrap();
    let (clock, positions) = (Clock::Stamps(log.time), log.positions);
    let run = Run { name: "run".into(), clock, positions, inputs: log.inputs };
    let options = LogOptions { periods: vec![Some(TAU)], ..LogOptions::default() };
    let fit = fit(&Data::from_runs(&[run], &options).unwrap()).unwrap();

    let chain = &fit.summary().chains[0];
    assert!((chain.median_g[0] - pendulum.gain).abs() < 0.3);
    assert!((chain.friction.unwrap() - pendulum.coulomb).abs() < 0.3);
    assert!((fit.sampling().unwrap().input_delay_s - 0.017).abs() < 0.001);
    assert!((0.92..0.99).contains(&fit.held_out()[0].coverage));
    let json = json!(fit.summary());
    assert!((json["chains"][0]["sensor"]["step"].as_f64().unwrap() - TAU / 16384.0).abs() < 1e-9);
    assert!(json["resonance"]["ruled_out_below_hz"].as_f64().unwrap() > 6.0);
    assert!(fit.to_string().contains("q: the sensor has steps of 0.000383"), "{fit}");
    let turned = fit.prediction_table(&[0.4, 1.0, 0.4 + TAU, 1.0]).unwrap().values;
    assert!((0..5).all(|column| (turned[column] - turned[column + 5]).abs() < 1e-9));
}

#[test]
fn an_arm_has_its_whole_gain_matrix_within_the_band() {
    let arm = TwoLinkArm::default();
    let torques = [1, 2].map(|seed| Multisine::new(0.7, 0.1..4.0, seed));
    let policy =
        |t: f64, _: &[f64], u: &mut [f64]| u.copy_from_slice(&[0, 1].map(|j| torques[j].at(t)));
    let table = Recorder::new(300, 0.1).table(&arm, policy, 0.1).unwrap();
    let x = table.x[400..404].to_vec();
    let predicted = fit(&data(table, 2, 2)).unwrap().prediction_table(&x).unwrap();

    let first = "mean_f_1 mean_g_1_1 mean_g_1_2 sd_f_1 sd_g_1_1 sd_g_1_2 cov_fg_1_1 cov_fg_1_2 cov_gg_1_1_2";
    assert_eq!(predicted.columns[..9].join(" "), first);
    for (entry, truth) in arm.g(&x).into_iter().enumerate() {
        let column = 9 * (entry / 2) + 1 + entry % 2;
        let (mean, sd) = (predicted.values[column], predicted.values[column + 3]);
        assert!((mean - truth).abs() < 3.0 * sd && sd < 0.3, "{truth}: {mean} ± {sd}");
    }
}

#[test]
fn data_that_collapses_the_gain_is_refused_unless_the_model_is_plain() {
    let (inputs, targets) = (strings(&["u"]), strings(&["y"]));
    let names = Names { states: strings(&["x1", "x2"]), inputs, targets };
    let data = Data::read_tables(&[reference("gain_collapse.csv")], names, &[]).unwrap();
    let mut settings = FitSettings { prior_g: strings(&["20"]), ..FitSettings::default() };
    let cause = objection(Fit::new(&data, &settings, &unobserved)).to_string();
    assert!(cause.contains("does not identify g"), "{cause}");

    settings.variant = Variant::Plain;
    let plain = Fit::new(&data, &settings, &unobserved).unwrap();
    assert_eq!(plain.summary().warnings[0], cause);
    assert!(plain.posteriors()[0].prior().trends().is_empty());
}

#[test]
fn a_plant_of_another_form_is_refused() {
    let squared = fit(&scattered(|_, u, noise| u * u + 0.6 * u + 0.1 * noise));
    assert!(matches!(objection(squared), Refusal::Unexplained { chain: 1, .. }));
    let reversing = fit(&scattered(|x, u, noise| (x + 1.0) * u + 0.1 * noise));
    assert!(matches!(objection(reversing), Refusal::GainChangesSign { .. }));
    let dead = fit(&scattered(|x, u, noise| (1.0 + (3.0 * x).tanh()) * u + 0.3 * noise));
    assert!(matches!(objection(dead), Refusal::GainMayVanish { .. }));
    assert!(fit(&scattered(|x, u, noise| x.sin() - (3.0 + x.cos()) * u + 0.1 * noise)).is_ok());
}

#[test]
fn the_disturbance_counts_a_kick_but_not_an_extrapolation() {
    let settings = FitSettings {
        prior_g: strings(&["20"]),
        variant: Variant::Given(read_hyperparameters(reference("hyperparameters.json")).unwrap()),
        ..FitSettings::default()
    };
    let check =
        |table| Fit::new(&data(table, 2, 1), &settings, &unobserved).unwrap().held_out()[0].clone();
    // The first rows are far from all the rest, with inputs 40 times as large.
    let mut table = PaperPlant::training_data(0);
    let quiet = check(table.clone());
    assert!(quiet.extrapolated_rows > 0 && quiet.residuals[0].abs() > 5.0);
    assert!((1.3..2.5).contains(&quiet.disturbance), "{}", quiet.disturbance);

    table.y[850] += 10.0;
    let kicked = check(table);
    assert_eq!(kicked.disturbance, kicked.residuals[850]);
}

#[test]
fn given_hyperparameters_need_no_rows() {
    let given = read_hyperparameters(reference("hyperparameters.json")).unwrap();
    let settings = FitSettings { variant: Variant::Given(given), ..FitSettings::default() };
    let fit = Fit::new(&data(StateTable::default(), 2, 1), &settings, &unobserved).unwrap();
    let prior = fit.prediction_table(&[1.0, 2.0]).unwrap().values;
    assert!((prior[2] - 1.585).abs() < 1e-9 && fit.held_out().is_empty());
    let loaded = Fit::from_json(fit.to_json().unwrap()).unwrap();
    assert_eq!(json!(loaded.summary()), json!(fit.summary()));
}

#[test]
fn a_fit_names_a_bad_setting_and_can_be_interrupted() {
    let plant = FnPlant::new(1, |x| -x[0], |_| 2.0);
    let table = Recorder::new(200, 0.1).table(&plant, |t, _, u| u[0] = (t * t).sin(), 0.1);
    let data = data(table.unwrap(), 1, 1);
    let settings = FitSettings { prior_f: strings(&["x2"]), ..FitSettings::default() };
    assert_eq!(faulty_setting(Fit::new(&data, &settings, &unobserved)), "prior_f");
    let stopped = Fit::new(&data, &FitSettings::default(), &|_| ControlFlow::Break(()));
    assert!(matches!(stopped, Err(Error::Interrupted)));
}
