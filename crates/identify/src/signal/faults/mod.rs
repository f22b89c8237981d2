//! Finding what the logging did wrong, and leaving it out.
//!
//! A real knock moves the plant, and is part of the disturbance that a certificate must allow for. So
//! something counts as a fault only if no push on the plant could have made it.

pub(super) mod confirm;
mod events;
mod frozen;
mod innovations;
pub(super) mod mend;
mod pulses;
