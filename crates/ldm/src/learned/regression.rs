//! A function fitted to rows: a linear part, a network, or their sum.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::adam::{Adam, BATCH};
use super::linear::least_squares;
use super::network::{Loss, Network, Tape};
use super::options::NetworkOptions;
use super::scale::{Scale, gather};
use crate::error::Error;

/// Adam's highest learning rate, for inputs and targets in standard units.
pub(super) const RATE: f32 = 5e-3;

/// Hears of each step of some work, and may stop it.
pub(super) type Report<'a> = &'a (dyn Fn() -> Result<(), Error> + Sync);

/// Its inputs and outputs are in the user's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Regression {
    pub(super) inputs: Scale,
    /// The units of the network's outputs.
    pub(super) outputs: Scale,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) network: Option<Network>,
    /// The weights from each standard input in turn, and then the biases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) linear: Option<Vec<f64>>,
}

impl Regression {
    /// A network, by least squares. The row-major `inputs` and `targets` both have `rows` rows.
    pub(super) fn network(
        [inputs, targets]: [&[f64]; 2],
        rows: usize,
        options: NetworkOptions,
        rng: &mut impl Rng,
        report: Report,
    ) -> Result<Self, Error> {
        let scales = [inputs, targets].map(|table| Scale::of(table, table.len() / rows));
        let tables = [scales[0].standardise(inputs), scales[1].standardise(targets)];
        let network = train(&tables, rows, Loss::Squared, options, rng, report)?;
        let [inputs, outputs] = scales;
        Ok(Self { inputs, outputs, network: Some(network), linear: None })
    }

    /// A linear fit, on which a few wild rows have little effect.
    pub(super) fn linear([inputs, targets]: [&[f64]; 2], rows: usize) -> Self {
        let scale = Scale::of(inputs, inputs.len() / rows);
        let linear = Some(least_squares(&scale, inputs, targets));
        Self { inputs: scale, outputs: Scale::unit(targets.len() / rows), network: None, linear }
    }

    /// A linear fit plus a network for what it misses, by Huber's loss.
    pub(super) fn with_network(
        &self,
        [inputs, targets]: [&[f64]; 2],
        options: NetworkOptions,
        rng: &mut impl Rng,
        report: Report,
    ) -> Result<Self, Error> {
        let misses = self.misses([inputs, targets]);
        let (width, mut outputs) = (self.outputs.width(), Scale::of(&misses, self.outputs.width()));
        for (column, deviation) in outputs.deviations.iter_mut().enumerate() {
            // Where the linear fit is exact, the network must add nothing.
            if misses[column..].iter().step_by(width).all(|&miss| miss == misses[column]) {
                *deviation = 1e-100;
            }
        }
        let tables = [self.inputs.standardise(inputs), outputs.standardise(&misses)];
        let network = train(&tables, misses.len() / width, Loss::Huber, options, rng, report)?;
        Ok(Self { outputs, network: Some(network), ..self.clone() })
    }

    pub(super) fn predict(&self, inputs: &[f64], tape: &mut Tape) -> Vec<f64> {
        let (standard, width) = (self.inputs.standardise(inputs), self.outputs.width());
        let mut outputs = match &self.network {
            Some(network) => self.outputs.restore(&network.predict(&standard, tape)),
            None => vec![0.0; inputs.len() / self.inputs.width() * width],
        };
        let Some(linear) = &self.linear else { return outputs };
        for (outputs, row) in outputs.chunks_mut(width).zip(standard.chunks(self.inputs.width())) {
            for (weights, &z) in linear.chunks_exact(width).zip(row.iter().chain([&1.0])) {
                outputs.iter_mut().zip(weights).for_each(|(sum, w)| *sum += w * f64::from(z));
            }
        }
        outputs
    }

    /// The targets, less the predictions.
    pub(super) fn misses(&self, [inputs, targets]: [&[f64]; 2]) -> Vec<f64> {
        let mut misses = self.predict(inputs, &mut Tape::default());
        misses.iter_mut().zip(targets).for_each(|(miss, target)| *miss = target - *miss);
        misses
    }

    /// The units in each hidden layer, or 0 with no network.
    pub(super) fn width(&self) -> usize {
        self.network.as_ref().map_or(0, Network::width)
    }

    pub(super) fn is_valid(&self, inputs: usize, outputs: usize) -> bool {
        self.inputs.is_valid(inputs)
            && self.outputs.is_valid(outputs)
            && (self.network.is_some() || self.linear.is_some())
            && self.network.as_ref().is_none_or(|network| network.is_valid(inputs, outputs))
            && self.linear.as_ref().is_none_or(|linear| {
                linear.len() == (inputs + 1) * outputs && linear.iter().all(|w| w.is_finite())
            })
    }
}

/// A network between two tables of `rows` rows.
pub(super) fn train(
    [inputs, targets]: &[Vec<f32>; 2],
    rows: usize,
    loss: Loss,
    options: NetworkOptions,
    rng: &mut impl Rng,
    report: Report,
) -> Result<Network, Error> {
    let (from, to) = (inputs.len() / rows, targets.len() / rows);
    let mut adam = Adam::new(Network::new(from, options.width, to, rng), RATE, options.steps);
    for _ in 0..options.steps {
        report()?;
        let batch = draw_batch(rows, rng);
        adam.step(&gather(inputs, from, &batch), &gather(targets, to, &batch), loss);
    }
    Ok(adam.network)
}

pub(super) fn draw_batch(rows: usize, rng: &mut impl Rng) -> [usize; BATCH] {
    std::array::from_fn(|_| rng.random_range(0..rows))
}
