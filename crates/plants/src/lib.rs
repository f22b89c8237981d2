#![doc = include_str!("../README.md")]

mod arm;
mod draw;
mod error;
mod hardware;
#[cfg(feature = "hopper")]
mod hopper;
mod lander;
mod multisine;
mod paper;
mod patient;
#[cfg(feature = "hopper")]
mod poles;
mod recorder;
mod rig;
mod seven_joints;
mod single;
mod truth;

pub use arm::TwoLinkArm;
pub use draw::SmoothDraw;
pub use error::RecordError;
pub use hardware::Hardware;
#[cfg(feature = "hopper")]
pub use hopper::Hopper;
pub use lander::Lander;
pub use multisine::Multisine;
pub use paper::PaperPlant;
pub use patient::Patient;
#[cfg(feature = "hopper")]
pub use poles::Poles;
pub use recorder::{RawLog, Recorder, StateTable};
pub use rig::{Cogging, Friction, Gusts, Recording, Rig, RigTask, Shaft, StandardRig};
pub use seven_joints::SevenJointArm;
pub use single::{FnPlant, Pendulum, ThirdOrder};
pub use truth::Truth;
