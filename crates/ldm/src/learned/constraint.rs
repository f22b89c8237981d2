//! What a planner can be asked to obey.

use crate::error::Error;

/// A number for each state-action pair, which a plan must keep low.
pub trait Constraint: Sync {
    /// The value of each of the row-major `pairs`.
    fn values(&self, pairs: &[f64]) -> Result<Vec<f64>, Error>;
}
