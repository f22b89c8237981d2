//! A certified controller as files for a machine: C, and an FMU.

mod fmu;
mod job;

pub use job::{Export, ExportOptions, ExportSummary};
