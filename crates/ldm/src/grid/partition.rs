//! The state cells: a uniform grid, each of whose cells is the root of a tree of halvings.

use numerics::{Interval, check};

use super::axis::{Axis, MOST_CELLS, Span};
use super::{combinations, coordinates};
use crate::error::Error;

/// Places are counted on the lattice of the finest cells that `depth` halvings can make.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Partition {
    pub(super) lattice: Vec<Axis>,
    pub(super) depth: u32,
    /// The roots come first, in row-major order.
    nodes: Vec<Node>,
    /// Each node's lowest corner.
    corners: Vec<u32>,
    /// Each cell's node.
    leaves: Vec<usize>,
    /// The cells that were split, in order, from which the rest can be rebuilt.
    pub(super) history: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Node {
    /// Its width on the lattice.
    size: u32,
    content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Content {
    Cell(u32),
    /// The first of 2ᵈ children. Bit i of a child's offset is set in the upper half of axis i.
    Children(u32),
}

impl Partition {
    pub(super) fn new(axes: &[Axis], depth: u32) -> Result<Self, Error> {
        let usable = depth <= 20 && axes.iter().all(|axis| axis.count <= MOST_CELLS >> depth);
        check::require(
            usable,
            "the refinement's depth",
            depth.into(),
            "at most 20, and 2^30 cells an axis",
        )?;
        let roots = combinations(axes) as usize;
        let root = |cell| Node { size: 1 << depth, content: Content::Cell(cell as u32) };
        Ok(Self {
            lattice: axes.iter().map(|axis| axis.halved(depth)).collect(),
            depth,
            nodes: (0..roots).map(root).collect(),
            corners: (0..roots)
                .flat_map(|root| coordinates(axes, root))
                .map(|c| c << depth)
                .collect(),
            leaves: (0..roots).collect(),
            history: Vec::new(),
        })
    }

    pub(super) fn cells(&self) -> usize {
        self.leaves.len()
    }

    /// How many cells a split adds.
    pub(super) fn growth(&self) -> usize {
        (1 << self.lattice.len()) - 1
    }

    pub(super) fn can_split(&self, cell: usize) -> bool {
        self.leaves.get(cell).is_some_and(|&node| self.nodes[node].size > 1)
    }

    /// Halves a cell on every axis. Its lowest part keeps its number, and the others come last.
    pub(super) fn split(&mut self, cell: usize) {
        let (parent, axes) = (self.leaves[cell], self.lattice.len());
        let size = self.nodes[parent].size / 2;
        self.nodes[parent].content = Content::Children(self.nodes.len() as u32);
        self.leaves[cell] = self.nodes.len();
        self.history.push(cell as u32);
        for child in 0..=self.growth() as u32 {
            let number = if child == 0 { cell } else { self.leaves.len() };
            self.leaves.extend((child > 0).then_some(self.nodes.len()));
            self.nodes.push(Node { size, content: Content::Cell(number as u32) });
            for axis in 0..axes {
                self.corners.push(self.corners[parent * axes + axis] + (child >> axis & 1) * size);
            }
        }
    }

    #[inline]
    fn corner(&self, node: usize) -> &[u32] {
        &self.corners[node * self.lattice.len()..][..self.lattice.len()]
    }

    fn spans(&self, cell: usize) -> impl Iterator<Item = (&Axis, Span)> {
        let node = self.leaves[cell];
        let len = self.nodes[node].size;
        self.lattice.iter().zip(self.corner(node).iter().map(move |&start| Span { start, len }))
    }

    /// A box that holds every state that is assigned to the cell.
    pub(super) fn sides(&self, cell: usize) -> Vec<Interval> {
        self.spans(cell).map(|(axis, span)| axis.side(span)).collect()
    }

    pub(super) fn volume(&self, cell: usize) -> f64 {
        self.spans(cell).map(|(axis, span)| axis.cell_width() * f64::from(span.len)).product()
    }

    pub(super) fn contains(&self, state: &[f64]) -> bool {
        self.lattice.iter().zip(state).all(|(axis, &value)| axis.contains(value))
    }

    /// The cell of a state, or the nearest if it is outside.
    #[inline]
    pub(super) fn nearest_cell(&self, state: &[f64]) -> usize {
        self.cell_at(|axis| self.lattice[axis].nearest_cell(state[axis]))
    }

    /// The cell at the lattice point whose coordinates `place` gives.
    #[inline]
    pub(super) fn cell_at(&self, place: impl Fn(usize) -> u32) -> usize {
        let mut node = self.lattice.iter().enumerate().fold(0, |root, (index, axis)| {
            root * (axis.count >> self.depth) + (place(index) >> self.depth) as usize
        });
        loop {
            let Node { size, content } = self.nodes[node];
            let upper = |axis: usize| usize::from(place(axis) & (size / 2) != 0) << axis;
            match content {
                Content::Cell(cell) => return cell as usize,
                Content::Children(first) => {
                    node = first as usize + (0..self.lattice.len()).map(upper).sum::<usize>();
                }
            }
        }
    }

    /// Visits a cell and every cell that touches it.
    pub(super) fn around(&self, cell: usize, mut visit: impl FnMut(usize)) {
        let grown = self
            .spans(cell)
            .map(|(axis, span)| axis.span(axis.side(span).widened(0.5 * axis.cell_width())).0);
        self.overlapping(&grown.collect::<Vec<_>>(), &mut visit);
    }

    /// Visits every cell that overlaps the box `spans`.
    #[inline]
    pub(super) fn overlapping(&self, spans: &[Span], visit: &mut impl FnMut(usize)) {
        self.visit_roots(spans, 0, 0, visit);
    }

    /// `root` numbers the combination of the axes before `axis`.
    fn visit_roots(&self, spans: &[Span], axis: usize, root: usize, visit: &mut impl FnMut(usize)) {
        let (Span { start, len }, count) = (spans[axis], self.lattice[axis].count >> self.depth);
        let (first, last) = (start >> self.depth, (start + len - 1) >> self.depth);
        for place in (first as usize..last as usize + 1).take(count) {
            let root = root * count + if place < count { place } else { place - count };
            if axis + 1 < spans.len() {
                self.visit_roots(spans, axis + 1, root, visit);
            } else {
                self.visit_node(spans, root, visit);
            }
        }
    }

    #[inline(always)]
    fn visit_node(&self, spans: &[Span], node: usize, visit: &mut impl FnMut(usize)) {
        match self.nodes[node].content {
            Content::Cell(cell) => visit(cell as usize),
            Content::Children(first) => self.visit_children(spans, node, first as usize, visit),
        }
    }

    fn visit_children(
        &self,
        spans: &[Span],
        node: usize,
        first: usize,
        visit: &mut impl FnMut(usize),
    ) {
        let half = self.nodes[node].size / 2;
        // The axes on which the box meets only the upper half, and those on which it meets both.
        let (mut upper, mut both) = (0, 0);
        for (index, (span, &corner)) in spans.iter().zip(self.corner(node)).enumerate() {
            let meets = |start| span.meets(Span { start, len: half }, self.lattice[index].count);
            let (low, high) = (meets(corner), meets(corner + half));
            upper |= usize::from(!low) << index;
            both |= usize::from(low & high) << index;
        }
        let mut choice = both;
        loop {
            self.visit_node(spans, first + (upper | choice), visit);
            if choice == 0 {
                return;
            }
            choice = (choice - 1) & both;
        }
    }
}
