//! The bound on d during one slice, given how large the errors can be.
//!
//! The input u that acts at time t was computed at some s in [t − T, t], from x̂ = x(s) + ε. With
//! μ(x) = μ_f(x) + μ_G(x) u and Δ the model's error,
//!
//! ėₙ(t) = −K·e(s) − K·ε + Δ(x(t), u) + w + [μ(x(t)) − μ(x̂)] + [x_d⁽ⁿ⁾(s) − x_d⁽ⁿ⁾(t)].
//!
//! That bounds |ėₙ|, and d = ėₙ + K·e(t) has K·(e(t) − e(s)) in place of the first term.

use gp_core::Shape;
use numerics::Interval;
use uniform_bounds::LatticeBand;

use super::block::Block;
use super::inputs::Inputs;
use super::march::Fault;
use super::timeline::Timeline;
use crate::small::dot;
use crate::{Causes, Model, Task};

/// Bounds on one chain's errors from T before a slice to its end.
#[derive(Clone)]
pub(super) struct Reach {
    /// |e₁| … |eₙ|, |r| and |K·e|.
    pub(super) outputs: Vec<f64>,
    /// |ėₙ|.
    pub(super) acceleration: f64,
}

/// What follows from a [`Reach`] of every chain.
pub(super) struct SliceBound {
    /// For each chain, the parts of the bound on |d|.
    pub(super) forcing: Vec<Causes>,
    /// For each chain, the bound on |ėₙ|.
    pub(super) acceleration: Vec<f64>,
    /// The range of each input.
    pub(super) inputs: Vec<Interval>,
}

/// What stays the same from slice to slice.
pub(super) struct Loop<'a> {
    pub(super) model: &'a Model,
    pub(super) timeline: &'a Timeline,
    pub(super) bands: &'a [LatticeBand],
    caution: f64,
    disturbance: Vec<f64>,
    state_error: Vec<f64>,
    feedback: Vec<Vec<f64>>,
    /// For each chain, the component, the state and the height of each jump in its mean.
    jumps: Vec<Vec<(usize, usize, f64)>>,
}

/// A list of sizes, with zeros if it was left empty.
pub(super) fn or_zeros(values: &[f64], count: usize) -> Vec<f64> {
    if values.is_empty() { vec![0.0; count] } else { values.to_vec() }
}

impl<'a> Loop<'a> {
    pub(super) fn new(
        model: &'a Model,
        task: &Task,
        timeline: &'a Timeline,
        bands: &'a [LatticeBand],
    ) -> Self {
        let jumps = model.posteriors().iter().map(|posterior| {
            let signs =
                posterior.trend_sizes().into_iter().filter_map(|(trend, size)| match trend.shape {
                    Shape::Sign(state) => Some((trend.component, state, 2.0 * size.abs())),
                    Shape::Constant => None,
                });
            signs.collect()
        });
        Self {
            model,
            timeline,
            bands,
            caution: task.caution,
            disturbance: or_zeros(&task.disturbance, model.chains()),
            state_error: or_zeros(&task.state_error, model.states()),
            feedback: task
                .tracking
                .gains
                .iter()
                .map(|gains| gains.feedback(model.order()))
                .collect(),
            jumps: jumps.collect(),
        }
    }

    /// How far each true or measured state can be from the reference.
    pub(super) fn margins(&self, reaches: &[Reach]) -> Vec<f64> {
        let errors = reaches.iter().flat_map(|reach| &reach.outputs[..self.model.order()]);
        errors.zip(&self.state_error).map(|(error, sensor)| error + sensor).collect()
    }

    /// `block` must be clipped to `domain`, which holds every true and measured state.
    pub(super) fn bound(
        &self,
        slice: usize,
        reaches: &[Reach],
        domain: &[Interval],
        block: &Block,
    ) -> Result<SliceBound, Fault> {
        let (chains, order, lag) = (self.model.chains(), self.model.order(), self.timeline.lag);
        let misread = |chain: usize| dot(&self.feedback[chain], &self.state_error[chain * order..]);
        let demand = |chain: usize| {
            self.timeline.reference(slice, chain)[order]
                .widened(reaches[chain].outputs[order + 1] + misread(chain))
        };
        let inputs = Inputs::enclose(
            self.model,
            block,
            domain,
            &(0..chains).map(demand).collect::<Vec<_>>(),
        )?;

        // Bounds on |ė₁| … |ėₙ|, and from them on how far each state moves in time T.
        let rates = |chain: usize| {
            reaches[chain].outputs[1..order].iter().copied().chain([reaches[chain].acceleration])
        };
        let speeds = (0..chains)
            .flat_map(|chain| rates(chain).zip(&self.timeline.reference(slice, chain)[1..]));
        let steps: Vec<f64> = speeds
            .zip(&self.state_error)
            .map(|((rate, desired), sensor)| lag * (rate + desired.magnitude()) + sensor)
            .collect();

        let mut bound = SliceBound {
            forcing: Vec::new(),
            acceleration: Vec::new(),
            inputs: inputs.ranges[1..].to_vec(),
        };
        for (chain, reach) in reaches.iter().enumerate() {
            let change =
                |steps: &[f64]| self.mean_change(chain, block, domain, &inputs.ranges, steps);
            let (from_sensor, reference) =
                (change(&self.state_error), self.timeline.reference(slice, chain));
            let mut causes = Causes {
                model: self.model_error(chain, block, &inputs),
                disturbance: self.disturbance[chain],
                state_error: misread(chain) + from_sensor,
                ..Causes::default()
            };
            if lag > 0.0 {
                causes.sampling = (change(&steps) - from_sensor).max(0.0)
                    + reference[order].width().min(lag * reference[order + 1].magnitude());
            }
            bound.acceleration.push(reach.outputs[order + 1] + causes.total());
            causes.sampling += lag
                * self.feedback[chain]
                    .iter()
                    .zip(rates(chain))
                    .map(|(gain, rate)| gain * rate)
                    .sum::<f64>();
            bound.forcing.push(causes);
        }
        Ok(bound)
    }

    /// The band on f + g·u. Interpolating the nodes' bands gives at most the root of the interpolated
    /// variance, which is multilinear in x and convex in u, so corners and vertices suffice.
    fn model_error(&self, chain: usize, block: &Block, inputs: &Inputs) -> f64 {
        let components = inputs.ranges.len();
        let sizes: Vec<f64> = inputs.ranges.iter().map(|range| range.magnitude()).collect();
        let mut variance = 0.0;
        for weights in &inputs.vertices {
            let products: Vec<f64> =
                weights.iter().flat_map(|a| weights.iter().map(move |b| a * b)).collect();
            variance = block
                .corners(chain)
                .map(|corner| dot(&products, &corner[2 * components..]))
                .fold(variance, f64::max);
        }
        let mean_error = block
            .corners(chain)
            .map(|corner| dot(&sizes, &corner[components..]))
            .fold(0.0, f64::max);
        self.caution * self.bands[chain].multiplier() * variance.sqrt()
            + mean_error
            + dot(&sizes, &block.band_slack[chain * components..])
    }

    /// The most that μ_f + μ_G u differs between states of `domain` that are within `steps` of each other.
    fn mean_change(
        &self,
        chain: usize,
        block: &Block,
        domain: &[Interval],
        weights: &[Interval],
        steps: &[f64],
    ) -> f64 {
        if steps.iter().all(|&step| step == 0.0) {
            return 0.0;
        }
        let slopes = &block.slopes[chain * weights.len() * steps.len()..];
        let slope = |state: usize| {
            weights.iter().enumerate().fold(Interval::ZERO, |sum, (c, &weight)| {
                sum + slopes[c * steps.len() + state] * weight
            })
        };
        let smooth: f64 =
            steps.iter().enumerate().map(|(state, step)| step * slope(state).magnitude()).sum();
        let priors = self.model.posteriors()[chain].prior().means().iter().zip(weights);
        let typed: f64 =
            priors.map(|(mean, weight)| weight.magnitude() * mean.variation(domain, steps)).sum();
        let crossed = self.jumps[chain]
            .iter()
            .filter(|&&(_, state, _)| steps[state] > 0.0 && domain[state].contains(0.0));
        smooth
            + typed
            + crossed
                .map(|&(component, _, height)| height * weights[component].magnitude())
                .sum::<f64>()
    }
}
