//! Whether a later log agrees with a model, and with a task's tube.

pub(crate) mod answer;
mod job;
mod prose;
pub(crate) mod tracking;

pub use answer::{Check, CheckSummary};
pub use job::CheckOptions;
pub use tracking::{Departure, TubeSummary};
