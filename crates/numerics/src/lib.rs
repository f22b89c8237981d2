//! Intervals, an integrator, and the traits that rhogap's crates share.

mod function;
mod interval;
mod plant;

pub use function::{Constant, Signal, StateFunction};
pub use interval::Interval;
pub use plant::{Plant, Rk4};
