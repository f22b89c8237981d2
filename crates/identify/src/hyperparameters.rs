//! Hyperparameters as users read and write them.

use gp_core::{GpError, Prior};
use kernels::{ControlAffineKernel, Kernel, Profile};
use serde::{Deserialize, Serialize};

use crate::error::{Argument, Error, Problem};

/// One kernel's hyperparameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KernelParameters {
    /// How far the function is expected to stray from its prior mean, as a standard deviation.
    pub sd: f64,
    /// The distance over which the function changes by about that much: one per state, or one for all.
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
        let argument = Argument::Hyperparameters;
        let invalid = |cause: GpError| argument.invalid(Problem::Prior(cause));
        let kernel = |given: &KernelParameters| {
            let scales = match given.lengthscales[..] {
                [shared] => vec![shared; periods.len()],
                _ => given.lengthscales.clone(),
            };
            argument.require_count(scales.len(), periods.len(), "state in `lengthscales`")?;
            Kernel::new(profile, given.sd, scales)
                .and_then(|kernel| kernel.with_periods(periods))
                .map_err(|cause| invalid(cause.into()))
        };
        argument.require_count(self.g.len(), inputs, "input in `g`")?;
        let gains = self.g.iter().map(kernel).collect::<Result<_, _>>()?;
        let kernel = ControlAffineKernel::new(kernel(&self.f)?, gains);
        Prior::new(kernel.map_err(|cause| invalid(cause.into()))?, self.noise_sd).map_err(invalid)
    }
}
