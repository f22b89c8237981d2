//! The lowest gains that certify a tolerance.

use numerics::{Progress, check};

use super::failure::{Attempt, Failure};
use super::prover::Prover;
use super::refusal::Outcome;
use super::search::{Family, Goal, Trials, tolerance_ratio};
use crate::error::ControlError;
use crate::model::Model;
use crate::pace::Pace;
use crate::task::resolved::{Band, OBSERVER_RATIO, Task};
use crate::task::settings::{TaskSettings, per_chain};
use crate::task::tracking::Gains;

/// The observer's rates that are tried, over the gain: the default, one that passes less of the
/// sensor's error and excites modes less, and one that sees a disturbance sooner.
const OBSERVER_RATIOS: [f64; 3] = [OBSERVER_RATIO, 0.5 * OBSERVER_RATIO, 2.0 * OBSERVER_RATIO];
/// The search ends when the gains are known to this ratio.
const PRECISION: f64 = 1.02;
/// The most steps down from the first gains that pass, and the longest such step.
const DESCENT: (usize, f64) = (24, 3.0);
/// A search takes about twice this many passes over its task.
const HALFWAY: f64 = 10.0;

/// What [`tune`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// The task with the lowest gains that certify it, and their observer. If there are none, it has
    /// those that came closest.
    pub task: Task,
    /// The answer for that task. A refusal's cause is what keeps other gains from doing better.
    pub outcome: Outcome,
}

/// Searches for the lowest gains, to three digits, with which `task` is certified. The task's own gains are ignored.
///
/// The position error is about d/(k<sub>c</sub> λⁿ⁻¹), and what sampling can carry is set by
/// k<sub>c</sub> + (n − 1)λ. For a given product that sum is least at λ = k<sub>c</sub>, so the
/// search keeps them equal, unless `lambdas` fixes λ for each chain. The chains' gains rise
/// together, in the ratio that their tolerances ask for. Unless the task fixes the observer, that is
/// tried at 3, 1.5 and 6 times the gain, in this order.
///
/// δ is spent once: the search uses an estimate of the band, and only its result is proven.
pub fn tune(
    model: &Model,
    task: &Task,
    lambdas: Option<&[f64]>,
    progress: Progress,
) -> Result<Tuning, ControlError> {
    for (name, values) in [("tolerance", Some(&task.tolerance[..])), ("lambda", lambdas)] {
        let Some(values) = values else { continue };
        check::count(name, model.chains(), values.len())
            .and_then(|()| values.iter().try_for_each(|&value| check::positive(name, value)))
            .map_err(ControlError::of_setting)?;
    }
    let mut task = task.clone();
    task.tracking.gains = vec![Gains { gain: 1.0, lambda: 1.0 }; model.chains()];
    let pace = Pace::new(progress, HALFWAY);
    let mut prover = Prover::new(model, &task, &pace)?;
    let families = prover.families(&task, lambdas);
    let tuning = prover.search(&task, &families)?;
    match tuning {
        Found::Tuned(tuning) => Ok(tuning),
        // The calibration came out wider than its estimate. The union band needs no second one.
        Found::Overtaken(first) if task.band == Band::Calibrated => {
            task.band = Band::Union;
            Ok(match Prover::new(model, &task, &pace)?.search(&task, &families)? {
                Found::Tuned(second) if second.outcome.is_ok() => second,
                _ => first,
            })
        }
        Found::Overtaken(tuning) => Ok(tuning),
    }
}

impl TaskSettings {
    /// [`tune`] for these settings. Their `gain` is ignored, and their `lambda` is kept if it is given.
    pub fn tune(&self, model: &Model, progress: Progress) -> Result<Tuning, ControlError> {
        if self.tolerance.is_empty() {
            return Err(ControlError::setting("tolerance", "give the position error to tune for"));
        }
        let lambdas = per_chain("lambda", &self.lambda, model.chains())?;
        let task = Self { gain: vec![1.0], lambda: vec![1.0], ..self.clone() }.task(model)?;
        tune(model, &task, (!lambdas.is_empty()).then_some(&lambdas[..]), progress)
    }
}

enum Found {
    Tuned(Tuning),
    /// The gains passed their trial, but not the proof.
    Overtaken(Tuning),
}

impl Prover<'_> {
    /// One family for each observer to try, with gains that roughly meet the tolerance at a scale of one.
    fn families(&self, task: &Task, lambdas: Option<&[f64]>) -> Vec<Family> {
        let order = self.model.order() as f64;
        let rough =
            self.preview.forcing.iter().zip(&task.tolerance).enumerate().map(|(chain, (d, e))| {
                let lambda = lambdas.map_or((d / e).powf(order.recip()), |lambdas| lambdas[chain]);
                // A loop that can't settle within the task does nothing for it.
                let gain = (d / e / lambda.powf(order - 1.0)).max(task.duration.recip());
                Gains { gain, lambda: if lambdas.is_some() { lambda } else { gain } }
            });
        let family =
            Family { gains: rough.collect(), is_lambda_fixed: lambdas.is_some(), observers: None };
        if !task.observer.is_empty() || task.observers(self.model).is_none() {
            return vec![family];
        }
        let with_observer = |ratio: f64| Family {
            observers: Some(family.gains.iter().map(|gains| ratio * gains.gain).collect()),
            ..family.clone()
        };
        OBSERVER_RATIOS.map(with_observer).into()
    }

    fn search(&mut self, task: &Task, families: &[Family]) -> Result<Found, ControlError> {
        let mut missed = Vec::new();
        for (family, goal) in families.iter().zip([Goal::Closest, Goal::Pass, Goal::Pass]) {
            let trials = self.explore(task, family, goal)?;
            if trials.passing().is_some() {
                let task = family.at(task, self.descend(task, family, &trials)?);
                let outcome = self.answer(&task)?;
                let wrap = if outcome.is_ok() { Found::Tuned } else { Found::Overtaken };
                return Ok(wrap(Tuning { task, outcome }));
            }
            missed.push((family, trials));
        }
        // The first family's search is the thorough one, so it speaks for all.
        let (family, trials) = &missed[0];
        let scale = match trials.best(task) {
            Some(best) => trials.all[best].0,
            None => self.scale_by_forecast(task, family, trials)?,
        };
        let closest = family.at(task, scale);
        let mut outcome = self.answer(&closest)?;
        if let Err(refusal) = &mut outcome {
            if !refusal.cause.is_of_reference() {
                refusal.cause = self.limit_on_gains(task, family, trials)?;
                refusal.gains_limited_by = Some(Box::new(refusal.cause.clone()));
            }
            refusal.remedies.extend(self.remedy(task, &refusal.cause, Some(family))?);
        }
        Ok(Found::Tuned(Tuning { task: closest, outcome }))
    }

    /// Where no gains have a bound: the lowest that were tried whose forecast is well within the
    /// tolerance, or else those at which it stops improving.
    fn scale_by_forecast(
        &self,
        task: &Task,
        family: &Family,
        trials: &Trials,
    ) -> Result<f64, ControlError> {
        /// A proof needs about this much room above the forecast.
        const WELL_WITHIN: f64 = 0.5;
        // Gains at which any run diverges count as the worst.
        let ratio_at = |scale: f64| {
            let forecast = self.forecast(&family.at(task, scale))?;
            let sound = forecast.filter(|forecast| forecast.diverged == 0.0);
            Ok::<_, ControlError>(sound.map_or(f64::INFINITY, |forecast| {
                let errors = forecast.error.iter().step_by(self.model.order());
                errors.zip(&task.tolerance).map(|(error, most)| error / most).fold(0.0, f64::max)
            }))
        };
        let mut best = (trials.promising, f64::INFINITY);
        let is_open = |(scale, attempt): &&(f64, Attempt)| {
            *scale >= trials.promising && matches!(attempt, Err(Failure::NoTube { .. }))
        };
        for &(scale, _) in trials.all.iter().filter(is_open) {
            let ratio = ratio_at(scale)?;
            if ratio >= best.1 {
                // The trials are a stride apart, so the best gains may lie between these two.
                let between = (best.0 * scale).sqrt();
                let is_better = best.1.is_finite() && ratio_at(between)? < best.1;
                return Ok(if is_better { between } else { best.0 });
            }
            best = (scale, ratio);
            if ratio <= WELL_WITHIN {
                break;
            }
        }
        Ok(best.0)
    }

    /// From gains that pass, down to the lowest that do.
    fn descend(
        &mut self,
        task: &Task,
        family: &Family,
        trials: &Trials,
    ) -> Result<f64, ControlError> {
        let Some((mut passing, bounds)) = trials.passing() else { return Ok(trials.promising) };
        let mut ratio = tolerance_ratio(task, bounds);
        let mut failing = trials.all.iter().map(|trial| trial.0).rfind(|&scale| scale < passing);
        for _ in 0..DESCENT.0 {
            // The bound falls no faster than a power of the gains, so this step seldom overshoots.
            let step = ratio.powf(-family.power(self.model).recip()).clamp(PRECISION, DESCENT.1);
            let scale = match failing {
                Some(failing) if passing / failing <= PRECISION * (1.0 + 1e-9) => break,
                Some(failing) => (passing / step).max((passing * failing).sqrt()),
                None => passing / step,
            };
            match self.trial(&family.at(task, scale))? {
                Ok(bounds) => (passing, ratio) = (scale, tolerance_ratio(task, &bounds)),
                Err(_) => failing = Some(scale),
            }
        }
        Ok(passing)
    }
}
