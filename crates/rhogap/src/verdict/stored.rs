//! A certificate as a file.

use std::path::Path;

use flc_controller::{Certificate, TaskSettings};
use serde::{Deserialize, Serialize};

use super::answer::Verdict;
use crate::error::Error;
use crate::files::{Kind, Sources};
use crate::fit::Fit;
use crate::stored::{self, Format, require};

const FORMAT: Format = Format { name: "rhogap-certificate", version: 2, max_numbers: 30_000_000 };

/// A certificate, with the task and the model that it is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredCertificate {
    /// The [identity](identify::Identified::identity) of the model.
    pub model: String,
    /// The task, with the gains, the observer and the sampling that were certified.
    pub task: TaskSettings,
    /// The bounds and their assumptions.
    pub certificate: Certificate,
    #[serde(skip)]
    sources: Sources,
}

impl StoredCertificate {
    /// The certificate of a verdict of `fit`, or `None` if the answer was no.
    pub fn new(fit: &Fit, verdict: &Verdict) -> Option<Self> {
        let mut certificate = verdict.outcome.as_ref().ok()?.clone();
        certificate.forecast.traces.clear();
        let (model, task) = (fit.identified().identity(), verdict.settings.clone());
        Some(Self { model, task, certificate, sources: fit.sources.clone() })
    }

    /// Whether this is the very model that was certified. Any change to its rows makes it another.
    pub fn is_for(&self, fit: &Fit) -> bool {
        self.model == fit.identified().identity()
    }

    /// Reads a certificate's file of at most 256 MiB, and checks its form. It isn't proven again.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        stored::load(path.as_ref(), Self::from_json)
    }

    /// Writes the file, but not over a log that was fitted. If that fails, any old file stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        stored::save(path.as_ref(), Kind::CERTIFICATE, self.to_json()?, &self.sources)
    }

    /// The contents of the file.
    pub fn to_json(&self) -> Result<String, Error> {
        FORMAT.print(self)
    }

    /// Reads and checks the contents of a file.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Error> {
        let read: Self = FORMAT.parse(json.as_ref())?;
        require(
            read.certificate.is_consistent(),
            "its lists don't fit each other, or a bound is negative",
        )?;
        Ok(read)
    }
}
