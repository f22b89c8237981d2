//! A first look along the reference. It sets resolutions and explains refusals, and proves nothing.

use numerics::{absolute_dot, dot, small};

use crate::arm::on_reference::predictions;
use crate::error::ControlError;
use crate::law::design::OnReference;
use crate::model::Model;
use crate::nearby::Nearby;
use crate::task::conditions::{Conditions, Disturbance};
use crate::task::resolved::Task;

const POINTS: usize = 256;
/// The reference alone is cheap, so its pace is read at more instants.
const INSTANTS: usize = 8192;
/// A typical band, in deviations.
const TYPICAL_MULTIPLIER: f64 = 4.0;
/// A node with this allowance takes almost none of δ, so more would gain nothing.
const WIDEST_ALLOWANCE: f64 = 1.25;
/// The feedback that a forcing of one calls for, roughly: the ∫|h| of a well-damped loop.
const FEEDBACK_PER_FORCING: f64 = 1.15;
/// Past this band on g, relative to g, the feedback is taken to grow no further.
const WIDEST_RELATIVE_BAND: f64 = 0.97;

/// The model at one instant on the reference.
pub(crate) struct ReferencePoint {
    pub(crate) time: f64,
    pub(crate) state: Vec<f64>,
    /// The input that holds the model on the reference. Zero where there is none.
    pub(crate) input: Vec<f64>,
    /// μ_G, row by row.
    pub(crate) gain_matrix: Vec<f64>,
    pub(crate) inverse: Vec<f64>,
    pub(crate) chains: Vec<Uncertainty>,
}

/// What is unknown about one chain at a point of the reference.
pub(crate) struct Uncertainty {
    /// The band on f + g·u at the point's input.
    pub(crate) band: f64,
    /// The band that would remain if g were known.
    pub(crate) band_given_g: f64,
    /// How much the band grows per unit of feedback. At one, feedback can't catch up with it.
    pub(crate) relative_gain_band: f64,
}

pub(crate) struct Preview {
    pub(crate) points: Vec<ReferencePoint>,
    /// For each chain, a rough size of d.
    pub(crate) forcing: Vec<f64>,
    /// For f and each input, a rough size of what multiplies it.
    pub(crate) weights: Vec<f64>,
    /// The most that any derivative of the reference moves per unit of time, as a share of its range.
    pub(crate) pace: f64,
    /// For each chain, a rough size of its feedback, and the largest deviation on the reference under it.
    peak_deviations: Vec<(f64, f64)>,
}

impl Preview {
    pub(crate) fn new(
        model: &Model,
        task: &Task,
        sources: &[Nearby],
    ) -> Result<Self, ControlError> {
        let (chains, mut points) = (model.chains(), Vec::new());
        for time in (0..POINTS).map(|point| task.duration * point as f64 / (POINTS - 1) as f64) {
            let Some(here) = OnReference::new(model, &task.tracking, time)? else { continue };
            let input = here.input().into_iter().map(finite_or_zero).collect();
            let OnReference { state, gain_matrix, .. } = here;
            let inverse = small::inverse(chains, &gain_matrix);
            points.push(ReferencePoint {
                time,
                state,
                input,
                gain_matrix,
                inverse,
                chains: Vec::new(),
            });
        }
        let states: Vec<f64> = points.iter().flat_map(|point| &point.state).copied().collect();
        let conditions = Conditions::new(model, task)?;
        let (mut forcing, mut peak_deviations) = (Vec::new(), Vec::new());
        let all = match model.arm() {
            Some(arm) => predictions(arm, &states)?,
            None => {
                sources.iter().map(|source| source.predict(&states)).collect::<Result<_, _>>()?
            }
        };
        for (chain, predictions) in all.iter().enumerate() {
            let covariances = || {
                predictions
                    .chunks_exact((chains + 1) * (chains + 3))
                    .map(|all| &all[2 * (chains + 1)..])
            };
            let multiplier = TYPICAL_MULTIPLIER
                * model.posteriors().get(chain).map_or(1.0, uniform_bounds::widening);
            for (point, covariances) in points.iter_mut().zip(covariances()) {
                point.chains.push(point.uncertainty(chain, multiplier, covariances));
            }
            let largest = |read: fn(&Uncertainty) -> f64| {
                points.iter().map(|point| read(&point.chains[chain])).fold(0.0, f64::max)
            };
            let disturbance = typical_size(&conditions.chains[chain].disturbance);
            forcing.push((largest(|unknown| unknown.band) + disturbance).max(1e-100));
            let relative = largest(|unknown| unknown.relative_gain_band).min(WIDEST_RELATIVE_BAND);
            let feedback =
                FEEDBACK_PER_FORCING * forcing[chain] / (1.0 - relative * relative).sqrt();
            let deviations = points
                .iter()
                .zip(covariances())
                .map(|(point, here)| point.deviation(chain, feedback, here));
            peak_deviations.push((feedback, deviations.fold(0.0, f64::max)));
        }
        let input_size = |input: usize| {
            let with_feedback = |point: &ReferencePoint| {
                let feedback = absolute_dot(&point.inverse[input * chains..][..chains], &forcing);
                point.input[input].abs() + finite_or_zero(feedback)
            };
            points.iter().map(with_feedback).fold(0.0, f64::max)
        };
        let weights = std::iter::once(1.0).chain((0..chains).map(input_size)).collect();
        Ok(Self { points, forcing, weights, pace: pace(task, model.order()), peak_deviations })
    }

    /// The point nearest to `x`, with distances in `units`.
    pub(super) fn nearest(&self, x: &[f64], units: &[f64]) -> Option<&ReferencePoint> {
        let distance = |point: &ReferencePoint| {
            let steps = point.state.iter().zip(x).zip(units);
            steps.map(|((a, b), unit)| ((a - b) / unit).powi(2)).sum::<f64>()
        };
        let distances = self.points.iter().map(|point| (distance(point), point));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|nearest| nearest.1)
    }

    /// How much wider a calibrated band can be near `point` without raising the tube's peak.
    pub(super) fn allowance(
        &self,
        point: &ReferencePoint,
        chain: usize,
        covariances: &[f64],
    ) -> f64 {
        let (feedback, peak) = self.peak_deviations[chain];
        finite_or_zero(peak / point.deviation(chain, feedback, covariances))
            .clamp(1.0, WIDEST_ALLOWANCE)
    }
}

impl ReferencePoint {
    /// The change in the inputs per unit of feedback on one chain.
    fn per_feedback(&self, chain: usize) -> impl Iterator<Item = f64> {
        self.inverse.iter().skip(chain).step_by(self.input.len()).copied()
    }

    fn uncertainty(&self, chain: usize, multiplier: f64, covariances: &[f64]) -> Uncertainty {
        let components = self.input.len() + 1;
        let sds: Vec<f64> =
            covariances.iter().step_by(components + 1).map(|variance| variance.sqrt()).collect();
        let sd_given_g = small::inverse(components, covariances)[0].recip().sqrt();
        let per_feedback: Vec<f64> = self.per_feedback(chain).map(f64::abs).collect();
        Uncertainty {
            band: multiplier * self.deviation(chain, 0.0, covariances),
            band_given_g: multiplier * sd_given_g.min(sds[0]),
            relative_gain_band: multiplier * dot(&per_feedback, &sds[1..]),
        }
    }

    /// The deviation of f + g·u at the point's input, moved either way by `feedback` on one chain.
    fn deviation(&self, chain: usize, feedback: f64, covariances: &[f64]) -> f64 {
        let at = |feedback: f64| {
            let moved = self.input.iter().zip(self.per_feedback(chain));
            let input = moved.map(|(u, per)| u + finite_or_zero(feedback * per));
            let weights: Vec<f64> = std::iter::once(1.0).chain(input).collect();
            let rows = covariances.chunks_exact(weights.len()).zip(&weights);
            rows.map(|(row, weight)| weight * dot(row, &weights)).sum::<f64>().max(0.0).sqrt()
        };
        at(feedback).max(at(-feedback))
    }
}

/// Residuals move a loop about as much as a push of twice their root mean square.
fn typical_size(disturbance: &Disturbance) -> f64 {
    let Disturbance::Replayed(residuals) = disturbance else { return disturbance.bound() };
    let count: usize = residuals.runs.iter().map(Vec::len).sum();
    2.0 * (residuals.runs.iter().map(|run| dot(run, run)).sum::<f64>() / count as f64).sqrt()
}

fn finite_or_zero(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

fn pace(task: &Task, order: usize) -> f64 {
    let mut fastest = 0.0;
    for chain in 0..task.tracking.references.len() {
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); order + 2];
        for time in task.scattered_times(INSTANTS) {
            for (range, value) in
                ranges.iter_mut().zip(task.tracking.derivatives(chain, order + 1, time))
            {
                *range = (range.0.min(value), range.1.max(value));
            }
        }
        for pair in ranges.windows(2) {
            fastest =
                finite_or_zero(pair[1].0.abs().max(pair[1].1.abs()) / (pair[0].1 - pair[0].0))
                    .max(fastest);
        }
    }
    fastest
}
