#![doc = include_str!("../README.md")]

mod certificate;
mod controller;
mod error;
mod model;
mod simulation;
mod small;
mod spline;
mod tracking;
mod tube;

pub use certificate::{
    Band, Cause, Causes, Certificate, Excess, Refusal, Task, Tube, Tuning, Unknown, certify, tune,
};
pub use controller::Controller;
pub use error::ControlError;
pub use model::{MAX_ORDER, Model};
pub use simulation::{Scenario, Trajectory, simulate};
pub use spline::Spline;
pub use tracking::{Gains, Sampling, Tracking};
