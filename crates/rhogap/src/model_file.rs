//! A fit as versioned JSON.

use std::path::Path;

use gp_core::{Posterior, StoredPosterior};
use serde::{Deserialize, Serialize};

use crate::files::Sources;
use crate::fit::{Record, state_formula};
use crate::stored::{self, Format, damaged, require};
use crate::{Error, Fit, HeldOutCheck};

const FORMAT: Format = Format { name: "rhogap-model", version: 1, max_numbers: 70_000_000 };

#[derive(Serialize, Deserialize)]
struct Stored {
    fit: Record,
    posteriors: Vec<StoredPosterior>,
}

impl Fit {
    /// Reads a model file of at most 256 MiB, and checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        stored::load(path.as_ref(), Self::from_json)
    }

    /// Writes a model file, but not over a log that was fitted. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        stored::save(path.as_ref(), self.to_json()?, &self.sources)
    }

    /// The contents of a model file.
    pub fn to_json(&self) -> Result<String, Error> {
        let posteriors = self.posteriors.iter().map(Posterior::store).collect::<Result<_, _>>()?;
        FORMAT.print(Stored { fit: self.record.clone(), posteriors })
    }

    /// Reads and checks the contents of a model file.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Error> {
        let stored: Stored = FORMAT.parse(json.as_ref())?;
        let record = stored.fit;
        check_record(&record, stored.posteriors.len())?;
        let restore = |stored: StoredPosterior| {
            let mut posterior = stored.restore_with(state_formula).map_err(damaged)?;
            // The posteriors that release 0.1.0 stored don't say so themselves.
            posterior.set_fitted(!record.plain);
            let (kernel, names) = (posterior.prior().kernel(), &record.names);
            let fits =
                (kernel.states(), kernel.inputs()) == (names.states.len(), names.inputs.len());
            require(fits, "a posterior's states or inputs don't match `names`")?;
            Ok(posterior)
        };
        let posteriors =
            stored.posteriors.into_iter().map(restore).collect::<Result<_, Error>>()?;
        Ok(Self { posteriors, record, sources: Sources::default() })
    }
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
