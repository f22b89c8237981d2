//! The search for hyperparameters on one set of rows.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::minimise::{Range, minimise};
use super::space::Space;
use crate::error::GpError;
use crate::factor::{Factor, Goal, MAX_DENSE_ROWS, Problem, prior_trace, working_noise};
use crate::rows::Rows;

/// The most rows on which the default fit refines its hyperparameters.
pub(super) const REFINING_ROWS: usize = 20_000;
/// The most rows × rank² for that.
pub(super) const REFINING_WORK: f64 = 4e7;
/// The most rows for that where the rank doesn't drop.
pub(super) const DENSE_REFINING_ROWS: usize = 512;
/// A short length scale must explain enough to show in this many rows. A long log can prove ripples that
/// are a hundredth of its noise, which cost time in every later step and gain nothing.
const TELLING_ROWS: f64 = 500.0;
/// The truncation allowed per unit of tolerance: its effects on the misfit and the determinant mostly cancel.
const TRUNCATION_PER_TOLERANCE: f64 = 30.0;
/// Optima closer than this in log likelihood are one optimum.
const SAME_OPTIMUM: f64 = 0.05;
/// An optimum that trails the best by more than this in log likelihood isn't tried on more rows.
const CONTENDER_MARGIN: f64 = 5.0;

/// Called before each evaluation of the likelihood.
pub(super) type Report<'a> = &'a (dyn Fn() -> Result<(), GpError> + Sync);

/// A search on one set of rows.
pub(super) struct Stage<'a> {
    pub(super) space: &'a Space<'a>,
    pub(super) rows: &'a Rows,
    residuals: Vec<f64>,
    candidates: OnceLock<Vec<usize>>,
    /// The error in the log likelihood that doesn't matter.
    tolerance: f64,
    /// How many times the prior against short length scales counts.
    thrift: f64,
    report: Report<'a>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(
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
            thrift: (rows.len() as f64 / TELLING_ROWS).max(1.0),
            report,
        })
    }

    /// The same stage, in which any detail that the rows show counts, however slight.
    pub(super) fn without_thrift(self) -> Self {
        Self { thrift: 1.0, ..self }
    }

    pub(super) fn with_problem<T>(
        &self,
        parameters: &[f64],
        read: impl FnOnce(Problem) -> Result<T, GpError>,
    ) -> Result<T, GpError> {
        let prior = self.space.prior(parameters)?;
        let noise = working_noise(&prior, prior_trace(&prior, self.rows));
        read(Problem {
            prior: &prior,
            rows: self.rows,
            residuals: &self.residuals,
            noise,
            candidates: &self.candidates,
        })
    }

    fn with_factor<T>(
        &self,
        parameters: &[f64],
        dense_limit: usize,
        read: impl Fn(&Factor, Problem) -> T,
    ) -> Result<T, GpError> {
        let mut goal = Goal::new(TRUNCATION_PER_TOLERANCE * self.tolerance, self.rows.len());
        if !self.space.is_plain() {
            // The rows were counted for the rank at the start, which may double but not run away.
            let affordable = 2.0 * (REFINING_WORK / self.rows.len() as f64).sqrt();
            goal.max_rank = goal.max_rank.min(affordable as usize);
        }
        self.with_problem(parameters, |problem| {
            Ok(read(&Factor::new(problem, &[goal], dense_limit)?, problem))
        })
    }

    pub(super) fn rank_at(&self, parameters: &[f64]) -> Option<usize> {
        self.with_factor(parameters, 0, |factor, _| factor.size()).ok()
    }

    pub(super) fn log_likelihood(&self, parameters: &[f64], dense_limit: usize) -> Option<f64> {
        self.with_factor(parameters, dense_limit, Factor::log_likelihood).ok()
    }

    pub(super) fn ranges(&self) -> Vec<Range> {
        self.space.ranges(self.rows.len())
    }

    /// A probe that needs a dense factor is skipped where that would dwarf the rest of a search from `start`.
    pub(super) fn dense_limit(&self, start: &[f64]) -> usize {
        let cheap = self.rows.len() > 4 * DENSE_REFINING_ROWS && self.rank_at(start).is_some();
        if cheap { 0 } else { MAX_DENSE_ROWS }
    }

    /// What is minimised, and its gradient, where it can be computed.
    pub(super) fn cost(
        &self,
        parameters: &[f64],
        dense_limit: usize,
    ) -> Result<Option<(f64, Vec<f64>)>, GpError> {
        (self.report)()?;
        let read = |factor: &Factor, problem: Problem| {
            (factor.log_likelihood(problem), factor.likelihood_gradient(problem))
        };
        let found = self.with_factor(parameters, dense_limit, read).ok();
        Ok(found
            .map(|(value, gradient)| self.space.cost(parameters, value, &gradient, self.thrift)))
    }

    /// The least cost that is reached from `start` within `ranges`, and where.
    pub(super) fn descend(
        &self,
        start: &[f64],
        ranges: &[Range],
        dense_limit: usize,
    ) -> Result<Option<(f64, Vec<f64>)>, GpError> {
        minimise(&|parameters| self.cost(parameters, dense_limit), start, ranges, self.tolerance)
    }

    /// The distinct optima that are reached from `starts` and are nearly as good as the best, best first.
    pub(super) fn search(&self, starts: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, GpError> {
        let (ranges, dense_limit) = (self.ranges(), self.dense_limit(&starts[0]));
        let run = |start: &Vec<f64>| self.descend(start, &ranges, dense_limit);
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
