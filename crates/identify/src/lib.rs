#![doc = include_str!("../README.md")]

mod arm;
mod check;
mod data;
mod error;
mod evidence;
mod fault;
mod findings;
mod hyperparameters;
mod model;
mod names;
mod outcome;
mod refusal;
mod samples;
mod scalar;
mod screen;
mod settings;
mod signal;
mod validation;

pub use arm::curve::{Curve, TwoWayCurve};
pub use arm::equations::{Drive, Equations, MAX_ARM_JOINTS, PerJoint, positions_and_speeds};
pub use arm::findings::{ArmFindings, JointFindings};
pub use arm::posterior::{Arm, JointPrediction};
pub use arm::terms::{Knots, Sparse, Terms};
pub use check::agreement::{Agreement, ChainAgreement, CheckConditions, Disagreement, Symptom};
pub use data::Data;
pub use error::{Argument, Error, Problem};
pub use evidence::{
    ChainEvidence, DelayDoubt, Evidence, InputPath, Lag, LogSampling, MissingState, Residuals,
    Resonance, Sensor,
};
pub use fault::{Fault, FaultKind};
pub use hyperparameters::{Hyperparameters, KernelParameters};
pub use model::arm::{StoredArm, identify_arm};
pub use model::fitted::Fitted;
pub use model::held_out::HeldOutCheck;
pub use model::identified::{Identified, identify};
pub use model::stored::StoredModel;
pub use names::Names;
pub use outcome::Outcome;
pub use refusal::Refusal;
pub use samples::Samples;
pub use screen::regression::ChainScreening;
pub use screen::screening::{Screening, screen};
pub use settings::{Settings, Variant};
pub use signal::motion::Motion;
pub use signal::options::LogOptions;
pub use signal::prepare::{Origin, Prepared, prepare};
pub use signal::run::{Clock, Run};
pub use signal::timeline::clock_notes;
pub use validation::{Replay, Spectrum, Validation};

// What the signatures above need, so that this crate can be used alone.
pub use gp_core::{Progress, unobserved};
pub use kernels::Profile;
pub use rigid_body::Robot;
