//! Values on a regular grid.

/// Values at evenly spaced nodes, for a heat map or for contours.
#[derive(Clone, Debug)]
pub struct Grid {
    ends: [[f64; 2]; 2],
    shape: [usize; 2],
    /// Row after row, with x varying fastest.
    values: Vec<f64>,
}

impl Grid {
    /// A grid whose first and last nodes are at `x` and `y`, with `shape` nodes along each.
    /// `value(i, j)` is the value at node `i` along x and node `j` along y.
    pub fn from_indices(
        x: [f64; 2],
        y: [f64; 2],
        shape: [usize; 2],
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let nodes = (0..shape[1]).flat_map(|j| (0..shape[0]).map(move |i| (i, j)));
        Self { ends: [x, y], shape, values: nodes.map(|(i, j)| value(i, j)).collect() }
    }

    /// As [`from_indices`](Self::from_indices), with `value(x, y)` given each node's coordinates.
    pub fn from_fn(
        x: [f64; 2],
        y: [f64; 2],
        shape: [usize; 2],
        mut value: impl FnMut(f64, f64) -> f64,
    ) -> Self {
        let empty = Self { ends: [x, y], shape, values: Vec::new() };
        Self::from_indices(x, y, shape, |i, j| {
            value(empty.coordinate(0, i as f64), empty.coordinate(1, j as f64))
        })
    }

    pub(crate) fn shape(&self) -> [usize; 2] {
        self.shape
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn at(&self, i: usize, j: usize) -> f64 {
        self.values[j * self.shape[0] + i]
    }

    /// The place of a node, whose index may be fractional. Axis 0 is x.
    pub(crate) fn coordinate(&self, axis: usize, index: f64) -> f64 {
        let [first, last] = self.ends[axis];
        match self.shape[axis] {
            0 | 1 => first + index,
            nodes => first + (last - first) * index / (nodes - 1) as f64,
        }
    }

    /// The outer edges of the cells that surround the first and last nodes.
    pub(crate) fn edges(&self, axis: usize) -> [f64; 2] {
        [-0.5, self.shape[axis] as f64 - 0.5].map(|index| self.coordinate(axis, index))
    }
}
