//! The model and the task that both experiments start from.

use std::sync::Arc;

use anyhow::Result;
use flc_controller::{Gains, Model, Tracking};
use formulas::TimeFormula;
use gp_core::Prior;
use kernels::{ControlAffineKernel, Kernel, Profile};
use numerics::Constant;
use plants::PaperPlant;

/// The paper's prior means, with hyperparameters that are fixed beforehand.
pub(super) fn untaught(noise: f64) -> Result<Model> {
    let kernel = |sd| Kernel::isotropic(Profile::SquaredExponential, sd, 3.0, 2);
    let prior = Prior::new(ControlAffineKernel::new(kernel(2.0)?, vec![kernel(5.0)?])?, noise)?
        .with_means(vec![Arc::new(Constant(0.0)), Arc::new(Constant(PaperPlant::PRIOR_G))])?;
    Ok(Model::from_priors([prior])?)
}

/// The paper's gains.
pub(super) fn tracking(reference: &str) -> Result<Tracking> {
    let gains = Gains { gain: 40.0, lambda: 1.0 };
    Ok(Tracking::single(Arc::new(TimeFormula::parse(reference)?), gains))
}
