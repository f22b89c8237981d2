//! The quick regression: y ≈ cubic(x) + c · sign(velocity) + G(x) u.

use super::columns::{Columns, speed_index};
use super::span::{Span, centred, square};
use super::terms::{Terms, product};

/// Standard errors from zero at which a friction term counts as supported.
const FRICTION_SIGNIFICANCE: f64 = 5.0;
/// Friction below this share of the target's spread could be the cubic's own misfit.
const SMALLEST_FRICTION: f64 = 0.01;
/// The share of the friction that must remain a jump once smooth curves may explain it too.
const SHARP_FRICTION: f64 = 0.4;
/// G varies with the state only if that shrinks a residual variance by this factor.
const VARYING_GAIN: f64 = 0.8;
/// The share of the rows, and the fewest, in which an input's excitation is taken at its best.
const BEST_ROWS: f64 = 0.005;
const FEWEST_BEST_ROWS: usize = 4;
/// The mean square of that share of a Gaussian's values, the largest, over its variance.
const PEAK_OF_EVEN_EXCITATION: f64 = 10.0;

/// What the quick regression finds for one chain.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ChainScreening {
    /// The residual standard deviation, in the target's units.
    pub noise_floor: f64,
    /// The least-squares g for each input. Where G varies, this is its mean over the rows.
    pub gain: Vec<f64>,
    /// The standard error of each gain, were the residuals independent.
    pub gain_error: Vec<f64>,
    /// The size c > 0 of a term −c · sign(velocity) in the target, if it is clearly supported. At
    /// order 1 the state itself counts as the velocity.
    pub friction: Option<f64>,
}

/// The part of the regression that doesn't depend on the inputs, so that many delays can be tried.
pub(crate) struct Regression {
    smooth: Span<'static>,
    gain_terms: Vec<Vec<f64>>,
    /// One of each per chain.
    velocities: Vec<Vec<f64>>,
    signs: Vec<Vec<f64>>,
    targets: Vec<Vec<f64>>,
}

impl Regression {
    pub(crate) fn new(data: &Columns, periods: &[Option<f64>]) -> Self {
        let Terms { drift, gain } = Terms::new(data, periods);
        let velocities = data.states.iter().skip(speed_index(data.order())).step_by(data.order());
        Self {
            smooth: Span::default().with(drift),
            gain_terms: gain,
            velocities: velocities.cloned().collect(),
            signs: data.signs.clone(),
            targets: data.targets.iter().map(|target| centred(target)).collect(),
        }
    }

    /// For each chain, the share of its target's variance that is left unexplained.
    pub(crate) fn unexplained(&self, inputs: &[Vec<f64>], varying_gain: bool) -> Vec<f64> {
        let span = self.span(inputs, varying_gain);
        self.targets.iter().map(|target| share_left(&span, target)).collect()
    }

    /// Whether the data calls for a G that varies with the state.
    pub(crate) fn gain_varies(&self, inputs: &[Vec<f64>]) -> bool {
        let (constant, varying) = (self.span(inputs, false), self.span(inputs, true));
        (self.targets.iter())
            .any(|y| varying.variance_left(y) < VARYING_GAIN * constant.variance_left(y))
    }

    /// For each input, the share of its variance that the state and the other inputs can't predict.
    ///
    /// A step test puts all of that in the few rows after each step. So the share in the best rows counts
    /// too, less the factor by which excitation that is spread evenly peaks there.
    pub(crate) fn excitation(&self, inputs: &[Vec<f64>]) -> Vec<f64> {
        let drift = self.drift();
        let share = |input: usize| {
            let (span, input) =
                (drift.extension().with(others(inputs, input)), centred(&inputs[input]));
            let mut own: Vec<f64> = span.residual(input.clone()).iter().map(|u| u * u).collect();
            let best =
                ((BEST_ROWS * own.len() as f64) as usize).max(FEWEST_BEST_ROWS).min(own.len() - 1);
            let (peaks, ..) = own.select_nth_unstable_by(best, |a, b| b.total_cmp(a));
            let peak =
                peaks.iter().sum::<f64>() / best as f64 / square(&input) * input.len() as f64;
            share_left(&span, &input).max(peak / PEAK_OF_EVEN_EXCITATION)
        };
        (0..inputs.len()).map(|input| share(input).min(1.0)).collect()
    }

    /// Each chain's target, less its mean.
    pub(crate) fn targets(&self) -> &[Vec<f64>] {
        &self.targets
    }

    /// Every term but the mean effect of one input.
    pub(crate) fn without_input(
        &self,
        inputs: &[Vec<f64>],
        input: usize,
        varying_gain: bool,
    ) -> Span<'_> {
        self.drift().with(others(inputs, input)).with(self.modulated(inputs, varying_gain))
    }

    pub(crate) fn chains(&self, inputs: &[Vec<f64>]) -> Vec<ChainScreening> {
        let varies = self.gain_varies(inputs);
        let base = self.smooth.extension().with(self.modulated(inputs, varies));
        let signed = base.extension().with(self.signs());
        let without: Vec<Span> =
            (0..inputs.len()).map(|input| signed.extension().with(others(inputs, input))).collect();
        let unsigned = base.extension().with(inputs.iter().map(|input| centred(input)));
        let full = unsigned.extension().with(self.signs());
        let chain = |(chain, target): (usize, &Vec<f64>)| {
            let (gain, gain_error) = (without.iter().zip(inputs))
                .map(|(span, input)| span.coefficient(&centred(input), target))
                .unzip();
            ChainScreening {
                noise_floor: full.variance_left(target).sqrt(),
                gain,
                gain_error,
                friction: self.friction(&unsigned, chain),
            }
        };
        self.targets.iter().enumerate().map(chain).collect()
    }

    /// A jump at zero velocity that opposes the motion, and that a smooth curve can't replace.
    fn friction(&self, unsigned: &Span, chain: usize) -> Option<f64> {
        let (velocity, target) = (&self.velocities[chain], &self.targets[chain]);
        let rms = |values: &[f64]| (square(values) / values.len() as f64).sqrt();
        let mut signs: Vec<_> = self.signs().collect();
        let sign = signs.remove(chain);
        let rest = unsigned.extension().with(signs);
        let size = -rest.coefficient(&sign, target).0;

        let speed = rms(velocity);
        let rivals = [1.0, 2.0].map(|k| velocity.iter().map(|v| (k * v / speed).tanh()).collect());
        let (jump, error) = rest.extension().with(rivals).coefficient(&sign, target);
        let clear = -jump > (FRICTION_SIGNIFICANCE * error).max(SHARP_FRICTION * size);
        (clear && size > SMALLEST_FRICTION * rms(target)).then_some(size)
    }

    fn signs(&self) -> impl Iterator<Item = Vec<f64>> {
        self.signs.iter().cloned()
    }

    fn drift(&self) -> Span<'_> {
        self.smooth.extension().with(self.signs())
    }

    /// Each input times each term of G. The terms are centred, so an input's own coefficient
    /// stays the mean of G over the rows.
    fn modulated(&self, inputs: &[Vec<f64>], varying_gain: bool) -> Vec<Vec<f64>> {
        let terms = if varying_gain { &self.gain_terms[..] } else { &[] };
        (inputs.iter().map(|input| centred(input)))
            .flat_map(|input| terms.iter().map(move |term| product(&input, term)))
            .collect()
    }

    /// Every term.
    pub(crate) fn span(&self, inputs: &[Vec<f64>], varying_gain: bool) -> Span<'_> {
        let inputs_alone = inputs.iter().map(|input| centred(input));
        self.drift().with(inputs_alone).with(self.modulated(inputs, varying_gain))
    }
}

/// The coefficients of `states` in a linear regression of `target` on them and the inputs.
pub(crate) fn linear_slopes(states: &[Vec<f64>], inputs: &[Vec<f64>], target: &[f64]) -> Vec<f64> {
    let shared = Span::default().with(inputs.iter().map(|input| centred(input)));
    let target = centred(target);
    let slope = |k: usize| {
        shared.extension().with(others(states, k)).coefficient(&centred(&states[k]), &target).0
    };
    (0..states.len()).map(slope).collect()
}

fn others(columns: &[Vec<f64>], left_out: usize) -> impl Iterator<Item = Vec<f64>> {
    (0..columns.len()).filter(move |&k| k != left_out).map(|k| centred(&columns[k]))
}

fn share_left(span: &Span, centred: &[f64]) -> f64 {
    let variance = square(centred) / (centred.len() - 1) as f64;
    if variance > 0.0 { span.variance_left(centred) / variance } else { 0.0 }
}
