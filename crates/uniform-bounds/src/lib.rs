#![doc = include_str!("../README.md")]

mod calibration;
mod error;
mod joint;
mod lattice;
mod local;
mod rkhs;
mod separate;
mod tails;
mod widening;

pub use calibration::Draws;
pub use error::BandError;
pub use joint::JointBand;
pub use lattice::LatticeBand;
pub use local::LocalPosterior;
pub use rkhs::RkhsBand;
pub use separate::{Lipschitz, SeparateBands};
pub use widening::widening;
