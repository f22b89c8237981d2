//! The control law on a model that it keeps up to date.

use gp_core::{Posterior, Solver};
use numerics::check;

use super::ahead::{Ahead, is_usable};
use super::chain::Chain;
use super::exchange::Plan;
use super::singularity::GainGuard;
use super::watch::Watch;
use super::{Counts, Guarantee, Learning, Need, OnlineBand, Rejection, Update};
use crate::error::ControlError;
use crate::law::controller::Controller;
use crate::model::Model;
use crate::simulation::scenario::Feedback;
use crate::task::tracking::Tracking;

/// How many times its loss an exchange must gain to be worth a measurement. Rows of a good set are
/// all worth about the same, so this is what ends the measuring when the tolerance is out of reach.
const WORTHWHILE: f64 = 2.0;

/// A [`Controller`] that asks for a measurement when its error band is wider than the tolerance
/// allows, and holds a fixed budget of rows.
///
/// In each period call [`input`](Self::input). If it then
/// [wants a measurement](Self::wants_measurement), pass one to [`learn`](Self::learn). Each costs
/// at most O(m · budget² · (waypoints + m)), in memory that is reserved at the start.
#[derive(Debug)]
pub struct OnlineController {
    law: Controller<Model>,
    learning: Learning,
    chains: Vec<Chain>,
    ahead: Ahead,
    guard: GainGuard,
    watch: Watch,
    counts: Counts,
    /// The time of the last step.
    time: Option<f64>,
    need: Need,
    bands: Vec<f64>,
    narrow_since: Option<f64>,
    /// 1, then the inputs.
    weights: Vec<f64>,
    /// The inputs of the last step.
    sent: Vec<f64>,
}

impl OnlineController {
    /// Starts from `model`, which may have [no rows](Model::from_priors). Its hyperparameters stay
    /// fixed, and its μ<sub>G</sub> must be invertible with the plant's signs.
    pub fn new(model: Model, tracking: Tracking, learning: Learning) -> Result<Self, ControlError> {
        model.refuse_arm("learning online")?;
        learning.check(&model)?;
        tracking.check(&model)?;
        let dense = model.posteriors().iter().map(|chain| {
            let (prior, rows) = (chain.prior().clone(), chain.rows().clone());
            let mut dense = Posterior::with_solver(prior, rows, Solver::Dense)?;
            // A new row comes in before an old one leaves.
            dense.reserve(learning.budget + 1).map(|()| dense)
        });
        let model = model.with_posteriors(dense.collect::<Result<_, _>>()?);
        let size = model.chains();
        let chains = (0..size).map(|index| Chain::new(index, &model, &tracking, &learning));
        Ok(Self {
            chains: chains.collect::<Result<_, _>>()?,
            ahead: Ahead::new(&model, &learning),
            guard: GainGuard::new(&model, learning.gain_floor)?,
            law: Controller::new(model, tracking)?,
            learning,
            watch: Watch::default(),
            counts: Counts::default(),
            time: None,
            need: Need::Nothing,
            bands: vec![f64::INFINITY; size],
            narrow_since: None,
            weights: vec![1.0; size + 1],
            sent: vec![0.0; size],
        })
    }

    /// The inputs for state `x` at time `t`. It also decides what the model [needs](Self::need).
    pub fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        self.need = Need::Nothing;
        let narrow_since = self.narrow_since.take();
        self.sent.copy_from_slice(self.law.input(t, x)?);
        count_from_origins(self.law.model(), &self.sent, &mut self.weights);
        let elapsed = t - self.time.replace(t).unwrap_or(t);
        let (mut too_wide, mut strays) = (false, false);
        let chains = self.chains.iter_mut().zip(self.law.model().posteriors());
        for ((chain, posterior), band) in chains.zip(&mut self.bands) {
            chain.look(posterior, (x, &self.weights))?;
            *band = chain.band();
            too_wide |= *band > chain.allowance;
            strays |= chain.strays(self.law.tracking(), t, elapsed, x);
        }
        let due = self.watch.is_due(t, &self.learning);
        if !too_wide {
            self.narrow_since = narrow_since.or(Some(t));
        } else if !self.is_worth_measuring(x)? {
            self.need = Need::Budget;
        } else if due || !self.watch.is_contradicted() {
            self.need = Need::Row;
        }
        if self.watch.wants_retry() || (strays && due) {
            self.need = self.need.max(Need::Check);
        }
        Ok(&self.sent)
    }

    /// Whether to measure now: the last step needs a [row](Need::Row) or a [check](Need::Check).
    pub fn wants_measurement(&self) -> bool {
        self.need >= Need::Check
    }

    /// Takes each chain's highest derivative `y`, measured at state `x` with input `u` acting.
    ///
    /// It may be called unasked. A bad measurement is an [`Update::Rejected`], not an error.
    pub fn learn(&mut self, x: &[f64], u: &[f64], y: &[f64]) -> Result<Update, ControlError> {
        check::count("states", self.model().states(), x.len())?;
        check::count("inputs", self.chains.len(), u.len())?;
        check::count("measurements", self.chains.len(), y.len())?;
        count_from_origins(self.law.model(), u, &mut self.weights);
        let update = match self.rehearse(x, y)? {
            Some(rejection) => Update::Rejected(rejection),
            None if self.chains.iter().all(|chain| chain.plan == Plan::Skip) => Update::Redundant,
            None => Update::Kept,
        };
        let (size, posteriors) = (self.chains.len(), self.law.model_mut().posteriors_mut());
        let mut exchanged = false;
        for ((chain, posterior), &y) in self.chains.iter_mut().zip(posteriors).zip(y) {
            let plan = if update == Update::Kept { chain.plan } else { Plan::Skip };
            chain.exchange.commit(posterior, plan, (x, &self.weights), y)?;
            chain.discarded += u64::from(plan != Plan::Add);
            chain.multiplier = self.learning.band.multiplier(posterior, size, chain.discarded)?;
            exchanged |= matches!(plan, Plan::Replace { .. });
        }
        if update == Update::Kept {
            self.ahead.invalidate();
        }
        self.counts.measured += 1;
        self.counts.exchanged += u64::from(exchanged);
        self.counts.rejected += u64::from(matches!(update, Update::Rejected(_)));
        self.watch.record(self.time.unwrap_or(0.0), update, &self.learning);
        Ok(update)
    }

    /// Drops every row and starts again from the priors, as after a change of the plant. It allocates.
    pub fn forget(&mut self) -> Result<(), ControlError> {
        let (tracking, learning) = (self.law.tracking().clone(), self.learning.clone());
        *self = Self::new(self.model().subset(&[])?, tracking, learning)?;
        Ok(())
    }

    /// The model as it stands.
    pub fn model(&self) -> &Model {
        self.law.model()
    }

    /// What the last step found.
    pub fn need(&self) -> Need {
        self.need
    }

    /// Whether the band is still proven.
    pub fn guarantee(&self) -> Guarantee {
        match self.learning.band {
            _ if self.watch.is_contradicted() => Guarantee::Contradicted,
            OnlineBand::Deviations(_) => Guarantee::Unproven,
            OnlineBand::Rkhs { .. } => Guarantee::Holds,
        }
    }

    /// Each chain's band on f + g·u, at the state and input of the last step.
    pub fn bands(&self) -> &[f64] {
        &self.bands
    }

    /// Each chain's widest band that its tolerance allows: k<sub>c</sub> λⁿ⁻¹ · tolerance − w̄.
    pub fn allowances(&self) -> impl Iterator<Item = f64> {
        self.chains.iter().map(|chain| chain.allowance)
    }

    /// The time since which every step's bands were within their allowances, if the last step's were.
    pub fn within_allowance_since(&self) -> Option<f64> {
        self.narrow_since
    }

    /// What became of the measurements since the start, or since [`forget`](Self::forget).
    pub fn counts(&self) -> Counts {
        self.counts
    }

    fn look_ahead(&mut self) {
        if self.ahead.update(&mut self.law, self.time.unwrap_or(0.0), &self.learning) {
            self.chains.iter_mut().for_each(|chain| chain.exchange.invalidate());
        }
    }

    fn is_worth_measuring(&mut self, x: &[f64]) -> Result<bool, ControlError> {
        self.look_ahead();
        let chains = self.chains.iter_mut().zip(self.law.model().posteriors());
        for (chain, posterior) in chains.filter(|(chain, _)| chain.band() > chain.allowance) {
            let variance = chain.sd * chain.sd;
            match chain.exchange.plan(posterior, &self.ahead, (x, &self.weights), variance)? {
                Plan::Add => return Ok(true),
                Plan::Replace { advantage, .. } if advantage > WORTHWHILE => return Ok(true),
                Plan::Replace { .. } | Plan::Skip => {}
            }
        }
        Ok(false)
    }

    /// Plans every chain's update and tests the result, with no change to the model.
    fn rehearse(&mut self, x: &[f64], y: &[f64]) -> Result<Option<Rejection>, ControlError> {
        if ![x, &self.weights, y].into_iter().all(is_usable) {
            return Ok(Some(Rejection::NotFinite));
        }
        self.look_ahead();
        let (model, candidate) = (self.law.model(), (x, &self.weights[..]));
        for ((chain, posterior), &y) in self.chains.iter_mut().zip(model.posteriors()).zip(y) {
            if let Some(rejection) = chain.screen(posterior, candidate, y, &self.learning)? {
                return Ok(Some(rejection));
            }
            let variance = chain.sd * chain.sd;
            chain.plan = chain.exchange.plan(posterior, &self.ahead, candidate, variance)?;
            chain.exchange.rehearse(posterior, chain.plan, y - chain.mean)?;
        }
        let waypoints = self.ahead.iter().map(|(time, (x, _))| (time, x));
        for (time, state) in [(self.time.unwrap_or(0.0), x)].into_iter().chain(waypoints) {
            if !self.guard.allows(model, &mut self.chains, candidate, state)? {
                return Ok(Some(Rejection::Singular { time }));
            }
        }
        Ok(None)
    }
}

/// Writes the inputs, as the posteriors count them, after the 1 that leads the `weights`.
fn count_from_origins(model: &Model, inputs: &[f64], weights: &mut [f64]) {
    for (j, (weight, input)) in weights[1..].iter_mut().zip(inputs).enumerate() {
        *weight = input - model.input_origin(j);
    }
}

impl Feedback for OnlineController {
    fn law(&self) -> (&Model, &Tracking) {
        self.law.law()
    }

    fn input(&mut self, t: f64, x: &[f64]) -> Result<&[f64], ControlError> {
        OnlineController::input(self, t, x)
    }

    fn wants_measurement(&self) -> bool {
        OnlineController::wants_measurement(self)
    }

    fn measured(&mut self, x: &[f64], u: &[f64], y: &[f64]) -> Result<(), ControlError> {
        self.learn(x, u, y).map(drop)
    }
}
