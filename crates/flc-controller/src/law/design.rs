//! A task's law as numbers: what the controller runs, and what the proof and the forecast study.

use numerics::{dot, small};

use super::chain::ChainLaw;
use super::clock::Clock;
use crate::arm::on_reference::{drift_and_gains, own_slopes};
use crate::error::ControlError;
use crate::model::Model;
use crate::sampling::Sampling;
use crate::task::resolved::Task;
use crate::task::tracking::Tracking;

/// The instants over which the model's slope is averaged.
const SLOPE_INSTANTS: usize = 64;
/// No state of a reference is this large, unless it is undefined.
const UNDEFINED: f64 = 1e100;

/// The model at one instant on the reference.
pub(crate) struct OnReference {
    pub(crate) state: Vec<f64>,
    /// For each chain, x_d⁽ⁿ⁾ − μ_f: what the inputs must supply.
    pub(crate) demand: Vec<f64>,
    /// μ_G, row by row.
    pub(crate) gain_matrix: Vec<f64>,
}

impl OnReference {
    /// `None` where the reference is undefined.
    pub(crate) fn new(
        model: &Model,
        tracking: &Tracking,
        time: f64,
    ) -> Result<Option<Self>, ControlError> {
        let (order, state) = (model.order(), tracking.state(model.order(), time));
        if !state.iter().all(|x| x.abs() < UNDEFINED) {
            return Ok(None);
        }
        let mut means = vec![0.0; model.chains() + 1];
        let (mut demand, mut gain_matrix) = (Vec::new(), Vec::new());
        if let Some(arm) = model.arm() {
            (demand, gain_matrix) = drift_and_gains(arm, &state);
            for (joint, demand) in demand.iter_mut().enumerate() {
                *demand = tracking.derivatives(joint, order, time)[order] - *demand;
            }
        }
        for (chain, posterior) in model.posteriors().iter().enumerate() {
            posterior.means(&state, &mut means)?;
            demand.push(tracking.derivatives(chain, order, time)[order] - means[0]);
            gain_matrix.extend(&means[1..]);
        }
        Ok(Some(Self { state, demand, gain_matrix }))
    }

    /// The inputs that hold the model there. They aren't finite where μ_G is singular.
    pub(crate) fn input(&self) -> Vec<f64> {
        let mut input = self.demand.clone();
        small::solve(input.len(), &mut self.gain_matrix.clone(), &mut input);
        input
    }
}

/// J₀ for each chain: the slope of μ_f + μ_G u in the chain's own states, averaged along the reference.
///
/// The average leaves out the highest and the lowest eighth, so that a steep step in a typed prior,
/// which the reference only crosses, doesn't decide it.
pub(crate) fn mean_slopes(model: &Model, task: &Task) -> Result<Vec<Vec<f64>>, ControlError> {
    let (order, states) = (model.order(), model.states());
    let mut found = vec![Vec::new(); states];
    for time in task.scattered_times(SLOPE_INSTANTS) {
        let Some(here) = OnReference::new(model, &task.tracking, time)? else { continue };
        let weights = [vec![1.0], here.input()].concat();
        let of_arm =
            model.arm().into_iter().flat_map(|arm| own_slopes(arm, &here.state, &weights[1..]));
        for (slopes, slope) in found.iter_mut().zip(of_arm).filter(|(_, slope)| slope.is_finite()) {
            slopes.push(slope);
        }
        for (chain, posterior) in model.posteriors().iter().enumerate() {
            let gradients = posterior.mean_gradients(&here.state)?;
            for (state, slopes) in found.iter_mut().enumerate().skip(chain * order).take(order) {
                let along: Vec<f64> =
                    gradients.iter().skip(state).step_by(states).copied().collect();
                slopes.extend(Some(dot(&weights, &along)).filter(|slope| slope.is_finite()));
            }
        }
    }
    let trimmed_mean = |slopes: &mut Vec<f64>| {
        slopes.sort_by(f64::total_cmp);
        let middle = &slopes[slopes.len() / 8..slopes.len() - slopes.len() / 8];
        middle.iter().sum::<f64>() / middle.len().max(1) as f64
    };
    Ok(found
        .chunks_exact_mut(order)
        .map(|chain| chain.iter_mut().map(trimmed_mean).collect())
        .collect())
}

#[derive(Clone, Debug)]
pub(crate) struct Design {
    /// `None` for continuous control.
    pub(crate) clock: Option<Clock>,
    pub(crate) laws: Vec<ChainLaw>,
    /// For each chain, the push that no input amounts to, in each hold up to the first input's.
    pub(crate) cold_pushes: Vec<Vec<f64>>,
    /// The last time at which the references are defined.
    end: f64,
}

impl Design {
    /// `slopes` are the task's [`mean_slopes`]. The `task` must have been checked.
    pub(crate) fn new(
        model: &Model,
        task: &Task,
        slopes: &[Vec<f64>],
    ) -> Result<Self, ControlError> {
        let clock = match task.sampling {
            Sampling::Continuous => None,
            Sampling::Sampled { rate, delay } => Some(Clock::new(rate, delay)),
        };
        let observers = task.observers(model);
        let law = |(chain, slope): (usize, &Vec<f64>)| {
            let gains = task.tracking.gains[chain];
            match (clock, &observers) {
                // The law cancels the slope at every instant, so none is left.
                (None, _) => ChainLaw::on_full_state(vec![0.0; slope.len()], gains),
                (Some(_), None) => ChainLaw::on_full_state(slope.clone(), gains),
                (Some(clock), Some(rates)) => {
                    ChainLaw::from_positions(slope.clone(), gains, rates[chain], clock)
                }
            }
        };
        let mut design = Self {
            clock,
            laws: slopes.iter().enumerate().map(law).collect(),
            cold_pushes: vec![vec![0.0; clock.map_or(0, |clock| clock.queued + 1)]; model.chains()],
            end: task.tracking.end(),
        };
        for hold in 0..clock.map_or(0, |clock| clock.cold_holds()) {
            let here = OnReference::new(model, &task.tracking, design.instant(hold))?;
            let demands = here.map_or(vec![f64::NAN; model.chains()], |here| here.demand);
            design.cold_pushes.iter_mut().zip(demands).for_each(|(cold, need)| cold[hold] = -need);
        }
        Ok(design)
    }

    pub(crate) fn has_observer(&self) -> bool {
        self.laws[0].observer_rate.is_some()
    }

    /// The time on the reference for which a hold's input is computed.
    ///
    /// The law on the full state takes the time of its sample. The law from positions takes the
    /// middle of the hold, and so does the push of a cold hold.
    pub(crate) fn instant(&self, hold: usize) -> f64 {
        let Some(clock) = self.clock else { return 0.0 };
        match hold.checked_sub(clock.queued + 1) {
            Some(sample) if !self.has_observer() => sample as f64 * clock.period,
            _ => (clock.start(hold) + 0.5 * clock.period).min(self.end).max(0.0),
        }
    }
}
