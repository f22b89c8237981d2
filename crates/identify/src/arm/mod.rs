//! A robot arm, whose torques are linear in its parameters: τ = Φ(q, q̇, q̈) θ.
//!
//! The prior is Gaussian and centred on the URDF, so the posterior is Gaussian too.

pub(crate) mod curve;
pub(crate) mod equations;
pub(crate) mod terms;

pub(crate) mod findings;
pub(crate) mod posterior;

pub(crate) mod design;
pub(crate) mod fit;
mod held_out;
mod positive;
mod prior;
mod regression;
mod timing;
