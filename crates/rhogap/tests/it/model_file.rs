//! Model files: old ones open, and damaged ones are refused.

use rhogap::{Error, Fit};
use serde_json::{Value, json};

use crate::support::fixture;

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
    assert_eq!(serde_json::from_str::<Value>(&fit.to_json().unwrap()).unwrap(), stored());
}

#[test]
fn each_kind_of_damage_is_refused() {
    let damage = [
        ("/format", json!("other"), "format"),
        ("/version", json!(2), "version is 2"),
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
