//! Centres for a kernel whose rank doesn't drop: as many as the noise lets the rows tell apart.
//!
//! Rows are drawn in batches, and the worst explained of each become pivots of one Cholesky factor.
//! Purely greedy pivots would crowd at the edges of the data, and these follow its density, like those
//! of Chen, Epperly, Tropp and Webber, *Randomly pivoted Cholesky* (2022).

use faer::Mat;
use kernels::Kernel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::pivots::{MAX_RANK, Pivots, affordable_rank};
use super::problem::Problem;
use super::projection::{Points, cross_covariance};
use crate::columns::add_table_times;
use crate::linalg::{self, table, table_mut};
use crate::spread::spread;

/// The rows in a batch, and the most pivots that it gives.
const BATCH: usize = 288;
const PIVOTS_PER_BATCH: usize = 64;
/// A pivot holds at least this share of the most that its batch left unexplained, so that no pivot is
/// small against what later rows need.
const LEAST_PIVOT: f64 = 0.03;
/// The share of a kernel's variance below which a pivot would be mostly rounding.
const FINEST: f64 = 1e-12;
/// The variance that may stay unexplained at an average row, over s_on² rank/N. That is about the
/// variance which the noise leaves there.
const UNEXPLAINED: f64 = 0.1;
/// How many batches in a row must meet that.
const CONFIRMATIONS: usize = 2;
/// The centres that are allowed however many rows there are.
const ALWAYS_AFFORDABLE: usize = 1024;

/// The points on which each component's basis is built.
pub(crate) struct Choice {
    /// For each component, its points row by row.
    pub(crate) points: Vec<Vec<f64>>,
    /// Whether more of them would gain little. Otherwise they ran into their limit.
    pub(crate) suffices: bool,
}

impl Choice {
    /// The choice depends on the rows' states and inputs, and never on their targets.
    pub(crate) fn new(problem: Problem) -> Self {
        let Problem { prior, rows, noise, .. } = problem;
        let most = affordable_rank(rows.len()).clamp(ALWAYS_AFFORDABLE, MAX_RANK);
        let edges = rows.select(spread(rows.x(), rows.states(), BATCH));
        let (mut points, mut left, mut suffices) = (Vec::new(), most, true);
        // f comes last, since it usually needs the most, and takes what the others leave.
        for component in (0..prior.components()).rev() {
            let per_pivot = UNEXPLAINED * noise / rows.energy(component).max(f64::MIN_POSITIVE);
            let mut search = Search::new(prior.kernel_of(component), left / (component + 1));
            let mut random = ChaCha8Rng::seed_from_u64(0);
            search.take_from(edges.x(), per_pivot);
            let mut confirmed = 0;
            while confirmed < CONFIRMATIONS && !search.is_full() {
                let batch = rows.select((0..BATCH).map(|_| random.random_range(0..rows.len())));
                confirmed = if search.take_from(batch.x(), per_pivot) { confirmed + 1 } else { 0 };
            }
            suffices &= confirmed == CONFIRMATIONS;
            left -= search.rank;
            points.insert(0, search.points);
        }
        Self { points, suffices }
    }
}

/// A Cholesky factor of k(Z, Z) that grows by a batch at a time.
struct Search<'a> {
    kernel: &'a Kernel,
    points: Vec<f64>,
    /// The factor is the first `rank` rows and columns.
    lower: Mat<f64>,
    rank: usize,
}

impl<'a> Search<'a> {
    fn new(kernel: &'a Kernel, most: usize) -> Self {
        Self { kernel, points: Vec::new(), lower: Mat::zeros(most, most), rank: 0 }
    }

    fn is_full(&self) -> bool {
        self.rank == self.lower.nrows()
    }

    /// Takes pivots from `batch`. Returns whether its unexplained variance was, on average, within
    /// `per_pivot` times the rank before that.
    fn take_from(&mut self, batch: &[f64], per_pivot: f64) -> bool {
        let (kernel, states, known) = (self.kernel, self.kernel.states(), self.rank);
        let count = batch.len() / states;
        let features = self.features(batch);
        let features = table(&features, known);
        let mut rest = covariances(kernel, batch, batch);
        if known > 0 {
            linalg::add_product(table_mut(&mut rest, count), -1.0, features.transpose(), features);
        }
        let mut unexplained: Vec<f64> = rest.iter().step_by(count + 1).copied().collect();
        let allowed = (per_pivot * known.max(1) as f64).max(FINEST * kernel.variance());
        let was_enough = unexplained.iter().sum::<f64>() <= allowed * count as f64;
        let least = unexplained.iter().fold(allowed, |least, res| least.max(LEAST_PIVOT * res));
        let mut columns: Vec<f64> = Vec::new();
        while self.rank < known + PIVOTS_PER_BATCH && !self.is_full() {
            let worst = (0..count).max_by(|&a, &b| unexplained[a].total_cmp(&unexplained[b]));
            let Some(pivot) = worst.filter(|&pivot| unexplained[pivot] > least) else { break };
            let at_pivot: Vec<f64> = columns.chunks_exact(count).map(|own| -own[pivot]).collect();
            let mut column = rest[pivot * count..][..count].to_vec();
            add_table_times(&mut column, &columns, &at_pivot);
            let root = unexplained[pivot].sqrt();
            for (entry, unexplained) in column.iter_mut().zip(&mut unexplained) {
                *entry /= root;
                *unexplained -= *entry * *entry;
            }
            unexplained[pivot] = 0.0;
            let earlier = (0..known).map(|k| features[(k, pivot)]);
            for (k, entry) in earlier.chain(at_pivot.iter().map(|v| -v)).chain([root]).enumerate() {
                self.lower[(self.rank, k)] = entry;
            }
            columns.extend(column);
            self.points.extend_from_slice(&batch[pivot * states..][..states]);
            self.rank += 1;
        }
        was_enough
    }

    /// L⁻¹ k(Z, x), with a column for each point x.
    fn features(&self, points: &[f64]) -> Vec<f64> {
        let mut features = covariances(self.kernel, &self.points, points);
        let lower = self.lower.submatrix(0, 0, self.rank, self.rank);
        let halves = features.par_chunks_mut((self.rank * BATCH / 2).max(1));
        halves.for_each(|half| linalg::solve_lower(lower, table_mut(half, self.rank)));
        features
    }
}

/// The table of k(point, source).
fn covariances(kernel: &Kernel, points: &[f64], sources: &[f64]) -> Vec<f64> {
    let (rows, columns) = (kernel.centres(points), kernel.centres(sources));
    let mut values = vec![0.0; rows.len() * columns.len()];
    if !values.is_empty() {
        cross_covariance(kernel, Points(points, &rows), Points(sources, &columns), &mut values);
    }
    values
}

/// The factor of k(Z, Z) on `points`. If rounding breaks it, the last points are left out.
pub(super) fn factorise(kernel: &Kernel, mut points: &[f64]) -> Pivots {
    loop {
        let count = points.len() / kernel.states();
        let mut lower = table(&covariances(kernel, points, points), count).to_owned();
        if count == 0 || linalg::cholesky(lower.as_mut()).is_ok() {
            return Pivots { points: points.to_vec(), lower };
        }
        points = &points[..count * 7 / 8 * kernel.states()];
    }
}
