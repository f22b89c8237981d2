//! The posterior under Q = Φ Φᵀ ≈ K, in the space of the features' weights.
//!
//! With A = I + ΦᵀΦ/s_on², the weights have mean A⁻¹Φᵀy/s_on² and covariance A⁻¹ (Rasmussen and
//! Williams, *Gaussian Processes for Machine Learning*, section 2.1). What the features leave
//! unexplained at a query keeps its prior variance. Rows pass through in tiles, so Φ is never held.

use std::ops::Range;

use faer::Mat;
use kernels::Centres;
use numerics::dot;
use rayon::prelude::*;

use super::basis::Basis;
use super::centres;
use super::pivots::{self, Goal};
use super::problem::{Expansion, Problem, Summary};
use super::projection::{Part, Points, Projection};
use crate::columns::{add_table_times, times_upper, upper_times, vectorised};
use crate::linalg::{self, column, column_mut, room, table};
use crate::prior::Prior;
use crate::spread::spread;

/// Rows per tile: small enough that a tile's features stay in cache.
pub(super) const TILE: usize = 144;
/// On many centres it is the sums that don't stay in cache, and longer tiles visit them less often.
const LONG_TILE: usize = 4 * TILE;
/// Below this many rows the dense factor is as fast.
const FEWEST_ROWS: usize = 48;
/// How many rows are searched for pivots at first.
const CANDIDATES: usize = 1024;
/// How often the rows that the pivots missed join the candidates, before reduced rank is given up.
const ROUNDS: usize = 6;
/// One added row may be this much worse explained than the average one without moving the total.
const ONE_ROW_LENIENCY: f64 = 30.0;
/// An added row of greater leverage would cost the update about half of its digits.
const MOST_ADDED_LEVERAGE: f64 = 1e6;
/// Removing a row that holds more than this share of the evidence would leave mostly rounding.
const MOST_REMOVED_SHARE: f64 = 0.99;
/// Rounding builds up over removals, so the factor is rebuilt after this many, or one per row.
const REMOVALS_BEFORE_REBUILD: usize = 1000;
/// Each share of a pass holds its own rank² sums, so there are fewer above this rank.
const LARGE_RANK: usize = 512;
/// How far past its goal the truncation may go, since most rows were never candidates.
const LENIENCY: f64 = 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Reduced {
    pub(super) bases: Vec<Basis>,
    /// U, upper triangular, with U Uᵀ = A⁻¹.
    pub(super) root: Mat<f64>,
    /// The weights' mean.
    pub(super) weights: Vec<f64>,
    expansions: Vec<Expansion>,
    summary: Summary,
    /// For each component, the unexplained variance at which a new row needs new pivots.
    limits: Vec<f64>,
    /// Rounding builds up over removals, so they are counted.
    removals: usize,
    /// If the factor is approximate, the number of rows that its centres were chosen for.
    chosen_for: Option<usize>,
    tile: Tile,
}

/// The rows of Φ for a few rows of data, with the targets as a last column.
#[derive(Clone, Debug)]
pub(super) struct Tile {
    pub(super) centres: Centres,
    pub(super) values: Vec<f64>,
    /// For each component, each row's unexplained variance.
    unexplained: Vec<Vec<f64>>,
    inputs: Vec<f64>,
    pub(super) scratch: Vec<f64>,
}

impl Tile {
    pub(super) fn new(prior: &Prior) -> Self {
        let (centres, unexplained) =
            (prior.kernel_of(0).centres(&[]), vec![Vec::new(); prior.components()]);
        Self { centres, unexplained, values: Vec::new(), inputs: Vec::new(), scratch: Vec::new() }
    }

    /// Returns the tile's part of tr(K − Q).
    pub(super) fn fill(
        &mut self,
        Problem { prior, rows, residuals, .. }: Problem,
        bases: &[Basis],
        range: Range<usize>,
    ) -> f64 {
        let count = range.len();
        let points = &rows.x()[range.start * rows.states()..range.end * rows.states()];
        self.centres.replace(points);
        self.values.resize(count * (rank(bases) + 1), 0.0);
        let (mut rest, mut truncation) = (&mut self.values[..], 0.0);
        for (basis, unexplained) in bases.iter().zip(&mut self.unexplained) {
            let features;
            (features, rest) = rest.split_at_mut(count * basis.len());
            basis.features(prior, Points(points, &self.centres), features, &mut self.scratch);
            unexplained.resize(count, 0.0);
            basis.unexplained(prior, features, unexplained);
            self.inputs.clear();
            self.inputs.extend(range.clone().map(|row| rows.weight(row, basis.component)));
            if basis.component > 0 {
                linalg::scale_rows(features, &self.inputs);
            }
            let rounding = f64::EPSILON * prior.kernel_of(basis.component).variance();
            truncation += unexplained
                .iter()
                .zip(&self.inputs)
                .map(|(res, u)| u * u * (res.abs() + rounding))
                .sum::<f64>();
        }
        rest.copy_from_slice(&residuals[range]);
        truncation
    }
}

fn rank(bases: &[Basis]) -> usize {
    bases.iter().map(Basis::len).sum()
}

/// Runs `work` on shares of the tiles. The shares don't depend on the thread count, so sums repeat exactly.
pub(super) fn over_tiles<T: Send>(
    rows: usize,
    length: usize,
    rank: usize,
    work: impl Fn(&mut dyn Iterator<Item = Range<usize>>) -> T + Sync,
) -> Vec<T> {
    let tiles = rows.div_ceil(length);
    let shares = (tiles / 2).clamp(1, if rank > LARGE_RANK { 4 } else { 32 });
    let range = |tile: usize| tile * length..rows.min((tile + 1) * length);
    (0..shares)
        .into_par_iter()
        .map(|share| work(&mut (share * tiles / shares..(share + 1) * tiles / shares).map(range)))
        .collect()
}

/// What one pass over the rows gathers.
struct Pass {
    /// The lower triangle of [Φ y]ᵀ[Φ y].
    gram: Mat<f64>,
    truncation: f64,
    /// The worst-explained row of each tile, with its unexplained variance over its limit.
    strays: Vec<(f64, usize)>,
}

impl Pass {
    fn new(problem: Problem, bases: &[Basis], limits: &[f64], length: usize) -> Option<Self> {
        let size = rank(bases) + 1;
        let shares = over_tiles(problem.rows.len(), length, size, |ranges| {
            let mut pass =
                Self { gram: Mat::zeros(size, size), truncation: 0.0, strays: Vec::new() };
            let mut tile = Tile::new(problem.prior);
            for range in ranges {
                pass.truncation += tile.fill(problem, bases, range.clone());
                linalg::add_gram(pass.gram.as_mut(), table(&tile.values, range.len()));
                let excesses = tile.unexplained.iter().zip(limits).flat_map(|(rows, limit)| {
                    rows.iter()
                        .zip(range.clone())
                        .filter(move |(res, _)| res.abs() > *limit)
                        .map(move |(res, row)| (res.abs() / limit, row))
                });
                pass.strays.extend(excesses.max_by(|a, b| a.0.total_cmp(&b.0)));
            }
            pass
        });
        shares.into_iter().reduce(|mut total, share| {
            total.gram += share.gram;
            total.truncation += share.truncation;
            total.strays.extend(share.strays);
            total
        })
    }
}

impl Reduced {
    /// The posterior at a rank that meets `goal`, if there is one.
    pub(crate) fn new(problem: Problem, goal: &Goal) -> Option<Self> {
        let Problem { prior, rows, .. } = problem;
        if rows.len() < FEWEST_ROWS {
            return None;
        }
        let (kernels, components) = (prior.kernel().components(), prior.components());
        let energies: Vec<f64> = (0..components).map(|component| rows.energy(component)).collect();
        let shares: Vec<f64> = kernels
            .iter()
            .zip(&energies)
            .map(|(k, &energy)| goal.share(k, energy, problem.noise / components as f64))
            .collect();
        let limits: Vec<f64> =
            kernels.iter().zip(&shares).map(|(k, share)| LENIENCY * share * k.variance()).collect();
        let mut candidates =
            problem.candidates.get_or_init(|| spread(rows.x(), rows.states(), CANDIDATES)).clone();
        for _ in 0..ROUNDS {
            let points = rows.select(candidates.iter().copied());
            // A rank close to the number of candidates says only that there are too few of them.
            let enough = if candidates.len() < rows.len() {
                candidates.len().max(CANDIDATES) * 3 / 4
            } else {
                usize::MAX
            };
            let choose = |c: usize| {
                pivots::choose(&kernels[c], goal, points.x(), shares[c], goal.max_rank)
                    .map(|p| Basis::new(prior, c, p))
            };
            let bases: Vec<Basis> =
                (0..components).into_par_iter().map(choose).collect::<Option<_>>()?;
            if rank(&bases) > goal.max_rank {
                return None;
            }
            if bases.iter().any(|basis| basis.centres.len() > enough) {
                candidates = spread(rows.x(), rows.states(), 2 * goal.max_rank.max(CANDIDATES));
                continue;
            }
            let mut pass = Pass::new(problem, &bases, &limits, TILE)?;
            if pass.truncation <= dot(&limits, &energies) {
                return Self::from_pass(problem, bases, pass, limits);
            }
            pass.strays.sort_by(|a, b| b.0.total_cmp(&a.0));
            candidates.extend(pass.strays.iter().take(CANDIDATES).map(|stray| stray.1));
        }
        None
    }

    /// The approximate posterior on each component's `points`, however much they leave unexplained.
    pub(crate) fn on_centres(problem: Problem, points: &[impl AsRef<[f64]>]) -> Option<Self> {
        let Problem { prior, rows, .. } = problem;
        let basis = |c: usize| {
            Basis::new(prior, c, centres::factorise(prior.kernel_of(c), points[c].as_ref()))
        };
        let bases: Vec<Basis> = (0..prior.components()).map(basis).collect();
        let limits = vec![f64::INFINITY; bases.len()];
        let length = if rank(&bases) > linalg::CACHED_SIZE { LONG_TILE } else { TILE };
        let pass = Pass::new(problem, &bases, &limits, length)?;
        Some(Self {
            chosen_for: Some(rows.len()),
            ..Self::from_pass(problem, bases, pass, limits)?
        })
    }

    pub(crate) fn centres(&self) -> Option<Vec<&[f64]>> {
        self.chosen_for.map(|_| self.bases.iter().map(|basis| &basis.pivots[..]).collect())
    }

    fn from_pass(
        problem: Problem,
        bases: Vec<Basis>,
        pass: Pass,
        limits: Vec<f64>,
    ) -> Option<Self> {
        let rank = rank(&bases);
        let scaled = |row: usize, column: usize| pass.gram[(row, column)] / problem.noise;
        let mut precision = Mat::from_fn(rank, rank, |row, column| {
            scaled(row, column) + f64::from(u8::from(row == column))
        });
        linalg::cholesky(precision.as_mut()).ok()?;
        let root = linalg::inverse_transpose(precision.as_ref());
        let moments: Vec<f64> = (0..rank).map(|column| scaled(rank, column)).collect();
        let (mut whitened, mut weights) = (vec![0.0; rank], vec![0.0; rank]);
        times_upper(&mut whitened, &moments, &root, 0);
        upper_times(&mut weights, &root, &whitened);
        let misfit = scaled(rank, rank) - dot(&whitened, &whitened);
        let mut reduced = Self {
            root,
            weights,
            expansions: vec![Expansion::default(); bases.len()],
            summary: Summary { misfit, truncation: pass.truncation },
            limits: limits.iter().map(|limit| ONE_ROW_LENIENCY * limit).collect(),
            removals: 0,
            chosen_for: None,
            tile: Tile::new(problem.prior),
            bases,
        };
        reduced.expand(problem.prior);
        Some(reduced)
    }

    /// Brings the expansions up to date with the weights.
    fn expand(&mut self, prior: &Prior) {
        // The misfit holds the weights' own, whatever rounding says.
        self.summary.misfit = self.summary.misfit.max(dot(&self.weights, &self.weights));
        let mut rest = &self.weights[..];
        for (basis, expansion) in self.bases.iter().zip(&mut self.expansions) {
            let own;
            (own, rest) = rest.split_at(basis.len());
            expansion.trend_sizes.clear();
            expansion.trend_sizes.extend(
                prior.trends_of(basis.component).zip(own).map(|(trend, weight)| trend.sd * weight),
            );
            expansion.weights.resize(basis.centres.len(), 0.0);
            upper_times(&mut expansion.weights, &basis.whitener, &own[basis.trends..]);
        }
    }

    pub(crate) fn rank(&self) -> usize {
        self.weights.len()
    }

    pub(crate) fn summary(&self) -> Summary {
        self.summary
    }

    pub(crate) fn information(&self) -> f64 {
        (0..self.rank()).map(|k| -2.0 * self.root[(k, k)].ln()).sum()
    }

    pub(crate) fn mean_norm(&self) -> f64 {
        dot(&self.weights, &self.weights).sqrt()
    }

    pub(crate) fn expansion(&self, component: usize) -> (&Centres, &Expansion) {
        (&self.bases[component].centres, &self.expansions[component])
    }

    /// res(x) for each point that was projected.
    pub(crate) fn unexplained(
        &self,
        prior: &Prior,
        component: usize,
        projection: &Projection,
        out: &mut [f64],
    ) {
        self.bases[component].unexplained(prior, &projection.parts[component].explained, out);
    }

    pub(crate) fn project(&self, prior: &Prior, points: &[f64], out: &mut Projection) {
        let (count, mut offset) = (out.count, 0);
        for (basis, part) in self.bases.iter().zip(&mut out.parts) {
            let later = self.rank() - offset;
            part.explained.resize(count * basis.len(), 0.0);
            part.remaining.resize(count * later, 0.0);
            basis.features(
                prior,
                Points(points, &out.centres),
                &mut part.explained,
                &mut out.scratch,
            );
            let weights = &self.weights[offset..][..basis.len()];
            add_table_times(&mut part.shift, &part.explained, weights);
            linalg::multiply_upper(&mut part.remaining, &part.explained, count, &self.root, offset);
            offset += basis.len();
        }
    }

    /// L⁻ᵀ (I − A⁻¹) φ(x), on the component's trends and pivots.
    pub(crate) fn explaining_weights(
        &self,
        prior: &Prior,
        component: usize,
        part: &Part,
    ) -> Expansion {
        let (basis, offset) = (&self.bases[component], rank(&self.bases[..component]));
        let mut explained = part.explained.clone();
        let root = self.root.submatrix(offset, offset, basis.len(), self.rank() - offset);
        linalg::add_product(column_mut(&mut explained), -1.0, root, column(&part.remaining));
        let mut weights = vec![0.0; basis.centres.len()];
        upper_times(&mut weights, &basis.whitener, &explained[basis.trends..]);
        let sizes = prior.trends_of(component).zip(&explained).map(|(trend, own)| trend.sd * own);
        Expansion { weights, trend_sizes: sizes.collect() }
    }

    /// Takes in a row (`sign` 1) or gives it up (−1), in O(rank²). Returns false, unchanged, if the
    /// factor must be built again instead.
    pub(crate) fn update(&mut self, problem: Problem, row: usize, sign: f64) -> bool {
        let rank = self.rank();
        let truncation = self.tile.fill(problem, &self.bases, row..row + 1);
        let Tile { values, unexplained, inputs: sums, scratch: whitened, .. } = &mut self.tile;
        let scale = problem.noise.sqrt().recip();
        values.iter_mut().for_each(|value| *value *= scale);
        let whitened = room(whitened, rank);
        times_upper(whitened, &values[..rank], &self.root, 0);
        let leverage = dot(whitened, whitened);
        let surprise = values[rank] - dot(&values[..rank], &self.weights);
        let gain = sign * surprise / (1.0 + sign * leverage);
        let stable = if sign > 0.0 {
            // Rows that approximate centres explain badly are put up with, until they have grown by a quarter.
            leverage < MOST_ADDED_LEVERAGE
                && self.chosen_for.is_none_or(|rows| row < rows + rows / 4)
                && unexplained.iter().zip(&self.limits).all(|(res, &limit)| res[0].abs() <= limit)
        } else {
            leverage < MOST_REMOVED_SHARE
                && self.removals < problem.rows.len().max(REMOVALS_BEFORE_REBUILD)
                && -gain * surprise <= MOST_REMOVED_SHARE * self.summary.misfit
        };
        if !stable {
            return false;
        }
        // A ± vvᵀ = U⁻ᵀ(I ± ppᵀ)U⁻¹ with p = Uᵀv, and the middle matrix has a Cholesky factor in closed
        // form (Gill, Golub, Murray and Saunders, 1974).
        sums.clear();
        sums.resize(rank, 0.0);
        vectorised(
            #[inline(always)]
            || {
                let mut before = 1.0;
                for (k, &p) in whitened.iter().enumerate() {
                    let after = before + sign * p * p;
                    let (keep, pull) = (f64::sqrt(before / after), sign * p / before);
                    for (entry, sum) in
                        self.root.col_as_slice_mut(k)[..=k].iter_mut().zip(sums.iter_mut())
                    {
                        (*entry, *sum) = (keep * (*entry - pull * *sum), *sum + p * *entry);
                    }
                    before = after;
                }
            },
        );
        // The sums are now A⁻¹v for the earlier A, so this is the step of recursive least squares.
        self.weights.iter_mut().zip(&*sums).for_each(|(weight, sum)| *weight += gain * sum);
        self.summary.misfit += gain * surprise;
        self.summary.truncation += if sign > 0.0 { truncation } else { 0.0 };
        self.removals += usize::from(sign < 0.0);
        self.expand(problem.prior);
        true
    }
}
