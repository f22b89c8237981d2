//! A quick regression that says what samples can support, before any costly fit.

pub(crate) mod columns;
pub(crate) mod regression;
pub(crate) mod screening;
pub(crate) mod span;
mod terms;
