//! Hyperparameters as users read and write them.

use std::path::Path;

use gp_core::Prior;
use kernels::{ControlAffineKernel, Kernel, Profile};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::{one_each, require_count};
use crate::files::read_limited;

const SETTING: &str = "hyperparameters";

/// One kernel's hyperparameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KernelParameters {
    /// The prior deviation s.
    pub sd: f64,
    /// One length scale per state, or one for them all.
    pub lengthscales: Vec<f64>,
}

/// The hyperparameters of one chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hyperparameters {
    /// The kernel of f.
    pub f: KernelParameters,
    /// The kernel of g for each input.
    pub g: Vec<KernelParameters>,
    /// The deviation of the noise on the highest derivative.
    pub noise_sd: f64,
}

impl Hyperparameters {
    /// Reads a JSON file of at most 1 MiB: one object, or a list with one object per chain.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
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

    pub(crate) fn of(prior: &Prior) -> Self {
        let read = |kernel: &Kernel| KernelParameters {
            sd: kernel.sd(),
            lengthscales: kernel.lengthscales().to_vec(),
        };
        let kernel = prior.kernel();
        Self {
            f: read(kernel.f()),
            g: kernel.g().iter().map(read).collect(),
            noise_sd: prior.noise_sd(),
        }
    }

    /// `periods` has one entry per state.
    pub(crate) fn prior(
        &self,
        profile: Profile,
        periods: &[Option<f64>],
        inputs: usize,
    ) -> Result<Prior, Error> {
        let invalid = |cause| Error::setting(SETTING, cause);
        let kernel = |given: &KernelParameters| {
            let scales =
                one_each(SETTING, &given.lengthscales, periods.len(), "state in `lengthscales`")?;
            Kernel::new(profile, given.sd, scales)
                .and_then(|kernel| kernel.with_periods(periods))
                .map_err(invalid)
        };
        require_count(SETTING, self.g.len(), inputs, "input in `g`")?;
        let gains = self.g.iter().map(kernel).collect::<Result<_, _>>()?;
        let kernel = ControlAffineKernel::new(kernel(&self.f)?, gains).map_err(invalid)?;
        Prior::new(kernel, self.noise_sd).map_err(|cause| Error::setting(SETTING, cause))
    }
}
