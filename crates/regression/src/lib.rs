#![doc = include_str!("../README.md")]

mod error;
mod joint;
mod options;
mod predict;
mod regressor;
mod stored;

pub use error::Error;
pub use joint::draw;
pub use options::{Hyperparameters, Options};
pub use predict::Noise;
pub use regressor::Regressor;
pub use stored::StoredRegressor;

// What the signatures above need, so that this crate can be used alone.
pub use kernels::Profile;
pub use numerics::{Interval, Progress, unobserved};
pub use uniform_bounds::{Assumption, BoxBand, Region};
