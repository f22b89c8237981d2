//! From raw logs of positions and inputs to samples of the dynamics.

pub(crate) mod aligned;
mod angles;
mod columns;
mod cutoff;
mod delay;
pub(crate) mod excerpt;
mod faults;
mod filter;
mod grid;
mod instants;
mod lag;
pub(crate) mod later;
mod memory;
pub(crate) mod motion;
pub(crate) mod options;
pub(crate) mod prepare;
pub(crate) mod resonance;
mod rests;
pub(crate) mod run;
pub(crate) mod sensor;
pub(crate) mod smooth_log;
mod step;
mod ticks;
pub(crate) mod timeline;
