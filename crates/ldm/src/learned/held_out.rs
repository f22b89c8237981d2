//! How a learned LDM does on rows that it wasn't trained on.

use numerics::quantile;

use super::density::Trial;
use super::model::{LearnedLdm, Score};
use super::transitions::{Ending, Transitions};
use crate::error::Error;
use crate::threshold::Threshold;

/// One held-out transition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Check {
    /// E and G at the pair.
    pub score: Score,
    /// The least G found at the next state: ∞ after a failure, and −∞ after a finish.
    pub successor: f64,
}

impl Check {
    /// The Bellman residual: the larger of E and the successor's G, less the pair's own G.
    /// Where it is positive, G was too hopeful.
    pub fn residual(&self) -> f64 {
        self.score.energy.max(self.successor) - self.score.value
    }
}

/// The evidence for a fit. The held-out rows chose the mixture's size, and trained nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// Every size of mixture that was tried.
    pub trials: Vec<Trial>,
    /// Every held-out transition.
    pub checks: Vec<Check>,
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
    /// The share of admitted pairs whose successor has an admitted action.
    pub invariant: f64,
    /// The root mean square Bellman residual of the admitted pairs that didn't fail, in nats.
    pub residual_rms: f64,
    /// The 99th percentile of that residual: how far G can rise in one step.
    pub residual_p99: f64,
}

impl HeldOut {
    pub(super) fn new(
        ldm: &LearnedLdm,
        log: &Transitions,
        trials: Vec<Trial>,
    ) -> Result<Self, Error> {
        let successors = ldm.score(&ldm.best_pairs(&log.next_states(0..log.len()))?)?;
        let rows = ldm.score(&log.pairs)?.into_iter().zip(successors).zip(&log.endings);
        let checks = rows.map(|((score, next), ending): ((Score, Score), _)| {
            let successor = match ending {
                Some(Ending::Failed) => f64::INFINITY,
                Some(Ending::Finished) => f64::NEG_INFINITY,
                Some(Ending::Cut) | None => next.value,
            };
            Check { score, successor }
        });
        Ok(Self { trials, checks: checks.collect() })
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
