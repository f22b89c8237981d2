//! Every controller on one domain, over several training seeds.

use anyhow::{Context, Result};
use figures::Colour;
use ldm::learned::{Method, Options, Runs};
use rayon::prelude::*;
use serde::Serialize;

use super::trial::{Controller, Episode, Models};
use crate::ldm_worlds::{Planned, record};

/// The settings were chosen on seeds from 100 up.
const SEEDS: [u64; 3] = [1, 2, 3];
/// Student's t for a 95% interval, from two, three, four and five seeds.
const STUDENT: [f64; 4] = [12.706, 4.303, 3.182, 2.776];
const EPISODES: u64 = 8;
const PERCENTILES: [usize; 6] = [50, 70, 80, 90, 99, 100];

/// Each kind of controller: its name, a member, and its colour.
pub(super) const FAMILIES: [(&str, Controller, Colour); 6] = [
    ("LDM", Controller::Ldm(0), Colour::Vermilion),
    ("LDM by fitted iteration", Controller::Iterated(0), Colour::Orange),
    ("density", Controller::Density(0), Colour::Blue),
    ("ensemble variance", Controller::Variance(0), Colour::Green),
    ("no constraint", Controller::Unconstrained, Colour::Grey),
    ("cloned policy", Controller::Cloned, Colour::Black),
];

pub(super) struct Study {
    pub(super) name: &'static str,
    pub(super) seeds: Vec<SeedRun>,
}

pub(super) struct SeedRun {
    pub(super) seed: u64,
    /// What the fit chose, and its check at the level that it chose.
    pub(super) check: (Method, Runs),
    results: Vec<(Controller, Vec<Episode>)>,
}

/// A mean over the seeds, and the half-width of its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Estimate {
    pub(super) mean: f64,
    pub(super) margin: f64,
}

#[derive(Serialize)]
pub(super) struct Tally {
    episodes: usize,
    failures: usize,
    rare: f64,
    infeasible: f64,
}

impl Estimate {
    pub(super) fn of(by_seed: &[f64]) -> Self {
        let count = by_seed.len() as f64;
        let mean = by_seed.iter().sum::<f64>() / count;
        let variance =
            by_seed.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Self { mean, margin: STUDENT[by_seed.len() - 2] * (variance / count).sqrt() }
    }
}

impl SeedRun {
    fn new<W: Planned>(seed: u64, quick: bool) -> Result<Self> {
        let (transitions, steps, episodes, percentiles) = if quick {
            (3000, 300, 1, &[50, 90, 100][..])
        } else {
            (W::TRANSITIONS, Options::default().steps, EPISODES, &PERCENTILES[..])
        };
        let options = Options { steps, seed, ..Options::default() };
        let models = Models::fit(&record::<W>(transitions, seed)?, &options)?;

        let limited =
            [Controller::Ldm, Controller::Iterated, Controller::Density, Controller::Variance];
        let limited = limited.into_iter().flat_map(|kind| percentiles.iter().copied().map(kind));
        let controllers: Vec<_> =
            limited.chain([Controller::Unconstrained, Controller::Cloned]).collect();
        let run = |controller| {
            let mut world = W::default();
            let episode = |index| models.episode(&mut world, controller, 1000 * seed + index);
            Ok((controller, (0..episodes).map(episode).collect::<Result<_>>()?))
        };
        let results = controllers.into_par_iter().map(run).collect::<Result<_>>()?;
        eprintln!("  {}, seed {seed}", W::NAME);
        let check = models.ldm.closed_loop().context("a new LDM is checked")?;
        Ok(Self { seed, check: (models.ldm.method(), check.at(check.level)), results })
    }

    pub(super) fn episodes(&self, controllers: &[Controller]) -> impl Iterator<Item = &Episode> {
        let chosen = self.results.iter().filter(|(controller, _)| controllers.contains(controller));
        chosen.flat_map(|(_, episodes)| episodes)
    }
}

impl Study {
    pub(super) fn run<W: Planned>(quick: bool) -> Result<Self> {
        let seeds = SEEDS[..if quick { 2 } else { SEEDS.len() }].par_iter();
        let seeds = seeds.map(|&seed| SeedRun::new::<W>(seed, quick)).collect::<Result<_>>()?;
        Ok(Self { name: W::NAME, seeds })
    }

    /// The controllers of the same kind as `member`.
    pub(super) fn family(&self, member: Controller) -> Vec<Controller> {
        let all = self.seeds[0].results.iter().map(|(controller, _)| *controller);
        all.filter(|other| std::mem::discriminant(other) == std::mem::discriminant(&member))
            .collect()
    }

    /// For each seed, the mean of a `measure` over the episodes of these `controllers`.
    pub(super) fn means(
        &self,
        controllers: &[Controller],
        measure: impl Fn(&Episode) -> f64,
    ) -> Vec<f64> {
        let mean = |run: &SeedRun| {
            run.episodes(controllers).map(&measure).sum::<f64>()
                / run.episodes(controllers).count() as f64
        };
        self.seeds.iter().map(mean).collect()
    }

    pub(super) fn rewards(&self, controllers: &[Controller]) -> Vec<f64> {
        self.means(controllers, |episode| episode.reward)
    }

    pub(super) fn tally(&self, controllers: &[Controller]) -> Tally {
        let total = |count: fn(&Episode) -> usize| -> usize {
            self.seeds.iter().flat_map(|run| run.episodes(controllers)).map(count).sum()
        };
        let steps = total(|episode| episode.trace.len()) as f64;
        Tally {
            episodes: total(|_| 1),
            failures: total(|episode| episode.failed.into()),
            rare: total(|episode| episode.rare_steps) as f64 / steps,
            infeasible: total(|episode| episode.infeasible_steps) as f64 / steps,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_equals_scipys() {
        let Estimate { mean, margin } = Estimate::of(&[1.0, 2.0, 3.0, 4.0, 5.0]);
        assert!(mean == 3.0 && (margin - 1.9632).abs() < 1e-3);
    }
}
