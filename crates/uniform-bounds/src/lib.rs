#![doc = include_str!("../README.md")]

mod assumption;
mod boxed;
mod calibration;
mod error;
mod joint;
mod lattice;
mod local;
mod overlooked;
mod rkhs;
mod separate;
mod tails;
mod widening;

pub use assumption::Assumption;
pub use boxed::{BoxBand, Region};
pub use calibration::Draws;
pub use error::BandError;
pub use joint::JointBand;
pub use lattice::LatticeBand;
pub use local::LocalPosterior;
pub use rkhs::RkhsBand;
pub use separate::{Lipschitz, SeparateBands};
pub use widening::widening;
