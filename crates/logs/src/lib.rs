#![doc = include_str!("../README.md")]

mod binary;
mod column;
mod episodes;
mod error;
mod failure;
mod format;
mod limits;
mod names;
mod note;
mod recording;
mod request;
mod table;
mod text;
mod units;
mod wanted;

pub use episodes::{Cuts, Episode};
pub use error::ReadError;
pub use note::{Change, Note};
pub use recording::{Channels, Recording, Signals, Span, Times, Timing};
pub use request::label;
pub use table::{Places, Table};
