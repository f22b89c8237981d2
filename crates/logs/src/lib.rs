#![doc = include_str!("../README.md")]

mod episodes;
mod error;
mod refusal;
mod samples;
mod scalar;
mod screen;
mod signal;
mod table;

pub use episodes::{Cuts, Episode};
pub use error::{DataError, ReadError};
pub use refusal::Refusal;
pub use samples::Samples;
pub use screen::{ChainScreening, Screening, screen};
pub use signal::{Clock, Motion, Options, Origin, Prepared, Run, Timing, prepare};
pub use table::Table;
