//! The proof behind a certificate, for a given band.
//!
//! In closed loop each chain is a stable linear system, driven by a forcing d that collects the
//! model's error, the disturbance, and what the law's linear part leaves out. Time is cut into
//! slices. On each, a claimed range for d puts the state in a box, through the impulse responses. If d
//! is strictly inside that range everywhere in that box, the claim can never be the first to fail.

mod arm;
mod block;
pub(crate) mod bounds;
mod chain;
pub(crate) mod closed_loop;
mod coded;
mod history;
mod inputs;
pub(crate) mod lattice;
pub(crate) mod march;
pub(crate) mod preview;
mod slice;
pub(crate) mod spans;
mod timeline;
