//! Lone values of an input that are far from their neighbours. Only the plant can say if they are real.

use numerics::quantile;

use crate::scalar::{evenly, robust_sd};

/// A value is compared with the median of this many samples on each side, and itself.
const REACH: usize = 4;
/// It must be this many deviations from there, and this share of the input's usual range.
const CLEAR: f64 = 7.0;
const LEAST_SIZE: f64 = 0.5;
/// Resampling spreads a value over its neighbours, this far.
const SPREAD: usize = 2;
/// Enough samples to measure what is usual.
const MOST_SAMPLES: usize = 20_000;

/// From the sample `first` on, each value is above its surroundings by its `excess`.
pub(super) struct Pulse {
    pub(super) first: usize,
    pub(super) excess: Vec<f64>,
}

impl Pulse {
    /// The sample with the largest excess, and that excess.
    pub(super) fn peak(&self) -> (usize, f64) {
        let all = (self.first..).zip(self.excess.iter().copied());
        all.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or((self.first, 0.0))
    }

    /// Adds `share` of the pulse to the input.
    pub(super) fn add(&self, share: f64, input: &mut [f64]) {
        input[self.first..].iter_mut().zip(&self.excess).for_each(|(u, own)| *u += share * own);
    }
}

/// The pulses in each stretch of one input. An input that does nothing else has none.
pub(super) fn pulses(stretches: &[&[f64]]) -> Vec<Vec<Pulse>> {
    let total: usize = stretches.iter().map(|stretch| stretch.len()).sum();
    let some = stretches.iter().flat_map(|&input| {
        let samples = evenly(input.len(), (MOST_SAMPLES * input.len()).div_ceil(total));
        samples.into_iter().map(move |sample| (input[sample], excess(input, sample)))
    });
    let (values, excesses): (Vec<f64>, Vec<f64>) = some.unzip();
    let [low, high] = [0.01, 0.99].map(|share| quantile(values.iter().copied(), share));
    let least = (CLEAR * robust_sd(excesses)).max(LEAST_SIZE * (high - low));
    let of_stretch = |input: &&[f64]| {
        let mut found: Vec<Pulse> = Vec::new();
        let mut sample = 0;
        while sample < input.len() && high > low {
            // Most samples are near one of their neighbours, which is quicker to tell.
            let near =
                [sample.saturating_sub(SPREAD + 1), (sample + SPREAD + 1).min(input.len() - 1)];
            let stands_out = near.iter().any(|&other| (input[sample] - input[other]).abs() > least);
            if stands_out && excess(input, sample).abs() > least {
                let own = sample.saturating_sub(SPREAD)..input.len().min(sample + SPREAD + 2);
                sample = own.end;
                let excess = own.clone().map(|sample| excess(input, sample)).collect();
                found.push(Pulse { first: own.start, excess });
            } else {
                sample += 1;
            }
        }
        found
    };
    stretches.iter().map(of_stretch).collect()
}

fn excess(input: &[f64], sample: usize) -> f64 {
    let near = &input[sample.saturating_sub(REACH)..input.len().min(sample + REACH + 1)];
    input[sample] - quantile(near.iter().copied(), 0.5)
}
