//! Certificates against simulated plants, refusals and their causes, the law, and splines.

mod advice;
mod gaps;
mod law;
mod refusals;
mod soundness;
mod splines;
mod support;
mod tightness;
