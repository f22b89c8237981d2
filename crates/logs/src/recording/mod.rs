//! From a table to positions and inputs on one rising clock.

mod channel;
mod description;
mod join;
mod order;
mod repeats;
mod series;
mod signals;

pub use description::{Channels, Recording, Span, Times, Timing};
pub use signals::Signals;
