//! Searching for gains with which a task is proven.

use super::failure::{Attempt, Failure};
use super::outcome::Certificate;
use super::prover::Prover;
use super::refusal::Excess;
use crate::digits::rounded;
use crate::error::ControlError;
use crate::model::Model;
use crate::sampling::Sampling;
use crate::task::resolved::Task;
use crate::task::tracking::Gains;

/// The law on the full state is unstable with a gain above this over its lag.
const STALEST: f64 = 1.5;
/// The law from positions is as good as deadbeat with a gain of this many times its rate.
const DEADBEAT: f64 = 3.0;
/// The highest gain that is tried under continuous control, times the duration.
const STIFFEST: f64 = 3e5;
/// The longest step of a search, as a ratio of gains. It gives up this many such steps below its start.
const STRIDE: (f64, i32) = (2.0, 5);
/// Gains are worth a march if their least possible bound is within this factor of the tolerance.
const WORTH_A_MARCH: f64 = 1.1;
/// Gains that need too much input rank behind all that only miss the tolerance.
const PAST_THE_LIMIT: f64 = 1e30;

/// Gains for every chain that rise and fall together, by a *scale*.
#[derive(Clone)]
pub(super) struct Family {
    pub(super) gains: Vec<Gains>,
    pub(super) is_lambda_fixed: bool,
    /// The observers' rates at a scale of one. `None` leaves the task's as they are.
    pub(super) observers: Option<Vec<f64>>,
}

impl Family {
    /// The task's own gains at a scale of one.
    pub(super) fn around(model: &Model, task: &Task) -> Self {
        let gains = task.tracking.gains.clone();
        Self { gains, is_lambda_fixed: model.order() == 1, observers: task.observers(model) }
    }

    /// The task with gains to three digits, so that they can be typed in.
    pub(super) fn at(&self, task: &Task, scale: f64) -> Task {
        let scaled = |rate: f64| rounded((scale * rate).clamp(1e-12, 1e12));
        let mut task = task.clone();
        let gains = self.gains.iter().map(|&Gains { gain, lambda }| Gains {
            gain: scaled(gain),
            lambda: if self.is_lambda_fixed { lambda } else { scaled(lambda) },
        });
        task.tracking.gains = gains.collect();
        if let Some(rates) = &self.observers {
            task.observer = rates.iter().map(|&rate| scaled(rate)).collect();
        }
        task
    }

    fn highest_scale(&self, model: &Model, task: &Task) -> f64 {
        let highest = match task.sampling {
            Sampling::Continuous => STIFFEST / task.duration,
            Sampling::Sampled { rate, .. } if task.observers(model).is_some() => DEADBEAT * rate,
            Sampling::Sampled { .. } => STALEST / task.sampling.lag(),
        };
        highest / self.gains.iter().map(|gains| gains.gain).fold(0.0, f64::max)
    }

    /// The power of the scale with which a position's bound falls.
    pub(super) fn power(&self, model: &Model) -> f64 {
        if self.is_lambda_fixed { 1.0 } else { model.order() as f64 }
    }
}

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// Any gains that pass, soon.
    Pass,
    /// Gains that pass, or else those that come closest.
    Closest,
}

/// The trials of a search, by rising scale.
pub(super) struct Trials {
    pub(super) all: Vec<(f64, Attempt)>,
    /// The scale that looked best before any march.
    pub(super) promising: f64,
}

/// How one scale did. Lower is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Score {
    Passes,
    /// By this ratio.
    Misses(f64),
    NoTube,
    /// So is every higher scale.
    Unstable,
    /// No scale can help.
    Hopeless,
}

impl Trials {
    /// The place in the list of the trial that did best, if any has a bound.
    pub(super) fn best(&self, task: &Task) -> Option<usize> {
        let scores = self.all.iter().map(|(_, attempt)| score(task, attempt));
        best(scores)
    }

    /// The lowest scale that passed.
    pub(super) fn passing(&self) -> Option<(f64, &Certificate)> {
        self.all.iter().find_map(|(scale, attempt)| Some((*scale, attempt.as_ref().ok()?)))
    }
}

impl Prover<'_> {
    /// First with no marches, for where to start, and then with them.
    pub(super) fn explore(
        &mut self,
        task: &Task,
        family: &Family,
        goal: Goal,
    ) -> Result<Trials, ControlError> {
        let (highest, power) = (family.highest_scale(self.model, task), family.power(self.model));
        let mut walk = Walk { start: highest.min(1.0), highest, power, precision: 1.3, steps: 14 };
        let mut is_hopeless = false;
        if !task.tolerance.is_empty() {
            let scores = walk.run(|scale| {
                Ok(match self.least_ratio(&family.at(task, scale))? {
                    Ok(ratio) if ratio <= 1.0 => Score::Passes,
                    Ok(ratio) => Score::Misses(ratio),
                    Err(failure) => score(task, &Err(failure)),
                })
            })?;
            let (scale, least) = scores[best(scores.iter().map(|tried| tried.1)).unwrap_or(0)];
            (walk.start, is_hopeless) = (scale, least > Score::Misses(WORTH_A_MARCH));
        }
        (walk.precision, walk.steps) = if goal == Goal::Pass { (1.15, 6) } else { (1.05, 14) };
        let mut trials = Trials { all: Vec::new(), promising: walk.start };
        if goal == Goal::Closest || !is_hopeless {
            walk.run(|scale| {
                let attempt = self.trial(&family.at(task, scale))?;
                let score = score(task, &attempt);
                trials.all.push((scale, attempt));
                Ok(score)
            })?;
        }
        trials.all.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(trials)
    }
}

/// The largest of the positions' bounds over their tolerances.
pub(super) fn tolerance_ratio(task: &Task, bounds: &Certificate) -> f64 {
    let positions = bounds.error.iter().step_by(bounds.error.len() / bounds.max_input.len());
    positions.zip(&task.tolerance).map(|(bound, tolerance)| bound / tolerance).fold(0.0, f64::max)
}

fn score(task: &Task, attempt: &Attempt) -> Score {
    match attempt {
        Ok(_) => Score::Passes,
        Err(Failure::Excess(Excess::Tolerance { .. }, bounds)) => {
            Score::Misses(tolerance_ratio(task, bounds))
        }
        Err(Failure::Excess(Excess::Input { bound, limit, .. }, _)) => {
            Score::Misses(PAST_THE_LIMIT * limit.share(*bound))
        }
        Err(Failure::NoTube { .. }) => Score::NoTube,
        Err(Failure::Unstable(_)) => Score::Unstable,
        Err(Failure::Reference(_)) => Score::Hopeless,
    }
}

fn best(scores: impl Iterator<Item = Score>) -> Option<usize> {
    let bounded = scores.enumerate().filter(|(_, score)| *score < Score::NoTube);
    bounded.reduce(|best, next| if next.1 < best.1 { next } else { best }).map(|(place, _)| place)
}

/// A search for the least of a score that falls and then rises with the scale.
struct Walk {
    start: f64,
    highest: f64,
    power: f64,
    /// It ends when the best scale is known to this ratio.
    precision: f64,
    /// It also ends after this many scales that were stable. The others cost next to nothing.
    steps: usize,
}

impl Walk {
    /// Returns what was tried, by rising scale. It ends at the first scale that passes.
    fn run(
        &self,
        mut judge: impl FnMut(f64) -> Result<Score, ControlError>,
    ) -> Result<Vec<(f64, Score)>, ControlError> {
        let (mut tried, mut next) = (Vec::<(f64, Score)>::new(), Some(self.start));
        while let Some(scale) = next {
            let score = judge(scale)?;
            tried.insert(tried.partition_point(|other| other.0 < scale), (scale, score));
            let spent = tried.iter().filter(|tried| tried.1 != Score::Unstable).count();
            let is_over = matches!(score, Score::Passes | Score::Hopeless) || spent == self.steps;
            next = if is_over { None } else { self.next(&tried) };
        }
        Ok(tried)
    }

    fn next(&self, tried: &[(f64, Score)]) -> Option<f64> {
        // The search goes down from the gains that are stable, however far below its start they are.
        let stable = tried.iter().filter(|tried| tried.1 != Score::Unstable).map(|tried| tried.0);
        let anchor = stable.reduce(f64::max).map_or(self.start * 1e-3, |top| top.min(self.start));
        let is_in_reach = |scale: &f64| *scale >= anchor / STRIDE.0.powi(STRIDE.1);
        let Some(place) = best(tried.iter().map(|tried| tried.1)) else {
            // A tube can fail for gains that are too low or too high, so both ways take turns.
            let (&(lowest, _), &(top, score)) = (tried.first()?, tried.last()?);
            let lower = Some(lowest / STRIDE.0).filter(is_in_reach);
            let can_rise = score != Score::Unstable && top < self.highest;
            let higher = can_rise.then(|| (top * STRIDE.0).min(self.highest));
            return if top / self.start <= self.start / lowest {
                higher.or(lower)
            } else {
                lower.or(higher)
            };
        };
        let ((scale, score), above) = (tried[place], tried.get(place + 1));
        if let (None, Score::Misses(ratio), true) = (above, score, scale < self.highest) {
            let needed = self.precision * ratio.powf(self.power.recip());
            return Some((scale * needed.min(STRIDE.0)).min(self.highest));
        }
        let room_above = above.map_or(1.0, |above| above.0 / scale);
        let lower = place.checked_sub(1).map(|below| tried[below].0);
        let lower = lower.or(Some(scale / STRIDE.0).filter(is_in_reach));
        // Where instability ends the gains, the bound is usually still falling.
        let is_cut_off = above.is_some_and(|above| above.1 == Score::Unstable);
        let room_below = lower.map_or(1.0, |lower| scale / lower);
        if room_above > self.precision && (is_cut_off || room_above >= room_below) {
            Some(scale * room_above.sqrt())
        } else {
            (room_below > self.precision).then(|| scale / room_below.sqrt())
        }
    }
}
