//! What allows for hyperparameters that were fitted to the rows.

use gp_core::Posterior;

/// The factor that every band on `posterior` includes: its prior's [widening](gp_core::Prior::widening).
///
/// The bands' proofs take the hyperparameters as known. A default fit measures how much wider the
/// posterior is under the roughest ones that its rows don't rule out. For any other prior the factor is 1.
pub fn widening(posterior: &Posterior) -> f64 {
    posterior.prior().widening()
}
