//! The learned plant.

use std::sync::Arc;

use gp_core::{Posterior, Prior, Rows, Shape};
use identify::{Arm, Evidence, Identified, LogSampling};
use numerics::Interval;

use crate::error::ControlError;
use crate::sampling::Sampling;

/// The most states that a chain may have.
pub const MAX_ORDER: usize = 7;

/// m chains of n integrators with m inputs: chain I has x<sub>I</sub>⁽ⁿ⁾ = f<sub>I</sub>(x) + Σⱼ
/// G<sub>Iⱼ</sub>(x) uⱼ.
///
/// The state lists chain after chain, each from its position up. Each chain has its own posterior,
/// unless the model is of a robot [`arm`](Self::arm).
#[derive(Clone, Debug)]
pub struct Model {
    chains: Vec<Posterior>,
    arm: Option<Arc<Arm>>,
    evidence: Evidence,
    /// Whether it came from data, so that a disturbance can't be taken to be zero.
    pub(crate) is_identified: bool,
}

impl Model {
    /// The model that [`identify`] has fitted and checked, which needs one input per chain.
    ///
    /// It brings what the data shows of the disturbance, the sensor and resonances, and tasks take
    /// their defaults from that.
    pub fn identified(identified: &Identified) -> Result<Self, ControlError> {
        let evidence = identified.evidence().clone();
        if let arm @ Some(_) = identified.arm().cloned() {
            return Ok(Self { chains: Vec::new(), arm, evidence, is_identified: true });
        }
        let bare = Self::new(identified.posteriors().to_vec())?;
        Ok(Self { evidence, is_identified: true, ..bare })
    }

    /// Joins one posterior per chain, each over all the states and inputs. An approximate one gives way to
    /// its [`provable`](Posterior::provable) one.
    ///
    /// Nothing is then known about the disturbance or the sensor, so a task must state them. For
    /// measured data, use [`identified`](Self::identified).
    pub fn new(chains: Vec<Posterior>) -> Result<Self, ControlError> {
        let count = chains.len();
        let misshapen =
            |states, inputs| ControlError::Shape { chains: count, states, inputs, most: MAX_ORDER };
        let first = chains.first().ok_or(misshapen(0, 0))?.rows().states();
        for rows in chains.iter().map(Posterior::rows) {
            let (states, inputs) = (rows.states(), rows.inputs());
            if states != first
                || inputs != count
                || states % count != 0
                || states / count > MAX_ORDER
            {
                return Err(misshapen(states, inputs));
            }
        }
        let exact =
            |own: Posterior| if own.is_approximate() { own.provable().cloned() } else { Ok(own) };
        let chains = chains.into_iter().map(exact).collect::<Result<_, _>>()?;
        Ok(Self { chains, arm: None, evidence: Evidence::default(), is_identified: false })
    }

    /// The model before any data, from one prior per chain.
    pub fn from_priors(priors: impl IntoIterator<Item = Prior>) -> Result<Self, ControlError> {
        let untaught = priors.into_iter().map(|prior| {
            let rows = Rows::new(prior.states(), prior.components() - 1, vec![], vec![], vec![])?;
            Posterior::new(prior, rows)
        });
        Self::new(untaught.collect::<Result<_, _>>()?)
    }

    /// The same priors and evidence, conditioned on the given rows alone.
    pub fn subset(&self, rows: &[usize]) -> Result<Self, ControlError> {
        for posterior in &self.chains {
            let count = posterior.rows().len();
            rows.iter().try_for_each(|&row| numerics::check::index("row", row, count))?;
        }
        self.with_rows(|posterior| Ok(posterior.rows().select(rows.iter().copied())))
    }

    /// The same priors and evidence, with each posterior conditioned on other rows.
    pub(crate) fn with_rows(
        &self,
        rows: impl Fn(&Posterior) -> Result<Rows, ControlError>,
    ) -> Result<Self, ControlError> {
        self.refuse_arm("choosing rows")?;
        let chains = (self.chains.iter())
            .map(|posterior| Ok(Posterior::new(posterior.prior().clone(), rows(posterior)?)?));
        Ok(self.with_posteriors(chains.collect::<Result<_, ControlError>>()?))
    }

    /// The same evidence, with other posteriors of the same shape.
    pub(crate) fn with_posteriors(&self, chains: Vec<Posterior>) -> Self {
        Self {
            chains,
            arm: None,
            evidence: self.evidence.clone(),
            is_identified: self.is_identified,
        }
    }

    /// The posterior over an arm's parameters, if the model has a URDF. It then has no
    /// [`posteriors`](Self::posteriors): each joint is a chain of order 2, and G is M(q)⁻¹.
    pub fn arm(&self) -> Option<&Arm> {
        self.arm.as_deref()
    }

    /// The same evidence, with another posterior for its arm.
    #[cfg(feature = "advice")]
    pub(crate) fn with_arm(&self, arm: Arm) -> Self {
        Self { arm: Some(Arc::new(arm)), ..self.clone() }
    }

    /// Passes unless this is an arm, for which the `job` isn't defined.
    pub(crate) fn refuse_arm(&self, job: &'static str) -> Result<(), ControlError> {
        if self.arm.is_some() { Err(ControlError::NotForArm { job }) } else { Ok(()) }
    }

    /// The states and inputs that the data has.
    pub(crate) fn rows(&self) -> &Rows {
        self.arm().map_or_else(|| self.chains[0].rows(), Arm::rows)
    }

    /// Whether the prior was fitted to the rows, so that it can't be trusted away from them.
    pub(crate) fn is_fitted(&self) -> bool {
        self.arm.is_some() || self.chains.iter().any(|chain| chain.prior().is_fitted())
    }

    #[cfg(feature = "online")]
    pub(crate) fn posteriors_mut(&mut self) -> &mut [Posterior] {
        &mut self.chains
    }

    /// The posterior of each chain.
    pub fn posteriors(&self) -> &[Posterior] {
        &self.chains
    }

    /// Gives the posteriors back.
    pub fn into_posteriors(self) -> Vec<Posterior> {
        self.chains
    }

    /// What the data shows besides f and g. It is empty unless the model was [`identified`](Self::identified).
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The value that the posteriors count an input from: its [origin](identify::InputPath::origins),
    /// which is zero unless the logged input is far from there. It acts until the law's first input arrives.
    ///
    /// Tasks, controllers, certificates and advice give inputs as they were logged.
    pub fn input_origin(&self, input: usize) -> f64 {
        self.evidence.input_path.origin(input)
    }

    /// Turns rows of inputs as the posteriors count them into inputs as they were logged.
    pub(crate) fn add_origins(&self, inputs: &mut [f64]) {
        let origins = self.evidence.input_path.origins.iter().cycle();
        inputs.iter_mut().zip(origins).for_each(|(input, origin)| *input += origin);
    }

    /// m, the number of chains and of inputs.
    pub fn chains(&self) -> usize {
        self.rows().inputs()
    }

    /// n, the number of states in each chain.
    pub fn order(&self) -> usize {
        self.states() / self.chains()
    }

    /// m·n.
    pub fn states(&self) -> usize {
        self.rows().states()
    }

    /// The rate of the log, and the delay that it showed, less the half period that is due to its
    /// hold. `None` unless the model came from a raw log.
    pub fn logged_sampling(&self) -> Option<Sampling> {
        let LogSampling { rate_hz: rate, input_delay_s, .. } = self.evidence.log?;
        Some(Sampling::Sampled { rate, delay: (input_delay_s - 0.5 / rate).max(0.0) })
    }

    pub(crate) fn logged_delay(&self) -> f64 {
        self.logged_sampling().map_or(0.0, |logged| logged.rate_and_delay().1)
    }

    /// The shortest length scale that any kernel has along each state.
    pub(crate) fn shortest_lengthscales(&self) -> Vec<f64> {
        let kernels = || self.chains.iter().flat_map(|chain| chain.prior().kernel().components());
        let along = |state| kernels().map(move |kernel| kernel.lengthscales()[state]);
        (0..self.states()).map(|state| along(state).fold(f64::INFINITY, f64::min)).collect()
    }

    /// The range of each state over the rows, if there are any.
    pub(crate) fn state_ranges(&self) -> Vec<Option<Interval>> {
        let along = |state: usize| {
            let rows = self.chains.iter().map(Posterior::rows).chain(self.arm().map(Arm::rows));
            let values = rows.flat_map(|rows| rows.x().iter().skip(state).step_by(self.states()));
            values.map(|&x| Interval::point(x)).reduce(Interval::hull)
        };
        (0..self.states()).map(along).collect()
    }

    /// The period of each state that is an angle.
    pub(crate) fn periods(&self) -> &[Option<f64>] {
        self.arm().map_or_else(|| self.chains[0].prior().kernel().f().periods(), Arm::periods)
    }

    /// The friction terms in each chain's mean.
    pub(crate) fn frictions(&self) -> Vec<Vec<Friction>> {
        let of_chain = |posterior: &Posterior| {
            let trends = posterior.trend_sizes().into_iter();
            let signs = trends.filter_map(|(trend, size)| match trend.shape {
                Shape::Sign(state) => Some(Friction { component: trend.component, state, size }),
                Shape::Constant | Shape::Linear { .. } => None,
            });
            signs.collect()
        };
        self.chains.iter().map(of_chain).collect()
    }
}

/// The term `size` · sign(x[`state`]) in the mean of f, or of one gⱼ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Friction {
    pub(crate) component: usize,
    pub(crate) state: usize,
    pub(crate) size: f64,
}

impl Friction {
    pub(crate) fn at(&self, x: &[f64]) -> f64 {
        self.size * sign(x[self.state])
    }
}

/// −1, 0 or 1.
#[inline]
pub(crate) fn sign(value: f64) -> f64 {
    (if value > 0.0 { 1.0 } else { 0.0 }) - (if value < 0.0 { 1.0 } else { 0.0 })
}
