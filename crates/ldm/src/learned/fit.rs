//! Fitting an LDM: several designs are built, and the closed-loop check chooses among them.

use std::ops::ControlFlow;
use std::sync::Mutex;

use rayon::prelude::*;

use super::closed_loop::{ClosedLoop, Runs};
use super::constraint::Constraint;
use super::density::LearnedDensity;
use super::edges::Edges;
use super::endings::{FAILED, OUTPUTS, fit_endings};
use super::ensemble::{change_scale, fit_members, fit_step};
use super::held_out::{Candidate, HeldOut};
use super::lanes::WIDEST;
use super::linear::regulator;
use super::lookout::{LONGEST_HORIZON, Lookout, MEMBERS, Parts};
use super::model::{Backed, LearnedLdm};
use super::network::{Network, Tape};
use super::options::{Method, NetworkOptions, Options, Stage};
use super::policy::{Law, Policy};
use super::regression::Regression;
use super::scale::thinned;
use super::simulator::Simulator;
use super::stream::Stream;
use super::study::{Study, Surprises};
use super::training::iterate;
use super::transitions::Transitions;
use crate::error::Error;
use crate::outcome::Outcome;

/// The levels that are tried in choosing a design, and those at which the chosen one is checked.
const SEARCHED: [f64; 5] = [0.999, 0.99, 0.9, 0.7, 0.5];
const CHECKED: [f64; 9] = [0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 1.0];
/// The level at which designs are compared for the logged pairs that they admit.
const USUAL_LEVEL: f64 = 0.9;
/// The held-out rows on which they are.
const SAMPLE: usize = 2000;
/// A linear backup leaves little to gain if it admits this share of the dense pairs, and never fails
/// at this level or a higher one.
const AMPLE: f64 = 0.9;
const AMPLE_LEVEL: f64 = 0.7;
/// A model of the step grows until it misses the change of state by less than this share of its
/// deviation, or until doubling leaves more than this share of the miss.
const ACCURATE: f64 = 0.03;
const WORTHWHILE: f64 = 0.9;
/// The units in a hidden layer of a policy, and of the network for endings.
const POLICY_WIDTH: usize = 32;
const ENDINGS_WIDTH: usize = 32;
/// The horizon doubles from this until it rejects this share of the pairs that the longest does…
const SHORTEST_HORIZON: usize = 16;
const SETTLED: f64 = 0.99;
/// …or until G would take more than this many multiplications.
const MOST_WORK: usize = 2_000_000;
/// Each this share of failing episodes divides a filter's worth by e.
const FAILURE_SCALE: f64 = 0.01;
/// More than any difference in worth among the filters that pass.
const PASSING: f64 = 1000.0;
/// A design that admits under this share of what another does gives way to it, whatever it keeps.
const NARROW: f64 = 2.0 / 3.0;
/// Fitted iteration errs towards admitting, so it counts for less.
const ITERATION_WEIGHT: f64 = 0.6;

type Progress<'a> = &'a (dyn Fn(Stage) -> Result<(), Error> + Sync);

impl LearnedLdm {
    /// Fits an LDM to three quarters of the `log`, and checks its filter in a model of the rest.
    ///
    /// A log that is too short is refused. An LDM whose filter fails the check is not, since it may
    /// still serve a planner: [`checked_filter`](Self::checked_filter) refuses it. `progress` may
    /// stop the fit.
    pub fn fit(
        log: &Transitions,
        options: &Options,
        progress: impl FnMut(Stage) -> ControlFlow<()> + Send,
    ) -> Result<Outcome<(Self, HeldOut)>, Error> {
        options.validate()?;
        let study = match Study::new(log, options.seed) {
            Outcome::Accepted(study) => study,
            Outcome::Refused(refusal) => return Ok(Outcome::Refused(refusal)),
        };
        let progress = Mutex::new(progress);
        let progress = |stage| {
            let flow = progress.lock().map_or(ControlFlow::Break(()), |mut hear| hear(stage));
            flow.continue_value().ok_or(Error::Interrupted)
        };
        Workshop::new(&study, log, options, &progress)?.choose().map(Outcome::Accepted)
    }
}

/// What all designs share.
struct Workshop<'a> {
    study: &'a Study<'a>,
    whole: &'a Transitions,
    options: &'a Options,
    progress: Progress<'a>,
    clone: Policy,
    linear: Regression,
    members: Vec<Regression>,
    endings: Option<Regression>,
    edges: Edges,
    jumps: usize,
    simulator: Simulator,
    /// Whether the cloned policy alone passes the check.
    clone_holds: bool,
    /// Safe held-out pairs, with every column.
    sample: Vec<f64>,
}

/// A design, with how it did.
struct Entry {
    ldm: LearnedLdm,
    candidate: Candidate,
}

impl<'a> Workshop<'a> {
    fn new(
        study: &'a Study,
        whole: &'a Transitions,
        options: &'a Options,
        progress: Progress<'a>,
    ) -> Result<Self, Error> {
        let (log, training) = (&*study.log, &study.training);
        let rows = [log.states_of(&training.safe), log.actions_of(&training.safe)];
        let cloning = options.network(POLICY_WIDTH, 4);
        let law =
            Law::cloned([&rows[0], &rows[1]], log.actions, cloning, &|| progress(Stage::Policy))?;
        let clone = Policy { selection: study.selection.clone(), law };

        let report = || progress(Stage::Dynamics);
        let linear = fit_step(log, &training.safe, options.network(0, 1), Stream::Judge, &report)?;
        let step = step_options(study, &linear, options, progress)?;
        let usable = |row: usize| study.is_modelled[row];
        let members = fit_members(log, &training.episodes, &usable, MEMBERS, step, &report)?;
        let for_endings = study.needs_endings.then(|| options.network(ENDINGS_WIDTH, 3));
        let all: Vec<_> = training.episodes.iter().cloned().flatten().collect();
        let (endings, simulator) = rayon::join(
            || for_endings.map(|own| fit_endings(log, &all, own, Stream::Endings, &report)),
            || Simulator::new(study, &clone, (step, for_endings), &report),
        );
        let endings = endings.transpose()?;
        let hazards = endings.as_ref().map_or(vec![0.0], |endings| {
            let next = log.next_states(study.safe.iter().copied());
            let odds = endings.predict(&next, &mut Tape::default());
            odds.into_iter().skip(FAILED).step_by(OUTPUTS).collect()
        });
        let (simulator, Surprises { jumps, walls }) = (simulator?, study.surprises(&linear));
        let cloned = |state: &[f64], action: &mut [f64]| {
            action.copy_from_slice(&clone.act(state, &mut Tape::default()));
            false
        };
        Ok(Self {
            edges: Edges::new(&study.safe_states, &walls, hazards),
            jumps,
            sample: whole.pairs_of(&thinned(study.held_out.safe.clone(), SAMPLE)),
            clone_holds: simulator.run(&cloned, &|_, _| true, 1, true).passes(),
            simulator,
            study,
            whole,
            options,
            progress,
            clone,
            linear,
            members,
            endings,
        })
    }

    fn choose(self) -> Result<(LearnedLdm, HeldOut), Error> {
        let Self { study, options, progress, .. } = self;
        let wanted = |method| options.method.is_none_or(|only| only == method);
        let (gaussian, mut trials) = LearnedDensity::gaussian(study)?;
        let regulator = self.regulator(&gaussian);
        let mut entries = Vec::new();
        if self.simulator.has_centre && wanted(Method::Linear) {
            entries.push(self.enter(Method::Linear, &gaussian, &regulator, None)?);
        }
        let is_ample = |Entry { candidate, .. }: &Entry| {
            let is_loose = options.level.is_some() || candidate.level >= AMPLE_LEVEL;
            is_loose && candidate.runs.failures == 0 && candidate.admitted >= AMPLE
        };
        if !entries.iter().any(is_ample) {
            let mixture = gaussian.grown(study, options, &mut trials, progress)?;
            if wanted(Method::Linear) && (entries.is_empty() || mixture != gaussian) {
                entries.push(self.enter(Method::Linear, &mixture, &regulator, None)?);
            }
            if wanted(Method::Cloned) {
                entries.push(self.enter(Method::Cloned, &mixture, &self.clone.law, None)?);
            }
            if wanted(Method::Learned) || wanted(Method::Iteration) {
                let policy = options.network(POLICY_WIDTH, 2);
                let (future, laws) =
                    iterate(study, &mixture, &self.clone.law, options, policy, progress)?;
                let law = self.widest(&mixture, laws)?;
                for (method, future) in [(Method::Learned, None), (Method::Iteration, Some(future))]
                {
                    if wanted(method) {
                        entries.push(self.enter(method, &mixture, &law, future)?);
                    }
                }
            }
        }

        let candidates: Vec<_> = entries.iter().map(|entry| entry.candidate).collect();
        let weight =
            |own: &Candidate| if own.method == Method::Iteration { ITERATION_WEIGHT } else { 1.0 };
        let passing = candidates.iter().filter(|own| own.runs.passes() && own.runs.kept > 0.0);
        let widest = passing.map(|own| weight(own) * own.admitted).fold(0.0, f64::max);
        let standing = |Entry { candidate: own, .. }: &Entry| {
            let is_narrow = own.admitted < NARROW * widest;
            worth(&own.runs) + weight(own).ln() - f64::from(is_narrow) * PASSING / 2.0
        };
        let best = entries.into_iter().max_by(|a, b| standing(a).total_cmp(&standing(b)));
        let mut ldm = best.expect("every method gives a design").ldm;
        ldm.closed_loop = Some(self.check(&ldm)?);
        let held_out = HeldOut::new(
            &ldm,
            (self.whole, study),
            trials,
            candidates,
            self.simulator,
            self.jumps,
        )?;
        Ok((ldm, held_out))
    }

    /// LQR on the linear fit of the safe rows, with their Gaussian energy as its cost.
    fn regulator(&self, gaussian: &LearnedDensity) -> Law {
        let (scale, (n, m)) = (&self.study.scale, self.study.log.shape());
        let step = self.linear.linear_between(scale, scale).map(|map| map.entries);
        let gains = regulator(&step.unwrap_or_default(), &gaussian.precision(), n, m);
        self.clone.law.with_gains(&gains, scale)
    }

    /// The backup under which the most is admitted.
    fn widest(&self, density: &LearnedDensity, mut laws: Vec<Law>) -> Result<Law, Error> {
        let admitted = |law| self.settle(&mut self.build(Method::Learned, density, law, None));
        let shares = laws.iter().map(admitted).collect::<Result<Vec<_>, _>>()?;
        let best = (0..laws.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        Ok(laws.swap_remove(best.unwrap_or(0)))
    }

    fn build(
        &self,
        method: Method,
        density: &LearnedDensity,
        backup: &Law,
        future: Option<Network>,
    ) -> LearnedLdm {
        let rolls_out = future.is_none();
        let parts = Parts {
            method,
            edges: self.edges.clone(),
            gates: self.study.gates.clone(),
            members: if rolls_out { self.members.clone() } else { Vec::new() },
            horizon: 0,
            clone_rescues: self.clone_holds,
            endings: self.endings.clone().filter(|_| rolls_out),
        };
        let lookout = Lookout::new(parts, density, [backup, &self.clone.law], future.as_ref());
        let backup = Policy { selection: self.clone.selection.clone(), law: backup.clone() };
        LearnedLdm {
            density: density.clone(),
            policy: self.clone.clone(),
            future,
            backed: Some(Box::new(Backed { backup, lookout })),
            closed_loop: None,
        }
    }

    /// Builds a design, and finds the highest level at which it holds.
    fn enter(
        &self,
        method: Method,
        density: &LearnedDensity,
        backup: &Law,
        future: Option<Network>,
    ) -> Result<Entry, Error> {
        let mut ldm = self.build(method, density, backup, future);
        let admitted = self.settle(&mut ldm)?;
        let mut tried = Vec::new();
        for level in self.options.level.map_or(SEARCHED.to_vec(), |level| vec![level]) {
            tried.push((level, self.run(&ldm, Some(level), 1)?));
            if tried.iter().any(|(_, runs)| runs.failures == 0) {
                break;
            }
        }
        let (level, runs) = best_level(&tried);
        let (components, horizon) = (density.mixture().components().len(), ldm.horizon());
        Ok(Entry {
            candidate: Candidate { method, components, horizon, admitted, level, runs },
            ldm,
        })
    }

    /// Sets the horizon, and gives the share of the dense held-out pairs that is then admitted.
    fn settle(&self, ldm: &mut LearnedLdm) -> Result<f64, Error> {
        let threshold = ldm.density.threshold(USUAL_LEVEL)?;
        let (n, m) = ldm.shape();
        let admitted_at = |ldm: &mut LearnedLdm, horizon| {
            (self.progress)(Stage::Check)?;
            ldm.backed.iter_mut().for_each(|backed| backed.lookout.parts.horizon = horizon);
            let filter = ldm.filter(threshold);
            let admits = |pair: &&[f64]| filter.admits(&pair[..n], &pair[n..]).unwrap_or(false);
            Ok::<_, Error>(self.sample.par_chunks(n + m).filter(admits).count() as f64)
        };
        let energies = ldm.density.values(&self.sample)?;
        let dense = energies.iter().filter(|&&energy| energy <= threshold.energy()).count().max(1);
        let (at_once, mut horizon) = (admitted_at(ldm, 0)?, SHORTEST_HORIZON);
        let Some(backed) = ldm.backed.as_ref().filter(|_| ldm.future.is_none()) else {
            return Ok(at_once / dense as f64);
        };
        let affordable = (MOST_WORK / backed.lookout.work()).clamp(horizon, LONGEST_HORIZON);
        let longest = 1 << affordable.ilog2();
        let for_long = admitted_at(ldm, longest)?;
        loop {
            let admitted = admitted_at(ldm, horizon)?;
            // One pair more or less is chance.
            if horizon == longest || at_once - admitted + 1.0 >= SETTLED * (at_once - for_long) {
                return Ok(admitted / dense as f64);
            }
            horizon *= 2;
        }
    }

    /// With no level, the backup alone. The first `draw` is that of the final check.
    fn run(&self, ldm: &LearnedLdm, level: Option<f64>, draw: usize) -> Result<Runs, Error> {
        (self.progress)(Stage::Check)?;
        let filter = ldm.filter(ldm.density.threshold(level.unwrap_or(USUAL_LEVEL))?);
        let admits =
            |state: &[f64], action: &mut [f64]| filter.admits(state, action).unwrap_or(false);
        let apply = |state: &[f64], action: &mut [f64]| {
            let is_kept = level.is_some() && admits(state, action);
            if !is_kept {
                filter.back_up(state, action);
            }
            is_kept
        };
        Ok(self.simulator.run(&apply, &admits, draw, draw > 0))
    }

    /// Runs the chosen design at every level, on episodes that had no part in choosing it.
    fn check(&self, ldm: &LearnedLdm) -> Result<ClosedLoop, Error> {
        let mut levels: Vec<_> = CHECKED.into_iter().chain(self.options.level).collect();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let run = |level| Ok((level, self.run(ldm, Some(level), 0)?));
        let levels = levels.into_iter().map(run).collect::<Result<Vec<_>, Error>>()?;
        // The level 1 rests on a single row, so it is only ever used when it is asked for.
        let level = self.options.level.unwrap_or_else(|| best_level(&levels[..levels.len() - 1]).0);
        let backup_alone = self.run(ldm, None, 0)?;
        Ok(ClosedLoop { level, steps: self.simulator.steps, levels, backup_alone })
    }
}

/// The logarithm of the share kept, less a price on failures. Any filter that passes beats all that don't.
fn worth(runs: &Runs) -> f64 {
    let passes = runs.passes() && runs.kept > 0.0;
    runs.kept.max(1e-9).ln() - runs.failure_share() / FAILURE_SCALE + PASSING * f64::from(passes)
}

/// There is at least one.
fn best_level(levels: &[(f64, Runs)]) -> (f64, Runs) {
    let better = |best: (f64, Runs), &next: &(f64, Runs)| {
        if worth(&next.1) > worth(&best.1) { next } else { best }
    };
    levels.iter().fold(levels[0], better)
}

/// The smallest model of the step that is accurate on held-out rows, or that no larger one beats.
fn step_options(
    study: &Study,
    linear: &Regression,
    options: &Options,
    progress: Progress,
) -> Result<NetworkOptions, Error> {
    let (log, rows) = (&*study.log, thinned(study.held_out.safe.clone(), 2 * SAMPLE));
    let (pairs, next) = (log.pairs_of(&rows), log.next_states(rows.iter().copied()));
    let units = change_scale(log, &rows).deviations;
    let miss = |model: &Regression| {
        let misses = model.misses([&pairs, &next]).into_iter().zip(units.iter().cycle());
        let squares = misses.map(|(miss, unit)| (miss / unit).powi(2).min(1.0));
        (squares.sum::<f64>() / next.len() as f64).sqrt()
    };
    let (mut chosen, mut least) = (options.network(0, 1), miss(linear));
    // A wider network takes longer to train.
    for part in [4, 2, 1] {
        if least <= ACCURATE {
            break;
        }
        let larger = options.network(options.width.min(WIDEST).div_ceil(part), part.max(2));
        let report = || progress(Stage::Dynamics);
        let own = miss(&fit_step(log, &study.training.modelled, larger, Stream::Endings, &report)?);
        if own > WORTHWHILE * least {
            break;
        }
        (chosen, least) = (larger, own);
    }
    Ok(chosen)
}
