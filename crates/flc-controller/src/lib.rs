#![doc = include_str!("../README.md")]

mod advice;
mod certificate;
mod controller;
mod error;
mod gaps;
mod model;
mod online;
mod reference;
mod simulation;
mod small;
mod theorem;
mod tracking;
mod tube;

pub use advice::{
    Advice, MAX_CHOSEN_ROWS, NewRow, Outcome, Strategy, Survey, Sweep, Tone, advise, propose,
    select,
};
pub use certificate::{
    Band, Cause, Causes, Certificate, Excess, Refusal, Task, Tube, Tuning, Unknown, certify, tune,
};
pub use controller::Controller;
pub use error::ControlError;
pub use gaps::{GapMap, GapProfile, GapSettings, Gaps, Reading};
pub use model::{MAX_ORDER, Model};
pub use online::{
    Counts, Guarantee, Learning, Need, OnlineBand, OnlineController, Rejection, Update,
};
pub use reference::Spline;
pub use simulation::{Feedback, Scenario, Trajectory, simulate};
pub use theorem::{TheoremTwo, UltimateBound};
pub use tracking::{Gains, Sampling, Tracking};
