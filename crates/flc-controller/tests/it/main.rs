//! Certificates against simulated plants, refusals and their causes, the law, and splines.

mod law;
mod refusals;
mod soundness;
mod splines;
mod support;
mod tightness;
