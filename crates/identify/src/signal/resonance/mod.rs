//! What a log says of flexible modes.
//!
//! A mode at ω between an input and the sensors multiplies the response at Ω by about 1 + (Ω/ω)², well
//! below ω itself. So a log can rule out a mode that it never excites. Each input is passed through a
//! ladder of modes, and the quick regression is fitted again to see which of them the log contradicts.

pub(super) mod band;
mod distortion;
mod drive;
pub(crate) mod ladder;
mod trial;
