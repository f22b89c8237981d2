//! Certificates against simulated plants, refusals and their causes, the law, and splines.

mod advice;
mod arguments;
mod forecast;
mod gaps;
mod input_paths;
mod law;
mod machines;
mod observer;
mod refusals;
mod soundness;
mod splines;
mod support;
mod tightness;
