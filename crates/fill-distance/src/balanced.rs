//! A balanced kd-tree over a fixed run of rows.

use std::ops::Range;

use crate::collect::{Collector, LEAF};
use crate::metric::{Metric, Ruler, greater, lesser};

/// Below this many points, handing a subtree to another thread costs more than it saves.
const PARALLEL_FROM: usize = 8192;

#[derive(Clone, Copy, Debug, Default)]
struct Split {
    axis: usize,
    value: f64,
}

/// Splits are at the median position, not the median value, so repeated coordinates can't
/// unbalance the tree. Nodes are in depth-first order, and a subtree of n leaves has 2n − 1.
#[derive(Clone, Debug)]
pub(crate) struct Balanced {
    splits: Vec<Split>,
    /// Each node's tight bounding box. Planes alone prune badly away from the data.
    boxes: Vec<[f64; 2]>,
    /// Each leaf's coordinates, axis by axis. The padding is NaN, which passes no comparison.
    blocks: Vec<[f64; LEAF]>,
    rows: Vec<usize>,
}

impl Balanced {
    /// Builds the tree over some `rows`, at least one, of the wrapped `points`.
    pub(crate) fn new(metric: &Metric, points: &[f64], rows: Range<usize>) -> Self {
        let dimension = metric.dimension();
        let leaves = rows.len().div_ceil(LEAF);
        let mut keyed: Vec<_> = rows.map(|row| (0.0, row)).collect();
        let mut splits = vec![Split::default(); 2 * leaves - 1];
        let mut boxes = vec![[0.0; 2]; splits.len() * dimension];
        divide(&metric.weights, points, &mut keyed, &mut splits, &mut boxes);

        let rows: Vec<_> = keyed.iter().map(|&(_, row)| row).collect();
        let mut blocks = vec![[f64::NAN; LEAF]; leaves * dimension];
        for (slot, row) in rows.iter().enumerate() {
            for axis in 0..dimension {
                blocks[slot / LEAF * dimension + axis][slot % LEAF] =
                    points[row * dimension + axis];
            }
        }
        Self { splits, boxes, blocks, rows }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn leaves(&self) -> usize {
        self.rows.len().div_ceil(LEAF)
    }

    /// Shows `found` every leaf that may hold a point nearer than its current reach.
    #[inline]
    pub(crate) fn search<const D: usize>(
        &self,
        ruler: Ruler<D>,
        query: &[f64],
        found: &mut impl Collector,
    ) {
        let dimension = ruler.dimension();
        let query = &query[..dimension];
        // One far side waits per level, and leaves are counted in 32 bits.
        let mut waiting = [const { (0.0, Subtree { node: 0, first_leaf: 0, leaves: 0 }) }; 32];
        let mut depth = 0;
        let mut next = Subtree { node: 0, first_leaf: 0, leaves: self.leaves() as u32 };
        loop {
            while next.leaves > 1 {
                let Split { axis, value } = self.splits[next.node as usize];
                let offset = query[axis] - value;
                let (lower, upper) = next.halves();
                let (near, far) = if offset < 0.0 { (lower, upper) } else { (upper, lower) };
                waiting[depth] = (ruler.to_plane(axis, offset), far);
                depth += 1;
                next = near;
            }
            let leaf = next.first_leaf as usize;
            let block = &self.blocks[leaf * dimension..][..dimension];
            found.offer(&ruler.to_block(query, block), &self.rows[leaf * LEAF..]);
            next = loop {
                if depth == 0 {
                    return;
                }
                depth -= 1;
                let (to_plane, far) = waiting[depth];
                if to_plane < found.reach() {
                    let sides = &self.boxes[far.node as usize * dimension..][..dimension];
                    if ruler.to_box(query, sides) < found.reach() {
                        break far;
                    }
                }
            };
        }
    }

    /// The leaf on whose side of every plane `query` lies. Near leaves have near numbers.
    #[inline]
    pub(crate) fn home_leaf(&self, query: &[f64]) -> usize {
        let mut next = Subtree { node: 0, first_leaf: 0, leaves: self.leaves() as u32 };
        while next.leaves > 1 {
            let Split { axis, value } = self.splits[next.node as usize];
            let (lower, upper) = next.halves();
            next = std::hint::select_unpredictable(query[axis] < value, lower, upper);
        }
        next.first_leaf as usize
    }
}

#[derive(Clone, Copy)]
struct Subtree {
    node: u32,
    first_leaf: u32,
    leaves: u32,
}

impl Subtree {
    #[inline(always)]
    fn halves(self) -> (Self, Self) {
        let Self { node, first_leaf, leaves } = self;
        let lower = leaves / 2;
        (
            Self { node: node + 1, first_leaf, leaves: lower },
            Self { node: node + 2 * lower, first_leaf: first_leaf + lower, leaves: leaves - lower },
        )
    }
}

/// Orders `keyed` into leaves, and fills in the nodes above them.
fn divide(
    weights: &[f64],
    points: &[f64],
    keyed: &mut [(f64, usize)],
    splits: &mut [Split],
    boxes: &mut [[f64; 2]],
) {
    let dimension = weights.len();
    let (sides, boxes) = boxes.split_at_mut(dimension);
    for (axis, side) in sides.iter_mut().enumerate() {
        let values = keyed.iter().map(|&(_, row)| points[row * dimension + axis]);
        *side = values.fold([f64::INFINITY, f64::NEG_INFINITY], |[lo, hi], value| {
            [lesser(lo, value), greater(hi, value)]
        });
    }
    if keyed.len() <= LEAF {
        return;
    }
    let extent = |axis: usize| (sides[axis][1] - sides[axis][0]) * weights[axis];
    let axis =
        (1..dimension).fold(0, |widest, a| if extent(a) > extent(widest) { a } else { widest });
    for (key, row) in keyed.iter_mut() {
        *key = points[*row * dimension + axis];
    }
    let lower_leaves = keyed.len().div_ceil(LEAF) / 2;
    let middle = lower_leaves * LEAF;
    keyed.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
    splits[0] = Split { axis, value: keyed[middle].0 };

    let parallel = keyed.len() >= PARALLEL_FROM;
    let lower_nodes = 2 * lower_leaves - 1;
    let keyed = keyed.split_at_mut(middle);
    let splits = splits[1..].split_at_mut(lower_nodes);
    let boxes = boxes.split_at_mut(lower_nodes * dimension);
    let mut lower = || divide(weights, points, keyed.0, splits.0, boxes.0);
    let mut upper = || divide(weights, points, keyed.1, splits.1, boxes.1);
    if parallel {
        rayon::join(lower, upper);
    } else {
        lower();
        upper();
    }
}
