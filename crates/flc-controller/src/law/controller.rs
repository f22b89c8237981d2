//! The controller that a certificate speaks of.

use std::borrow::Borrow;

use numerics::{check, dot, small};

use super::chain::{ChainLaw, Memory};
use super::design::{Design, mean_slopes};
use super::lanes::Lanes;
use crate::error::ControlError;
use crate::model::{Friction, Model};
use crate::sampling::Sampling;
use crate::task::limit::InputLimit;
use crate::task::resolved::Task;
use crate::task::settings::TaskSettings;
use crate::task::tracking::Tracking;

/// Feedback linearisation on a learned model: u = μ<sub>G</sub>(x̂)⁻¹ (x<sub>d</sub>⁽ⁿ⁾ + v −
/// μ<sub>f</sub>(x̂)). μ<sub>G</sub> may have either sign. No call allocates.
///
/// **From positions**, call [`step`](Self::step) once a sample. An observer estimates each chain's
/// error e = x − x<sub>d</sub> and predicts it across the delay, v is feedback on that prediction,
/// and x̂ is the state predicted for the middle of the hold. Friction takes the sign of the
/// reference's speed, so that it doesn't chatter.
///
/// **On the full state**, call [`input`](Self::input). x̂ is the state given, and v = −k<sub>c</sub>
/// r − λᵀe₂:ₙ for each chain. Source: Lederer, Capone, Umlauft and Hirche (2020), equations (41)
/// and (42).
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
    sampling: Sampling,
    limits: Vec<InputLimit>,
    frictions: Vec<Vec<Friction>>,
    /// The memories before the first sample.
    fresh: Vec<Memory<1>>,
    samples: usize,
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
}

impl<M: Borrow<Model>> Controller<M> {
    /// The controller for which [`certify`](crate::certify) proves this task.
    pub fn for_task(model: M, task: &Task) -> Result<Self, ControlError> {
        task.check(model.borrow())?;
        let mut controller = Self::new(model, task.tracking.clone())?;
        let model = controller.model();
        if task.observers(model).is_some() {
            let design = Design::new(model, task, &mean_slopes(model, task)?)?;
            let cold = design.laws.iter().zip(&design.cold_pushes);
            let fresh: Vec<_> = cold.map(|(law, pushes)| law.memory(pushes)).collect();
            let (limits, frictions) = (task.input_limit.clone(), model.frictions());
            controller.chains = design.laws.iter().cloned().zip(fresh.clone()).collect();
            let sampling = task.sampling;
            controller.stepping =
                Some(Stepping { design, sampling, limits, frictions, fresh, samples: 0 });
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
        self.decide(t, x, self.model().order())?;
        // The state itself, free of the rounding in its error.
        self.invert(t, Some(x))?;
        Ok(&self.inversion.input)
    }

    /// The law from positions: the inputs to send now, given each chain's measured position.
    ///
    /// Call it once a sample, first at t = 0. The inputs are clipped to the task's limits, which no
    /// input that acts within a certified task reaches. After an error, stop the machine and [`reset`](Self::reset).
    pub fn step(&mut self, positions: &[f64]) -> Result<&[f64], ControlError> {
        let Some((stepping, clock)) =
            self.stepping.as_ref().and_then(|s| Some((s, s.design.clock?)))
        else {
            return Err(ControlError::TakesState);
        };
        check::count("positions", self.chains.len(), positions.len())?;
        check::table("positions", positions, positions.len())?;
        let now = stepping.samples as f64 * clock.period;
        let instant = stepping.design.instant(stepping.samples + 1 + clock.queued);
        self.decide(now, positions, 1)?;
        self.invert(instant, None)?;
        self.send();
        Ok(&self.inversion.input)
    }

    /// Starts the task again, so that the next [`step`](Self::step) is at t = 0.
    pub fn reset(&mut self) {
        let Some(stepping) = &mut self.stepping else { return };
        stepping.samples = 0;
        for ((_, memory), fresh) in self.chains.iter_mut().zip(&stepping.fresh) {
            memory.restore(fresh);
        }
    }

    /// Runs the linear part on a measurement of the first `width` states of each chain.
    fn decide(&mut self, t: f64, measured: &[f64], width: usize) -> Result<(), ControlError> {
        let decisions = self.decisions.chunks_exact_mut(self.model.borrow().order() + 1);
        for (chain, ((law, memory), decision)) in self.chains.iter_mut().zip(decisions).enumerate()
        {
            let desired = self.tracking.derivatives(chain, width - 1, t);
            if !desired.iter().all(|value| value.is_finite()) {
                return Err(ControlError::NoInput { time: t });
            }
            let mut errors = desired.map(|desired| Lanes([-desired]));
            errors
                .iter_mut()
                .zip(&measured[chain * width..][..width])
                .for_each(|(e, x)| e.0[0] += x);
            law.decide(memory, &errors, decision);
        }
        Ok(())
    }

    /// Finds the inputs that deliver the pushes, at the given state or else the predicted one.
    fn invert(&mut self, t: f64, given: Option<&[f64]>) -> Result<(), ControlError> {
        let model: &Model = self.model.borrow();
        let (chains, order) = (model.chains(), model.order());
        let Inversion { desired, state, means, gain_matrix, input } = &mut self.inversion;
        for (chain, decision) in self.decisions.chunks_exact(order + 1).enumerate() {
            let reference = self.tracking.derivatives(chain, order, t);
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
        for (chain, means) in means.chunks_exact_mut(chains + 1).enumerate() {
            model.posteriors()[chain].means(state, means)?;
            for friction in self.stepping.iter().flat_map(|stepping| &stepping.frictions[chain]) {
                means[friction.component] += friction.at(desired) - friction.at(state);
            }
            input[chain] -= means[0];
            gain_matrix[chain * chains..][..chains].copy_from_slice(&means[1..]);
        }
        small::solve(chains, gain_matrix, input);
        if input.iter().all(|u| u.is_finite()) {
            Ok(())
        } else {
            Err(ControlError::NoInput { time: t })
        }
    }

    /// Clips the inputs, and tells the observers the pushes that they really give.
    fn send(&mut self) {
        let Some(stepping) = &mut self.stepping else { return };
        let (Inversion { means, gain_matrix, input, .. }, chains) =
            (&mut self.inversion, self.chains.len());
        // The solved matrix is spent, so it has room for what the clipping changes.
        let change = &mut gain_matrix[..chains];
        change.fill(0.0);
        for ((change, input), limit) in change.iter_mut().zip(input).zip(&stepping.limits) {
            *change = limit.clip(*input) - *input;
            *input = limit.clip(*input);
        }
        let pushes =
            self.decisions.chunks_exact(self.decisions.len() / chains).flat_map(<[_]>::last);
        for (((law, memory), push), means) in
            self.chains.iter_mut().zip(pushes).zip(means.chunks_exact(chains + 1))
        {
            law.commit(memory, &Lanes([push.0[0] + dot(&means[1..], change)]));
        }
        stepping.samples += 1;
    }
}

impl TaskSettings {
    /// The controller for these settings. The law on the full state needs only their reference and gains.
    pub fn controller<M: Borrow<Model>>(&self, model: M) -> Result<Controller<M>, ControlError> {
        if self.is_from_positions(model.borrow()) {
            let task = self.task(model.borrow())?;
            return Controller::for_task(model, &task);
        }
        let tracking = self.tracking(model.borrow())?;
        Controller::new(model, tracking)
    }
}

#[cfg(feature = "online")]
impl Controller<Model> {
    pub(crate) fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }
}
