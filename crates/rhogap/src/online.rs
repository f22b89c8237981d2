//! A task as the settings of a controller that learns while it runs.

use flc_controller::{Band, Learning, OnlineBand};

use crate::error::one_each;
use crate::{Error, Fit, TaskSettings};

impl Fit {
    /// An [`OnlineController`](flc_controller::OnlineController)'s defaults, with the task's tolerance
    /// and disturbance (zero by default). Its band is the proven one if the task's is [`Band::Rkhs`].
    pub fn learning(&self, settings: &TaskSettings, horizon: f64) -> Result<Learning, Error> {
        let per_chain = |name, values| one_each(name, values, self.posteriors().len(), "chain");
        let mut learning = Learning::new(per_chain("tolerance", &settings.tolerance)?, horizon);
        if !settings.disturbance.is_empty() {
            learning.disturbance = per_chain("disturbance", &settings.disturbance)?;
        }
        if let Band::Rkhs { norm_bound, noise_bound } = settings.band {
            learning.band = OnlineBand::Rkhs { norm_bound, noise_bound, delta: settings.delta };
        }
        Ok(learning)
    }
}
