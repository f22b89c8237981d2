//! A network fitted by least squares, with its inputs and outputs in the user's units.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::adam::{Adam, BATCH};
use super::network::{Network, Tape};
use super::options::NetworkOptions;
use super::scale::{Scale, gather};
use crate::error::Error;

/// Adam's highest learning rate, for inputs and targets in standard units.
pub(super) const RATE: f32 = 5e-3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Regression {
    pub(super) inputs: Scale,
    pub(super) outputs: Scale,
    pub(super) network: Network,
}

impl Regression {
    /// The row-major `inputs` and `targets` both have `rows` rows. `report` hears of each step, and may stop them.
    pub(super) fn fit(
        inputs: &[f64],
        targets: &[f64],
        rows: usize,
        options: NetworkOptions,
        rng: &mut impl Rng,
        report: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (from, to) = (inputs.len() / rows, targets.len() / rows);
        let scales = (Scale::of(inputs, from), Scale::of(targets, to));
        let (inputs, targets) = (scales.0.standardise(inputs), scales.1.standardise(targets));
        let mut adam = Adam::new(Network::new(from, options.width, to, rng), RATE, options.steps);
        for _ in 0..options.steps {
            report()?;
            let batch = draw_batch(rows, rng);
            adam.step(&gather(&inputs, from, &batch), &gather(&targets, to, &batch));
        }
        Ok(Self { inputs: scales.0, outputs: scales.1, network: adam.network })
    }

    pub(super) fn predict(&self, inputs: &[f64], tape: &mut Tape) -> Vec<f64> {
        self.outputs.restore(&self.network.predict(&self.inputs.standardise(inputs), tape))
    }

    pub(super) fn is_valid(&self, inputs: usize, outputs: usize) -> bool {
        self.inputs.is_valid(inputs)
            && self.outputs.is_valid(outputs)
            && self.network.is_valid(inputs, outputs)
    }
}

pub(super) fn draw_batch(rows: usize, rng: &mut impl Rng) -> [usize; BATCH] {
    std::array::from_fn(|_| rng.random_range(0..rows))
}
