//! The default fit of rows without inputs: the likelihood's maximum, with a length scale per state.
//!
//! The search starts on a few hundred rows and doubles them, so that all but a few steps are cheap.

use std::cell::RefCell;

use rayon::prelude::*;

use super::minimise::Range;
use super::overlooked::{revive, ripple};
use super::rivals;
use super::scoring::{Slopes, score};
use super::space::{IGNORED, Space};
use super::stage::{REFINING_ROWS, REFINING_WORK, Report, Stage};
use crate::error::GpError;
use crate::factor::Dense;
use crate::posterior::Posterior;
use crate::prior::WIDEST;
use crate::rows::Rows;
use crate::spread::representative;

/// The most rows on which every start is tried, and the most that are searched with a dense factor.
const FIRST_ROWS: usize = 300;
const LAST_ROWS: usize = 2048;
/// While the noise is over this share of the targets' spread, it may be detail that needs more rows to
/// show. The fixed starts are then tried again, on up to so many rows.
const UNRESOLVED: f64 = 0.3;
const RETRIED_ROWS: usize = 1200;
/// The gains in the log likelihood at which a search ends: on the way, and on the last rows.
const ON_THE_WAY: f64 = 0.1;
const AT_LAST: f64 = 2e-3;
/// At this many rows per unit of rank, a search at reduced rank is the quicker one.
const ROWS_PER_RANK: usize = 8;
/// Where rows are left over, a state must gain this much log likelihood to stay: half of χ²(1) at 95%.
const EARNED: f64 = 1.92;
/// A length scale is put to that test if its logarithm is above this: five spreads.
const DOUBTFUL: f64 = 1.6;

pub(super) fn fit(
    space: &Space,
    rows: Rows,
    starts: &[Vec<f64>],
    report: Report,
) -> Result<Posterior, GpError> {
    let (search, most) = (Search { space, report }, rows.len().min(LAST_ROWS));
    let mut sizes = vec![most];
    while sizes[0] > FIRST_ROWS {
        sizes.insert(0, sizes[0].div_ceil(2));
    }
    let tolerance = |size| if size == rows.len() { AT_LAST } else { ON_THE_WAY };
    let first = representative(&rows, sizes[0]);
    let (mut best, mut searched) =
        (search.best(&first, starts, tolerance(sizes[0]))?, first.clone());
    // Whether every state has had its chance on every row.
    let mut is_complete = most == rows.len();
    for &size in &sizes[1..] {
        searched = representative(&rows, size);
        let may_hide_detail = size <= RETRIED_ROWS && best[best.len() - 1] > UNRESOLVED.ln();
        let rank = Stage::new(space, &searched, AT_LAST, report)?.rank_at(&best);
        if let Some(rank) = rank.filter(|rank| rank * ROWS_PER_RANK <= size && !may_hide_detail) {
            let affordable = (REFINING_WORK / (rank * rank).max(1) as f64) as usize;
            searched = representative(&rows, affordable.clamp(most, REFINING_ROWS));
            (best, is_complete) = (search.at_reduced_rank(&searched, best)?, false);
            break;
        }
        let again = starts.iter().take(if may_hide_detail { 2 } else { 0 }).cloned();
        let starts: Vec<_> = std::iter::once(best).chain(again).collect();
        best = search.best(&searched, &starts, tolerance(size))?;
    }
    if searched.len() < rows.len() {
        search.prune(&searched, &mut best)?;
    }
    let widening = search.widening(&first, &best)?;
    let condition = |parameters: &[f64], rows| {
        Posterior::for_prediction(space.prior(parameters)?.with_widening(widening)?, rows)
    };
    let posterior = condition(&best, rows)?;
    if !is_complete && revive(&posterior, &mut best)? {
        report()?;
        return condition(&best, posterior.data.rows);
    }
    Ok(posterior)
}

struct Optimum {
    cost: f64,
    parameters: Vec<f64>,
    /// The rows' residuals near there, over the noise's variance.
    residuals: Vec<f64>,
}

struct Search<'a> {
    space: &'a Space<'a>,
    report: Report<'a>,
}

impl Search<'_> {
    /// The optimum that is reached from `start` with a dense factor.
    fn descend(
        &self,
        rows: &Rows,
        start: &[f64],
        tolerance: f64,
    ) -> Result<Option<Optimum>, GpError> {
        let stage = Stage::new(self.space, rows, tolerance, self.report)?;
        let residuals = RefCell::new(Vec::new());
        let probe = |parameters: &[f64], below: f64| {
            (self.report)()?;
            let found = stage.with_problem(parameters, |problem| {
                let dense = Dense::new(problem)?;
                let likelihood =
                    problem.log_likelihood(dense.summary(), dense.information(problem));
                let slopes = (-likelihood < below).then(|| {
                    residuals.borrow_mut().clone_from(&dense.expansion(problem, 0).1.weights);
                    let by_state = dense.likelihood_gradient(problem);
                    let chain = self.space.chain_rule(parameters);
                    Slopes {
                        gradient: self.space.cost(parameters, likelihood, &by_state, 1.0).1,
                        curvature: chain.transpose() * dense.average_information(problem) * &chain,
                    }
                });
                Ok((-likelihood, slopes))
            });
            Ok(found.ok().filter(|found| found.0.is_finite()))
        };
        let powers = [&[2.0][..], &vec![-2.0; rows.states()], &[2.0]].concat();
        let found = score(&probe, start, &stage.ranges(), &powers, tolerance)?;
        Ok(found.map(|(cost, parameters)| Optimum {
            cost,
            parameters,
            residuals: residuals.take(),
        }))
    }

    /// The best optimum on `rows` that is reached from any of `starts`, or from the ripples that it leaves.
    fn best(&self, rows: &Rows, starts: &[Vec<f64>], tolerance: f64) -> Result<Vec<f64>, GpError> {
        let run = |start: &Vec<f64>| self.descend(rows, start, tolerance.max(ON_THE_WAY));
        // A single search uses the threads itself.
        let optima: Vec<_> = match starts {
            [only] => vec![self.descend(rows, only, tolerance)?],
            _ => starts.par_iter().map(run).collect::<Result<_, _>>()?,
        };
        let best = optima.into_iter().flatten().min_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut best = best.ok_or(GpError::Singular)?;
        if starts.len() > 1 && tolerance < ON_THE_WAY {
            best = self.descend(rows, &best.parameters, tolerance)?.unwrap_or(best);
        }
        for _ in 0..rows.states() {
            let Some(start) = ripple(rows, &best.residuals, &best.parameters) else { break };
            match self.descend(rows, &start, tolerance)? {
                Some(found) if found.cost < best.cost - ON_THE_WAY => best = found,
                _ => break,
            }
        }
        Ok(best.parameters)
    }

    /// The optimum near `start`. Ignored states stay so, since pivots that ignore one can't show its worth.
    fn at_reduced_rank(&self, rows: &Rows, start: Vec<f64>) -> Result<Vec<f64>, GpError> {
        let stage = Stage::new(self.space, rows, 0.25 * AT_LAST, self.report)?;
        let held = |(range, &log): (Range, &f64)| Range {
            lo: if log >= IGNORED { range.hi } else { range.lo },
            ..range
        };
        let ranges: Vec<Range> = stage.ranges().into_iter().zip(&start).map(held).collect();
        Ok(stage.descend(&start, &ranges, stage.dense_limit(&start))?.map_or(start, |own| own.1))
    }

    /// Ignores the states that chance can explain. Each would multiply the centres that all the rows need.
    fn prune(&self, rows: &Rows, best: &mut [f64]) -> Result<(), GpError> {
        let stage = Stage::new(self.space, rows, AT_LAST, self.report)?;
        let mut doubtful = self.space.lengthscale_places(0..1);
        doubtful.retain(|&place| (DOUBTFUL..IGNORED).contains(&best[place]));
        let mut kept = None;
        for place in doubtful {
            (self.report)()?;
            kept = kept.or_else(|| stage.log_likelihood(best, LAST_ROWS));
            let own = std::mem::replace(&mut best[place], IGNORED);
            match kept.zip(stage.log_likelihood(best, LAST_ROWS)) {
                Some((with, without)) if without > with - EARNED => kept = Some(without),
                _ => best[place] = own,
            }
        }
        Ok(())
    }

    /// The widening on a few `rows`, about their own optimum near `best`.
    fn widening(&self, rows: &Rows, best: &[f64]) -> Result<f64, GpError> {
        let own = self.descend(rows, best, ON_THE_WAY)?.ok_or(GpError::Singular)?.parameters;
        let stage = Stage::new(self.space, rows, rivals::TOLERANCE, self.report)?;
        Ok(rivals::widening(&stage, &own, [true, false])?.min(WIDEST))
    }
}
