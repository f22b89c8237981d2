//! What the law, the proof and the forecast need of a robot arm, whose model is of its torques.
//!
//! The law inverts it by computing the torque. The proof expands it around the reference in
//! [`affine`] arithmetic, one [`cell`] at a time, and needs no lattice.

pub(crate) mod affine;
pub(crate) mod band;
mod dual;

pub(crate) mod cell;
pub(crate) mod on_reference;
pub(crate) mod tape;
