//! Any file is a model or an error, and a model can be summarised and queried.

#![no_main]

use rhogap::Fit;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(fit) = Fit::load(file.path()) {
        let point = vec![0.1; fit.names().states.len()];
        let _ = (fit.to_string(), fit.summary(), fit.prediction_table(&point), fit.model());
    }
});
