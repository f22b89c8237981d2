//! From data to one posterior per chain, checked on held-out rows.

pub(crate) mod arm;
mod chain;
mod doubts;
pub(crate) mod fitted;
mod gain;
pub(crate) mod held_out;
pub(crate) mod identified;
mod identity;
mod noise;
mod origins;
mod replay;
mod spectrum;
pub(crate) mod stored;
mod update;
mod validate;
