#![doc = include_str!("../README.md")]

mod balanced;
mod collect;
mod correlation;
mod error;
mod gap;
mod grid;
mod metric;
mod tree;
mod window;

pub use correlation::{Correlation, SquaredExponential};
pub use error::Error;
pub use gap::{Demand, Deviations, Gap, VarianceBound};
pub use metric::Metric;
pub use tree::{KdTree, Neighbour, Searcher};
pub use window::{Coverage, Window};
