//! Learning while running: measure when the band is too wide, and keep a fixed budget of rows.

mod ahead;
mod band;
mod chain;
mod controller;
mod exchange;
mod learning;
mod singularity;
mod status;
mod watch;

pub use band::OnlineBand;
pub use controller::OnlineController;
pub use learning::Learning;
pub use status::{Counts, Guarantee, Need, Rejection, Update};
