//! Choosing hyperparameters from the data.

mod minimise;
mod options;
mod space;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use numerics::Progress;
use rayon::prelude::*;

use crate::error::GpError;
use crate::factor::{Factor, Goal, MAX_DENSE_ROWS, Problem, prior_trace, working_noise};
use crate::posterior::Posterior;
use crate::rows::Rows;
use crate::spread::representative;
use minimise::minimise;
pub use options::{FitMode, FitOptions, Guards};
use space::Space;

/// The rows on which every restart is tried.
const FIRST_STAGE_ROWS: usize = 256;
/// The most rows, and the most rows × rank², on which the default fit refines its hyperparameters.
const REFINING_ROWS: usize = 20_000;
const REFINING_WORK: f64 = 4e7;
/// The same limit where the rank doesn't drop.
const DENSE_REFINING_ROWS: usize = 512;

/// The errors in the log likelihood that are accepted in comparing optima, and in the plain model's maximum.
const COARSE: f64 = 3e-3;
const FINE: f64 = 1e-5;

/// The limits on [`FitOptions::restarts`], and the least on [`Guards::max_dense_rows`].
const MOST_RESTARTS: usize = 1000;
const FEWEST_DENSE_ROWS: usize = 16;
/// About how many evaluations one start takes. It paces the reports of progress.
const EVALUATIONS_PER_START: f64 = 25.0;
/// The truncation allowed per unit of tolerance: its effects on the misfit and the determinant mostly cancel.
const TRUNCATION_PER_TOLERANCE: f64 = 30.0;
/// Optima closer than this in log likelihood are one optimum.
const SAME_OPTIMUM: f64 = 0.05;
/// An optimum that trails the best by more than this in log likelihood isn't tried on more rows.
const CONTENDER_MARGIN: f64 = 5.0;

/// Fits the hyperparameters by L-BFGS-B with analytic gradients, and conditions on the rows.
///
/// Unless the model is [plain](FitMode::Plain), each kernel has a length scale per state, each
/// component has a constant trend, and the search leans towards wide bands: it maximises
///
/// > log p(y) + log s<sub>f</sub> + 2 Σⱼ log s<sub>gⱼ</sub> − ½ Σ (log(lᵢ/(2 sdᵢ))/w)²,
///
/// where sdᵢ is the spread of state i, and w is 1 for f and 0.4 for g. The likelihood falls by about
/// one per unit of log s for each feature that the data pins down. So where there is no evidence a
/// deviation grows until there is, and it can't collapse to zero.
pub fn fit(rows: Rows, options: &FitOptions, progress: Progress) -> Result<Posterior, GpError> {
    if rows.len() < 2 {
        return Err(GpError::TooFewRows { rows: rows.len(), needed: 2 });
    }
    let space = Space::new(&rows, options)?;
    let starts = space.starts(options.restarts.clamp(1, MOST_RESTARTS), options.seed);
    let evaluations = AtomicUsize::new(0);
    // How many evaluations are needed isn't known, so the share approaches one without arriving.
    let report = || {
        let done = evaluations.fetch_add(1, Ordering::Relaxed) as f64;
        if progress(done / (done + EVALUATIONS_PER_START * starts.len() as f64)).is_break() {
            Err(GpError::Interrupted)
        } else {
            Ok(())
        }
    };

    let mut chosen = representative(&rows, FIRST_STAGE_ROWS);
    let mut best = Stage::new(&space, &chosen, COARSE, &report)?.search(&starts)?;
    if chosen.len() < rows.len() {
        let rank;
        (chosen, rank) = refining_rows(&space, &rows, &best[0], &report)?;
        best.truncate(if space.is_plain() { 2 } else { 1 });
        // A subset can merge optima that all the rows tell apart, so the smooth start gets its own run.
        if space.is_plain()
            && rank.is_some_and(|rank| (chosen.len() * rank * rank) as f64 <= REFINING_WORK)
        {
            best.push(starts[0].clone());
        }
        best = Stage::new(&space, &chosen, COARSE, &report)?.search(&best)?;
    }
    if space.is_plain() {
        best = Stage::new(&space, &chosen, FINE, &report)?.search(&best[..1])?;
    }
    let dense_limit = options.guards().map_or(MAX_DENSE_ROWS, |guards| {
        guards.max_dense_rows.clamp(FEWEST_DENSE_ROWS, MAX_DENSE_ROWS)
    });
    let prior = space.prior(&best[0])?.with_fitted(!space.is_plain());
    let posterior = Posterior::selecting(prior, rows, dense_limit)?;
    if progress(1.0).is_break() { Err(GpError::Interrupted) } else { Ok(posterior) }
}

/// Called before each evaluation of the likelihood.
type Report<'a> = &'a (dyn Fn() -> Result<(), GpError> + Sync);

/// As many rows as the search can afford near `parameters`, and their rank if it drops.
fn refining_rows(
    space: &Space,
    rows: &Rows,
    parameters: &[f64],
    report: Report,
) -> Result<(Rows, Option<usize>), GpError> {
    let rank_on = |rows: &Rows| {
        Stage::new(space, rows, COARSE, report).map(|stage| stage.rank_at(parameters))
    };
    if space.is_plain() {
        let rank = rank_on(rows)?;
        let fits = rank.is_some() || rows.len() <= MAX_DENSE_ROWS;
        return Ok((
            representative(rows, if fits { rows.len() } else { MAX_DENSE_ROWS / 2 }),
            rank,
        ));
    }
    let rank = rank_on(&representative(rows, 2 * DENSE_REFINING_ROWS))?;
    let affordable = rank.map_or(0, |rank| (REFINING_WORK / (rank * rank).max(1) as f64) as usize);
    Ok((representative(rows, affordable.clamp(DENSE_REFINING_ROWS, REFINING_ROWS)), rank))
}

/// A search on one set of rows.
struct Stage<'a> {
    space: &'a Space<'a>,
    rows: &'a Rows,
    residuals: Vec<f64>,
    candidates: OnceLock<Vec<usize>>,
    /// The error in the log likelihood that doesn't matter.
    tolerance: f64,
    report: Report<'a>,
}

impl<'a> Stage<'a> {
    fn new(
        space: &'a Space,
        rows: &'a Rows,
        tolerance: f64,
        report: Report<'a>,
    ) -> Result<Self, GpError> {
        Ok(Self {
            space,
            rows,
            residuals: space.residuals(rows)?,
            candidates: OnceLock::new(),
            tolerance,
            report,
        })
    }

    fn with_factor<T>(
        &self,
        parameters: &[f64],
        dense_limit: usize,
        read: impl Fn(&Factor, Problem) -> T,
    ) -> Result<T, GpError> {
        let prior = self.space.prior(parameters)?;
        let noise = working_noise(&prior, prior_trace(&prior, self.rows));
        let problem = Problem {
            prior: &prior,
            rows: self.rows,
            residuals: &self.residuals,
            noise,
            candidates: &self.candidates,
        };
        let mut goal = Goal::new(TRUNCATION_PER_TOLERANCE * self.tolerance, self.rows.len());
        if !self.space.is_plain() {
            // The rows were counted for the rank at the start, which may double but not run away.
            let affordable = 2.0 * (REFINING_WORK / self.rows.len() as f64).sqrt();
            goal.max_rank = goal.max_rank.min(affordable as usize);
        }
        Ok(read(&Factor::new(problem, &[goal], dense_limit)?, problem))
    }

    fn rank_at(&self, parameters: &[f64]) -> Option<usize> {
        self.with_factor(parameters, 0, |factor, _| factor.size()).ok()
    }

    /// The distinct optima that are reached from `starts` and are nearly as good as the best, best first.
    fn search(&self, starts: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, GpError> {
        // A probe that needs a dense factor is skipped where that would dwarf the rest of the search.
        let cheap = self.rows.len() > 4 * DENSE_REFINING_ROWS && self.rank_at(&starts[0]).is_some();
        let dense_limit = if cheap { 0 } else { MAX_DENSE_ROWS };
        let cost = |parameters: &[f64]| {
            (self.report)()?;
            let read = |factor: &Factor, problem: Problem| {
                (factor.log_likelihood(problem), factor.likelihood_gradient(problem))
            };
            Ok(self
                .with_factor(parameters, dense_limit, read)
                .ok()
                .map(|(value, gradient)| self.space.cost(parameters, value, &gradient)))
        };
        let run = |start: &Vec<f64>| {
            minimise(&cost, start, &self.space.ranges(self.rows.len()), self.tolerance)
        };
        // Large factorisations use the threads themselves.
        let runs: Result<Vec<_>, GpError> =
            if starts.len() > 1 && self.rows.len() <= 4 * DENSE_REFINING_ROWS {
                starts.par_iter().map(run).collect()
            } else {
                starts.iter().map(run).collect()
            };
        let mut optima: Vec<(f64, Vec<f64>)> = runs?.into_iter().flatten().collect();
        optima.sort_by(|a, b| a.0.total_cmp(&b.0));
        optima.dedup_by(|next, kept| next.0 - kept.0 < SAME_OPTIMUM);
        let least = optima.first().ok_or(GpError::Singular)?.0;
        Ok(optima
            .into_iter()
            .filter(|optimum| optimum.0 < least + CONTENDER_MARGIN)
            .map(|optimum| optimum.1)
            .collect())
    }
}
