//! The library's jobs and the command, from end to end.

#[cfg(feature = "cli")]
mod command;
mod fitting;
mod model_file;
mod support;
mod tasks;
