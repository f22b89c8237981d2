#![doc = include_str!("../README.md")]

pub mod check;
mod elementary;
mod function;
mod interval;
mod outcome;
mod plant;
mod progress;
mod quantile;
pub mod small;
pub mod spelling;
mod sums;

pub use check::ArgumentError;
pub use function::{Constant, Signal, StateFunction};
pub use interval::Interval;
pub use outcome::Outcome;
pub use plant::{Plant, Rk4};
pub use progress::{Progress, unobserved};
pub use quantile::{quantile, quantile_of_sorted};
pub use sums::{absolute_dot, dot};
