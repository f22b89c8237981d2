//! The form in which a regressor is written to a file.

use gp_core::{GpError, Posterior, StoredPosterior};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::options::Options;
use crate::regressor::Regressor;

const FORMAT_VERSION: u32 = 1;

/// A regressor's options, priors and rows, for any serde format. With `serde_json`, turn on its
/// `float_roundtrip` feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredRegressor {
    format_version: u32,
    options: Options,
    fitted_rows: usize,
    outputs: Vec<StoredPosterior>,
}

impl Regressor {
    /// The storable form.
    pub fn store(&self) -> Result<StoredRegressor, Error> {
        Ok(StoredRegressor {
            format_version: FORMAT_VERSION,
            options: self.options.clone(),
            fitted_rows: self.fitted_rows,
            outputs: self.posteriors.iter().map(Posterior::store).collect::<Result<_, _>>()?,
        })
    }
}

impl StoredRegressor {
    /// The regressor, checked and factorised again.
    pub fn restore(self) -> Result<Regressor, Error> {
        if self.format_version != FORMAT_VERSION {
            return Err(
                GpError::Version { found: self.format_version, known: FORMAT_VERSION }.into()
            );
        }
        let posteriors = self.outputs.into_iter().map(StoredPosterior::restore);
        Regressor::new(posteriors.collect::<Result<_, _>>()?, self.options, self.fitted_rows)
    }
}
