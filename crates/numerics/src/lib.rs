#![doc = include_str!("../README.md")]

mod elementary;
mod function;
mod interval;
mod plant;

pub use function::{Constant, Signal, StateFunction};
pub use interval::Interval;
pub use plant::{Plant, Rk4};
