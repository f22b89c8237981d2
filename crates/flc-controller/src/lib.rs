#![doc = include_str!("../README.md")]

// The modules are in layers. Each imports only from those above it here.
mod digits;
mod error;
mod pace;
mod sampling;

mod model;
mod reference;

mod task;

mod arm;
mod divergence;
mod law;

mod code;
mod nearby;

mod forecast;
mod linear;
mod simulation;

mod tube;

mod certificate;
mod export;
mod gaps;
mod theorem;

#[cfg(feature = "advice")]
mod advice;
#[cfg(feature = "online")]
mod online;

#[cfg(feature = "advice")]
pub use advice::{
    jobs::{advise, propose},
    plan::{Advice, MAX_CHOSEN_ROWS, NewRow, Survey, Sweep, Swing, Tone},
    selection::select,
    strategy::Strategy,
};
pub use certificate::assumption::Assumption;
pub use certificate::certify::{certify, forecast};
pub use certificate::outcome::Certificate;
pub use certificate::refusal::{Cause, Change, Excess, Outcome, Refusal, Remedy, Unknown, Unseen};
pub use certificate::tuning::{Tuning, tune};
pub use error::ControlError;
pub use export::{Code, Export, ExportSettings, export};
pub use forecast::outcome::{Forecast, Trace};
pub use gaps::{ArmGaps, GapMap, GapProfile, GapSettings, Gaps, Reading};
pub use law::controller::Controller;
pub use law::monitor::Flags;
pub use model::{MAX_ORDER, Model};
pub use numerics::{Progress, unobserved};
#[cfg(feature = "online")]
pub use online::{
    Counts, Guarantee, Learning, Need, OnlineBand, OnlineController, Rejection, Update,
};
pub use reference::Spline;
pub use sampling::Sampling;
pub use simulation::run::simulate;
pub use simulation::scenario::{Feedback, Scenario};
pub use simulation::trajectory::Trajectory;
pub use task::limit::InputLimit;
pub use task::path::Reference;
pub use task::resolved::{Band, Task};
pub use task::settings::{BandKind, TaskSettings};
pub use task::tracking::{Gains, Tracking};
pub use theorem::{TheoremTwo, UltimateBound};
pub use tube::bounds::{ErrorBudget, Tube};
