//! Changes that a refused task is proven with. Each is tried before it is offered.

use super::diagnosis::MOST_TRIAL_SAMPLES;
use super::failure::Failure;
use super::outcome::Certificate;
use super::prover::Prover;
use super::refusal::{Cause, Change, Remedy};
use super::search::{Family, Goal};
use crate::digits::rounded;
use crate::error::ControlError;
use crate::sampling::Sampling;
use crate::task::conditions::Conditions;
use crate::task::limit::InputLimit;
use crate::task::resolved::Task;

/// How many times smaller the culprit is made, mildest first.
const EASINGS: [f64; 5] = [2.0, 5.0, 10.0, 30.0, 100.0];
/// A value that is offered is this far beyond what was needed, so that rounding can't undo it.
const SPARE: f64 = 1.05;
/// As good as no resonance.
const RIGID: f64 = 1e15;

impl Prover<'_> {
    /// A remedy for `cause`. The gains stay the task's, unless there is a `family` to search.
    pub(super) fn remedy(
        &mut self,
        task: &Task,
        cause: &Cause,
        family: Option<&Family>,
    ) -> Result<Option<Remedy>, ControlError> {
        let rigid_below = Conditions::new(self.model, task)?.rigid_below;
        for mut changes in self.easings(task, cause)? {
            let mut eased = self.offer(changes.clone(), None).applied_to(task);
            // Any easing may call for gains that need a stiffer machine, which is then said too.
            eased.rigid_below = rigid_below.map(|_| RIGID);
            if *cause == Cause::InputLimit {
                eased.input_limit.clear();
            }
            let Some((found, bounds)) = self.first_pass(&eased, family)? else { continue };
            if *cause == Cause::InputLimit {
                changes.push(Change::InputLimit(wide_enough(&task.input_limit, &bounds)));
            }
            let unstable = rigid_below.map(|lowest| self.highest_unstable_mode(&found, lowest));
            changes.extend(
                unstable
                    .transpose()?
                    .flatten()
                    .map(|hertz| Change::RigidBelow(rounded(SPARE * hertz))),
            );
            let seen = self.model.evidence().resonance.as_ref().and_then(|found| found.seen_hz);
            let is_refuted = |change: &Change| matches!(change, Change::RigidBelow(hertz) if seen.is_some_and(|seen| *hertz >= seen));
            if !changes.iter().any(is_refuted) {
                return Ok(Some(self.offer(changes, family.map(|_| &found))));
            }
        }
        Ok(None)
    }

    /// These changes, with the gains of the task that they were proven `with`, if those are new.
    pub(super) fn offer(&self, changes: Vec<Change>, with: Option<&Task>) -> Remedy {
        Remedy {
            changes,
            gains: with.map_or(Vec::new(), |task| task.tracking.gains.clone()),
            observer: with.and_then(|task| task.observers(self.model)).unwrap_or_default(),
            order: self.model.order(),
        }
    }

    fn first_pass(
        &mut self,
        task: &Task,
        family: Option<&Family>,
    ) -> Result<Option<(Task, Certificate)>, ControlError> {
        let Some(family) = family else {
            let is_in_vain =
                matches!(self.least_ratio(task)?, Ok(1.0..) | Err(Failure::Unstable(_)));
            let found = if is_in_vain { None } else { self.trial(task)?.ok() };
            return Ok(found.map(|bounds| (task.clone(), bounds)));
        };
        let trials = self.explore(task, family, Goal::Pass)?;
        Ok(trials.passing().map(|(scale, bounds)| (family.at(task, scale), bounds.clone())))
    }

    /// The lists of changes to try, mildest first.
    fn easings(&self, task: &Task, cause: &Cause) -> Result<Vec<Vec<Change>>, ControlError> {
        let shrunk = |sizes: &[f64], change: fn(Vec<f64>) -> Change| {
            let by = |factor: f64| {
                vec![change(sizes.iter().map(|size| rounded(size / factor)).collect())]
            };
            EASINGS.into_iter().filter(|_| !sizes.is_empty()).map(by).collect()
        };
        Ok(match cause {
            Cause::Sampling { .. } => {
                let faster = EASINGS.into_iter().filter_map(|factor| faster(task, factor));
                faster.map(|sampling| vec![Change::Sampling(sampling)]).collect()
            }
            Cause::Resonance { seen_hz: None, .. } | Cause::InputLimit => vec![Vec::new()],
            Cause::OutsideData { .. } => vec![vec![Change::Extrapolate]],
            // What the log shows of the disturbance isn't the user's to wish away.
            Cause::Disturbance => shrunk(&task.disturbance, Change::Disturbance),
            Cause::InitialError => shrunk(&task.initial_error, Change::InitialError),
            Cause::StateError => shrunk(&task.state_error, Change::StateError),
            Cause::SensorError => {
                let chains = Conditions::new(self.model, task)?.chains;
                let sizes: Vec<f64> = chains.iter().map(|chain| chain.misreading[0]).collect();
                shrunk(&sizes, Change::SensorError)
            }
            _ => Vec::new(),
        })
    }
}

impl Remedy {
    /// The task that was proven: the refused one with these changes and gains.
    pub fn applied_to(&self, task: &Task) -> Task {
        let mut task = task.clone();
        for change in self.changes.iter().cloned() {
            match change {
                Change::Sampling(sampling) => task.sampling = sampling,
                Change::RigidBelow(hertz) => task.rigid_below = Some(hertz),
                Change::InputLimit(limits) => task.input_limit = limits,
                Change::Disturbance(sizes) => task.disturbance = sizes,
                Change::InitialError(sizes) => task.initial_error = sizes,
                Change::SensorError(sizes) => task.sensor_error = sizes,
                Change::StateError(sizes) => task.state_error = sizes,
                Change::Extrapolate => task.extrapolate = true,
            }
        }
        if !self.gains.is_empty() {
            (task.tracking.gains, task.observer) = (self.gains.clone(), self.observer.clone());
        }
        task
    }
}

/// A sampling whose lag is `factor` times shorter. Of the period and the delay, one that is short
/// enough already stays as it is.
fn faster(task: &Task, factor: f64) -> Option<Sampling> {
    let Sampling::Sampled { rate, delay } = task.sampling else { return None };
    let lag = task.sampling.lag() / factor;
    let shorter = (lag - rate.recip().min(0.5 * lag)).min(delay);
    let needed = (lag - shorter).recip();
    let decade = 10f64.powf(needed.log10().floor());
    let round = [1.0, 2.0, 5.0, 10.0].map(|digit| rounded(digit * decade));
    let round = round.into_iter().find(|&round| round * SPARE >= needed)?;
    let rate = if needed <= rate * SPARE { rate } else { round };
    let delay = if shorter < delay { rounded(shorter) } else { delay };
    (rate * task.duration <= MOST_TRIAL_SAMPLES).then_some(Sampling::Sampled { rate, delay })
}

/// The limits, moved out as far as the bounds need. Symmetric ones stay so.
fn wide_enough(limits: &[InputLimit], bounds: &Certificate) -> Vec<InputLimit> {
    let widen = |(limit, range): (&InputLimit, &numerics::Interval)| {
        let range = range.widened((SPARE - 1.0) * range.magnitude());
        let (low, high) = (limit.low.min(rounded(range.lo())), limit.high.max(rounded(range.hi())));
        if limit.low == -limit.high { high.max(-low).into() } else { InputLimit { low, high } }
    };
    limits.iter().zip(&bounds.input_range).map(widen).collect()
}
