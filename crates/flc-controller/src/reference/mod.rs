//! A path through given positions.

mod b_spline;
mod penalised;
mod pieces;
mod points;
mod ranges;
mod shape;
mod smoothing;
mod spline;
mod tolerance;

pub use spline::Spline;
