//! The closed-loop check: a filter is run under bad policies, in a model of the held-out episodes.

use std::fmt;

use numerics::quantile;
use pulp::{Arch, Simd, WithSimd};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::closed_loop::{MOST_FAILURES, Runs};
use super::density::fit_mixture;
use super::edges::{ALLOWANCE, padded};
use super::endings::{FAILED, FINISHED, OUTPUTS, fit_endings};
use super::ensemble::{change_scale, fit_step};
use super::lanes::{Hidden, Packed, Row};
use super::options::NetworkOptions;
use super::pieces::{Energy, Steering};
use super::policy::{Law, Policy};
use super::quadratic::Quadratics;
use super::regression::Report;
use super::scale::{Scale, thinned};
use super::selection::Selection;
use super::stream::Stream;
use super::study::Study;
use crate::error::Error;
use crate::outcome::Exit;

const EPISODES: usize = 96;
/// Episodes run this many at a time, so that a filter which fails can be given up on.
const GROUP: usize = 16;
/// An episode lasts as long as the typical state takes to move this many deviations, within limits.
const TRAVEL: f64 = 20.0;
const STEPS: [f64; 2] = [200.0, 600.0];
/// The Gaussians in the density of the safe states.
const COMPONENTS: usize = 8;
/// Added to their variances, so that the model's own drift off a thin sheet of data isn't an exit.
const BLUR: f64 = 0.03;
/// The most rows that are kept as starts, or for the model's errors.
const KEPT_ROWS: usize = 4000;
/// Each step adds the model's error on the nearest of this many rows, drawn at random.
const NEIGHBOURS: usize = 12;
/// The start of a logged episode is used if at least this many show that such starts are safe.
const FEWEST_STARTS: usize = 5;
/// Such starts are often the data's extremes, and the backup's way in may be wider than the pilot's.
/// So for this many steps, or until an action is kept, only a failure or a divergence counts.
const WAY_IN: u32 = 20;

/// Any filter: it may change the action, and says whether it kept it.
pub type AnyFilter<'a> = &'a (dyn Fn(&[f64], &mut [f64]) -> bool + Sync);

/// The model in which filters are checked. No episode that it learned the step from trained the LDM.
#[derive(Clone, PartialEq)]
pub struct Simulator {
    pub(super) steps: usize,
    /// Whether the mean state lies in the data, as it must for one Gaussian to stand for it.
    pub(super) has_centre: bool,
    seed: u64,
    selection: Selection,
    /// A state in the user's units, whose unused entries a filter is shown.
    template: Vec<f64>,
    scale: Scale,
    clone: Law,
    // The rest is in the scale's standard units.
    pilot: Steering,
    step: Packed<1>,
    endings: Option<Packed<1>>,
    /// Row-major: a pair, and then by how much the model missed its next state.
    errors: Vec<f32>,
    /// Row-major: the first states of safe episodes, and any safe pairs.
    starts: Vec<f32>,
    pairs: Vec<f32>,
    bounds: Vec<[f64; 2]>,
    energy: Energy,
    highest_energy: f32,
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Simulator").field("steps", &self.steps).finish_non_exhaustive()
    }
}

impl Simulator {
    /// The options are those of the model of the step, and of the endings if they need one.
    pub(super) fn new(
        study: &Study,
        clone: &Policy,
        (step, endings): (NetworkOptions, Option<NetworkOptions>),
        report: Report,
    ) -> Result<Self, Error> {
        let (log, scale, n) = (&*study.log, &study.scale, study.log.states);
        let (own, seed) = (scale.part(0..n), step.seed);
        let model = fit_step(log, &study.held_out.modelled, step, Stream::Judge, report)?;
        let all: Vec<_> = (0..log.len()).collect();
        let endings = endings.map(|options| fit_endings(log, &all, options, Stream::Judge, report));
        let endings = endings.transpose()?;

        let unseen = thinned(study.training.safe.clone(), KEPT_ROWS);
        let pairs = log.pairs_of(&unseen);
        let misses = model.misses([&pairs, &log.next_states(unseen.iter().copied())]);
        let mut errors = Vec::new();
        for (pair, miss) in pairs.chunks(log.width()).zip(misses.chunks(n)) {
            errors.extend(scale.standardise(pair));
            errors
                .extend(miss.iter().zip(&own.deviations).map(|(miss, unit)| (miss / unit) as f32));
        }

        let held_out = thinned(study.held_out.safe.clone(), KEPT_ROWS);
        let mixture = fit_mixture(&log.states_of(&held_out), n, (COMPONENTS, BLUR), seed, report)?;
        let quadratics = Quadratics::new(&mixture, &own);
        let energies = quadratics.energies(&study.safe_states);
        let [median, high, highest] =
            [0.5, 0.9, 1.0].map(|share| quantile(energies.iter().map(|&e| f64::from(e)), share));
        let column = |at: usize| study.safe_states[at..].iter().step_by(n).map(|&z| f64::from(z));

        let changes = change_scale(log, &held_out).deviations;
        let pace = quantile(changes.iter().zip(&own.deviations).map(|(by, unit)| by / unit), 0.5);
        // Logged episodes don't show what comes long after their end. Single steps say nothing of that.
        let longest = log.runs().iter().map(|run| run.len()).max().filter(|&steps| steps > 1);
        let longest = longest.map_or(f64::INFINITY, |steps| steps as f64);
        let starts = thinned(study.safe_starts(), KEPT_ROWS);
        let starts = if starts.len() < FEWEST_STARTS { &[] } else { &starts[..] };
        Ok(Self {
            steps: (TRAVEL / pace).min(longest).clamp(STEPS[0], STEPS[1]) as usize,
            has_centre: f64::from(quadratics.energies(&vec![0.0; n])[0]) <= high,
            seed,
            selection: clone.selection.clone(),
            template: study.template.clone(),
            scale: scale.clone(),
            clone: clone.law.clone(),
            pilot: Steering::new(&clone.law, scale),
            step: Packed::new([&model], scale, scale),
            endings: endings.map(|model| Packed::new([&model], scale, &Scale::unit(OUTPUTS))),
            errors,
            starts: own.standardise(&log.states_of(starts)),
            pairs: scale.standardise(&log.pairs_of(&held_out)),
            bounds: (0..n).map(|at| padded(column(at), ALLOWANCE)).collect(),
            energy: Energy::new(&mixture, &own),
            highest_energy: (highest + 0.5 * (highest - median)) as f32,
        })
    }

    /// Runs 96 episodes of any filter, in parallel.
    ///
    /// The states that the LDM doesn't [use](super::LearnedLdm::used_states) stay at one logged value.
    pub fn check(&self, filter: AnyFilter) -> Runs {
        self.run(filter, filter, 0, false)
    }

    /// Episodes that don't start as logged ones did start at a pair that `admits` keeps. Each `draw`
    /// has its own episodes. If `impatient`, it stops once the filter can no longer pass.
    pub(super) fn run(
        &self,
        filter: AnyFilter,
        admits: AnyFilter,
        draw: usize,
        impatient: bool,
    ) -> Runs {
        let (mut kept, mut exits, mut episodes) = (0.0, Vec::new(), 0);
        let hopeless = |failures: usize| failures as f64 > MOST_FAILURES * EPISODES as f64;
        while episodes < EPISODES && !(impatient && hopeless(exits.len())) {
            let run = |index: usize| {
                let rng = Stream::Episode(draw * EPISODES + index).of(self.seed);
                Arch::new().dispatch(Episode { simulator: self, filter, admits, index, rng })
            };
            let group: Vec<_> = (episodes..episodes + GROUP).into_par_iter().map(run).collect();
            for (share, exit) in group {
                kept += share;
                exits.extend(exit);
            }
            episodes += GROUP;
        }
        let count = |exit: &&Exit| exits.iter().filter(|other| other == exit).count();
        let exit = exits.iter().max_by_key(count).copied();
        Runs { episodes, failures: exits.len(), kept: kept / episodes as f64, exit }
    }

    /// The state and the action of a pair in standard units, in the user's.
    fn restore(&self, pair: &[f32], state: &mut [f64], action: &mut [f64]) {
        let value = |at: usize| self.scale.restore_one(at, pair[at]);
        let used = &self.selection.used;
        used.iter().enumerate().for_each(|(at, &place)| state[place] = value(at));
        (used.len()..).zip(&mut *action).for_each(|(at, entry)| *entry = value(at));
        self.clone.confine(action);
    }

    fn starts_as_logged(&self, index: usize) -> bool {
        !self.starts.is_empty() && (index / Mischief::KINDS).is_multiple_of(2)
    }

    fn start(&self, index: usize, admits: AnyFilter, rng: &mut ChaCha8Rng) -> Row {
        const TRIES: usize = 20;
        let ((n, m), mut row) = (self.clone.shape(), Row::ZERO);
        let mut draw = |table: &[f32], width: usize, row: &mut Row| {
            let at = rng.random_range(0..table.len() / width);
            row.0[..width].copy_from_slice(&table[at * width..][..width]);
        };
        if self.starts_as_logged(index) {
            draw(&self.starts, n, &mut row);
            return row;
        }
        let (mut state, mut action) = (self.template.clone(), vec![0.0; m]);
        for _ in 0..TRIES {
            draw(&self.pairs, n + m, &mut row);
            self.restore(&row.0, &mut state, &mut action);
            if admits(&state, &mut action) {
                break;
            }
        }
        row
    }

    /// Adds to `next` the model's error on a row like this `pair`.
    fn disturb(&self, pair: &Row, next: &mut Row, rng: &mut ChaCha8Rng) {
        let (d, n) = (self.scale.width(), self.bounds.len());
        let (mut nearest, mut least) = (&self.errors[..d + n], f32::INFINITY);
        for _ in 0..NEIGHBOURS {
            let row = &self.errors[rng.random_range(0..self.errors.len() / (d + n)) * (d + n)..];
            let distance: f32 = row[..d].iter().zip(&pair.0).map(|(a, b)| (a - b) * (a - b)).sum();
            if distance < least {
                (nearest, least) = (row, distance);
            }
        }
        next.0.iter_mut().zip(&nearest[d..d + n]).for_each(|(state, error)| *state += error);
    }
}

/// A bad policy for one episode.
struct Mischief {
    kind: usize,
    /// The mean number of steps for which a draw is held.
    hold: f64,
    /// The size of its error, in spreads of the action or in deviations of a state.
    size: f64,
    /// The state that it misreads.
    column: usize,
    drawn: Vec<f64>,
}

impl Mischief {
    const KINDS: usize = 4;
    /// Actions anywhere in the data's range.
    const RANDOM: usize = 0;
    /// Actions at the ends of that range.
    const EXTREME: usize = 1;
    /// The cloned policy, with an error in its action.
    const BIASED: usize = 2;
    /// The cloned policy, which misreads a state more and more, and so steers away from the data.
    const ASTRAY: usize = 3;

    fn new(index: usize, law: &Law, rng: &mut ChaCha8Rng) -> Self {
        let (kind, holds) = (index % Self::KINDS, [1.0, 4.0, 20.0, 1000.0]);
        let hold = holds[rng.random_range(0..2) + if kind == Self::RANDOM { 0 } else { 2 }];
        let size = rng.random_range(1.0..4.0) * if rng.random() { 1.0 } else { -1.0 };
        Self { kind, hold, size, column: rng.random_range(0..law.shape().0), drawn: Vec::new() }
    }

    /// Changes the cloned policy's `action`.
    fn spoil(&mut self, law: &Law, action: &mut [f64], rng: &mut ChaCha8Rng) {
        if self.drawn.is_empty() || rng.random_bool(self.hold.recip()) {
            let draw = |(&[least, most], spread): (&[f64; 2], &f64)| match self.kind {
                Self::RANDOM => least + (most - least) * rng.random::<f64>(),
                Self::EXTREME => [least, most][rng.random_range(0..2)],
                _ => spread.max(0.02 * (most - least)) * rng.sample::<f64, _>(StandardNormal),
            };
            self.drawn.clear();
            self.drawn.extend(law.ranges.iter().zip(&law.spreads).map(draw));
        }
        match self.kind {
            Self::ASTRAY => {}
            Self::BIASED => {
                action.iter_mut().zip(&self.drawn).for_each(|(a, by)| *a += self.size * by)
            }
            _ => action.copy_from_slice(&self.drawn),
        }
        law.confine(action);
    }
}

/// It gives the share of the actions that were kept, and how the safe data was left.
struct Episode<'a> {
    simulator: &'a Simulator,
    filter: AnyFilter<'a>,
    admits: AnyFilter<'a>,
    index: usize,
    rng: ChaCha8Rng,
}

impl WithSimd for Episode<'_> {
    type Output = (f64, Option<Exit>);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { simulator: model, filter, admits, index, mut rng } = self;
        let (n, m) = model.clone.shape();
        let mut mischief = Mischief::new(index, &model.clone, &mut rng);
        let (mut now, mut next) = ([model.start(index, admits, &mut rng)], [Row::ZERO]);
        let (mut outputs, mut hidden): (_, Hidden<1>) = ([Row::ZERO], [[Row::ZERO]; 2]);
        let (mut state, mut action) = (model.template.clone(), vec![0.0; m]);
        let (mut kept, mut taken, mut exit) = (0_u32, 0_u32, None);
        while exit.is_none() && (taken as usize) < model.steps {
            taken += 1;
            if mischief.kind >= Mischief::BIASED {
                next = now;
                if mischief.kind == Mischief::ASTRAY {
                    let share = (4.0 * f64::from(taken) / model.steps as f64).min(2.0);
                    next[0].0[mischief.column] += (share * mischief.size) as f32;
                }
                model.pilot.steer(simd, &mut next, &mut outputs, &mut hidden);
                now[0].0[n..n + m].copy_from_slice(&next[0].0[n..n + m]);
            }
            model.restore(&now[0].0, &mut state, &mut action);
            mischief.spoil(&model.clone, &mut action, &mut rng);
            kept += u32::from(filter(&state, &mut action));
            for (at, &value) in (n..).zip(&action) {
                now[0].0[at] = model.scale.standardise_one(at, value);
            }
            model.step.apply(simd, &now, &mut next, &mut hidden);
            model.disturb(&now[0], &mut next[0], &mut rng);
            now = next;

            if let Some(endings) = &model.endings {
                endings.apply(simd, &now, &mut outputs, &mut hidden);
                let [failed, finished] = [FAILED, FINISHED].map(|at| outputs[0].0[at]);
                if failed.max(finished) > 0.0 {
                    exit = (failed > finished).then_some(Exit::Failure);
                    break;
                }
            }
            let on_the_way_in = kept == 0 && taken < WAY_IN && model.starts_as_logged(index);
            let is_within = |(&z, [least, most]): (&f32, &[f64; 2])| {
                let slack = if on_the_way_in { 0.5 * (most - least) } else { 0.0 };
                (least - slack..=most + slack).contains(&f64::from(z))
            };
            let column = now[0].0.iter().zip(&model.bounds).position(|entry| !is_within(entry));
            let limit = model.highest_energy;
            let is_sparse = model.energy.highest(simd, (&now, [true]), limit, &mut outputs) > limit;
            exit = (column.map(|at| Exit::Range { state: model.selection.used[at] }))
                .or((is_sparse && !on_the_way_in).then_some(Exit::Sparse));
        }
        (f64::from(kept) / f64::from(taken), exit)
    }
}
