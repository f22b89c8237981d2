//! A fit as versioned JSON.

use std::path::Path;

use identify::{StoredArm, StoredModel};

use crate::error::Error;
use crate::files::Kind;
use crate::fit::{Fit, state_formula};
use crate::stored::{self, Format, damaged};

const FORMAT: Format =
    Format { name: "rhogap-model", version: StoredModel::VERSION, max_numbers: 70_000_000 };

const ARM_FORMAT: Format =
    Format { name: "rhogap-model-arm", version: StoredArm::VERSION, max_numbers: 10_000_000 };

impl Fit {
    /// Reads a model file of at most 256 MiB, and checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        stored::load(path.as_ref(), Self::from_json)
    }

    /// Writes a model file, but not over a file of another kind. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        stored::save(path.as_ref(), Kind::MODEL, self.to_json()?, &self.sources)
    }

    /// The contents of a model file.
    pub fn to_json(&self) -> Result<String, Error> {
        if let Some(arm) = self.identified.store_arm() {
            return ARM_FORMAT.print(arm);
        }
        FORMAT.print_versioned(self.identified.store()?)
    }

    /// Reads and checks the contents of a model file.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Error> {
        if ARM_FORMAT.is_of(json.as_ref()) {
            let stored: StoredArm = ARM_FORMAT.parse(json.as_ref())?;
            return Ok(stored.restore().map_err(damaged)?.into());
        }
        let stored: StoredModel = FORMAT.parse(json.as_ref())?;
        Ok(stored.restore_with(state_formula).map_err(damaged)?.into())
    }
}
