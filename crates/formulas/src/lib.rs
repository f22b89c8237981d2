#![doc = include_str!("../README.md")]

mod c_source;
mod error;
mod parser;
mod scalar;
mod series;
mod state;
mod time;
mod tree;
mod variation;

pub use c_source::Precision;
pub use error::{Fault, FormulaError};
pub use state::{StateFormula, constant};
pub use time::TimeFormula;
