//! A learned LDM that knows its columns.

use std::path::Path;

use ldm::learned::LearnedLdm;
use ldm::{Outcome, Verdict};
use serde::Serialize;

use super::data::Origin;
use crate::error::Error;
use crate::files::Sources;
use crate::refusal::Objection;
use crate::tables::labels;

/// A learned LDM, with the names of its columns. It is an estimate, and guarantees nothing.
#[derive(Clone, Debug)]
pub struct LdmModel {
    pub(super) origin: Origin,
    pub(super) ldm: LearnedLdm,
    pub(crate) sources: Sources,
}

/// A model equals its saved copy, which doesn't know the logs' paths.
impl PartialEq for LdmModel {
    fn eq(&self, other: &Self) -> bool {
        (&self.origin, &self.ldm) == (&other.origin, &other.ldm)
    }
}

/// What an [`LdmModel`] says of one pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LdmScore {
    /// The pair's own energy, E = −log P. It is high where the data is thin.
    pub energy: f64,
    /// G: the highest energy that the action, and then the backup policy, are estimated to meet.
    pub ldm: f64,
    /// Whether G is within the level's cutoff.
    pub admitted: bool,
}

impl LdmModel {
    /// The estimate itself, which a planner can take as its constraint.
    pub fn ldm(&self) -> &LearnedLdm {
        &self.ldm
    }

    /// The names of the states, and then of the actions.
    pub fn names(&self) -> Vec<String> {
        [self.origin.states(), labels(&self.origin.columns.actions)].concat()
    }

    /// Scores row-major `pairs`. The `level` is the share of the safe data that the density alone
    /// would admit, and the same cutoff is applied to G. With `None` it is the fit's.
    pub fn score(
        &self,
        pairs: &[f64],
        level: impl Into<Option<f64>>,
    ) -> Result<Vec<LdmScore>, Error> {
        let cutoff =
            self.ldm.density().threshold(level.into().unwrap_or(self.ldm.level()))?.energy();
        let scores = self.ldm.score(pairs)?.into_iter();
        Ok(scores
            .map(|at| LdmScore { energy: at.energy, ldm: at.value, admitted: at.value <= cutoff })
            .collect())
    }

    /// Corrects an `action` that isn't admitted at the `level`, as
    /// [`LearnedFilter::apply`](ldm::learned::LearnedFilter::apply) does. It guarantees nothing.
    /// A level at which the closed-loop check expects the filter to fail is refused.
    pub fn filter(
        &self,
        state: &[f64],
        action: &mut [f64],
        level: impl Into<Option<f64>>,
    ) -> Result<Verdict, Error> {
        Ok(accepted(self.ldm.checked_filter(level)?)?.apply(state, action)?)
    }

    /// Scores each row of a file with the columns that were fitted. A row of positions that can't be
    /// filtered, because it is repeated or its stretch is too short, is infinite and not admitted.
    pub fn score_file(
        &self,
        path: impl AsRef<Path>,
        level: impl Into<Option<f64>>,
    ) -> Result<Vec<LdmScore>, Error> {
        let pairs = self.origin.pairs(path.as_ref())?;
        let rows = || pairs.chunks(self.ldm.shape().0 + self.ldm.shape().1);
        let is_known = |pair: &&[f64]| !pair[0].is_nan();
        let known: Vec<f64> = rows().filter(is_known).flatten().copied().collect();
        let mut scores = self.score(&known, level)?.into_iter();
        let unknown = LdmScore { energy: f64::INFINITY, ldm: f64::INFINITY, admitted: false };
        Ok(rows()
            .map(|pair| is_known(&pair).then(|| scores.next()).flatten().unwrap_or(unknown))
            .collect())
    }
}

pub(super) fn accepted<T>(outcome: Outcome<T>) -> Result<T, Error> {
    outcome.into_result().map_err(|refusal| Objection::Ldm(refusal).into())
}

impl From<ldm::Error> for Error {
    fn from(error: ldm::Error) -> Self {
        use ldm::Setting;
        let setting = match error {
            ldm::Error::Interrupted => return Self::Interrupted,
            ldm::Error::Setting { setting, .. } => setting,
            _ => return Self::Ldm(error),
        };
        let name = match setting {
            Setting::States => "state",
            Setting::Actions => "action",
            Setting::MostComponents => "components",
            Setting::Width => "width",
            Setting::Steps => "steps",
            Setting::Lookahead => "lookahead",
            Setting::Discount => "discount",
            Setting::Level => "level",
        };
        Self::setting(name, error)
    }
}
