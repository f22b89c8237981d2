//! A worked example: an unstable spiral, with three distributions of data.
//!
//! The system is ṡ = \[\[0.2, 1\], \[−1, 0.2\]\] s + \[0, 1\]ᵀ a, with the action held for 0.1 s.

use std::f64::consts::TAU;

use numerics::Interval;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::boxes::raised;
use crate::density::{Density, EnergyBound};
use crate::dynamics::Dynamics;
use crate::error::Error;
use crate::grid::{Axis, Grid};
use crate::threshold::Threshold;

const GROWTH: f64 = 0.2;
const PERIOD: f64 = 0.1;
const STATE_SD: f64 = 3.0;
const RING_RADIUS: f64 = 5.0;
const RING_SD: f64 = 1.5;
/// The discrete-time LQR law for Q = I and R = 1.
const LQR_GAIN: [f64; 2] = [0.6319, 1.7072];

/// The spiral, discretised exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spiral {
    /// The successor is this matrix times the state followed by the action.
    matrix: [[f64; 3]; 2],
}

impl Default for Spiral {
    fn default() -> Self {
        let (sin, cos) = PERIOD.sin_cos();
        let (s, c) = ((GROWTH * PERIOD).exp() * sin, (GROWTH * PERIOD).exp() * cos);
        let norm = 1.0 + GROWTH * GROWTH;
        let input = [(GROWTH * s - (c - 1.0)) / norm, (s + GROWTH * (c - 1.0)) / norm];
        Self { matrix: [[c, s, input[0]], [-s, c, input[1]]] }
    }
}

impl Spiral {
    /// `cells` × `cells` × `actions` cells on \[−10, 10\]² × \[−5, 5\].
    pub fn grid(cells: usize, actions: usize) -> Result<Grid, Error> {
        Grid::new(&[Axis::cells(-10.0, 10.0, cells); 2], &[Axis::cells(-5.0, 5.0, actions)])
    }

    /// Writes the successor to `next`, or NaN if the lengths aren't two, one and two.
    pub fn step(&self, state: &[f64], action: &[f64], next: &mut [f64]) {
        let (&[x, y], &[a], 2) = (state, action, next.len()) else { return next.fill(f64::NAN) };
        next.copy_from_slice(&self.matrix.map(|row| row[0] * x + row[1] * y + row[2] * a));
    }
}

impl Dynamics for Spiral {
    fn image(&self, states: &[Interval], actions: &[Interval], next: &mut [Interval]) {
        if [states.len(), actions.len(), next.len()] != [2, 1, 2] {
            return next.fill(Interval::ENTIRE);
        }
        for (next, row) in next.iter_mut().zip(self.matrix) {
            let terms = states.iter().chain(actions).zip(row).map(|(&side, entry)| side * entry);
            // The margin covers the rounding of the matrix itself.
            *next = terms.fold(Interval::new(-1e-12, 1e-12), |sum, term| sum + term);
        }
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some((2, 1))
    }
}

/// A distribution of states and actions. Actions have deviation 1 about their mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    /// States N(0, 3² I), and actions of mean zero.
    ZeroMean,
    /// The same states, and actions about an LQR law.
    Lqr,
    /// States whose density falls off a circle of radius 5 with deviation 1.5, and actions of mean
    /// zero.
    Ring,
}

impl Data {
    /// Every distribution.
    pub const ALL: [Self; 3] = [Self::ZeroMean, Self::Lqr, Self::Ring];

    /// An endless stream of pairs.
    pub fn samples(self, seed: u64) -> impl Iterator<Item = [f64; 3]> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let draws = std::iter::repeat_with(move || {
            let [x, y, noise]: [f64; 3] = std::array::from_fn(|_| rng.sample(StandardNormal));
            if self == Self::Ring {
                // Longer circles hold more of the mass.
                let radius = RING_RADIUS + RING_SD * x;
                let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
                let kept = rng.random_range(0.0..3.0 * RING_RADIUS) < radius;
                return kept.then_some([radius * cos, radius * sin, noise]);
            }
            let ([k1, k2], x, y) = (self.gain(), STATE_SD * x, STATE_SD * y);
            Some([x, y, noise - k1 * x - k2 * y])
        });
        draws.flatten()
    }

    /// The threshold that holds a `share` of 100,000 samples.
    pub fn threshold(self, share: f64) -> Result<Threshold, Error> {
        let pairs: Vec<_> = self.samples(0).take(100_000).flatten().collect();
        Threshold::from_share(&self, &pairs, share)
    }

    fn gain(self) -> [f64; 2] {
        if self == Self::Lqr { LQR_GAIN } else { [0.0; 2] }
    }

    /// The energy at a distance from the origin, and an action's distance from its mean.
    fn energy_at(self, radius: f64, deviation: f64) -> f64 {
        let (offset, mass) = match self {
            // The ring's mass, to within 4 parts in 10⁵.
            Self::Ring => ((radius - RING_RADIUS) / RING_SD, TAU * TAU * RING_RADIUS * RING_SD),
            _ => (radius / STATE_SD, TAU * TAU.sqrt() * STATE_SD * STATE_SD),
        };
        0.5 * (offset * offset + deviation * deviation) + mass.ln()
    }
}

impl Density for Data {
    fn dimension(&self) -> usize {
        3
    }

    fn energy(&self, pair: &[f64]) -> f64 {
        let (&[x, y, a], [k1, k2]) = (pair, self.gain()) else { return f64::NAN };
        self.energy_at((x * x + y * y).sqrt(), a + k1 * x + k2 * y)
    }
}

impl EnergyBound for Data {
    /// The energy is convex in the radius and in the action's deviation, so their extremes suffice.
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        let (&[x, y, a], [k1, k2]) = (pairs, self.gain()) else { return f64::NAN };
        let deviation = (a + x * k1 + y * k2).magnitude();
        let least = |side: Interval| 0f64.clamp(side.lo(), side.hi());
        let at = |x: f64, y: f64| self.energy_at((x * x + y * y).sqrt(), deviation);
        raised(at(least(x), least(y)).max(at(x.magnitude(), y.magnitude())))
    }

    fn sides(&self) -> Option<usize> {
        Some(3)
    }
}
