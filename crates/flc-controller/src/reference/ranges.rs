//! The range of a derivative over many pieces, in logarithmic time.

use numerics::Interval;

use super::pieces::Pieces;

/// Pieces in a leaf of the tree. More would save memory and slow each query.
const LEAF: usize = 8;

/// A segment tree of one derivative's ranges: node i holds nodes 2i and 2i + 1, and the leaves come last.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ranges {
    derivative: usize,
    nodes: Vec<Interval>,
}

impl Ranges {
    pub(super) fn new(pieces: &Pieces, derivative: usize) -> Self {
        let leaves = pieces.count() / LEAF;
        let mut nodes = vec![Interval::ENTIRE; 2 * leaves];
        for (leaf, node) in nodes[leaves..].iter_mut().enumerate() {
            let range = |i| pieces.range(leaf * LEAF + i, derivative, Interval::ENTIRE);
            *node = (1..LEAF).map(range).fold(range(0), Interval::hull);
        }
        (1..leaves).rev().for_each(|i| nodes[i] = nodes[2 * i].hull(nodes[2 * i + 1]));
        Self { derivative, nodes }
    }

    /// Holds the derivative at all `times` that lie on `pieces`.
    pub(super) fn over(&self, pieces: &Pieces, times: Interval) -> Interval {
        let (first, last) = (pieces.piece_at(times.lo().next_down()), pieces.piece_at(times.hi()));
        let range = |piece| pieces.range(piece, self.derivative, times);
        // The leaves that lie wholly between the first piece and the last.
        let (lo, hi) = (first / LEAF + 1, last / LEAF);
        if lo >= hi {
            return (first + 1..=last).map(range).fold(range(first), Interval::hull);
        }
        let fringe = (first + 1..lo * LEAF).chain(hi * LEAF..=last);
        let mut all = fringe.map(range).fold(range(first), Interval::hull);
        let (mut lo, mut hi) = (lo + self.nodes.len() / 2, hi + self.nodes.len() / 2);
        while lo < hi {
            all = all.hull(self.nodes[lo]).hull(self.nodes[hi - 1]);
            (lo, hi) = (lo.div_ceil(2), hi / 2);
        }
        all
    }
}
