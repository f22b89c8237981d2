//! Choosing hyperparameters from the data.

mod minimise;
mod options;
mod overlooked;
mod regression;
mod rivals;
mod scoring;
mod simplify;
mod space;
mod stage;

use std::sync::atomic::{AtomicUsize, Ordering};

use numerics::Progress;

use crate::error::GpError;
use crate::factor::MAX_DENSE_ROWS;
use crate::posterior::{Conditioning, Posterior};
use crate::prior::WIDEST;
use crate::rows::Rows;
use crate::spread::representative;
pub use options::{FitMode, FitOptions, Guards};
use simplify::simplify;
use space::Space;
use stage::{DENSE_REFINING_ROWS, REFINING_ROWS, REFINING_WORK, Report, Stage};

/// The rows on which every restart is tried.
const FIRST_STAGE_ROWS: usize = 256;

/// The errors in the log likelihood that are accepted in comparing optima, and in the plain model's maximum.
const COARSE: f64 = 3e-3;
const FINE: f64 = 1e-5;

/// The limits on [`FitOptions::restarts`], and the least on [`Guards::max_dense_rows`].
const MOST_RESTARTS: usize = 1000;
const FEWEST_DENSE_ROWS: usize = 16;
/// About how many evaluations one start takes. It paces the reports of progress.
const EVALUATIONS_PER_START: f64 = 25.0;

/// Fits the hyperparameters, and conditions on the rows.
///
/// # Without inputs
///
/// The default is ordinary regression: the targets' mean as the prior mean, and one kernel with a length scale
/// per state, at the likelihood's maximum. A state that doesn't matter gets 10⁹ times its spread, and then
/// costs nothing. The search uses up to 2,048 rows, or 20,000 if the rank is low. The posterior uses them
/// all, and above 4,096 it may be [approximate](Posterior::is_approximate).
///
/// # With inputs
///
/// Unless the model is [plain](FitMode::Plain), each kernel has a length scale per state, each
/// component has a constant and a linear trend, and the search leans towards wide bands: it maximises
///
/// > log p(y) + 1.5 log s<sub>f</sub> + 2 Σⱼ log s<sub>gⱼ</sub> − ½ Σ (log(lᵢ/(2 sdᵢ))/w)²,
///
/// where sdᵢ is the spread of state i, and w is 1 for f and 0.4 for g. The likelihood falls by about
/// one per unit of log s for each feature that the data pins down. So where there is no evidence a
/// deviation grows until there is, and it can't collapse to zero. Above 500 rows, the last
/// term grows with their number for length scales below 2 sdᵢ, so more rows don't buy slighter detail.
///
/// A kernel, or a slope of g, then stays only if it predicts held-out blocks better, so the rows should be
/// in the order recorded. How much wider the posterior is with what was left out, and with the shortest
/// length scales that the rows don't rule out, is kept as the prior's [widening](crate::Prior::widening).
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

    let posterior = if space.is_regression() {
        regression::fit(&space, rows, &starts, &report)?
    } else {
        fit_in_stages(&space, rows, options, &starts, &report)?
    };
    if progress(1.0).is_break() { Err(GpError::Interrupted) } else { Ok(posterior) }
}

/// Searches by L-BFGS-B, on a few rows and then on as many as it can afford.
fn fit_in_stages(
    space: &Space,
    rows: Rows,
    options: &FitOptions,
    starts: &[Vec<f64>],
    report: Report,
) -> Result<Posterior, GpError> {
    let mut chosen = representative(&rows, FIRST_STAGE_ROWS);
    let mut best = Stage::new(space, &chosen, COARSE, report)?.search(starts)?;
    if chosen.len() < rows.len() {
        let rank;
        (chosen, rank) = refining_rows(space, &rows, &best[0], report)?;
        best.truncate(if space.is_plain() { 2 } else { 1 });
        // A subset can merge optima that all the rows tell apart, so the smooth start gets its own run.
        if space.is_plain()
            && rank.is_some_and(|rank| (chosen.len() * rank * rank) as f64 <= REFINING_WORK)
        {
            best.push(starts[0].clone());
        }
        best = Stage::new(space, &chosen, COARSE, report)?.search(&best)?;
    }
    if space.is_plain() {
        best = Stage::new(space, &chosen, FINE, report)?.search(&best[..1])?;
    }
    let dense_limit = options.guards().map_or(MAX_DENSE_ROWS, |guards| {
        guards.max_dense_rows.clamp(FEWEST_DENSE_ROWS, MAX_DENSE_ROWS)
    });
    let mut prior = space.prior(&best[0])?;
    if !space.is_plain() {
        let stage = Stage::new(space, &chosen, rivals::TOLERANCE, report)?.without_thrift();
        let simple = simplify(space, &best[0], &rows, chosen.len(), report)?;
        let widening = simple.widening * rivals::widening(&stage, &best[0], simple.keeps_kernels)?;
        prior = simple.prior.with_widening((widening + simple.allowance).min(WIDEST))?;
    }
    if rows.inputs() == 0 {
        return Posterior::new(prior, rows);
    }
    Posterior::selecting(Conditioning::new(prior, rows)?, dense_limit)
}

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
