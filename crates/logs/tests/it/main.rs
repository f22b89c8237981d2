//! Tests of the public interface.

mod binary_files;
mod episodes;
mod hardware;
mod preparation;
mod screening;
mod simulation;
mod sweep;
mod text_files;
