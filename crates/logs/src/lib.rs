#![doc = include_str!("../README.md")]

mod error;
mod refusal;
mod samples;
mod scalar;
mod screen;
mod signal;
mod table;

pub use error::{DataError, ReadError};
pub use refusal::Refusal;
pub use samples::Samples;
pub use screen::{ChainScreening, Screening, screen};
pub use signal::{Clock, Options, Origin, Prepared, Run, Timing, prepare};
pub use table::Table;
