#![doc = include_str!("../README.md")]

mod centres;
mod control_affine;
mod error;
mod kernel;
mod profile;
mod regularity;
mod simd;

pub use centres::{Centres, MAX_STATES};
pub use control_affine::ControlAffineKernel;
pub use error::KernelError;
pub use kernel::Kernel;
pub use profile::Profile;
