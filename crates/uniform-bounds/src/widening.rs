//! What allows for hyperparameters that were fitted to the rows.

use gp_core::Posterior;

/// The factor by which every band widens itself when its prior [was fitted](gp_core::Prior::is_fitted).
///
/// The bands' proofs take the hyperparameters as known, but a fit can make length scales too long and
/// smooth over a bend in f. The factor was chosen by experiment on such a plant, and is no proof.
pub const FITTED_WIDENING: f64 = 1.75;

/// The factor that bands on `posterior` include: [`FITTED_WIDENING`] for a fitted prior, and else 1.
pub fn widening(posterior: &Posterior) -> f64 {
    if posterior.prior().is_fitted() { FITTED_WIDENING } else { 1.0 }
}
