//! A model's evidence, its identity and its stored form.

use std::sync::LazyLock;

use identify::{
    Argument, Clock, Data, Error, Fitted, Hyperparameters, Identified, KernelParameters,
    LogOptions, Outcome, Refusal, Residuals, Run, Samples, Settings, StoredModel, Variant,
    identify, prepare, unobserved,
};
use plants::{Hardware, Multisine, Rig};
use serde_json::{Value, json};

use crate::support::{data, model, run_of, shaken};

fn rig() -> Rig {
    let hardware = Hardware { resolution: 5e-4, ..Hardware::default() };
    Rig { rate_hz: 50.0, hardware, ..Rig::default() }
}

/// The second run has a gap.
fn runs() -> [Run; 2] {
    let mut gapped = shaken(&rig(), 8.0, 4.0, 2);
    let stamp = |row: i32| f64::from(row + 50 * i32::from(row >= 150)) / 50.0;
    gapped.clock = Clock::Stamps((0..400).map(stamp).collect());
    [shaken(&rig(), 6.0, 4.0, 1), gapped]
}

pub(crate) static MODEL: LazyLock<Identified> = LazyLock::new(|| model(&data(&runs())));

fn residuals(model: &Identified) -> &Residuals {
    model.evidence().chains[0].residuals.as_ref().unwrap()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| value.abs().max(most))
}

fn stored(model: &Identified) -> Value {
    serde_json::to_value(model.store().unwrap()).unwrap()
}

fn restored(file: &Value) -> Result<Identified, Error> {
    serde_json::from_str::<StoredModel>(&file.to_string()).unwrap().restore()
}

#[test]
fn residuals_follow_the_rows_in_time_and_break_where_the_log_does() {
    let origins = prepare(&runs(), &LogOptions::default()).unwrap().into_result().unwrap().origins;
    let Residuals { period_s, runs } = residuals(&MODEL);
    let stretches = origins.chunk_by(|a, b| (b.time_s - a.time_s - period_s).abs() < 1e-9);
    assert!(runs.len() >= 3 && stretches.map(<[_]>::len).eq(runs.iter().map(Vec::len)));

    let (all, check) = (runs.concat(), &MODEL.held_out()[0]);
    let changed = all.iter().zip(&check.residuals).filter(|(counted, held)| counted != held);
    assert_eq!(changed.count(), check.extrapolated_rows);
    assert_eq!(largest(&all), MODEL.evidence().chains[0].largest_residual);
}

#[test]
fn a_rest_ends_a_stretch() {
    let rig = Rig { viscous: 0.2, ..rig() };
    let shake = Multisine::new(0.7, 1.0..4.0, 1);
    let input = |t: f64, _| if (5.0..12.0).contains(&t) { 0.0 } else { shake.at(t) };
    let model = model(&data(&[run_of(&rig, rig.log(16.0, 1, input).unwrap())]));
    let found = residuals(&model);
    assert_eq!(found.runs.len(), 2);
    assert!(found.runs.concat().len() as f64 * found.period_s < 11.0);
}

#[test]
#[ignore = "slow"]
fn omitted_rows_have_residuals_too() {
    // A pulse that is left out of the log is a knock.
    let (rig, shake) = (rig(), plants::Multisine::new(0.7, 0.1..4.0, 3));
    let pulsed = |t: f64, _| shake.at(t) + if (t - 60.0).abs() < 1e-3 { 5.0 } else { 0.0 };
    let mut run = crate::support::run_of(&rig, rig.log(130.0, 3, pulsed).unwrap());
    run.inputs[0][3000] -= 5.0;
    let options = LogOptions { cutoff_hz: Some(12.5), ..LogOptions::default() };
    let runs = [run];
    let origins = prepare(&runs, &options).unwrap().into_result().unwrap().origins;
    let data = Data::from_runs(&runs, &options).unwrap().into_result().unwrap();
    // A rough kernel's rank doesn't drop.
    let mut settings = Settings::default();
    settings.kernel = identify::Profile::Matern32;
    let model = identify(&data, &settings, &unobserved).unwrap().into_result().unwrap();
    let all = residuals(&model).runs.concat();
    assert!(model.posteriors()[0].omitted_rows() > 0 && all.len() == model.rows());
    let knock = all.iter().position(|residual| residual.abs() == largest(&all)).unwrap();
    // The filter spreads the knock evenly over the rows on either side.
    let near = || (knock - 6..knock + 6).map(|row| (all[row].powi(2), origins[row].time_s));
    let power: f64 = near().map(|(power, _)| power).sum();
    let centre: f64 = near().map(|(own, time)| own * time / power).sum();
    assert!((centre - 60.0 - model.sampling().unwrap().input_delay_s).abs() < 0.01, "{centre}");
}

#[test]
fn a_row_keeps_its_residual_when_it_is_removed_or_not_selected() {
    let mut model = MODEL.clone();
    let at = model.posteriors()[0].predict(&[0.1, 0.0]).unwrap().at(0).mean_at(&[0.2]);
    model.add(&[0.1, 0.0], &[0.2], &[at + 50.0]).unwrap();
    let (evidence, all) = (model.evidence().clone(), residuals(&model).runs.concat());
    assert_eq!(all[..MODEL.rows()], residuals(&MODEL).runs.concat());
    assert!((all[MODEL.rows()] - 50.0).abs() < 1e-3);
    assert_eq!(evidence.chains[0].largest_residual, all[MODEL.rows()]);

    model.remove(MODEL.rows()).unwrap();
    let smaller = model.subset(&[7, 3, 20]).unwrap();
    assert_eq!([model.evidence(), smaller.evidence()], [&evidence; 2]);
    assert_eq!(restored(&stored(&smaller)).unwrap().evidence(), &evidence);
}

#[test]
fn the_identity_survives_storing_and_follows_every_change() {
    let file = stored(&MODEL);
    let again = restored(&file).unwrap();
    assert_eq!((again.identity(), again.evidence()), (MODEL.identity(), MODEL.evidence()));

    for place in [
        "/posteriors/0/rows/x/5",
        "/posteriors/0/rows/u/5",
        "/posteriors/0/rows/y/5",
        "/posteriors/0/noise_sd",
        "/posteriors/0/kernel/g/0/lengthscales/1",
        "/posteriors/0/trends/0/sd",
        "/fit/sampling/input_delay_s",
        "/evidence/resonance/ruled_out_below_hz",
        "/evidence/chains/0/sensor/step",
        "/evidence/chains/0/residuals/runs/1/3",
    ] {
        let mut changed = file.clone();
        let number = changed.pointer_mut(place).unwrap();
        *number = json!(0.999 * number.as_f64().unwrap());
        assert_ne!(restored(&changed).unwrap().identity(), MODEL.identity(), "{place}");
    }
}

#[test]
fn version_1_gives_residuals_only_if_it_holds_every_row() {
    let as_version_1 = |model: &Identified, omitted_rows: usize| {
        let mut file = stored(model);
        file["version"] = json!(1);
        file["posteriors"][0]["omitted_rows"] = json!(omitted_rows);
        file.as_object_mut().unwrap().remove("evidence");
        restored(&file).unwrap()
    };
    let old = as_version_1(&MODEL, 0);
    assert!(old.evidence().resonance.is_none() && old.evidence().chains[0].sensor.is_none());
    assert_eq!(residuals(&old).period_s, residuals(&MODEL).period_s);
    let (rebuilt, all) = (residuals(&old).runs.concat(), residuals(&MODEL).runs.concat());
    let changed = rebuilt.iter().zip(&all).filter(|(rebuilt, own)| rebuilt != own);
    assert!(changed.count() <= MODEL.held_out()[0].extrapolated_rows);
    assert_eq!(largest(&rebuilt), largest(&all));

    for partial in [as_version_1(&MODEL, 9), as_version_1(&MODEL.subset(&[1, 2]).unwrap(), 0)] {
        assert_eq!(partial.evidence().chains[0].residuals, None);
        assert_eq!(partial.evidence().chains[0].largest_residual, largest(&all));
    }
}

#[test]
fn damaged_evidence_is_refused() {
    for (place, value) in [
        ("/version", json!(4)),
        ("/evidence", json!(null)),
        ("/evidence/chains", json!([])),
        ("/evidence/resonance/ruled_out_below_hz", json!(-1.0)),
        ("/evidence/resonance/seen_hz", json!(1e-3)),
        ("/evidence/chains/0/sensor/noise_sd", json!(-1.0)),
        ("/evidence/chains/0/residuals/period_s", json!(0.0)),
        ("/evidence/chains/0/residuals/runs", json!([])),
        ("/evidence/chains/0/residuals/runs/0/0", json!(1e9)),
    ] {
        let mut file = stored(&MODEL);
        *file.pointer_mut(place).unwrap() = value;
        assert!(matches!(restored(&file), Err(Error::Damaged { .. })), "{place}");
    }
}

#[test]
fn a_refused_model_can_be_seen_but_not_accepted() {
    // No smooth function explains the rapid term, which only the fit can tell.
    let states: Vec<f64> = (0..300).map(|row| f64::from(row).sin()).collect();
    let inputs: Vec<f64> = (0..300).map(|row| f64::from(row * row).cos()).collect();
    let targets = states.iter().zip(&inputs).map(|(x, u)| u + 2.0 * (1e4 * x).sin()).collect();
    let samples = Samples { chains: 1, state_count: 1, input_count: 1, states, inputs, targets };
    let (data, mut settings) = (Data::from_samples(samples, &[]).unwrap(), Settings::default());
    let fitted = Fitted::new(&data, &settings, &unobserved).unwrap().into_result().unwrap();
    assert_eq!(fitted.rows(), 300);
    assert!(matches!(fitted.accept(), Outcome::Refused(Refusal::Unexplained { chain: 1, .. })));

    let kernel = KernelParameters { sd: 2.0, lengthscales: vec![1.0] };
    let given = Hyperparameters { f: kernel.clone(), g: vec![kernel], noise_sd: 1.4 };
    settings.variant = Variant::Given(vec![given.clone()]);
    let warned = identify(&data, &settings, &unobserved).unwrap().into_result().unwrap();
    let evidence = warned.evidence();
    assert!(evidence.prior_given && warned.warnings()[0].contains("not of the form"));
    assert!(evidence.log.is_none() && evidence.resonance.is_none());
    assert!(evidence.chains[0].residuals.is_none() && evidence.chains[0].sensor.is_none());

    settings.variant = Variant::Given(vec![given; 2]);
    let twice = identify(&data, &settings, &unobserved);
    assert!(matches!(twice, Err(Error::Invalid { argument: Argument::Hyperparameters, .. })));
}
