#![doc = include_str!("../README.md")]

#[cfg(feature = "cli")]
pub mod cli;
mod data;
mod error;
mod files;
mod fit;
mod hyperparameters;
mod model_file;
mod predict;
mod refusal;
mod text;

pub use data::{Data, Names, Sampling};
pub use error::Error;
pub use fit::{Fit, FitSettings, HeldOutCheck, Variant};
pub use gp_core::{Progress, unobserved};
pub use hyperparameters::{Hyperparameters, KernelParameters};
pub use predict::PredictionTable;
pub use refusal::{Cause, Refusal};
