//! Tests of the public interface.

mod hardware;
mod motion;
mod preparation;
mod screening;
mod simulation;
mod sweep;
