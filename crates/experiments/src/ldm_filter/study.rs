//! Every filter on one plant, over several seeds.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use ldm::learned::{AnyFilter, Ending, LearnedLdm, Method, Options, Runs};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::filters::{Filters, Kind};
use crate::ldm_worlds::{Filtered, record};

const LEVELS: [f64; 4] = [0.5, 0.9, 0.99, 0.999];
/// The episodes of each bad policy: at each of those levels, and at the level that the fit chose.
const EPISODES: u64 = 6;
const DEFAULTS_EPISODES: u64 = 20;
/// An episode of a curve is cut short here.
const CURVE_STEPS: usize = 400;

/// The share kept is averaged over the episodes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tally {
    pub(super) episodes: usize,
    pub(super) failures: usize,
    pub(super) kept: f64,
}

impl Tally {
    pub(super) fn of(parts: impl Iterator<Item = Self>) -> Self {
        let mut total = Self { episodes: 0, failures: 0, kept: 0.0 };
        for Self { episodes, failures, kept } in parts {
            total.episodes += episodes;
            total.failures += failures;
            total.kept += kept * episodes as f64;
        }
        Self { kept: total.kept / total.episodes as f64, ..total }
    }

    pub(super) fn failure_share(self) -> f64 {
        self.failures as f64 / self.episodes as f64
    }
}

/// One filter, on the plant and in the closed-loop check.
pub(super) struct Trial {
    pub(super) seed: u64,
    pub(super) kind: Kind,
    pub(super) level: f64,
    pub(super) real: Tally,
    pub(super) check: Runs,
}

/// What a fit chose with every default, and how that did. It is run even if it was refused.
#[derive(Debug)]
pub(super) struct Fit {
    pub(super) seed: u64,
    pub(super) method: Method,
    pub(super) horizon: usize,
    pub(super) level: f64,
    pub(super) is_refused: bool,
    pub(super) real: Tally,
}

pub(super) struct Study {
    pub(super) name: &'static str,
    pub(super) fits: Vec<Fit>,
    pub(super) trials: Vec<Trial>,
}

impl Study {
    /// The seeds count from 1. The method's settings were chosen on seeds from 100 up.
    pub(super) fn run<W: Filtered>(seeds: u64, quick: bool) -> Result<Self> {
        let seeds = (1..=if quick { 1 } else { seeds }).into_par_iter();
        let runs: Vec<_> = seeds.map(|seed| one_seed::<W>(seed, quick)).collect::<Result<_>>()?;
        let (fits, trials): (_, Vec<_>) = runs.into_iter().unzip();
        Ok(Self { name: W::NAME, fits, trials: trials.into_iter().flatten().collect() })
    }

    /// The share kept and the share that fails at each level, over all the seeds.
    pub(super) fn curve(&self, kind: Kind) -> Vec<(f64, f64)> {
        let point = |level: f64| {
            let trials =
                self.trials.iter().filter(|trial| (trial.kind, trial.level) == (kind, level));
            let tally = Tally::of(trials.map(|trial| trial.real));
            (tally.kept, tally.failure_share())
        };
        LEVELS.map(point).to_vec()
    }

    /// The share that fails where the curve keeps this share, or at its nearer end.
    pub(super) fn failures_at(&self, kind: Kind, kept: f64) -> f64 {
        let mut curve = self.curve(kind);
        curve.sort_by(|a, b| a.0.total_cmp(&b.0));
        let above = curve.partition_point(|point| point.0 < kept).clamp(1, curve.len() - 1);
        let [(from, low), (to, high)] = [curve[above - 1], curve[above]];
        low + (high - low)
            * if to > from { ((kept - from) / (to - from)).clamp(0.0, 1.0) } else { 0.0 }
    }
}

fn one_seed<W: Filtered>(seed: u64, quick: bool) -> Result<(Fit, Vec<Trial>)> {
    let usual = Options { seed, ..Options::default() };
    let (rows, options) =
        if quick { (3000, Options { steps: 300, ..usual }) } else { (W::TRANSITIONS, usual) };
    let episodes = |usual| if quick { 1 } else { usual };
    let log = record::<W>(rows, seed)?;
    let (ldm, held_out) =
        LearnedLdm::fit(&log, &options, |_| ControlFlow::Continue(()))?.into_result()?;
    let (filters, own) = (Filters::new(&ldm, &log, seed)?, ldm.closed_loop().context("no check")?);
    let trial = |(kind, level)| {
        let filter = filters.at(kind, level)?;
        let check =
            if kind == Kind::Ldm { own.at(level) } else { held_out.simulator.check(&filter) };
        let real = misbehave::<W>(&filter, episodes(EPISODES), CURVE_STEPS, seed);
        Ok(Trial { seed, kind, level, real, check })
    };
    let all = Kind::ALL.into_iter().flat_map(|kind| LEVELS.map(|level| (kind, level)));
    let trials = all.map(trial).collect::<Result<_>>()?;
    let filter = filters.at(Kind::Ldm, own.level)?;
    let fit = Fit {
        seed,
        method: ldm.method(),
        horizon: ldm.horizon(),
        level: own.level,
        is_refused: ldm.assess(&held_out, None)?.into_result().is_err(),
        real: misbehave::<W>(&filter, episodes(DEFAULTS_EPISODES), W::STEPS, seed),
    };
    eprintln!("  {}: {fit:?}", W::NAME);
    Ok((fit, trials))
}

/// Runs the three bad policies: random actions, a full push, and the pilot gone astray.
pub(crate) fn misbehave<W: Filtered>(
    filter: AnyFilter,
    each: u64,
    steps: usize,
    seed: u64,
) -> Tally {
    let episode = |world: &mut W, index: u64| {
        let mut rng = ChaCha8Rng::seed_from_u64(1000 * seed + index);
        let ([least, most], rng) = (W::LIMITS, &mut rng);
        let extreme = |rng: &mut ChaCha8Rng| if rng.random() { least } else { most };
        let push: Vec<_> = (0..W::ACTIONS).map(|_| extreme(rng)).collect();
        let (mut astray, mut kept, mut taken, mut ending) = (W::astray(rng), 0.0, 0, None);
        world.restart(rng);
        while ending.is_none() && taken < steps.min(W::STEPS) {
            let mut action = match index % 3 {
                0 if W::IS_DISCRETE => push.iter().map(|_| extreme(rng)).collect(),
                0 => push.iter().map(|_| rng.random_range(least..most)).collect(),
                1 => push.clone(),
                _ => astray(world, rng),
            };
            kept += f64::from(filter(&world.state(), &mut action));
            (ending, taken) = (world.step(&action), taken + 1);
        }
        let failures = usize::from(ending == Some(Ending::Failed));
        Tally { episodes: 1, failures, kept: kept / taken as f64 }
    };
    let episodes: Vec<_> = (0..3 * each).into_par_iter().map_init(W::default, episode).collect();
    Tally::of(episodes.into_iter())
}
