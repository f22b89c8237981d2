#![doc = include_str!("../README.md")]

mod episodes;
mod error;
mod table;

pub use episodes::{Cuts, Episode};
pub use error::ReadError;
pub use table::Table;
