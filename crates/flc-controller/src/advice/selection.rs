//! Selecting the rows of a log that serve a task.

use fill_distance::KdTree;
use gp_core::Posterior;
use numerics::{Progress, check};

use super::jobs::{check_rows, report};
use super::pool::Pool;
use super::route::Route;
use super::strategy::Strategy;
use crate::certificate::support::{Demands, in_deviations};
use crate::error::ControlError;
use crate::model::Model;
use crate::task::resolved::Task;

/// The most rows that give way to ones that close gaps. Each exchange searches the reference again.
const MOST_EXCHANGES: usize = 128;

/// The indices of the `count` rows of the model that serve the task best, best first.
///
/// Where those would leave a gap along the reference that the whole log doesn't, rows that close it
/// take the last places.
///
/// The measured values enter only through the input that the whole model needs on the reference.
pub fn select(
    model: &Model,
    task: &Task,
    strategy: Strategy,
    count: usize,
    progress: Progress,
) -> Result<Vec<usize>, ControlError> {
    model.refuse_arm("selecting rows")?;
    check_rows(count)?;
    let log = model.posteriors()[0].rows();
    let shares_rows =
        |other: &&Posterior| other.rows().x() == log.x() && other.rows().u() == log.u();
    let sharing = model.posteriors().iter().filter(shares_rows).count();
    check::count("chains that hold the same rows", model.chains(), sharing)?;
    check::limit("rows to select", count as f64, log.len() as f64)
        .map_err(|fault| ControlError::setting("rows", fault))?;
    let (route, priors) =
        (Route::new(model, &task.with_counted_limits(model), &[])?, model.subset(&[])?);
    let pool = Pool::of_log(priors.posteriors(), &route, log, count)?;
    let ranking = strategy.rank(model, task, &route, &pool)?.take(count).enumerate();
    let rows = ranking.map(|(done, candidate)| {
        report(progress, done as f64 / count as f64)?;
        Ok(pool.candidates[candidate?].origin)
    });
    without_gaps(model, task, rows.collect::<Result<_, ControlError>>()?)
}

/// Exchanges the worst of the `ranked` rows for the log's nearest to each gap, if that closes them all.
///
/// A strategy trusts the prior between its rows, but a certificate needs rows near all of the reference.
fn without_gaps(
    model: &Model,
    task: &Task,
    ranked: Vec<usize>,
) -> Result<Vec<usize>, ControlError> {
    let (demands, log) = (Demands::new(model, task)?, model.posteriors()[0].rows());
    let gap_of = |rows: &[usize]| demands.widest_gap(&log.select(rows.iter().copied()));
    let Some(mut gap) = gap_of(&ranked)? else { return Ok(ranked) };
    // Few rows count far ones as near, so they could hide a gap that the log really has.
    if demands.widest_gap(log)?.is_some() {
        return Ok(ranked);
    }
    let (points, metric) = in_deviations(model, log, &(0..log.states() + log.inputs()))?;
    let tree = KdTree::new(&points, metric)?;
    let (mut searcher, mut rows) = (tree.searcher(), ranked.clone());
    for place in (0..rows.len()).rev().take(MOST_EXCHANGES) {
        let nearest = searcher.nearest(&[gap.state, gap.input].concat(), rows.len() + 1)?;
        let Some(unused) = nearest.iter().find(|near| !rows.contains(&near.row)) else { break };
        rows[place] = unused.row;
        let Some(next) = gap_of(&rows)? else { return Ok(rows) };
        gap = next;
    }
    Ok(ranked)
}
