//! Which rows to record for a task, and which rows of a log to keep.

mod arm;
pub(crate) mod jobs;
pub(crate) mod plan;
mod pool;
mod route;
pub(crate) mod selection;
mod spacing;
pub(crate) mod strategy;
mod sweep;
mod variance;
