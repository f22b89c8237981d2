//! What the closed-loop check found.

use serde::{Deserialize, Serialize};

use crate::outcome::Exit;

/// A filter is expected to fail if more than this share of the check's episodes do.
pub(super) const MOST_FAILURES: f64 = 0.03;

/// How a filter did under bad policies, in a model of the held-out episodes. It is an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Runs {
    /// The episodes that were run.
    pub episodes: usize,
    /// Those that left the safe data.
    pub failures: usize,
    /// The share of the actions that the filter kept, averaged over the episodes.
    pub kept: f64,
    /// The commonest way in which they left it.
    pub exit: Option<Exit>,
}

impl Runs {
    /// The share of the episodes that left the safe data.
    pub fn failure_share(&self) -> f64 {
        self.failures as f64 / self.episodes as f64
    }

    /// Whether at most 3% did.
    pub fn passes(&self) -> bool {
        self.failure_share() <= MOST_FAILURES
    }
}

/// The closed-loop check of an LDM's filter, at several levels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClosedLoop {
    /// The level that was asked for, or else the one that did best.
    pub level: f64,
    /// The most steps in an episode.
    pub steps: usize,
    /// Each level that was run, in rising order.
    pub levels: Vec<(f64, Runs)>,
    /// The backup policy alone, with no action kept.
    pub backup_alone: Runs,
}

impl ClosedLoop {
    /// The runs at a level. Between two that were run, it is the one with more failures.
    pub fn at(&self, level: f64) -> Runs {
        let below = self.levels.iter().rfind(|(run, _)| *run <= level);
        let above = self.levels.iter().find(|(run, _)| *run >= level);
        let worse = below.into_iter().chain(above).max_by_key(|(_, runs)| runs.failures);
        worse.map_or(self.backup_alone, |(_, runs)| *runs)
    }

    /// The level that passes, and keeps the most actions.
    pub fn passing_level(&self) -> Option<f64> {
        let passing = self.levels.iter().filter(|(_, runs)| runs.passes() && runs.kept > 0.0);
        passing.max_by(|a, b| a.1.kept.total_cmp(&b.1.kept)).map(|(level, _)| *level)
    }

    pub(super) fn is_valid(&self) -> bool {
        let runs = self.levels.iter().map(|(_, runs)| runs).chain([&self.backup_alone]);
        super::options::check_level(self.level).is_ok()
            && self.levels.is_sorted_by(|a, b| a.0 < b.0)
            && runs.into_iter().all(|runs| runs.failures.max(1) <= runs.episodes)
    }
}
