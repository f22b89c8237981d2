//! How a learned LDM does on rows that it wasn't trained on.

use numerics::quantile;

use super::closed_loop::Runs;
use super::density::Trial;
use super::model::LearnedLdm;
use super::options::Method;
use super::scale::thinned;
use super::score::Score;
use super::simulator::Simulator;
use super::study::Study;
use super::transitions::{Ending, Transitions};
use crate::error::Error;
use crate::threshold::Threshold;

/// The most held-out rows that are scored.
const MOST_ROWS: usize = 5000;

/// One design that the closed-loop check tried.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// Where its G comes from.
    pub method: Method,
    /// The Gaussians in its density.
    pub components: usize,
    /// The steps of its rollouts.
    pub horizon: usize,
    /// The share of the dense held-out pairs that it admits, at the level 0.9.
    pub admitted: f64,
    /// The level at which it did best.
    pub level: f64,
    /// How it did there. A design that can no longer pass isn't run to the end.
    pub runs: Runs,
}

/// One held-out transition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    /// E and G at the pair.
    pub score: Score,
    /// G at the next state, under the backup's action. It is −∞ after a finish.
    pub successor: f64,
}

impl Check {
    /// The Bellman residual: the larger of E and the successor's G, less the pair's own G.
    /// Where it is positive, G was too hopeful.
    pub fn residual(&self) -> f64 {
        self.score.energy.max(self.successor) - self.score.value
    }
}

/// The evidence for a fit. The held-out rows trained the check's model, and chose among the designs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// Every size of mixture that was tried.
    pub trials: Vec<Trial>,
    /// The safe held-out transitions, or 5,000 of them.
    pub checks: Vec<Check>,
    /// Every design that was tried.
    pub candidates: Vec<Candidate>,
    /// The model in which they were, which can check any other filter too.
    pub simulator: Simulator,
    /// The transitions in which most of the states jump.
    pub jumps: usize,
}

/// The held-out figures at one threshold. Those over admitted pairs are NaN if there are none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The mean of log P.
    pub log_likelihood: f64,
    /// The share of pairs with E within the threshold.
    pub dense: f64,
    /// The share of pairs with G within the threshold.
    pub admitted: f64,
    /// The share of admitted pairs at whose successor the backup's action is admitted.
    pub invariant: f64,
    /// The root mean square Bellman residual of the admitted pairs, in nats.
    pub residual_rms: f64,
    /// The 99th percentile of that residual: how far G can rise in one step.
    pub residual_p99: f64,
}

impl HeldOut {
    pub(super) fn new(
        ldm: &LearnedLdm,
        (log, study): (&Transitions, &Study),
        trials: Vec<Trial>,
        candidates: Vec<Candidate>,
        simulator: Simulator,
        jumps: usize,
    ) -> Result<Self, Error> {
        let rows = thinned(study.held_out.safe.clone(), MOST_ROWS);
        let successors = ldm.score(&ldm.best_pairs(&log.next_states(rows.iter().copied()))?)?;
        let scores = ldm.score(&log.pairs_of(&rows))?.into_iter().zip(successors).zip(rows);
        let checks = scores.map(|((score, next), row)| {
            let finished = log.endings[row] == Some(Ending::Finished);
            Check { score, successor: if finished { f64::NEG_INFINITY } else { next.value } }
        });
        Ok(Self { trials, checks: checks.collect(), candidates, simulator, jumps })
    }

    /// The figures over all the held-out transitions, at one threshold.
    pub fn summary(&self, threshold: Threshold) -> Summary {
        let (cutoff, rows) = (threshold.energy(), self.checks.len() as f64);
        let energies = || self.checks.iter().map(|check| check.score.energy);
        let admitted = || self.checks.iter().filter(|check| check.score.value <= cutoff);
        let residuals: Vec<_> = admitted().map(Check::residual).filter(|r| r.is_finite()).collect();
        let (square, count) =
            (residuals.iter().map(|r| r * r).sum::<f64>(), admitted().count() as f64);
        Summary {
            log_likelihood: -energies().sum::<f64>() / rows,
            dense: energies().filter(|&energy| energy <= cutoff).count() as f64 / rows,
            admitted: count / rows,
            invariant: admitted().filter(|check| check.successor <= cutoff).count() as f64 / count,
            residual_rms: (square / residuals.len() as f64).sqrt(),
            residual_p99: quantile(residuals, 0.99),
        }
    }
}
