//! How long work reports, and is stopped.

use std::ops::ControlFlow;

/// Called with the share of the work that is done, from any thread. `Break` stops the work.
pub type Progress<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// The [`Progress`] callback that does nothing.
pub fn unobserved(_: f64) -> ControlFlow<()> {
    ControlFlow::Continue(())
}
