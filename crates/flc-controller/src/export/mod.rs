//! A task's controller as C, with a certificate for that very code.

mod arm;
mod comment;
mod header;
mod job;
mod source;
mod tables;

pub use job::{Code, Export, ExportSettings, export};
