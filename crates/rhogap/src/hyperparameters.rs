//! The file in which a user gives hyperparameters.

use std::path::Path;

use identify::Hyperparameters;

use crate::error::Error;
use crate::files::read_limited;

/// Reads a JSON file of at most 1 MiB: one object, or a list with one object per chain.
pub fn read_hyperparameters(path: impl AsRef<Path>) -> Result<Vec<Hyperparameters>, Error> {
    let path = path.as_ref();
    let bytes = read_limited(path, 1)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let parsed = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::from_str(&text).map(|only| vec![only])
    };
    parsed.map_err(|cause| Error::file(path, format!("not a file of hyperparameters: {cause}")))
}
