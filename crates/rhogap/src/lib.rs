#![doc = include_str!("../README.md")]

mod advise;
mod arm;
mod certify;
mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod columns;
mod data;
mod error;
mod export;
mod files;
mod fit;
mod formula_step;
mod functions;
mod gaps;
mod hyperparameters;
mod learned;
mod model_file;
mod predict;
mod reference;
mod refusal;
#[cfg(feature = "report")]
mod report;
mod select;
mod simulate;
mod stored;
mod tables;
mod task;
mod text;
mod verdict;

pub use advise::{Advice, AdviceOptions, AdviceSummary, AdvisedRow, SweepSummary};
pub use arm::fit::Urdf;
pub use arm::gaps::ArmGapSurvey;
pub use check::{Check, CheckOptions, CheckSummary, Departure, TubeSummary};
pub use columns::Columns;
pub use data::{Data, Logs};
pub use error::Error;
pub use export::{Export, ExportOptions, ExportSummary};
pub use fit::arm::{ArmSummary, JointSummary};
pub use fit::{ChainSummary, Fit, FitSettings, FitSummary};
pub use formula_step::{FormulaEnergy, FormulaStep};
pub use functions::Response;
pub use gaps::{FunctionGaps, GapOptions, GapSummary, GapSurvey, WidestGap};
pub use hyperparameters::read_hyperparameters;
pub use learned::{LdmColumns, LdmData, LdmFit, LdmLevel, LdmModel, LdmScore, LdmSummary};
pub use predict::PredictionTable;
pub use reference::read_reference;
pub use refusal::{Objection, Refusal};
#[cfg(feature = "report")]
pub use report::{Report, Section, plot_grid_ldm};
pub use select::{Selection, SelectionSummary};
pub use simulate::{FormulaPlant, Simulation, SimulationSummary};
pub use verdict::answer::Verdict;
pub use verdict::stored::StoredCertificate;
pub use verdict::summary::{BoundsSummary, VerdictSummary};

// What the signatures above need, so that this crate can be used alone.
#[cfg(feature = "report")]
pub use figures::{PanelNumbers, Series};
pub use flc_controller::{
    Band, BandKind, Cause, Certificate, Code, Controller, Flags, Forecast, GapSettings, InputLimit,
    Reference, Strategy, TaskSettings,
};
pub use gp_core::{Progress, unobserved};
pub use identify::{Agreement, ChainAgreement, CheckConditions, Disagreement, Symptom};
pub use identify::{
    Clock, Evidence, Fault, FaultKind, HeldOutCheck, Hyperparameters, Identified, KernelParameters,
    LogOptions, LogSampling, Names, Replay, Robot, Run, Samples, Variant,
};
pub use kernels::Profile;
pub use ldm::learned::{
    Ending, LearnedLdm, Method as LdmMethod, Options as LdmOptions, Transitions,
};
pub use logs::{Channels, Span, Table, Timing};
pub use regression::{BoxBand, Region, Regressor};
