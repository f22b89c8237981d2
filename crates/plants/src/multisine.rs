//! Excitation that is independent of the state.

use std::f64::consts::TAU;
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const TONES: usize = 32;

/// A sum of 32 equal sines with random phases, one in each thirty-second of a band on a log scale.
#[derive(Clone, Debug, PartialEq)]
pub struct Multisine {
    amplitude: f64,
    /// Angular frequency and phase.
    tones: Vec<(f64, f64)>,
}

impl Multisine {
    /// A signal with the root mean square `rms`, between two positive frequencies in Hz.
    /// Different seeds give unrelated signals.
    pub fn new(rms: f64, band_hz: Range<f64>, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // The recorder's noise is stream 0 of the same seed.
        random.set_stream(1);
        let tone = |index| {
            let place = (index as f64 + random.random::<f64>()) / TONES as f64;
            let hertz = band_hz.start * (band_hz.end / band_hz.start).powf(place);
            (TAU * hertz, TAU * random.random::<f64>())
        };
        Self { amplitude: rms * (2.0 / TONES as f64).sqrt(), tones: (0..TONES).map(tone).collect() }
    }

    /// The value at time `t`.
    pub fn at(&self, t: f64) -> f64 {
        self.amplitude
            * self.tones.iter().map(|(rate, phase)| (rate * t + phase).sin()).sum::<f64>()
    }
}
