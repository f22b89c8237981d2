//! Files and fits that several tests use.

use std::path::{Path, PathBuf};

use plants::StateTable;
use rhogap::{Data, Error, Fit, FitSettings, Samples, unobserved};

/// The paper's example, with values from SciPy.
pub(crate) fn reference(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../gp-core/tests/reference").join(name)
}

/// A file that a release wrote.
pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

pub(crate) fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

pub(crate) fn data(table: StateTable, order: usize, chains: usize) -> Data {
    let StateTable { x: states, u: inputs, y: targets } = table;
    let state_count = order * chains;
    let samples = Samples { chains, state_count, input_count: chains, states, inputs, targets };
    Data::from_samples(samples, &[]).unwrap()
}

pub(crate) fn fit(data: &Data) -> Result<Fit, Error> {
    Fit::new(data, &FitSettings::default(), &unobserved)
}

/// The setting that an error names.
pub(crate) fn faulty_setting<T>(result: Result<T, Error>) -> &'static str {
    match result {
        Err(Error::Setting { name, .. }) => name,
        Err(other) => panic!("another error: {other}"),
        Ok(_) => panic!("no error"),
    }
}
