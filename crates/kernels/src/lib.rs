#![doc = include_str!("../README.md")]

mod centres;
mod control_affine;
mod error;
mod kernel;
mod profile;
mod regularity;
mod simd;

pub use centres::Centres;
pub use control_affine::ControlAffineKernel;
pub use error::KernelError;
pub use kernel::{Kernel, MAX_STATES};
pub use profile::Profile;
