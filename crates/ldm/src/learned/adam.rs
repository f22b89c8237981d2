//! Adam (Kingma and Ba 2015).

use pulp::Arch;

use super::network::{Loss, Network, Tape};

/// Rows per step.
pub(super) const BATCH: usize = 256;
const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
/// Keeps the moments of an idle unit from becoming subnormal, which is slow.
const TINY: f32 = 1e-15;

/// A network in training. Its rate falls linearly to zero over the planned steps.
pub(super) struct Adam {
    pub(super) network: Network,
    tape: Tape,
    gradient: Vec<f32>,
    means: Vec<f32>,
    squares: Vec<f32>,
    rate: f32,
    taken: usize,
    steps: usize,
}

impl Adam {
    pub(super) fn new(network: Network, rate: f32, steps: usize) -> Self {
        let zeros = vec![0.0; network.parameters.len()];
        let (gradient, means, squares) = (zeros.clone(), zeros.clone(), zeros);
        Self { network, tape: Tape::default(), gradient, means, squares, rate, taken: 0, steps }
    }

    pub(super) fn step(&mut self, inputs: &[f32], targets: &[f32], loss: Loss) {
        self.network.gradient([inputs, targets], loss, &mut self.tape, &mut self.gradient);
        let remaining = 1.0 - self.taken as f32 / self.steps as f32;
        self.taken += 1;
        let warmed = |decay: f32| 1.0 - decay.powf(self.taken as f32);
        let rate = self.rate * remaining * warmed(SQUARE_DECAY).sqrt() / warmed(MEAN_DECAY);
        let moments = self.means.iter_mut().zip(&mut self.squares);
        let entries = self.network.parameters.iter_mut().zip(&self.gradient).zip(moments);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for ((parameter, slope), (mean, square)) in entries {
                    let slope = slope + TINY;
                    *mean += (1.0 - MEAN_DECAY) * (slope - *mean);
                    *square += (1.0 - SQUARE_DECAY) * (slope * slope - *square);
                    *parameter -= rate * *mean / (square.sqrt() + 1e-8);
                }
            },
        );
    }
}
