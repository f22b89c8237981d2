//! The kd-tree that users hold: building, insertion and queries.

use numerics::check;
use rayon::prelude::*;

use crate::balanced::Balanced;
use crate::collect::{Collector, Few, LEAF, Least, Nearest};
use crate::error::{Error, require_neighbours};
use crate::metric::{Metric, Ruler, with_ruler};

/// Queries that one task sorts and answers together.
const BATCH: usize = 1 << 16;

/// A kd-tree in any dimension. Its answers equal those of a scan over every point.
///
/// Building takes O(n log n) time whatever the points, and an insertion O(log² n) on average.
#[derive(Clone, Debug)]
pub struct KdTree {
    metric: Metric,
    /// Row-major, with periodic coordinates wrapped.
    points: Vec<f64>,
    /// Trees over consecutive runs of rows, each over twice as large as the next (Bentley and
    /// Saxe's logarithmic method).
    parts: Vec<Balanced>,
}

/// One of the points nearest to a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// The point's position in the order in which points were given.
    pub row: usize,
    /// Its distance from the query.
    pub distance: f64,
}

impl KdTree {
    /// Builds a tree over row-major `points`, of which there may be none.
    pub fn new(points: &[f64], metric: Metric) -> Result<Self, Error> {
        let rows = check::table("the points", points, metric.dimension())?;
        let mut wrapped = Vec::with_capacity(points.len());
        for point in points.chunks_exact(metric.dimension()) {
            metric.wrap_into(point, &mut wrapped);
        }
        let parts = Vec::from_iter((rows > 0).then(|| Balanced::new(&metric, &wrapped, 0..rows)));
        Ok(Self { metric, points: wrapped, parts })
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.points.len() / self.metric.dimension()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// How distances are measured.
    pub fn metric(&self) -> &Metric {
        &self.metric
    }

    /// Adds a point as the last row. A refused point changes nothing.
    pub fn insert(&mut self, point: &[f64]) -> Result<(), Error> {
        self.metric.check_point("the new point", point)?;
        self.metric.wrap_into(point, &mut self.points);
        let mut run = 1;
        while let Some(part) = self.parts.pop_if(|part| part.len() <= (2 * run).max(LEAF - 1)) {
            run += part.len();
        }
        self.parts.push(Balanced::new(&self.metric, &self.points, self.len() - run..self.len()));
        Ok(())
    }

    /// A handle for queries one at a time, which reuses its buffers.
    pub fn searcher(&self) -> Searcher<'_> {
        Searcher { tree: self, query: Vec::new(), nearest: Nearest::default(), sorted: Vec::new() }
    }

    /// The [M-fill distance](Searcher::fill_distance) at each of the row-major `queries`, in
    /// parallel.
    pub fn fill_distances(&self, queries: &[f64], m: usize) -> Result<Vec<f64>, Error> {
        require_neighbours(m)?;
        let dimension = self.metric.dimension();
        let count = check::table("the queries", queries, dimension)?;
        let mut distances = vec![f64::INFINITY; count];
        if m <= self.len() {
            let batch = count.div_ceil(4 * rayon::current_num_threads()).clamp(64, BATCH);
            let batches =
                distances.par_chunks_mut(batch).zip(queries.par_chunks(batch * dimension));
            batches.for_each(|(distances, queries)| {
                with_ruler!(&self.metric, |ruler| self.answer_batch(ruler, queries, m, distances));
            });
        }
        Ok(distances)
    }

    /// Answers in the order of the leaves, so that each query finds the cache and the branch
    /// predictor as a neighbour left them.
    fn answer_batch<const D: usize>(
        &self,
        ruler: Ruler<D>,
        queries: &[f64],
        m: usize,
        distances: &mut [f64],
    ) {
        let dimension = ruler.dimension();
        let mut wrapped = Vec::with_capacity(queries.len());
        queries
            .chunks_exact(dimension)
            .for_each(|query| self.metric.wrap_into(query, &mut wrapped));
        let mut order: Vec<usize> = (wrapped.chunks_exact(dimension).enumerate())
            .map(|(index, query)| self.parts[0].home_leaf(query) * BATCH + index)
            .collect();
        order.sort_unstable();
        let mut nearest = Nearest::default();
        for index in order.into_iter().map(|key| key % BATCH) {
            let query = &wrapped[index * dimension..][..dimension];
            distances[index] = self.squared_fill(ruler, query, m, &mut nearest).sqrt();
        }
    }

    /// The squared distance from a wrapped query to its M-th nearest point.
    #[inline]
    pub(crate) fn squared_fill<const D: usize>(
        &self,
        ruler: Ruler<D>,
        query: &[f64],
        m: usize,
        nearest: &mut Nearest,
    ) -> f64 {
        match m {
            1 => self.search(ruler, query, &mut Least(f64::INFINITY)),
            2..=6 => self.search(ruler, query, &mut Few::<6>::new(m)),
            7..=12 => self.search(ruler, query, &mut Few::<12>::new(m)),
            13..=32 => self.search(ruler, query, &mut Few::<32>::new(m)),
            _ => {
                nearest.restart(m);
                self.search(ruler, query, nearest)
            }
        }
    }

    /// Runs a search over every part, and returns the collector's final reach.
    #[inline]
    pub(crate) fn search<const D: usize>(
        &self,
        ruler: Ruler<D>,
        query: &[f64],
        found: &mut impl Collector,
    ) -> f64 {
        for part in &self.parts {
            part.search(ruler, query, found);
        }
        found.reach()
    }

    #[inline]
    pub(crate) fn point(&self, row: usize) -> &[f64] {
        &self.points[row * self.metric.dimension()..][..self.metric.dimension()]
    }
}

/// Queries on a [`KdTree`], one at a time. It allocates only when M is larger than before.
#[derive(Clone, Debug)]
pub struct Searcher<'a> {
    tree: &'a KdTree,
    query: Vec<f64>,
    nearest: Nearest,
    sorted: Vec<Neighbour>,
}

impl Searcher<'_> {
    /// The M-fill distance φ: the radius of the smallest ball around `query` that holds `m`
    /// points, or ∞ if there are fewer (Lederer et al. 2020, Definition 1).
    pub fn fill_distance(&mut self, query: &[f64], m: usize) -> Result<f64, Error> {
        self.aim(query, m)?;
        let Self { tree, query, nearest, .. } = self;
        Ok(with_ruler!(&tree.metric, |ruler| tree.squared_fill(ruler, query, m, nearest)).sqrt())
    }

    /// The `m` points nearest to `query`, nearest first, or all of them if there are fewer.
    pub fn nearest(&mut self, query: &[f64], m: usize) -> Result<&[Neighbour], Error> {
        self.aim(query, m)?;
        let Self { tree, query, nearest, sorted } = self;
        nearest.restart(m);
        with_ruler!(&tree.metric, |ruler| tree.search(ruler, query, nearest));
        sorted.clear();
        let found = nearest.heap.iter();
        sorted.extend(
            found.map(|&(bits, row)| Neighbour { row, distance: f64::from_bits(bits).sqrt() }),
        );
        sorted.sort_unstable_by_key(|neighbour| (neighbour.distance.to_bits(), neighbour.row));
        Ok(sorted)
    }

    #[inline]
    fn aim(&mut self, query: &[f64], m: usize) -> Result<(), Error> {
        require_neighbours(m)?;
        self.tree.metric.check_point("the query", query)?;
        self.query.clear();
        self.tree.metric.wrap_into(query, &mut self.query);
        Ok(())
    }
}
