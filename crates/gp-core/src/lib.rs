#![doc = include_str!("../README.md")]

mod columns;
mod covariance;
mod crowded;
mod error;
mod factor;
mod fit;
mod holdout;
mod joint;
mod linalg;
mod planning;
mod posterior;
mod predict;
mod prediction;
mod prior;
mod rows;
mod spread;
mod stored;
mod triangle;
mod update;

pub use error::GpError;
pub use factor::{MAX_DENSE_ROWS, Solver};
pub use fit::{FitMode, FitOptions, Guards, fit};
pub use holdout::HeldOut;
pub use joint::Joint;
pub use numerics::{Progress, unobserved};
pub use posterior::{ErrorBound, Posterior};
pub use predict::Workspace;
pub use prediction::{Prediction, Predictions};
pub use prior::{Prior, Shape, Trend};
pub use rows::Rows;
pub use stored::{FORMAT_VERSION, StoredPosterior};
