//! The controller that a certificate speaks of.

use std::borrow::Borrow;

use numerics::{check, dot, small};
use rigid_body::Dynamics;

use super::chain::{ChainLaw, Memory};
use super::clock::Clock;
use super::design::{Design, mean_slopes};
use super::lanes::Lanes;
use super::monitor::{Flags, Monitor};
use crate::error::ControlError;
use crate::model::{Friction, Model};
use crate::sampling::Sampling;
use crate::task::limit::InputLimit;
use crate::task::resolved::Task;
use crate::task::tracking::Tracking;

/// Feedback linearisation on a learned model: u = μ<sub>G</sub>(x̂)⁻¹ (x<sub>d</sub>⁽ⁿ⁾ + v −
/// μ<sub>f</sub>(x̂)). μ<sub>G</sub> may have either sign. No call allocates.
///
/// **From positions**, call [`step`](Self::step) once a sample. An observer estimates each chain's
/// error e = x − x<sub>d</sub> and predicts it across the delay, v is feedback on that prediction,
/// and x̂ is the state predicted for the middle of the hold. Friction takes the sign of the
/// reference's speed, so that it doesn't chatter. A monitor raises [`Flags`] at each step.
///
/// **On the full state**, call [`input`](Self::input). x̂ is the state given, and v = −k<sub>c</sub>
/// r − λᵀe₂:ₙ for each chain. Source: Lederer, Capone, Umlauft and Hirche (2020), equations (41)
/// and (42).
///
/// For an [arm](Model::arm) that is computed torque: u = M(q̂) (x<sub>d</sub>⁽ⁿ⁾ + v) + h(x̂).
///
/// `M` is a [`Model`], a reference to one, or an `Arc` of one. An angle is fed back unwrapped, like
/// its reference.
#[derive(Clone, Debug)]
pub struct Controller<M> {
    model: M,
    tracking: Tracking,
    /// For each chain, the law and what it remembers.
    chains: Vec<(ChainLaw, Memory<1>)>,
    stepping: Option<Stepping>,
    /// For each chain, z and then W.
    decisions: Vec<Lanes<1>>,
    inversion: Inversion,
}

/// What only the law from positions needs.
#[derive(Clone, Debug)]
struct Stepping {
    design: Design,
    clock: Clock,
    sampling: Sampling,
    limits: Vec<InputLimit>,
    frictions: Vec<Vec<Friction>>,
    /// The memories before the first sample.
    fresh: Vec<Memory<1>>,
    samples: usize,
    monitor: Monitor,
    is_certified: bool,
    /// Those of the last step.
    flags: Flags,
}

impl Stepping {
    /// The time of the next sample.
    fn now(&self) -> f64 {
        self.samples as f64 * self.clock.period
    }
}

/// Room to solve μ_G(x̂) u = ν − μ_f(x̂).
#[derive(Clone, Debug)]
struct Inversion {
    desired: Vec<f64>,
    state: Vec<f64>,
    /// For each chain, μ_f and its row of μ_G.
    means: Vec<f64>,
    gain_matrix: Vec<f64>,
    input: Vec<f64>,
    /// For an arm, which is inverted by computing its torques.
    dynamics: Option<Dynamics<f64>>,
}

impl<M: Borrow<Model>> Controller<M> {
    /// The controller for which [`certify`](crate::certify) proves this task. Its monitor has no tube
    /// to watch: [`certified`](Self::certified) gives it one.
    pub fn for_task(model: M, task: &Task) -> Result<Self, ControlError> {
        task.check(model.borrow())?;
        let mut controller = Self::new(model, task.tracking.clone())?;
        let model = controller.model();
        if task.observers(model).is_some() {
            let design = Design::new(model, task, &mean_slopes(model, task)?)?;
            let cold = design.laws.iter().zip(&design.cold_pushes);
            let fresh: Vec<_> = cold.map(|(law, pushes)| law.memory(pushes)).collect();
            let (limits, frictions) = (task.input_limit.clone(), model.frictions());
            let clock = design.clock.ok_or(ControlError::TakesState)?;
            let monitor = Monitor::new(model, clock.samples(task.duration));
            controller.chains = design.laws.iter().cloned().zip(fresh.clone()).collect();
            controller.stepping = Some(Stepping {
                design,
                clock,
                sampling: task.sampling,
                limits,
                frictions,
                fresh,
                samples: 0,
                monitor,
                is_certified: false,
                flags: Flags::NONE,
            });
        }
        Ok(controller)
    }

    /// The law on the full state, which makes `model` follow `tracking`.
    ///
    /// A raw log's model is certified by default for the law from positions, which only
    /// [`for_task`](Self::for_task) gives.
    pub fn new(model: M, tracking: Tracking) -> Result<Self, ControlError> {
        let plant: &Model = model.borrow();
        tracking.check(plant).map_err(ControlError::of_setting)?;
        let (chains, order, origin) = (plant.chains(), plant.order(), vec![0.0; plant.states()]);
        let mut means = vec![0.0; chains * (chains + 1)];
        // A posterior solves for its weights on first use, which must not happen inside the loop.
        for posterior in plant.posteriors() {
            posterior.means(&origin, &mut means[..=chains])?;
        }
        let laws = tracking.gains.iter().map(|&gains| {
            let law = ChainLaw::on_full_state(vec![0.0; order], gains);
            let memory = law.memory(&[]);
            (law, memory)
        });
        Ok(Self {
            chains: laws.collect(),
            stepping: None,
            decisions: vec![Lanes::ZERO; chains * (order + 1)],
            inversion: Inversion {
                desired: origin.clone(),
                state: origin,
                means,
                gain_matrix: vec![0.0; chains * chains],
                input: vec![0.0; chains],
                dynamics: plant.arm().map(|arm| arm.mean().dynamics()),
            },
            model,
            tracking,
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.model.borrow()
    }

    /// The references and gains.
    pub fn tracking(&self) -> &Tracking {
        &self.tracking
    }

    /// The rate and the delay that the law from positions was built for. `None` on the full state.
    pub fn sampling(&self) -> Option<Sampling> {
        self.stepping.as_ref().map(|stepping| stepping.sampling)
    }

    /// The law on the full state: the inputs for state `x`, at `t` seconds into the task.
    pub fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        if self.stepping.is_some() {
            return Err(ControlError::TakesPositions);
        }
        check::count("states", self.model().states(), x.len())?;
        check::table("x", x, x.len())?;
        self.decide(t, x)?;
        // The state itself, free of the rounding in its error.
        self.invert(t, Some(x), false)?;
        Ok(&self.inversion.input)
    }

    /// The law from positions: the inputs to send now, given each chain's measured position, and
    /// what the monitor finds wrong.
    ///
    /// Call it once a sample, first at t = 0. The inputs are always finite, and within the task's
    /// limits. Past the end of a reference's points, its last position is held. The only errors are
    /// the wrong number of positions, and a law that works on the full state.
    pub fn monitored_step(&mut self, positions: &[f64]) -> Result<(&[f64], Flags), ControlError> {
        let stepping = self.stepping.as_ref().ok_or(ControlError::TakesState)?;
        check::count("positions", self.chains.len(), positions.len())?;
        let (sample, now) = (stepping.samples, stepping.now());
        let instant = stepping.design.instant(sample + 1 + stepping.clock.queued);
        let (is_resting, mut flags) = (self.has_ended(now), Flags::NONE);
        let decisions = self.decisions.chunks_exact_mut(self.model.borrow().order() + 1);
        for (chain, ((law, memory), decision)) in self.chains.iter_mut().zip(decisions).enumerate()
        {
            let desired = self.tracking.derivatives(chain, 0, now.min(self.tracking.end()))[0];
            let error = positions[chain] - desired;
            flags |= stepping.monitor.of_error(chain, sample, error);
            // With no measurement, the observer sees what it expects.
            let seen = if error.is_finite() { Lanes([error]) } else { memory.known[0] };
            law.decide(memory, &[seen], decision);
        }
        let has_inputs = self.invert(instant, None, is_resting).is_ok();
        flags |= self.send(has_inputs);
        if let Some(stepping) = &mut self.stepping {
            flags |= stepping.monitor.of_state(&self.inversion.state);
            (stepping.samples, stepping.flags) = (sample + 1, flags);
        }
        Ok((&self.inversion.input, flags))
    }

    /// [`monitored_step`](Self::monitored_step) for a caller who may not look at the
    /// [`flags`](Self::flags). So it is an error if a position isn't finite, if the law has no finite
    /// value, or if the reference's points have ended in motion. After an error, stop the machine and
    /// [`reset`](Self::reset).
    pub fn step(&mut self, positions: &[f64]) -> Result<&[f64], ControlError> {
        let stepping = self.stepping.as_mut().ok_or(ControlError::TakesState)?;
        check::count("positions", self.chains.len(), positions.len())?;
        check::table("positions", positions, positions.len())
            .inspect_err(|_| stepping.flags = Flags::NOT_FINITE)?;
        let time = stepping.now();
        let (_, flags) = self.monitored_step(positions)?;
        if flags.contains(Flags::NOT_FINITE) || self.has_ended(time) {
            return Err(ControlError::NoInput { time });
        }
        Ok(&self.inversion.input)
    }

    /// What the monitor found at the last step. The law on the full state has no steps, and no flags.
    pub fn flags(&self) -> Flags {
        self.stepping.as_ref().map_or(Flags::NONE, |stepping| stepping.flags)
    }

    /// Whether the monitor watches a certificate's tube. If not, it never raises [`Flags::OUTSIDE_TUBE`].
    pub fn is_certified(&self) -> bool {
        self.stepping.as_ref().is_some_and(|stepping| stepping.is_certified)
    }

    /// Starts the task again, so that the next [`step`](Self::step) is at t = 0.
    pub fn reset(&mut self) {
        let Some(stepping) = &mut self.stepping else { return };
        (stepping.samples, stepping.flags) = (0, Flags::NONE);
        for ((_, memory), fresh) in self.chains.iter_mut().zip(&stepping.fresh) {
            memory.restore(fresh);
        }
    }

    /// Gives the law from positions the monitor of a certificate.
    pub(crate) fn watch(
        &mut self,
        monitor: impl FnOnce(&Model, Clock) -> Result<Monitor, ControlError>,
    ) -> Result<(), ControlError> {
        let stepping = self.stepping.as_mut().ok_or(ControlError::TakesState)?;
        stepping.monitor = monitor(self.model.borrow(), stepping.clock)?;
        stepping.is_certified = true;
        Ok(())
    }

    /// Whether the reference's points end before `t`, by more than rounding.
    fn has_ended(&self, t: f64) -> bool {
        t > self.tracking.end() * (1.0 + 1e-9)
    }

    /// Runs the linear part on a measurement of the full state.
    fn decide(&mut self, t: f64, measured: &[f64]) -> Result<(), ControlError> {
        let order = self.model.borrow().order();
        let decisions = self.decisions.chunks_exact_mut(order + 1);
        for (chain, ((law, memory), decision)) in self.chains.iter_mut().zip(decisions).enumerate()
        {
            let desired = self.tracking.derivatives(chain, order - 1, t);
            if !desired.iter().all(|value| value.is_finite()) {
                return Err(ControlError::NoInput { time: t });
            }
            let mut errors = desired.map(|desired| Lanes([-desired]));
            errors
                .iter_mut()
                .zip(&measured[chain * order..][..order])
                .for_each(|(e, x)| e.0[0] += x);
            law.decide(memory, &errors, decision);
        }
        Ok(())
    }

    /// Finds the inputs that deliver the pushes, at the given state or else the predicted one.
    fn invert(
        &mut self,
        t: f64,
        given: Option<&[f64]>,
        is_resting: bool,
    ) -> Result<(), ControlError> {
        let model: &Model = self.model.borrow();
        let (chains, order) = (model.chains(), model.order());
        let Inversion { desired, state, means, gain_matrix, input, dynamics } = &mut self.inversion;
        for (chain, decision) in self.decisions.chunks_exact(order + 1).enumerate() {
            let reference = self.tracking.derivatives(chain, if is_resting { 0 } else { order }, t);
            let linear = Lanes::combination(&self.chains[chain].0.slope, decision);
            input[chain] = reference[order] + decision[order].0[0] + linear.0[0];
            for (index, (reference, error)) in reference.iter().zip(&decision[..order]).enumerate()
            {
                desired[chain * order + index] = *reference;
                state[chain * order + index] = reference + error.0[0];
            }
        }
        let state = given.unwrap_or(state);
        check::table("x", state, state.len()).map_err(|_| ControlError::NoInput { time: t })?;
        if let Some((arm, dynamics)) = model.arm().zip(dynamics.as_mut()) {
            let friction_state = if self.stepping.is_some() { &desired[..] } else { state };
            means[..chains].copy_from_slice(input);
            arm.mean().torques(dynamics, [state, friction_state], &means[..chains], input);
            return check::table("u", input, chains)
                .map(drop)
                .map_err(|_| ControlError::NoInput { time: t });
        }
        for (chain, means) in means.chunks_exact_mut(chains + 1).enumerate() {
            model.posteriors()[chain].means(state, means)?;
            for friction in self.stepping.iter().flat_map(|stepping| &stepping.frictions[chain]) {
                means[friction.component] += friction.at(desired) - friction.at(state);
            }
            input[chain] -= means[0];
            gain_matrix[chain * chains..][..chains].copy_from_slice(&means[1..]);
        }
        small::solve(chains, gain_matrix, input);
        model.add_origins(input);
        if input.iter().all(|u| u.is_finite()) {
            Ok(())
        } else {
            Err(ControlError::NoInput { time: t })
        }
    }

    /// Clips the inputs, and tells the observers the pushes that they really give. Where the law has
    /// no inputs they are at their origins, and the observers start afresh.
    fn send(&mut self, has_inputs: bool) -> Flags {
        let Some(stepping) = &self.stepping else { return Flags::NONE };
        let (Inversion { state, means, gain_matrix, input, dynamics, .. }, chains) =
            (&mut self.inversion, self.chains.len());
        if !has_inputs {
            input.fill(0.0);
            self.model.borrow().add_origins(input);
        }
        // The solved matrix is spent, so it has room for what the clipping changes.
        let change = &mut gain_matrix[..chains];
        change.fill(0.0);
        for ((change, input), limit) in change.iter_mut().zip(input).zip(&stepping.limits) {
            *change = limit.clip(*input) - *input;
            *input = limit.clip(*input);
        }
        if !has_inputs {
            self.chains.iter_mut().for_each(|(_, memory)| memory.known.fill(Lanes::ZERO));
            return Flags::NOT_FINITE;
        }
        let is_clipped = change.iter().any(|&change| change != 0.0);
        let arm = self.model.borrow().arm().zip(dynamics.as_mut());
        let is_arm = arm.is_some();
        if let Some((arm, dynamics)) = arm.filter(|_| is_clipped) {
            arm.mean().divide_by_mass(dynamics, state, change);
        }
        let pushes =
            self.decisions.chunks_exact(self.decisions.len() / chains).flat_map(<[_]>::last);
        for (chain, ((law, memory), push)) in self.chains.iter_mut().zip(pushes).enumerate() {
            let gains = &means[chain * (chains + 1) + 1..];
            let added = if is_arm { change[chain] } else { dot(gains, change) };
            law.commit(memory, &Lanes([push.0[0] + added]));
        }
        Flags::AT_LIMIT.when(is_clipped)
    }
}

#[cfg(feature = "online")]
impl Controller<Model> {
    pub(crate) fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }
}
