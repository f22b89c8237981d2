//! A controller that watches its certificate's tube.

use std::borrow::Borrow;

use numerics::{Interval, unobserved};

use super::certify::certify_briefly;
use super::outcome::Certificate;
use crate::error::ControlError;
use crate::law::clock::Clock;
use crate::law::controller::Controller;
use crate::law::monitor::Monitor;
use crate::model::Model;
use crate::task::conditions::{Conditions, gaussian_tail};
use crate::task::resolved::Task;
use crate::task::settings::TaskSettings;

/// The monitor's tube is a staircase, which is at most this much wider than the certificate's.
const STEP_RATIO: f64 = 1.05;
/// If that would take more steps than this, they are made higher.
const MOST_STEPS: usize = 64;

impl Certificate {
    /// For each chain, the most by which a *measured* position can be off the reference at time `t`:
    /// the tube, and the sensor's error. The certificate must be the `task`'s.
    pub fn measured_error(
        &self,
        model: &Model,
        task: &Task,
    ) -> Result<impl Fn(usize, f64) -> f64, ControlError> {
        task.check(model)?;
        let fits = self.is_consistent() && self.error.len() == model.states();
        let problem = "it isn't a certificate for this model";
        fits.then_some(()).ok_or_else(|| ControlError::setting("certificate", problem))?;
        let tail = gaussian_tail(task.duration * task.sampling.rate_and_delay().0, task.delta);
        let noise = |sd: f64| if sd > 0.0 { tail * sd } else { 0.0 };
        let chains = Conditions::new(model, task)?.chains.into_iter();
        let sensors: Vec<f64> = chains.map(|on| on.misreading[0] + noise(on.noise_sd)).collect();
        let order = model.order();
        Ok(move |chain: usize, t: f64| {
            sensors.get(chain).map_or(f64::NAN, |sensor| sensor + self.error_at(t)[chain * order])
        })
    }
}

impl Monitor {
    /// The `certificate` must be the `task`'s.
    pub(crate) fn watching(
        model: &Model,
        task: &Task,
        clock: Clock,
        certificate: &Certificate,
    ) -> Result<Self, ControlError> {
        let mut monitor = Self::new(model, clock.samples(task.duration));
        let largest = certificate.measured_error(model, task)?;
        for (chain, steps) in monitor.tubes.iter_mut().enumerate() {
            let sizes = (0..monitor.samples).map(|k| largest(chain, k as f64 * clock.period));
            let mut ratios = std::iter::successors(Some(STEP_RATIO), |ratio| Some(ratio * ratio));
            *steps = ratios.find_map(|ratio| staircase(sizes.clone(), ratio)).unwrap_or_default();
        }
        // The reference is known to be in the data, and its tube may reach past the last row.
        if !task.extrapolate && model.is_fitted() {
            const INSTANTS: usize = 4096;
            for time in task.scattered_times(INSTANTS) {
                let desired = task.tracking.state(model.order(), time);
                for ((span, x), &error) in
                    monitor.spans.iter_mut().zip(desired).zip(&certificate.error)
                {
                    span.include(Interval::point(x).widened(error));
                }
            }
        }
        Ok(monitor)
    }
}

/// Steps that are above the `sizes` by no more than `ratio`, unless there would be too many.
fn staircase(sizes: impl Iterator<Item = f64>, ratio: f64) -> Option<Vec<(usize, f64)>> {
    let (mut steps, mut least) = (Vec::<(usize, f64)>::new(), 0.0_f64);
    for (sample, size) in sizes.enumerate() {
        match steps.last_mut() {
            Some((_, most)) if ratio.is_infinite() || most.max(size) <= ratio * least.min(size) => {
                (*most, least) = (most.max(size), least.min(size));
            }
            _ => {
                steps.push((sample, size));
                least = size;
            }
        }
        if steps.len() > MOST_STEPS {
            return None;
        }
    }
    Some(steps)
}

impl<M: Borrow<Model>> Controller<M> {
    /// The controller of [`for_task`](Self::for_task), whose monitor also watches the tube of the
    /// task's `certificate`.
    pub fn certified(
        model: M,
        task: &Task,
        certificate: &Certificate,
    ) -> Result<Self, ControlError> {
        let mut controller = Self::for_task(model, task)?;
        controller.watch(|model, clock| Monitor::watching(model, task, clock, certificate))?;
        Ok(controller)
    }
}

impl TaskSettings {
    /// The controller for these settings. The law on the full state needs only their reference and gains.
    ///
    /// The law from positions is certified first, so that its monitor has a tube to watch. A task
    /// that can't be certified still gets its controller: see [`Controller::is_certified`].
    pub fn controller<M: Borrow<Model>>(&self, model: M) -> Result<Controller<M>, ControlError> {
        if !self.is_from_positions(model.borrow()) {
            let tracking = self.tracking(model.borrow())?;
            return Controller::new(model, tracking);
        }
        let task = self.task(model.borrow())?;
        match certify_briefly(model.borrow(), &task, &unobserved) {
            Ok(Ok(certificate)) => Controller::certified(model, &task, &certificate),
            _ => Controller::for_task(model, &task),
        }
    }
}
