//! A fit as the model, the task and the controller of `flc_controller`.

use flc_controller::{Controller, Model, Task, TaskSettings};

use crate::error::Error;
use crate::fit::Fit;

impl Fit {
    /// A copy of the checked model, as a controller takes it. It needs one input per chain.
    pub fn model(&self) -> Result<Model, Error> {
        Ok(Model::identified(self.identified())?)
    }

    /// The controller that [`certify`](Self::certify) speaks of for these settings.
    ///
    /// The law on the full state needs only their reference and gains. The law from positions is
    /// certified first, so that its monitor has a tube to watch.
    pub fn controller(&self, settings: &TaskSettings) -> Result<Controller<Model>, Error> {
        Ok(settings.controller(self.model()?)?)
    }

    /// The task for a job that has no use for the sampling, the sensor or the observer.
    pub(crate) fn continuous_task(&self, settings: &TaskSettings) -> Result<Task, Error> {
        let (observer, sensor_error, delay) = Default::default();
        let rate = Some(f64::INFINITY);
        Ok(TaskSettings { rate, delay, observer, sensor_error, ..settings.clone() }
            .task(&self.model()?)?)
    }
}
