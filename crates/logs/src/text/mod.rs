//! Delimited text, read as a stream.
//!
//! The first rows are sampled to find the separator, and which columns hold numbers. The names that
//! were asked for say which row is the header. The data is then the rows below it that fit.

mod cell;
mod clock;
mod header;
mod layout;
mod records;
mod rows;
mod sample;
mod serial;

pub(crate) use rows::{Misfits, read};
