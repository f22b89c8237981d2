#![doc = include_str!("../README.md")]

mod arm;
mod draw;
mod multisine;
mod paper;
mod recorder;
mod single;
mod truth;

pub use arm::TwoLinkArm;
pub use draw::SmoothDraw;
pub use multisine::Multisine;
pub use paper::PaperPlant;
pub use recorder::{Hardware, RawLog, RecordError, Recorder, StateTable};
pub use single::{FnPlant, Pendulum, ThirdOrder};
pub use truth::Truth;
