//! Progress through work whose amount isn't known beforehand.

use std::sync::atomic::{AtomicU64, Ordering};

use numerics::Progress;

use crate::error::ControlError;

/// Work is counted in whole numbers of this part of a pass.
const TICK: f64 = 1e-9;

/// Counts *passes* over the task, such as one march or one forecast. The share that it reports
/// approaches one without arriving.
pub(crate) struct Pace<'a> {
    progress: Progress<'a>,
    /// The passes at which the share is a half.
    halfway: f64,
    ticks: AtomicU64,
}

impl<'a> Pace<'a> {
    pub(crate) fn new(progress: Progress<'a>, halfway: f64) -> Self {
        Self { progress, halfway, ticks: AtomicU64::new(0) }
    }

    /// Adds to the work that is done, and fails if the caller wants to stop.
    pub(crate) fn advance(&self, passes: f64) -> Result<(), ControlError> {
        let ticks = (passes / TICK) as u64;
        let done = (self.ticks.fetch_add(ticks, Ordering::Relaxed) + ticks) as f64 * TICK;
        let flow = (self.progress)(done / (done + self.halfway));
        if flow.is_break() { Err(ControlError::Interrupted) } else { Ok(()) }
    }

    /// For the top of a loop of `steps` quick steps that together count as `passes`.
    pub(crate) fn step(&self, step: usize, steps: usize, passes: f64) -> Result<(), ControlError> {
        const EVERY: usize = 256;
        if step.is_multiple_of(EVERY) {
            self.advance(passes * EVERY.min(steps - step) as f64 / steps as f64)?;
        }
        Ok(())
    }
}
