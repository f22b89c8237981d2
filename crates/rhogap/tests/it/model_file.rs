//! Model files: old ones open, and damaged ones are refused.

use rhogap::{Data, Error, Fit, LdmModel, Names};
use serde_json::{Value, json};

use crate::support::{fit, fixture, reference, strings};

fn stored() -> Value {
    serde_json::from_slice(&std::fs::read(fixture("model-v1.json")).unwrap()).unwrap()
}

#[test]
fn a_version_1_file_still_opens() {
    let fit = Fit::load(fixture("model-v1.json")).unwrap();
    assert_eq!(fit.names().states, ["angle", "angle'"]);
    assert_eq!(fit.sampling().unwrap().rate_hz.round(), 200.0);
    let predicted = fit.prediction_table(&[0.1, 0.5]).unwrap().values;
    assert!(
        (predicted[0] + 5.434_100_5).abs() < 1e-6 && (predicted[1] - 14.851_740_7).abs() < 1e-6
    );
    let chain = &fit.identified().evidence().chains[0];
    assert_eq!(chain.residuals.as_ref().unwrap().runs, [fit.held_out()[0].residuals.clone()]);
    assert_eq!(chain.residuals.as_ref().unwrap().period_s, 0.02);
    assert_eq!(fit.posteriors()[0].prior().widening(), 1.75);
    assert_saved_whole(&fit, &stored());
}

/// Saving a model again keeps its identity, and all that its older `file` held.
fn assert_saved_whole(fit: &Fit, file: &Value) {
    let json = fit.to_json().unwrap();
    let again = Fit::from_json(&json).unwrap();
    assert_eq!(again.identified().identity(), fit.identified().identity());
    let widenings =
        |fit: &Fit| fit.summary().chains.iter().map(|chain| chain.widening).collect::<Vec<_>>();
    assert_eq!(widenings(&again), widenings(fit));
    assert_holds(&serde_json::from_str(&json).unwrap(), file);
}

fn assert_holds(new: &Value, old: &Value) {
    const MIGRATED: [&str; 4] = ["version", "format_version", "fitted", "covering_disturbance"];
    match old {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, _)| !MIGRATED.contains(&key.as_str()));
            kept.for_each(|(key, value)| assert_holds(&new[key], value));
        }
        Value::Array(items) => {
            assert_eq!(new.as_array().unwrap().len(), items.len());
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&new[index], item));
        }
        _ => assert_eq!(new, old),
    }
}

#[test]
fn a_version_2_file_opens_with_its_evidence_and_its_identity() {
    let fit = Fit::load(fixture("model-v2.json")).unwrap();
    let evidence = fit.identified().evidence();
    assert!((evidence.chains[0].sensor.unwrap().noise_sd - 1.96e-5).abs() < 1e-7);
    assert!(evidence.resonance.is_some() && evidence.chains[0].residuals.is_some());
    // Stored certificates name their model by this digest, so it must never change.
    let identity = "59f03667a4ff474c455d55f90b8e971b85fdcabcbcd8db314bc4c6488eae1bae";
    assert_eq!(fit.identified().identity(), identity);
    assert_eq!(fit.posteriors()[0].prior().widening(), 1.75);
    let file = std::fs::read(fixture("model-v2.json")).unwrap();
    assert_saved_whole(&fit, &serde_json::from_slice(&file).unwrap());
}

#[test]
fn a_version_3_file_opens_with_its_lag_its_origin_and_its_faults() {
    let fit = Fit::load(fixture("model-v3.json")).unwrap();
    let path = &fit.identified().evidence().input_path;
    assert!(path.lag.unwrap().is_state && (path.origin(0) - 32_749.0).abs() < 1.0);
    assert_eq!(fit.summary().faults[0].lines, Some([202, 202]));
    assert_eq!(
        fit.identified().identity(),
        "f5d3cb1d3fa93db7729eecad46b41dab624580e0f31dc0b89cfdebbf69148f50"
    );
    let file = std::fs::read(fixture("model-v3.json")).unwrap();
    assert_saved_whole(&fit, &serde_json::from_slice(&file).unwrap());
}

#[test]
fn a_version_1_file_of_two_chains_with_a_prior_and_a_period_still_opens() {
    let fit = Fit::load(fixture("chains-v1.json")).unwrap();
    let chains = fit.predict(&[0.1 + std::f64::consts::TAU, 0.2, 0.3, 0.4]).unwrap();
    assert!((chains[0].at(0).mean(1) - 2.001_155_67).abs() < 1e-6);
    assert!((chains[1].at(0).mean(0) + 0.401_093_33).abs() < 1e-6);
    let file = std::fs::read(fixture("chains-v1.json")).unwrap();
    assert_saved_whole(&fit, &serde_json::from_slice(&file).unwrap());
}

#[test]
fn a_version_1_arm_still_opens() {
    // The log was of a point mass of 2 kg on a rod of 0.5 m.
    let fit = Fit::load(fixture("arm-v1.json")).unwrap();
    let predicted = fit.prediction_table(&[0.3, 1.0]).unwrap().values;
    assert!(
        (predicted[0] + 19.62 * 0.3_f64.sin()).abs() < 0.05 && (predicted[1] - 2.0).abs() < 0.01
    );
    assert_eq!(fit.to_json().unwrap(), std::fs::read_to_string(fixture("arm-v1.json")).unwrap());
}

#[test]
fn a_version_1_certificate_opens_whole_and_knows_its_model() {
    let file = std::fs::read(fixture("certificate-v1.json")).unwrap();
    let stored = rhogap::StoredCertificate::from_json(&file).unwrap();
    assert!(stored.is_for(&Fit::load(fixture("model-v2.json")).unwrap()));
    let again = serde_json::from_str(&stored.to_json().unwrap()).unwrap();
    assert_holds(&again, &serde_json::from_slice(&file).unwrap());
}

#[test]
fn a_version_1_ldm_still_opens() {
    let ldm = LdmModel::load(fixture("ldm-v1.json")).unwrap();
    let scores = ldm.score(&[0.5, 0.2, 9.0, 0.0], 0.9).unwrap();
    assert!((scores[0].ldm - 2.642_009).abs() < 1e-4 && scores[0].admitted);
    assert!((scores[1].energy - 12.297_792).abs() < 1e-6 && !scores[1].admitted);
    assert_eq!(ldm.score(&[0.5, 0.2, 9.0, 0.0], None).unwrap(), scores);
    let mut action = [5.0];
    assert_eq!(ldm.filter(&[0.5], &mut action, None).unwrap(), ldm::Verdict::Corrected);
    assert!(action[0] > 1.0 && ldm.score(&[0.5, action[0]], None).unwrap()[0].admitted);
    assert_eq!(ldm.to_json().unwrap(), std::fs::read_to_string(fixture("ldm-v1.json")).unwrap());
}

#[test]
fn a_version_2_ldm_still_opens() {
    let ldm = LdmModel::load(fixture("ldm-v2.json")).unwrap();
    // It is of s′ = 1.2 s + 0.2 a, with deviations 2 and 1: the state 3 is dense, but can't be held.
    let scores = ldm.score(&[0.0, 0.0, 3.0, 0.0], 0.9).unwrap();
    assert!((scores[0].energy - (4.0 * std::f64::consts::PI).ln()).abs() < 0.05);
    assert!(scores[0].admitted && !scores[1].admitted);
    assert_eq!(ldm.to_json().unwrap(), std::fs::read_to_string(fixture("ldm-v2.json")).unwrap());
}

#[test]
fn a_model_is_not_saved_over_its_own_log() {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy(reference("samples.csv"), &log).unwrap();
    let [states, inputs, targets] = [&["x1", "x2"][..], &["u"], &["y"]].map(strings);
    let data = Data::read_tables(&[log.path()], Names { states, inputs, targets }, &[]).unwrap();
    let refusal = fit(&data).unwrap().save(&log).unwrap_err();
    assert!(refusal.to_string().contains("one of the inputs"));
    assert_eq!(std::fs::read(&log).unwrap(), std::fs::read(reference("samples.csv")).unwrap());
}

#[test]
fn the_report_on_a_refused_fit_is_not_saved_over_its_log() {
    // No smooth function explains the rapid term, so the refusal comes after the fit.
    let row = |k: i32| {
        let (x, u) = (f64::from(k).sin(), f64::from(k * k).cos());
        format!("{x},{u},{}\n", u + 2.0 * (1e4 * x).sin())
    };
    let log = tempfile::NamedTempFile::new().unwrap();
    let text = format!("x,u,y\n{}", (0..500).map(row).collect::<String>());
    std::fs::write(&log, &text).unwrap();
    let [states, inputs, targets] = [&["x"][..], &["u"], &["y"]].map(strings);
    let data = Data::read_tables(&[log.path()], Names { states, inputs, targets }, &[]).unwrap();
    let Err(rhogap::Error::Refused(refusal)) = fit(&data) else { panic!("not refused") };
    assert!(rhogap::Report::of_refusal(&refusal).unwrap().save(&log).is_err());
    assert_eq!(std::fs::read_to_string(&log).unwrap(), text);
}

#[test]
fn a_file_that_would_swell_in_memory_is_refused() {
    let mut file = stored();
    file["fit"]["warnings"] = json!(vec![""; 1 << 20]);
    assert!(Fit::from_json(file.to_string()).unwrap_err().to_string().contains("too many"));
}

#[test]
fn each_kind_of_damage_is_refused() {
    let damage = [
        ("/format", json!("other"), "format"),
        ("/version", json!(4), "version is 4"),
        ("/version", json!(2), "`evidence`"),
        ("/posteriors", json!([]), "one posterior"),
        ("/fit/order", json!(0), "order"),
        ("/fit/names/inputs", json!(["a", "b"]), "don't match"),
        ("/fit/sampling/rate_hz", json!(-1.0), "rate"),
        ("/fit/held_out/0/disturbance", json!(-1.0), "held_out"),
        ("/posteriors/0/noise_sd", json!(-1.0), "deviation"),
        ("/posteriors/0/means/0", json!("x9"), "prior mean"),
        ("/posteriors/0/rows/y", json!([1.0]), "expected"),
    ];
    for (place, value, expected) in damage {
        let mut file = stored();
        *file.pointer_mut(place).unwrap() = value;
        let message = Fit::from_json(file.to_string()).unwrap_err().to_string();
        assert!(message.contains(expected), "{place}: {message}");
    }
}

#[test]
fn cut_nested_and_oversized_files_are_refused() {
    let whole = stored().to_string();
    for length in (0..whole.len()).step_by(97) {
        assert!(matches!(Fit::from_json(&whole.as_bytes()[..length]), Err(Error::Model(_))));
    }
    assert!(Fit::from_json(format!("{{\"fit\":{}", "[".repeat(1 << 20))).is_err());

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(257 << 20).unwrap();
    assert!(Fit::load(file.path()).unwrap_err().to_string().contains("256 MiB"));
}
