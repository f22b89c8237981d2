#![doc = include_str!("../README.md")]

mod arm;
mod draw;
#[cfg(feature = "hopper")]
mod hopper;
mod lander;
mod multisine;
mod paper;
mod patient;
mod recorder;
mod single;
mod truth;

pub use arm::TwoLinkArm;
pub use draw::SmoothDraw;
#[cfg(feature = "hopper")]
pub use hopper::Hopper;
pub use lander::Lander;
pub use multisine::Multisine;
pub use paper::PaperPlant;
pub use patient::Patient;
pub use recorder::{Hardware, RawLog, RecordError, Recorder, StateTable};
pub use single::{FnPlant, Pendulum, ThirdOrder};
pub use truth::Truth;
