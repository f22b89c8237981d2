//! One-joint machines with the imperfections of real ones.

mod gusts;
mod machine;
mod motion;
mod sampled;
mod standard;

pub use gusts::Gusts;
pub use machine::{Cogging, Friction, Rig, Shaft};
pub use sampled::Recording;
pub use standard::{RigTask, StandardRig};
