//! The proof behind a certificate, for a given band.
//!
//! In closed loop each chain's error obeys the stable linear system ėₙ = −K·e + d, where d collects
//! the model's error, the disturbance, and the effects of old and inexact measurements. Time is cut
//! into slices. On each, a claim |d| ≤ D puts the state in a box, through the impulse responses. If
//! d is strictly below D everywhere in that box, the claim can never be the first to fail.

mod block;
mod history;
mod inputs;
mod lattice;
mod march;
mod pilot;
mod response;
mod slice;
mod timeline;

pub(crate) use lattice::Lattice;
pub(crate) use march::{Fault, March, Proof, Stop};
pub(crate) use pilot::{Pilot, Station};
pub(crate) use timeline::Timeline;
