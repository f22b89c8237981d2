//! Any JSON is a model or an error, and a model can be summarised, queried and stored again.

#![no_main]

use rhogap::{Fit, LdmModel};
use serde_json::Value;

fn try_to_use(json: &[u8]) {
    if let Ok(fit) = Fit::from_json(json) {
        let point = vec![0.1; fit.names().states.len()];
        let _ = (fit.to_string(), fit.summary(), fit.prediction_table(&point), fit.model());
        Fit::from_json(fit.to_json().unwrap()).unwrap();
    }
    if let Ok(ldm) = LdmModel::from_json(json) {
        let (states, actions) = ldm.ldm().shape();
        let _ = ldm.filter(&vec![0.1; states], &mut vec![9.0; actions], 0.9);
        LdmModel::from_json(ldm.to_json().unwrap()).unwrap();
    }
}

const KEPT: [&str; 4] = [
    include_str!("../../../crates/rhogap/tests/data/model-v1.json"),
    include_str!("../../../crates/rhogap/tests/data/chains-v1.json"),
    include_str!("../../../crates/rhogap/tests/data/ldm-v1.json"),
    include_str!("../../../crates/rhogap/tests/data/ldm-v2.json"),
];

/// The first bytes choose a path into `value`, and the rest say what goes there.
fn damage(value: &mut Value, edit: &[u8]) {
    let Some((&choice, rest)) = edit.split_first() else { return };
    let child = match value {
        Value::Array(list) if choice < 240 => {
            let at = usize::from(choice) % list.len().max(1);
            list.get_mut(at)
        }
        Value::Object(map) if choice < 240 => {
            let at = usize::from(choice) % map.len().max(1);
            map.values_mut().nth(at)
        }
        _ => None,
    };
    match (child, choice % 4) {
        (Some(child), _) => damage(child, rest),
        (None, 0) => *value = serde_json::from_slice(rest).unwrap_or_default(),
        (None, 1) => *value = rest.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)).into(),
        (None, 2) => {
            *value =
                f64::from_be_bytes(std::array::from_fn(|at| *rest.get(at).unwrap_or(&0))).into();
        }
        (None, _) => drop(value.as_array_mut().map(|list| list.truncate(rest.len()))),
    }
}

// Random bytes seldom stay valid JSON, so they also serve as edits to the files that are kept.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    try_to_use(bytes);
    if let [kind @ 0..4, edits @ ..] = bytes {
        let mut file: Value = serde_json::from_str(KEPT[usize::from(*kind)]).unwrap();
        edits.split(|&byte| byte == b'\n').for_each(|edit| damage(&mut file, edit));
        try_to_use(file.to_string().as_bytes());
    }
});
