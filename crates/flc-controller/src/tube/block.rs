//! The interpolated posterior over one box.

use numerics::{Interval, dot};
use uniform_bounds::LatticeBand;

use super::closed_loop::ClosedLoop;
use super::lattice::{Cover, Lattice};

/// The nodes of one cover, with what interpolation between them can miss. Lists of *terms* have an
/// entry for each component of each chain.
///
/// Its means are the learned, smooth part alone, and each chain's μ_f is less J₀·x.
#[derive(Default)]
pub(super) struct Block {
    pub(super) cover: Cover,
    spacing: Vec<f64>,
    nodes: Vec<f64>,
    /// The values at the corners of the box's part of each cell.
    corners: Vec<f64>,
    fields: usize,
    chains: usize,
    /// For each term, how far the truth's error can be from its interpolant.
    pub(super) band_slack: Vec<f64>,
    /// For each term, how far the mean can be from its interpolant.
    pub(super) mean_slack: Vec<f64>,
    /// For each term and state, the range of the interpolant's derivative.
    pub(super) quotients: Vec<Interval>,
    /// The same for the mean itself.
    pub(super) slopes: Vec<Interval>,
}

impl Block {
    pub(super) fn new(
        closed_loop: &ClosedLoop,
        lattice: &Lattice,
        cover: Cover,
        ids: &[usize],
        bands: &[LatticeBand],
    ) -> Self {
        let (ClosedLoop { model, design, .. }, mean_norms) = (closed_loop, &lattice.mean_norms);
        let (spacing, chains, fields) =
            (lattice.spacing(cover.level), model.chains(), lattice.fields());
        let mut nodes = Vec::with_capacity(ids.len() * chains * fields);
        ids.iter().for_each(|&id| nodes.extend_from_slice(lattice.values(id)));
        let states = ids.iter().flat_map(|&id| lattice.point(id).chunks_exact(model.order()));
        let laws = design.laws.iter().cycle();
        for ((values, own), law) in nodes.chunks_exact_mut(fields).zip(states).zip(laws) {
            values[0] -= dot(&law.slope, own);
        }
        let mut block = Self { cover, spacing, nodes, fields, chains, ..Self::default() };
        for (chain, posterior) in model.posteriors().iter().enumerate() {
            block.band_slack.extend(bands[chain].slack(posterior, &block.spacing));
            for (component, kernel) in posterior.prior().kernel().components().iter().enumerate() {
                let sides = block.spacing.iter().enumerate();
                block.mean_slack.push(
                    mean_norms[chain]
                        * sides
                            .map(|(state, &side)| kernel.interpolation_sd(state, side))
                            .sum::<f64>(),
                );
                for state in 0..model.states() {
                    // A difference quotient is an average of the derivative within the cell.
                    let quotients =
                        block.quotient_range(lattice, chain * fields + component, state);
                    block.quotients.push(quotients);
                    block.slopes.push(quotients.widened(
                        mean_norms[chain] * kernel.slope_change_sd(state, &block.spacing),
                    ));
                }
            }
        }
        block
    }

    /// Folds each node's allowance into its covariances, for a calibrated band.
    pub(super) fn allow(&mut self, lattice: &Lattice, ids: &[usize]) {
        for (index, values) in self.nodes.chunks_exact_mut(self.fields).enumerate() {
            let allowance = lattice.allowance(ids[index / self.chains], index % self.chains);
            values[2 * (self.chains + 1)..]
                .iter_mut()
                .for_each(|covariance| *covariance *= allowance * allowance);
        }
    }

    /// Whether every value is finite. One that isn't comes from a prior mean that is undefined at a node.
    pub(super) fn is_finite(&self) -> bool {
        self.nodes.iter().all(|value| value.is_finite())
    }

    /// How many nodes lie along `state`, and how many numbers lie between neighbours.
    fn axis(&self, state: usize) -> (usize, usize) {
        let stride = self.chains * self.fields * self.cover.shape().take(state).product::<usize>();
        (self.cover.shape().nth(state).unwrap_or(1), stride)
    }

    fn quotient_range(&self, lattice: &Lattice, field: usize, state: usize) -> Interval {
        let ((count, stride), first) = (self.axis(state), self.cover.ranges[state].0);
        let (mut lo, mut hi) = (f64::INFINITY, f64::NEG_INFINITY);
        for line in self.nodes.chunks_exact(count * stride) {
            for layer in (0..count - 1)
                .filter(|&layer| !(lattice.jumps[state] && first + layer as i64 == -1))
            {
                for index in (layer * stride + field..(layer + 1) * stride)
                    .step_by(self.chains * self.fields)
                {
                    let difference = line[index + stride] - line[index];
                    (lo, hi) = (lo.min(difference), hi.max(difference));
                }
            }
        }
        Interval::new(lo, hi) * self.spacing[state].recip()
    }

    /// Moves the outer nodes onto the faces of `domain`. Anything multilinear in each cell then has its
    /// extremes over the domain among the [`corners`](Self::corners).
    pub(super) fn clip(&mut self, lattice: &Lattice, domain: &[Interval]) {
        self.corners.clone_from(&self.nodes);
        for (state, side) in domain.iter().enumerate() {
            let ((count, stride), (first, last)) = (self.axis(state), self.cover.ranges[state]);
            let at = |index| lattice.coordinate(state, index, self.spacing[state]);
            let share =
                |x: f64, index| ((x - at(index)) / (at(index + 1) - at(index))).clamp(0.0, 1.0);
            let (lo, hi) = (share(side.lo(), first), share(side.hi(), last - 1));
            for line in self.corners.chunks_exact_mut(count * stride) {
                for start in 0..stride {
                    let end = start + (count - 1) * stride;
                    let lower = line[start] + lo * (line[start + stride] - line[start]);
                    line[end] = line[end - stride] + hi * (line[end] - line[end - stride]);
                    line[start] = lower;
                }
            }
        }
    }

    /// For each state, the coordinates of the corners once the block is clipped to `domain`.
    pub(super) fn edges(&self, lattice: &Lattice, domain: &[Interval]) -> Vec<Vec<f64>> {
        let along = |(state, side): (usize, &Interval)| {
            let (first, last) = self.cover.ranges[state];
            let at = |index| lattice.coordinate(state, index, self.spacing[state]);
            (first..=last).map(|index| at(index).clamp(side.lo(), side.hi())).collect()
        };
        domain.iter().enumerate().map(along).collect()
    }

    /// One chain's values at each corner: the means, their errors, the covariances.
    pub(super) fn corners(&self, chain: usize) -> impl Iterator<Item = &[f64]> {
        self.corners.chunks_exact(self.fields).skip(chain).step_by(self.chains)
    }
}
