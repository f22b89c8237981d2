//! A learned LDM as versioned JSON.

use std::path::Path;

use ldm::learned::LearnedLdm;
use serde::{Deserialize, Serialize};

use super::data::Origin;
use super::model::LdmModel;
use crate::error::Error;
use crate::files::{Kind, Sources};
use crate::stored::{self, Format, require};

const FORMAT: Format = Format { name: "rhogap-ldm", version: 2, max_numbers: 30_000_000 };

#[derive(Serialize, Deserialize)]
struct Stored {
    origin: Origin,
    ldm: LearnedLdm,
}

impl LdmModel {
    /// Reads an LDM's file of at most 256 MiB, and checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        stored::load(path.as_ref(), Self::from_json)
    }

    /// Writes an LDM's file, but not over a file of another kind. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        stored::save(path.as_ref(), Kind::LDM, self.to_json()?, &self.sources)
    }

    /// The contents of an LDM's file.
    pub fn to_json(&self) -> Result<String, Error> {
        // One that was read from the first version has nothing more to store.
        let version = if self.ldm.backup().is_some() { FORMAT.version } else { 1 };
        Format { version, ..FORMAT }
            .print(Stored { origin: self.origin.clone(), ldm: self.ldm.clone() })
    }

    /// Reads and checks the contents of an LDM's file.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Error> {
        let Stored { origin, ldm } = FORMAT.parse(json.as_ref())?;
        let fits = origin.filter.as_ref().is_none_or(|filter| (1..=4).contains(&filter.order))
            && (origin.states().len(), origin.columns.actions.len()) == ldm.shape();
        require(fits, "`origin` doesn't match the LDM's states and actions")?;
        Ok(Self { origin, ldm, sources: Sources::default() })
    }
}
