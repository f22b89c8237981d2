//! A learned LDM as versioned JSON.

use std::path::Path;

use ldm::learned::LearnedLdm;
use serde::{Deserialize, Serialize};

use super::data::Origin;
use crate::files::{read_limited, write_atomically};
use crate::model_file::{MAX_MEGABYTES, damaged, require, require_format};
use crate::{Error, LdmModel};

const FORMAT: &str = "rhogap-ldm";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u32,
    origin: Origin,
    ldm: LearnedLdm,
}

impl LdmModel {
    /// Reads an LDM's file of at most 256 MiB, and checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_json(read_limited(path, MAX_MEGABYTES)?)
            .map_err(|cause| Error::file(path, cause))
    }

    /// Writes an LDM's file. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_atomically(path.as_ref(), self.to_json()?)
    }

    /// The contents of an LDM's file.
    pub fn to_json(&self) -> Result<String, Error> {
        let Self { origin, ldm } = self.clone();
        let stored = Stored { format: FORMAT.into(), version: VERSION, origin, ldm };
        let json = serde_json::to_string(&stored).map_err(damaged)? + "\n";
        let problem = format!("it is past the limit of {MAX_MEGABYTES} MiB: fit a smaller mixture");
        require(json.len() as u64 <= MAX_MEGABYTES << 20, problem).map(|()| json)
    }

    /// Reads and checks the contents of an LDM's file.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Error> {
        require_format(json.as_ref(), FORMAT, VERSION)?;
        let Stored { origin, ldm, .. } = serde_json::from_slice(json.as_ref()).map_err(damaged)?;
        let fits = origin.filter.as_ref().is_none_or(|filter| (1..=4).contains(&filter.order))
            && (origin.states().len(), origin.columns.actions.len()) == ldm.shape();
        require(fits, "`origin` doesn't match the LDM's states and actions")?;
        Ok(Self { origin, ldm })
    }
}
