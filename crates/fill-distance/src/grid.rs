//! Fill distances on a grid, a tile at a time.
//!
//! If a tile's points lie within h of its centre c, their M nearest neighbours all lie within
//! φ(c) + 2h of c. So one search serves the whole tile, and the rest is a scan with no branches.

use std::ops::Range;

use numerics::check;
use rayon::prelude::*;

use crate::collect::{Ball, Nearest};
use crate::error::{Error, require_neighbours};
use crate::metric::{Ruler, greater, lesser, with_ruler};
use crate::tree::KdTree;

const MOST_POINTS: f64 = (1u64 << 30) as f64;
/// Grid points in a full tile.
const TILE: usize = 64;
/// Grid points scanned side by side.
const LANES: usize = 8;
/// The scan costs M per candidate, so above this M the tree is quicker.
const LARGEST_SCANNED_M: usize = 32;
/// A scan pays while its candidates are at most the first figure plus the second times M.
const MOST_CANDIDATES: (usize, usize) = (96, 4);

impl KdTree {
    /// The [M-fill distance](crate::Searcher::fill_distance) at every combination of the
    /// coordinates in `axes`, in parallel. The last axis varies fastest.
    ///
    /// The values are those of [`fill_distances`](Self::fill_distances), and come several times
    /// sooner where the grid is finer than the data. A grid may have 2³⁰ points.
    pub fn fill_distances_on_grid(
        &self,
        axes: &[impl AsRef<[f64]>],
        m: usize,
    ) -> Result<Vec<f64>, Error> {
        self.on_grid(&axes.iter().map(AsRef::as_ref).collect::<Vec<_>>(), m)
    }

    /// Not generic, so that callers don't each compile the search again.
    fn on_grid(&self, axes: &[&[f64]], m: usize) -> Result<Vec<f64>, Error> {
        require_neighbours(m)?;
        let axes = self.wrapped_axes(axes)?;
        let points: f64 = axes.iter().map(|axis| axis.len() as f64).product();
        if points > MOST_POINTS {
            return Err(Error::GridTooLarge { points });
        }
        let mut distances = vec![f64::INFINITY; points as usize];
        if distances.is_empty() || m > self.len() {
            return Ok(distances);
        }
        let shape = tile_shape(&axes, &self.metric().weights);
        let outer = axes.iter().position(|axis| axis.len() > 1).unwrap_or(0);
        let layer = distances.len() / axes[outer].len();
        distances.par_chunks_mut(layer * shape[outer]).enumerate().for_each_init(
            || Tiler { tree: self, axes: &axes, m, scratch: Scratch::default() },
            |tiler, (index, slab)| {
                let mut bounds: Vec<_> = axes.iter().map(|axis| 0..axis.len()).collect();
                let first = index * shape[outer];
                bounds[outer] = first..first + slab.len() / layer;
                let mut slab = Slab { first: first * layer, distances: slab };
                with_ruler!(self.metric(), |ruler| tiler.cover(ruler, &bounds, &shape, &mut slab));
            },
        );
        Ok(distances)
    }

    fn wrapped_axes(&self, axes: &[&[f64]]) -> Result<Vec<Vec<f64>>, Error> {
        check::count("grid axes", self.metric().dimension(), axes.len())?;
        let wrapped = |(axis, values): (usize, &[f64])| {
            check::table("the grid's axes", values, 1)?;
            Ok(values.iter().map(|&value| self.metric().wrap(axis, value)).collect())
        };
        axes.iter().copied().enumerate().map(wrapped).collect()
    }
}

/// Points per axis of a tile that is as near to a cube as the grid allows.
fn tile_shape(axes: &[Vec<f64>], weights: &[f64]) -> Vec<usize> {
    let spacing = |a: usize| (axes[a][1] - axes[a][0]).abs() * weights[a];
    let mut shape = vec![1; axes.len()];
    for _ in 0..TILE.ilog2() {
        let extent = |&a: &usize| spacing(a) * shape[a] as f64;
        let growable = (0..axes.len()).filter(|&a| shape[a] < axes[a].len());
        if let Some(shortest) = growable.min_by(|a, b| extent(a).total_cmp(&extent(b))) {
            shape[shortest] *= 2;
        }
    }
    shape
}

/// One task's part of the result, and where it starts in the whole.
struct Slab<'a> {
    first: usize,
    distances: &'a mut [f64],
}

struct Tiler<'a> {
    tree: &'a KdTree,
    axes: &'a [Vec<f64>],
    m: usize,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    /// The tile's points in groups of `LANES`, each stored axis by axis.
    blocks: Vec<[f64; LANES]>,
    /// Each point's place in the whole result.
    places: Vec<usize>,
    point: Vec<f64>,
    candidates: Vec<usize>,
    nearest: Nearest,
}

impl Tiler<'_> {
    /// Answers the box `bounds` of the grid in tiles of the given `shape`.
    fn cover<const D: usize>(
        &mut self,
        ruler: Ruler<D>,
        bounds: &[Range<usize>],
        shape: &[usize],
        slab: &mut Slab,
    ) {
        let along = |axis: usize| bounds[axis].len().div_ceil(shape[axis]);
        let mut tile = bounds.to_vec();
        for mut index in 0..(0..bounds.len()).map(along).product() {
            for axis in (0..bounds.len()).rev() {
                let start = bounds[axis].start + index % along(axis) * shape[axis];
                tile[axis] = start..bounds[axis].end.min(start + shape[axis]);
                index /= along(axis);
            }
            self.load(&tile);
            if self.m <= LARGEST_SCANNED_M && self.gather(ruler, &tile) {
                self.scan(ruler, slab);
            } else {
                self.search_each(ruler, slab);
            }
        }
    }

    /// Lists the tile's points. Spare lanes wrap round to its first ones.
    fn load(&mut self, tile: &[Range<usize>]) {
        let Scratch { blocks, places, .. } = &mut self.scratch;
        let count: usize = tile.iter().map(|range| range.len()).product();
        places.clear();
        places.resize(count.next_multiple_of(LANES), 0);
        blocks.resize(places.len() / LANES * tile.len(), [0.0; LANES]);
        let (mut run, mut stride) = (1, 1);
        for (axis, range) in tile.iter().enumerate().rev() {
            let (mut index, mut repeats) = (range.start, 0);
            for (slot, place) in places.iter_mut().enumerate() {
                blocks[slot / LANES * tile.len() + axis][slot % LANES] = self.axes[axis][index];
                *place += index * stride;
                repeats += 1;
                if repeats == run {
                    repeats = 0;
                    index = if index + 1 == range.end { range.start } else { index + 1 };
                }
            }
            run *= range.len();
            stride *= self.axes[axis].len();
        }
    }

    /// Finds the rows that can matter to the tile, unless they are too many for a scan to pay.
    fn gather<const D: usize>(&mut self, ruler: Ruler<D>, tile: &[Range<usize>]) -> bool {
        let Scratch { blocks, point: centre, candidates, nearest, .. } = &mut self.scratch;
        centre.clear();
        let middles = tile.iter().zip(self.axes);
        centre.extend(middles.map(|(range, axis)| axis[range.start].midpoint(axis[range.end - 1])));
        let squares = blocks.chunks_exact(tile.len()).map(|block| ruler.to_block(centre, block));
        let spread = squares.flatten().fold(0.0, greater).sqrt();
        let fill = self.tree.squared_fill(ruler, centre, self.m, nearest).sqrt();
        // The triangle inequality holds only up to rounding, which on a periodic axis is relative
        // to the period.
        let radius = (fill + 2.0 * spread) * (1.0 + 1e-9) + 1e-14 * ruler.turn();
        let limit = MOST_CANDIDATES.0 + MOST_CANDIDATES.1 * self.m;
        candidates.clear();
        let squared_radius = radius * radius + f64::MIN_POSITIVE;
        self.tree.search(ruler, centre, &mut Ball { squared_radius, limit, rows: candidates });
        candidates.len() <= limit
    }

    fn scan<const D: usize>(&self, ruler: Ruler<D>, slab: &mut Slab) {
        let Scratch { blocks, places, candidates, .. } = &self.scratch;
        let mut ranks = [[0.0; LANES]; LARGEST_SCANNED_M];
        let ranks = &mut ranks[..self.m];
        for (block, places) in blocks.chunks_exact(ruler.dimension()).zip(places.chunks(LANES)) {
            ranks.fill([f64::INFINITY; LANES]);
            for &row in candidates {
                let mut rising = ruler.to_block(self.tree.point(row), block);
                for rank in ranks.iter_mut() {
                    let held = *rank;
                    *rank = std::array::from_fn(|lane| lesser(held[lane], rising[lane]));
                    rising = std::array::from_fn(|lane| greater(rising[lane], held[lane]));
                }
            }
            for (place, square) in places.iter().zip(ranks[self.m - 1]) {
                slab.distances[place - slab.first] = square.sqrt();
            }
        }
    }

    fn search_each<const D: usize>(&mut self, ruler: Ruler<D>, slab: &mut Slab) {
        let Scratch { blocks, places, point, nearest, .. } = &mut self.scratch;
        for (block, places) in blocks.chunks_exact(ruler.dimension()).zip(places.chunks(LANES)) {
            for (lane, place) in places.iter().enumerate() {
                point.clear();
                point.extend(block.iter().map(|axis| axis[lane]));
                let square = self.tree.squared_fill(ruler, point, self.m, nearest);
                slab.distances[place - slab.first] = square.sqrt();
            }
        }
    }
}
