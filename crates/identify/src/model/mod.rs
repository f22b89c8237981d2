//! From data to one posterior per chain, checked on held-out rows.

pub(crate) mod fitted;
mod gain;
pub(crate) mod held_out;
pub(crate) mod identified;
mod identity;
pub(crate) mod stored;
mod update;
