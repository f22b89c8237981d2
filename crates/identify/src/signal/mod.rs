//! From raw logs of positions and inputs to samples of the dynamics.

mod angles;
mod cutoff;
mod delay;
mod filter;
mod grid;
mod instants;
pub(crate) mod motion;
pub(crate) mod options;
pub(crate) mod prepare;
pub(crate) mod resonance;
pub(crate) mod run;
pub(crate) mod sensor;
mod step;
mod ticks;
pub(crate) mod timeline;
