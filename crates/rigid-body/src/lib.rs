#![doc = include_str!("../README.md")]

mod body;
mod dynamics;
mod error;
mod inertia;
mod robot;
mod scalar;
mod space;
mod urdf;
mod xml;

pub use dynamics::Dynamics;
pub use error::UrdfError;
pub use inertia::{Inertia, PARAMETER_NAMES, PARAMETERS};
pub use robot::{Joint, JointKind, Limits, MAX_JOINTS, Robot};
pub use scalar::Scalar;
pub use xml::MAX_URDF_BYTES;
