#![doc = include_str!("../README.md")]

mod boxes;
mod density;
mod dynamics;
mod error;
mod graph;
mod grid;
pub mod learned;
pub mod spiral;
mod threshold;

pub use density::{
    Component, Density, EnergyBound, EnergyFn, GaussianMixture, LipschitzEnergy, MixtureOptions,
    NearestNeighbours,
};
pub use dynamics::{Disturbed, Dynamics, LipschitzDynamics};
pub use error::Error;
pub use fill_distance::Metric;
pub use graph::{Graph, Iterated};
pub use grid::{Axis, Grid, GridLdm, Method, Progress, Refinement, SafetyFilter, Verdict};
pub use numerics::Interval;
pub use threshold::Threshold;
