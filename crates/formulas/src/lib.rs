#![doc = include_str!("../README.md")]

mod error;
mod parser;
mod scalar;
mod series;
mod state;
mod time;
mod tree;
mod variation;

pub use error::{Fault, FormulaError};
pub use state::{StateFormula, constant};
pub use time::TimeFormula;
