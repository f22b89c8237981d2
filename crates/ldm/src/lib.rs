#![doc = include_str!("../README.md")]

mod boxes;
mod density;
mod dynamics;
mod error;
mod graph;
mod grid;
#[cfg(feature = "learned")]
pub mod learned;
mod outcome;
pub mod spiral;
mod threshold;

#[cfg(feature = "learned")]
pub use density::MixtureOptions;
pub use density::{
    Component, Density, EnergyBound, EnergyFn, GaussianMixture, LipschitzEnergy, NearestNeighbours,
};
pub use dynamics::{Disturbed, Dynamics, LipschitzDynamics};
pub use error::{Error, Setting};
pub use fill_distance::Metric;
pub use graph::{Graph, Iterated};
pub use grid::{Axis, EnergyTable, Grid, GridLdm, Method, Progress, Refinement, SafetyFilter};
pub use numerics::Interval;
pub use outcome::{Exit, Outcome, Refusal, Verdict};
pub use threshold::Threshold;
