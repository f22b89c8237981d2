//! A fit as versioned JSON.

use std::path::Path;

use gp_core::{Posterior, StoredPosterior};
use serde::{Deserialize, Serialize};

use crate::files::{read_limited, write_atomically};
use crate::fit::{Record, state_formula};
use crate::{Error, Fit, HeldOutCheck};

const FORMAT: &str = "rhogap-model";
const VERSION: u32 = 1;
pub(crate) const MAX_MEGABYTES: u64 = 256;

/// Read first, so that another format or version is named as such.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u32,
    fit: Record,
    posteriors: Vec<StoredPosterior>,
}

impl Fit {
    /// Reads a model file of at most 256 MiB, and checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_json(read_limited(path, MAX_MEGABYTES)?)
            .map_err(|cause| Error::file(path, cause))
    }

    /// Writes a model file. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, json) = (path.as_ref(), self.to_json()?);
        if json.len() as u64 > MAX_MEGABYTES << 20 {
            let problem =
                format!("the model is past the limit of {MAX_MEGABYTES} MiB: fit fewer rows");
            return Err(Error::file(path, problem));
        }
        write_atomically(path, json)
    }

    /// The contents of a model file.
    pub fn to_json(&self) -> Result<String, Error> {
        let stored = Stored {
            format: FORMAT.into(),
            version: VERSION,
            fit: self.record.clone(),
            posteriors: self.posteriors.iter().map(Posterior::store).collect::<Result<_, _>>()?,
        };
        serde_json::to_string(&stored).map(|json| json + "\n").map_err(damaged)
    }

    /// Reads and checks the contents of a model file.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Error> {
        require_format(json.as_ref(), FORMAT, VERSION)?;
        let stored: Stored = serde_json::from_slice(json.as_ref()).map_err(damaged)?;
        let record = stored.fit;
        check_record(&record, stored.posteriors.len())?;
        let restore = |stored: StoredPosterior| {
            let posterior = stored.restore_with(state_formula).map_err(damaged)?;
            let (kernel, names) = (posterior.prior().kernel(), &record.names);
            let fits =
                (kernel.states(), kernel.inputs()) == (names.states.len(), names.inputs.len());
            require(fits, "a posterior's states or inputs don't match `names`")?;
            Ok(posterior)
        };
        let posteriors =
            stored.posteriors.into_iter().map(restore).collect::<Result<_, Error>>()?;
        Ok(Self { posteriors, record })
    }
}

pub(crate) fn require_format(json: &[u8], format: &str, version: u32) -> Result<(), Error> {
    let header: Header = serde_json::from_slice(json).map_err(damaged)?;
    require(header.format.as_deref() == Some(format), format!("`format` is not \"{format}\""))?;
    let found = header.version.unwrap_or(0);
    require(found == version, format!("its version is {found}, and not {version}"))
}

fn check_record(record: &Record, chains: usize) -> Result<(), Error> {
    let Record { names, order, sampling, held_out, .. } = record;
    require(chains > 0 && names.targets.len() == chains, "each target needs one posterior")?;
    require(!names.inputs.is_empty(), "it has no inputs")?;
    let states = names.states.len();
    require(
        (1..=kernels::MAX_STATES).contains(&states) && order.checked_mul(chains) == Some(states),
        "the states are not `order` for each target",
    )?;
    require(
        sampling.is_none_or(|log| log.rate_hz > 0.0 && log.cutoff_hz > 0.0),
        "its rate or cutoff is not positive",
    )?;
    require(
        (held_out.is_empty() || held_out.len() == chains)
            && held_out.iter().all(HeldOutCheck::is_valid),
        "`held_out` is out of range, or doesn't match the targets",
    )
}

pub(crate) fn require(holds: bool, problem: impl ToString) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(problem)) }
}

pub(crate) fn damaged(cause: impl ToString) -> Error {
    Error::Model(cause.to_string())
}
