//! Attempts at tasks that share a model and a reference.

use std::sync::Arc;

use formulas::Precision;
use numerics::{Interval, check};

use super::assumption::{Assumption, assumptions};
use super::banding::{Banded, Banding, Estimate, multipliers};
use super::failure::{Attempt, Failure, Halt, answered};
use super::outcome::Certificate;
use super::refusal::{Cause, Excess};
use super::support::Demands;
use crate::code::program::Program;
use crate::error::ControlError;
use crate::forecast::outcome::Forecast;
use crate::law::design::{Design, mean_slopes};
use crate::linear::outputs::Outputs;
use crate::linear::replay::Extent;
use crate::linear::resonance::Stability;
use crate::model::Model;
use crate::nearby::Nearby;
use crate::pace::Pace;
use crate::task::resolved::{Band, Task};
use crate::tube::closed_loop::ClosedLoop;
use crate::tube::lattice::Lattice;
use crate::tube::preview::Preview;

/// On a lattice, the work per slice grows as 2 to the number of states.
const MAX_STATES: f64 = 8.0;
/// A bound is seldom below the response to a steady forcing of this share of the widest band.
const STEADY_SHARE: f64 = 0.4;

/// It keeps what doesn't depend on the gains, above all the posterior at the lattice's nodes.
pub(super) struct Prover<'a> {
    pub(super) model: &'a Model,
    pub(super) preview: Preview,
    pub(super) pace: &'a Pace<'a>,
    slopes: Vec<Vec<f64>>,
    /// Where the reference leaves the data, if it does.
    gap: Option<Cause>,
    lattice: Lattice<'a>,
    estimate: Option<Estimate>,
    /// While this is set, attempts are for this code, and so must all be of its own task.
    pub(super) code: Option<Arc<Program>>,
}

impl<'a> Prover<'a> {
    pub(super) fn new(
        model: &'a Model,
        task: &Task,
        pace: &'a Pace<'a>,
    ) -> Result<Self, ControlError> {
        if model.arm().is_none() {
            check::limit("states to certify", model.states() as f64, MAX_STATES)?;
        } else if matches!(task.band, Band::Rkhs { .. }) {
            return Err(ControlError::setting(
                "bound",
                "an arm's band is under its prior: leave this out",
            ));
        }
        task.check(model)?;
        pace.advance(0.0)?;
        let sources = Nearby::all(model, task)?;
        pace.advance(0.2)?;
        let preview = Preview::new(model, task, &sources)?;
        pace.advance(0.2)?;
        Ok(Self {
            model,
            lattice: Lattice::new(model, sources, &preview),
            preview,
            pace,
            slopes: mean_slopes(model, task)?,
            gap: Demands::new(model, task)?.widest_gap(model.rows())?.map(Cause::from),
            estimate: None,
            code: None,
        })
    }

    pub(super) fn design(&self, task: &Task) -> Result<Design, ControlError> {
        Design::new(self.model, task, &self.slopes)
    }

    pub(super) fn forecast(&self, task: &Task) -> Result<Option<Forecast>, ControlError> {
        let design = self.design(task)?;
        crate::forecast::run(self.model, task, &design, &self.lattice.sources, self.pace)
    }

    /// The attempt that a certificate may rest on. It spends δ.
    pub(super) fn prove(
        &mut self,
        task: &Task,
        forecast: Option<&Forecast>,
    ) -> Result<Attempt, ControlError> {
        answered((|| {
            let closed_loop = self.robust_loop(task)?;
            let found = self.banding(&closed_loop, task).prove()?;
            self.estimate = Some(Estimate::new(&found.bands, found.kind));
            let mut certificate = certificate(&closed_loop, task, found);
            if let Some(forecast) = forecast {
                certificate.adopt(forecast, task);
            }
            Ok(within_limits(task, certificate)?)
        })())
    }

    /// An attempt that is quicker and a little wider, for searches. It spends nothing.
    pub(super) fn trial(&mut self, task: &Task) -> Result<Attempt, ControlError> {
        answered((|| {
            let closed_loop = self.robust_loop(task)?;
            Ok(within_limits(task, self.trial_on(&closed_loop, task)?)?)
        })())
    }

    /// A trial with no regard for limits or resonances.
    pub(super) fn bare_trial(&mut self, task: &Task) -> Result<Attempt, ControlError> {
        answered((|| {
            let mut closed_loop = self.stable_loop(task)?;
            closed_loop.respond(Extent::Whole, task, self.pace)?;
            self.trial_on(&closed_loop, task)
        })())
    }

    /// For each chain, the largest size of each output in a bare trial.
    pub(super) fn output_sizes(&mut self, task: &Task) -> Result<Attempt<Vec<f64>>, ControlError> {
        answered((|| {
            let mut closed_loop = self.stable_loop(task)?;
            closed_loop.respond(Extent::Whole, task, self.pace)?;
            let mut banding = self.banding(&closed_loop, task);
            // A trial is a little wide, so it may fail where the proof doesn't.
            let found = answered(banding.trial(&mut None))?.or_else(|_| banding.narrowest())?;
            Ok(found.proof.sizes)
        })())
    }

    /// With no march, about the least that the bounds could be, over the tolerances.
    pub(super) fn least_ratio(&self, task: &Task) -> Result<Attempt<f64>, ControlError> {
        answered((|| {
            let mut closed_loop = self.stable_loop(task)?;
            closed_loop.respond(Extent::Opening, task, self.pace)?;
            let ratios = task.tolerance.iter().enumerate().map(|(chain, tolerance)| {
                let bands = self.preview.points.iter().map(|point| point.chains[chain].band);
                let steady = STEADY_SHARE * bands.fold(0.0, f64::max)
                    + closed_loop.conditions.chains[chain].disturbance.bound();
                let response = &closed_loop.responses[chain];
                (response.unit[0] * steady + response.sensor[0] + response.replayed[0]) / tolerance
            });
            Ok(ratios.fold(0.0, f64::max))
        })())
    }

    /// The most that a forcing of one can ask of each chain's push. Empty if the loop is unstable.
    pub(super) fn push_gains(&self, task: &Task) -> Result<Vec<f64>, ControlError> {
        let Ok(mut closed_loop) = answered(self.stable_loop(task))? else { return Ok(Vec::new()) };
        closed_loop.respond(Extent::Whole, task, self.pace)?;
        let push = Outputs { order: self.model.order() }.push();
        Ok(closed_loop.responses.iter().map(|response| response.unit[push]).collect())
    }

    /// The highest frequency at which a mode would make the loop unstable, from `lowest` up.
    pub(super) fn highest_unstable_mode(
        &self,
        task: &Task,
        lowest: f64,
    ) -> Result<Option<f64>, ControlError> {
        let design = self.design(task)?;
        let chains = design.laws.iter().map(|law| Stability::new(law, design.clock));
        Ok(chains.filter_map(|chain| chain.unstable_modes(lowest).next_back()).reduce(f64::max))
    }

    fn trial_on(&mut self, closed_loop: &ClosedLoop, task: &Task) -> Result<Certificate, Halt> {
        let mut estimate = self.estimate.take();
        let found = self.banding(closed_loop, task).trial(&mut estimate);
        self.estimate = estimate;
        Ok(certificate(closed_loop, task, found?))
    }

    fn banding<'s>(&'s mut self, closed_loop: &'s ClosedLoop, task: &'s Task) -> Banding<'s, 'a> {
        Banding {
            closed_loop,
            task,
            lattice: &mut self.lattice,
            preview: &self.preview,
            pace: self.pace,
        }
    }

    /// The task's loop, if its reference will do and it is stable on the model.
    fn stable_loop(&self, task: &Task) -> Result<ClosedLoop<'a>, Halt> {
        let design = self.design(task)?;
        let mut closed_loop = ClosedLoop::new(self.model, task, design, self.preview.pace)?;
        closed_loop.code.clone_from(&self.code);
        if let Some((chain, time)) = closed_loop.timeline.roughness() {
            return Err(Failure::Reference(Cause::RoughReference { chain, time }).into());
        }
        let evidence = self.model.evidence();
        let trusts_residuals = task.disturbance.is_empty() && !evidence.prior_given;
        if let Some(chain) = evidence.input_path.incomplete_chain().filter(|_| trusts_residuals) {
            return Err(Failure::Reference(Cause::MissingState { chain }).into());
        }
        if let Some(gap) = self.gap.as_ref().filter(|_| !task.extrapolate) {
            return Err(Failure::Reference(gap.clone()).into());
        }
        let Design { laws, clock, .. } = &closed_loop.design;
        if clock.is_some() && !laws.iter().all(|law| Stability::new(law, *clock).is_stable()) {
            return Err(Failure::Unstable(Cause::Sampling {
                given: task.sampling,
                is_unstable: true,
            })
            .into());
        }
        Ok(closed_loop)
    }

    /// The same with its responses, if no resonance that the plant may have makes it unstable.
    fn robust_loop(&self, task: &Task) -> Result<ClosedLoop<'a>, Halt> {
        let mut closed_loop = self.stable_loop(task)?;
        if let Some(rigid_below) = closed_loop.conditions.rigid_below {
            for (chain, law) in closed_loop.design.laws.iter().enumerate() {
                self.pace.advance(0.1)?;
                let stability = Stability::new(law, closed_loop.design.clock);
                let Some(hertz) = stability.unstable_modes(rigid_below).next() else { continue };
                let seen_hz =
                    self.model.evidence().resonance.as_ref().and_then(|found| found.seen_hz);
                return Err(Failure::Unstable(Cause::Resonance {
                    chain,
                    hertz,
                    rigid_below,
                    seen_hz,
                })
                .into());
            }
        }
        closed_loop.respond(Extent::Whole, task, self.pace)?;
        Ok(closed_loop)
    }
}

fn certificate(closed_loop: &ClosedLoop, task: &Task, found: Banded) -> Certificate {
    let (ClosedLoop { model, conditions, responses, .. }, Banded { mut proof, bands, kind }) =
        (closed_loop, found);
    let largest = |values: &[f64], width: usize| -> Vec<f64> {
        (0..width)
            .map(|i| values.iter().skip(i).step_by(width).copied().fold(0.0, f64::max))
            .collect()
    };
    proof.commands.resize(model.chains(), Interval::ZERO);
    for ranges in [&mut proof.tube.inputs, &mut proof.commands] {
        for (range, &origin) in
            ranges.iter_mut().zip(model.evidence().input_path.origins.iter().cycle())
        {
            // The exported code rounds the sum, at worst to single precision.
            let rounding =
                if closed_loop.code.is_some() { 2.0 * f64::from(f32::EPSILON) } else { 0.0 };
            *range = (*range + Interval::point(origin)).widened(rounding * origin.abs());
        }
    }
    let inputs: Vec<f64> = proof.tube.inputs.iter().map(|range| range.magnitude()).collect();
    let error = largest(&proof.tube.errors, model.states());
    let positions = proof.budgets.iter().zip(error.iter().step_by(model.order()));
    let acting = conditions.chains.iter().zip(responses);
    let mut assumptions = assumptions(model, task, conditions, kind);
    assumptions.extend(closed_loop.code.as_ref().map(|code| {
        let (push, errors) = (Outputs { order: model.order() }.push(), proof.code_errors.iter());
        let errors = errors.zip(responses).map(|(error, response)| error + response.rounding[push]);
        Assumption::Code {
            is_double: code.precision == Precision::Double,
            errors: errors.collect(),
        }
    }));
    Certificate {
        causes: positions.map(|(budget, &bound)| budget.scaled_to(bound)).collect(),
        error,
        filtered_error: largest(&proof.tube.filtered_errors, model.chains()),
        max_input: largest(&inputs, model.chains()),
        input_range: proof.commands,
        tube: proof.tube,
        disturbance: acting
            .map(|(on, response)| on.disturbance.bound() + response.covered_by_replay())
            .collect(),
        band: kind,
        multipliers: (closed_loop.spans.as_ref())
            .map_or_else(|| multipliers(&bands), |spans| vec![spans.band.central; model.chains()]),
        assumptions,
        forecast: Forecast::default(),
    }
}

impl Certificate {
    /// The forecast's worst run lies beyond the 99% point, so by chance it can pass a bound that is
    /// tight and true. That state's bound is then widened to it, unless δ asks for less than 99%.
    pub(super) fn adopt(&mut self, forecast: &Forecast, task: &Task) {
        self.forecast = forecast.clone();
        let (states, order) = (self.error.len(), self.error.len() / self.causes.len());
        for (state, &worst) in forecast.error.iter().enumerate() {
            if task.delta <= Task::DELTA && worst > self.error[state] && forecast.diverged == 0.0 {
                let factor = worst / self.error[state];
                self.tube
                    .errors
                    .iter_mut()
                    .skip(state)
                    .step_by(states)
                    .for_each(|bound| *bound *= factor);
                self.error[state] = worst.max(self.error[state] * factor);
                self.causes[state / order] =
                    self.causes[state / order].scaled_to(self.error[state / order * order]);
            }
        }
    }
}

fn within_limits(task: &Task, certificate: Certificate) -> Attempt {
    let mut inputs = certificate.input_range.iter().zip(&task.input_limit).enumerate();
    let input = inputs.find(|(_, (range, limit))| !limit.admits(**range)).map(
        |(input, (range, &limit))| {
            let is_low = limit.share(range.lo()) > limit.share(range.hi());
            Excess::Input { input, bound: if is_low { range.lo() } else { range.hi() }, limit }
        },
    );
    let order = certificate.error.len() / certificate.max_input.len();
    let mut positions = certificate.error.iter().step_by(order).zip(&task.tolerance).enumerate();
    let tolerance = positions
        .find(|(_, (bound, limit))| bound > limit)
        .map(|(chain, (&bound, &limit))| Excess::Tolerance { chain, bound, limit });
    match input.or(tolerance) {
        Some(excess) => Err(Failure::Excess(excess, Box::new(certificate))),
        None => Ok(certificate),
    }
}
