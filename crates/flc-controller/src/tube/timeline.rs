//! The slices of time, and where the reference can be during each.

use numerics::Interval;

use super::Pilot;
use crate::Tracking;

/// The share of its range that a derivative of the reference may move in one slice.
const MOVEMENT: f64 = 0.004;
const FEWEST_SLICES: f64 = 400.0;
const MOST_SLICES: f64 = 40_000.0;

pub(crate) struct Timeline {
    pub(super) slices: usize,
    pub(super) width: f64,
    /// T, the greatest age of a measurement.
    pub(super) lag: f64,
    order: usize,
    chains: usize,
    /// For each slice and chain, derivatives 0 to n + 1 from T before the slice to its end.
    enclosures: Vec<Interval>,
}

impl Timeline {
    /// Fails with the chain and the time at which a reference has no bounded n-th derivative.
    pub(crate) fn new(
        tracking: &Tracking,
        order: usize,
        duration: f64,
        lag: f64,
        pilot: &Pilot,
    ) -> Result<Self, (usize, f64)> {
        let slices = (duration * pilot.pace / MOVEMENT).clamp(FEWEST_SLICES, MOST_SLICES) as usize;
        let (chains, width) = (tracking.references.len(), duration / slices as f64);
        let mut enclosures = vec![Interval::ENTIRE; slices * chains * (order + 2)];
        for (index, derivatives) in enclosures.chunks_exact_mut(order + 2).enumerate() {
            let (start, chain) = ((index / chains) as f64 * width, index % chains);
            tracking.references[chain].enclose(
                Interval::new((start - lag).max(0.0), (start + width).min(duration)),
                derivatives,
            );
            if !derivatives[..=order].iter().all(|derivative| derivative.is_finite()) {
                return Err((chain, start));
            }
        }
        Ok(Self { slices, width, lag, order, chains, enclosures })
    }

    pub(super) fn reference(&self, slice: usize, chain: usize) -> &[Interval] {
        &self.enclosures[(slice * self.chains + chain) * (self.order + 2)..][..self.order + 2]
    }

    /// The box of states within `margins` of the reference.
    pub(super) fn around(&self, slice: usize, margins: &[f64]) -> Vec<Interval> {
        let desired =
            (0..self.chains).flat_map(|chain| &self.reference(slice, chain)[..self.order]);
        desired.zip(margins).map(|(desired, &margin)| desired.widened(margin)).collect()
    }

    /// How many earlier slices a measurement can come from.
    pub(super) fn window(&self) -> usize {
        (self.lag / self.width).ceil().min(self.slices as f64) as usize
    }
}
