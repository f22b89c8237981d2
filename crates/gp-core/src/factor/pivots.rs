//! Greedy pivoted Cholesky: which points a kernel's basis is built on.

use faer::Mat;
use kernels::Kernel;

use crate::columns::{add_table_times, vectorised};

/// The smallest share of a kernel's variance that can be told from rounding.
const FINEST: f64 = 1e-14;
/// The rows × rank² of a pass over the rows that takes a few seconds.
const PASS_WORK: f64 = 1e12;
/// The rank that is allowed however many rows there are, and the most that ever is.
const ALWAYS_AFFORDABLE_RANK: usize = 256;
pub(crate) const MAX_RANK: usize = 2048;
/// The search gives up when its progress lags the share of the rank that it has spent by this much.
const HOPELESS_LAG: f64 = 0.35;
/// The rank, and the share of the most allowed, from which the rate of progress can be extrapolated.
const TREND_FROM: (usize, f64) = (32, 0.25);

/// How well a reduced-rank factor must match the kernel matrix, and at what cost.
#[derive(Clone, Debug)]
pub(crate) struct Goal {
    /// The size allowed for tr(K − Q)/s_on². Zero asks for all that rounding permits.
    pub(crate) truncation: f64,
    pub(crate) max_rank: usize,
    /// Points outside the data that also get pivots, row by row.
    pub(crate) focus: Vec<f64>,
    /// The share of the prior variance that may stay unexplained at those points.
    pub(crate) focus_share: f64,
}

impl Goal {
    /// The rank is worth having while it stays well under the rows, and a pass over them takes seconds.
    pub(crate) fn new(truncation: f64, rows: usize) -> Self {
        let affordable = affordable_rank(rows);
        let max_rank = (rows * 2 / 5).min(affordable.clamp(ALWAYS_AFFORDABLE_RANK, MAX_RANK));
        Self { truncation, max_rank, focus: Vec::new(), focus_share: 1.0 }
    }

    /// The share of `kernel`'s variance that may stay unexplained at a row, where `energy` is the sum
    /// of the rows' squared weights and `noise` is this kernel's part of s_on².
    pub(super) fn share(&self, kernel: &Kernel, energy: f64, noise: f64) -> f64 {
        let wanted = self.truncation * noise / (energy * kernel.variance()).max(f64::MIN_POSITIVE);
        wanted.clamp(FINEST, 0.5)
    }
}

/// The rank at which a pass over `rows` takes a few seconds.
pub(super) fn affordable_rank(rows: usize) -> usize {
    (PASS_WORK / rows.max(1) as f64).sqrt() as usize
}

/// Pivots Z and the Cholesky factor of k(Z, Z).
pub(super) struct Pivots {
    pub(super) points: Vec<f64>,
    pub(super) lower: Mat<f64>,
}

/// Takes the point with the most unexplained variance until none has more than its share: first
/// among the goal's focus, then among `candidates`. Gives up if that would pass `max_rank`.
pub(super) fn choose(
    kernel: &Kernel,
    goal: &Goal,
    candidates: &[f64],
    share: f64,
    max_rank: usize,
) -> Option<Pivots> {
    let states = kernel.states();
    let pool = [&goal.focus, candidates].concat();
    let (count, focused) = (pool.len() / states, goal.focus.len() / states);
    let centres = kernel.centres(&pool);
    let mut unexplained = vec![kernel.variance(); count];
    let (mut chosen, mut at_pivot, mut progress) = (Vec::new(), Vec::new(), Vec::new());
    let mut columns: Vec<f64> = Vec::with_capacity(count * max_rank.min(128));
    for (range, share) in [(0..focused, goal.focus_share), (focused..count, share)] {
        loop {
            let (place, largest) = maximum(&unexplained[range.clone()]);
            if largest <= share * kernel.variance() {
                break;
            }
            progress.push((largest / kernel.variance()).ln() / share.ln());
            if chosen.len() >= max_rank || (focused == 0 && is_hopeless(&progress, count, max_rank))
            {
                return None;
            }
            let pivot = range.start + place;
            at_pivot.clear();
            at_pivot.extend(columns.chunks_exact(count).map(|column| -column[pivot]));
            columns.resize(columns.len() + count, 0.0);
            let (earlier, new) = columns.split_at_mut(chosen.len() * count);
            kernel.row(&centres, &pool[pivot * states..][..states], new);
            add_table_times(new, earlier, &at_pivot);
            let scale = largest.sqrt().recip();
            vectorised(
                #[inline(always)]
                || {
                    for (new, unexplained) in new.iter_mut().zip(&mut unexplained) {
                        *new *= scale;
                        *unexplained -= *new * *new;
                    }
                },
            );
            (new[pivot], unexplained[pivot]) = (largest.sqrt(), 0.0);
            chosen.push(pivot);
        }
    }
    let entry = |row: usize, column: usize| {
        if column <= row { columns[column * count + chosen[row]] } else { 0.0 }
    };
    Some(Pivots {
        points: chosen
            .iter()
            .flat_map(|&pivot| &pool[pivot * states..][..states])
            .copied()
            .collect(),
        lower: Mat::from_fn(chosen.len(), chosen.len(), entry),
    })
}

/// Whether `max_rank` pivots among `count` points are unlikely to do. `progress` holds, before each
/// pivot so far, the share of the way to the goal in the logarithm of the unexplained variance.
fn is_hopeless(progress: &[f64], count: usize, max_rank: usize) -> bool {
    let rank = progress.len() - 1;
    let (now, halfway, spent) = (progress[rank], progress[rank / 2], rank as f64 / max_rank as f64);
    // After a plateau the variance falls about geometrically, and in several dimensions ever more
    // slowly. Only running out of points speeds it up again.
    let slowing =
        count > max_rank && rank >= TREND_FROM.0 && spent > TREND_FROM.1 && now < 2.0 * halfway;
    now < spent - HOPELESS_LAG
        || (slowing && now + 2.0 * (now - halfway) * (1.0 / spent - 1.0) < 1.0)
}

/// The first place of the largest value, and that value or zero.
fn maximum(values: &[f64]) -> (usize, f64) {
    const BLOCK: usize = 16;
    vectorised(
        #[inline(always)]
        || {
            let (blocks, rest) = values.as_chunks::<BLOCK>();
            let mut lanes = [0.0; BLOCK];
            for block in blocks {
                for (lane, &value) in lanes.iter_mut().zip(block) {
                    *lane = if value > *lane { value } else { *lane };
                }
            }
            let largest = lanes.iter().chain(rest).copied().fold(0.0, f64::max);
            let holds =
                |block: &[f64; BLOCK]| block.iter().fold(false, |any, &v| any | (v == largest));
            let start = BLOCK * blocks.iter().position(holds).unwrap_or(blocks.len());
            let within = values[start..].iter().position(|&value| value == largest);
            (start + within.unwrap_or(0), largest)
        },
    )
}
