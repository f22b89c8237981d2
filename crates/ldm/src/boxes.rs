//! Boxes as a centre and radii, with rounding on the safe side.

use numerics::Interval;

/// The relative error allowed for in a value computed in floating point: some 4,000 ulps.
pub(crate) const ROUNDING: f64 = 1e-12;

/// At least the distance from the side's midpoint to either end.
pub(crate) fn radius(side: Interval) -> f64 {
    (side.hi() - side.mid()).max(side.mid() - side.lo()) * (1.0 + ROUNDING)
}

/// At least the Euclidean distance from a box's centre to its corners.
pub(crate) fn half_diagonal<'a>(sides: impl IntoIterator<Item = &'a Interval>) -> f64 {
    sides.into_iter().map(|&side| radius(side).powi(2)).sum::<f64>().sqrt()
}

pub(crate) fn centre(sides: &[Interval]) -> Vec<f64> {
    sides.iter().map(|side| side.mid()).collect()
}

/// An energy raised past its own rounding error.
pub(crate) fn raised(energy: f64) -> f64 {
    if energy.is_finite() { energy + ROUNDING * (1.0 + energy.abs()) } else { energy }
}
