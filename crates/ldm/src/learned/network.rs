//! A perceptron with two hidden layers of rectified units, in f32. Batches are row-major.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use pulp::Arch;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// Rows per pass, so that a pass stays in cache.
const BLOCK: usize = 192;
pub(super) const MAX_WIDTH: usize = 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Network {
    /// The inputs, the two hidden layers and the outputs.
    widths: [usize; 4],
    /// For each layer, the weights from each input in turn, and then the biases.
    pub(super) parameters: Vec<f32>,
}

/// What training lowers, as a mean over the outputs.
#[derive(Clone, Copy)]
pub(super) enum Loss {
    Squared,
    /// The square up to an error of 1, and a straight line beyond.
    Huber,
    /// The outputs are log-odds, and the targets are 0 or 1.
    Logistic,
}

impl Loss {
    fn slope(self, output: f32, target: f32) -> f32 {
        match self {
            Self::Squared => 2.0 * (output - target),
            Self::Huber => 2.0 * (output - target).clamp(-1.0, 1.0),
            // The limit keeps the slopes from becoming subnormal.
            Self::Logistic => (1.0 + (-output.clamp(-20.0, 20.0)).exp()).recip() - target,
        }
    }
}

/// Each layer's outputs from the last pass, and the loss's slopes along them.
#[derive(Default)]
pub(super) struct Tape {
    outputs: [Vec<f32>; 3],
    slopes: [Vec<f32>; 3],
}

impl Network {
    /// Weights are uniform within ±1/√inputs, and biases too.
    pub(super) fn new(inputs: usize, hidden: usize, outputs: usize, rng: &mut impl Rng) -> Self {
        let widths = [inputs, hidden, hidden, outputs];
        let mut parameters = Vec::new();
        for &[from, to] in widths.array_windows() {
            let bound = (from as f32).sqrt().recip();
            parameters.extend((0..(from + 1) * to).map(|_| rng.random_range(-bound..bound)));
        }
        Self { widths, parameters }
    }

    /// Whether a network that was read back is whole, and has this shape.
    pub(super) fn is_valid(&self, inputs: usize, outputs: usize) -> bool {
        self.widths.iter().all(|width| (1..=MAX_WIDTH).contains(width))
            && [self.widths[0], self.widths[3]] == [inputs, outputs]
            && self.widths[1] == self.widths[2]
            && self.parameters.len() == self.span(2).end
            && self.parameters.iter().all(|parameter| parameter.is_finite())
    }

    /// The units in each hidden layer.
    pub(super) fn width(&self) -> usize {
        self.widths[1]
    }

    /// Each layer's number of outputs, and its parameters.
    pub(super) fn layers(&self) -> [(usize, Vec<f64>); 3] {
        [0, 1, 2].map(|layer| {
            let parameters = self.parameters[self.span(layer)].iter();
            (self.widths[layer + 1], parameters.map(|&parameter| parameter.into()).collect())
        })
    }

    /// Adds to the last output.
    pub(super) fn raise(&mut self, by: f32) {
        self.parameters.iter_mut().rev().take(1).for_each(|bias| *bias += by);
    }

    fn span(&self, layer: usize) -> std::ops::Range<usize> {
        let size = |layer: usize| (self.widths[layer] + 1) * self.widths[layer + 1];
        let start = (0..layer).map(size).sum();
        start..start + size(layer)
    }

    fn layer(&self, layer: usize) -> (MatRef<'_, f32>, &[f32]) {
        let (from, to) = (self.widths[layer], self.widths[layer + 1]);
        let (weights, biases) = self.parameters[self.span(layer)].split_at(from * to);
        (columns(weights, to), biases)
    }

    pub(super) fn predict(&self, inputs: &[f32], tape: &mut Tape) -> Vec<f32> {
        let mut outputs = Vec::with_capacity(inputs.len() / self.widths[0] * self.widths[3]);
        for block in inputs.chunks(BLOCK * self.widths[0]) {
            outputs.extend_from_slice(self.forward(block, tape));
        }
        outputs
    }

    fn forward<'a>(&self, inputs: &'a [f32], tape: &'a mut Tape) -> &'a [f32] {
        let rows = inputs.len() / self.widths[0];
        let mut below = inputs;
        for (layer, buffer) in tape.outputs.iter_mut().enumerate() {
            let (weights, biases) = self.layer(layer);
            let outputs = first(buffer, rows * biases.len());
            multiply(outputs, weights, columns(below, weights.ncols()));
            let floor = if layer < 2 { 0.0 } else { f32::NEG_INFINITY };
            Arch::new().dispatch(
                #[inline(always)]
                || {
                    for row in outputs.chunks_exact_mut(biases.len()) {
                        for (output, bias) in row.iter_mut().zip(biases) {
                            let sum = *output + bias;
                            *output = if sum < floor { floor } else { sum };
                        }
                    }
                },
            );
            below = outputs;
        }
        below
    }

    /// Writes the gradient of the `loss`.
    pub(super) fn gradient(
        &self,
        [inputs, targets]: [&[f32]; 2],
        loss: Loss,
        tape: &mut Tape,
        gradient: &mut [f32],
    ) {
        let (rows, share) = (inputs.len() / self.widths[0], (targets.len() as f32).recip());
        self.forward(inputs, tape);
        let slopes = first(&mut tape.slopes[2], targets.len()).iter_mut();
        for (slope, (&output, &target)) in slopes.zip(tape.outputs[2].iter().zip(targets)) {
            *slope = share * loss.slope(output, target);
        }
        for layer in (0..3).rev() {
            let (from, to) = (self.widths[layer], self.widths[layer + 1]);
            let (lower, upper) = tape.slopes.split_at_mut(layer);
            let slopes = &upper[0][..rows * to];
            let below = if layer == 0 { inputs } else { &tape.outputs[layer - 1][..rows * from] };
            let (weights, biases) = gradient[self.span(layer)].split_at_mut(from * to);
            multiply(weights, columns(slopes, to), columns(below, from).transpose());
            biases.fill(0.0);
            for row in slopes.chunks_exact(to) {
                biases.iter_mut().zip(row).for_each(|(bias, slope)| *bias += slope);
            }
            if let Some(lower) = lower.last_mut() {
                let lower = first(lower, rows * from);
                multiply(lower, self.layer(layer).0.transpose(), columns(slopes, to));
                for (slope, &output) in lower.iter_mut().zip(below) {
                    *slope = if output > 0.0 { *slope } else { 0.0 };
                }
            }
        }
    }
}

/// The first `len` entries of a buffer that only grows.
fn first(buffer: &mut Vec<f32>, len: usize) -> &mut [f32] {
    buffer.resize(len.max(buffer.len()), 0.0);
    &mut buffer[..len]
}

pub(super) fn columns(values: &[f32], height: usize) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(values, height, values.len() / height)
}

/// Writes the product, column-major.
pub(super) fn multiply(product: &mut [f32], left: MatRef<f32>, right: MatRef<f32>) {
    let product = MatMut::from_column_major_slice_mut(product, left.nrows(), right.ncols());
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learned::stream::Stream;

    /// The loss by plain loops in f64, in which finite differences are accurate.
    fn loss(widths: [usize; 4], parameters: &[f64], inputs: &[f32], targets: &[f32]) -> f64 {
        let row_loss = |(input, target): (&[f32], &[f32])| {
            let mut values: Vec<f64> = input.iter().map(|&x| x.into()).collect();
            let mut rest = parameters;
            for (layer, &[from, to]) in widths.array_windows().enumerate() {
                values.push(1.0);
                let unit = |j| (0..=from).map(|i| values[i] * rest[i * to + j]).sum::<f64>();
                values =
                    (0..to).map(|j| if layer < 2 { unit(j).max(0.0) } else { unit(j) }).collect();
                rest = &rest[(from + 1) * to..];
            }
            values.iter().zip(target).map(|(y, &t)| (y - f64::from(t)).powi(2)).sum::<f64>()
        };
        let rows = inputs.chunks(widths[0]).zip(targets.chunks(widths[3]));
        rows.map(row_loss).sum::<f64>() / targets.len() as f64
    }

    #[test]
    fn gradients_equal_finite_differences() {
        let (mut rng, mut tape) = (Stream::Ldm.of(0), Tape::default());
        for (inputs, hidden, outputs, rows) in [(3, 17, 1, 33), (1, 1, 1, 1), (14, 24, 11, 9)] {
            let network = Network::new(inputs, hidden, outputs, &mut rng);
            let mut draw =
                |len| (0..len).map(|_| rng.random_range(-2.0..2.0)).collect::<Vec<f32>>();
            let (x, y) = (draw(rows * inputs), draw(rows * outputs));
            let mut gradient = vec![f32::NAN; network.parameters.len()];
            network.gradient([&x, &y], Loss::Squared, &mut tape, &mut gradient);

            let moved = |index: usize, by: f64| {
                let mut parameters: Vec<f64> =
                    network.parameters.iter().map(|&p| p.into()).collect();
                parameters[index] += by;
                loss(network.widths, &parameters, &x, &y)
            };
            for (index, &slope) in gradient.iter().enumerate() {
                let difference = (moved(index, 1e-7) - moved(index, -1e-7)) / 2e-7;
                assert!((f64::from(slope) - difference).abs() < 1e-6, "{slope} {difference}");
            }
        }
    }
}
