//! Simulated logs whose true g and delay are known.

use std::f64::consts::TAU;

use identify::{Clock, LogOptions, Prepared, Run, prepare};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const SUBSTEPS: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Plant {
    Tank,
    Pendulum,
    /// Spins through several turns.
    Rotor,
    /// The pendulum with Coulomb friction of 2.
    Rubbing,
    Third,
    Fourth,
    Arm,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Input {
    White,
    Steps,
    Multisine,
    /// Feedback from the measured position that tracks a multisine.
    Tracking,
    /// Feedback with a multisine added to the input.
    Dithered,
    /// Feedback alone, from a start away from rest.
    Feedback,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sensor {
    Exact,
    Counts(f64),
    Noise(f64),
}

impl Plant {
    pub(crate) fn order(self) -> usize {
        match self {
            Self::Tank => 1,
            Self::Third => 3,
            Self::Fourth => 4,
            _ => 2,
        }
    }

    pub(crate) fn chains(self) -> usize {
        if self == Self::Arm { 2 } else { 1 }
    }

    /// Row-major G(x).
    pub(crate) fn gain(self, x: &[f64]) -> Vec<f64> {
        match self {
            Self::Tank => vec![3.0],
            Self::Pendulum | Self::Rubbing => vec![12.0],
            Self::Rotor => vec![30.0],
            Self::Third => vec![-60.0],
            Self::Fourth => vec![200.0],
            Self::Arm => {
                let (a, b, d) = (2.0 + 0.8 * x[2].cos(), 0.5 + 0.4 * x[2].cos(), 0.5);
                [d, -b, -b, a].map(|entry| 6.0 * entry / (a * d - b * b)).to_vec()
            }
        }
    }

    pub(crate) fn highest_derivative(self, x: &[f64], u: &[f64]) -> Vec<f64> {
        let g = self.gain(x);
        let drift = match self {
            Self::Tank => -2.0 * x[0] - x[0].powi(3),
            Self::Pendulum => -25.0 * x[0].sin() - 1.5 * x[1],
            Self::Rubbing => -25.0 * x[0].sin() - 1.5 * x[1] - 2.0 * (x[1] / 0.01).tanh(),
            Self::Rotor => -12.0 * x[0].sin() - 1.5 * x[1],
            Self::Third => -64.0 * x[0].sin() - 48.0 * x[1] - 8.0 * x[2],
            Self::Fourth => -256.0 * x[0].sin() - 200.0 * x[1] - 80.0 * x[2] - 12.0 * x[3],
            Self::Arm => {
                let (coupling, outer) = (0.4 * x[2].sin(), 5.0 * (x[0] + x[2]).sin());
                let first =
                    coupling * x[3] * (2.0 * x[1] + x[3]) - 15.0 * x[0].sin() - outer - 2.0 * x[1];
                let second = -coupling * x[1] * x[1] - outer - x[3];
                let net = [u[0] + first / 6.0, u[1] + second / 6.0];
                return g.chunks(2).map(|row| row[0] * net[0] + row[1] * net[1]).collect();
            }
        };
        vec![drift + g[0] * u[0]]
    }

    fn rates(self, x: &[f64], u: &[f64]) -> Vec<f64> {
        let chains = x.chunks(self.order()).zip(self.highest_derivative(x, u));
        chains.flat_map(|(chain, highest)| chain[1..].iter().copied().chain([highest])).collect()
    }

    fn advance(self, x: &mut [f64], u: &[f64], h: f64) {
        let moved =
            |k: &[f64], by: f64| x.iter().zip(k).map(|(x, k)| x + by * k).collect::<Vec<_>>();
        let k1 = self.rates(x, u);
        let k2 = self.rates(&moved(&k1, h / 2.0), u);
        let k3 = self.rates(&moved(&k2, h / 2.0), u);
        let k4 = self.rates(&moved(&k3, h), u);
        for (i, x) in x.iter_mut().enumerate() {
            *x += h / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Experiment {
    pub(crate) plant: Plant,
    pub(crate) input: Input,
    pub(crate) sensor: Sensor,
    pub(crate) rate_hz: f64,
    pub(crate) seconds: f64,
    /// In samples, to a tenth, without the hold's half.
    pub(crate) delay: f64,
    /// Each period is longer or shorter by up to this share.
    pub(crate) jitter: f64,
    pub(crate) seed: u64,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            plant: Plant::Pendulum,
            input: Input::Multisine,
            sensor: Sensor::Counts(16384.0),
            rate_hz: 100.0,
            seconds: 40.0,
            delay: 1.0,
            jitter: 0.0,
            seed: 1,
        }
    }
}

impl Experiment {
    pub(crate) fn run(&self) -> Run {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let (chains, order, period) = (self.plant.chains(), self.plant.order(), 1.0 / self.rate_hz);
        let tones: Vec<Vec<(f64, f64)>> = (0..chains)
            .map(|_| {
                (0..12).map(|_| (rng.random_range(0.3..14.0), rng.random_range(0.0..TAU))).collect()
            })
            .collect();
        let mut x = vec![0.0; chains * order];
        x[0] = if self.input == Input::Feedback { 2.0 } else { 0.0 };
        let (mut positions, mut inputs) =
            (vec![Vec::new(); chains], vec![Vec::<f64>::new(); chains]);
        let (mut stamps, mut time, mut speeds) = (Vec::new(), 0.0, vec![0.0; chains]);
        for row in 0..(self.seconds * self.rate_hz) as usize {
            stamps.push(time);
            for chain in 0..chains {
                let normal: f64 = rng.sample(StandardNormal);
                let q = match self.sensor {
                    Sensor::Exact => x[chain * order],
                    Sensor::Counts(counts) => {
                        (x[chain * order] * counts / TAU).round() * TAU / counts
                    }
                    Sensor::Noise(sd) => x[chain * order] + sd * normal,
                };
                let slope = (q - positions[chain].last().unwrap_or(&q)) / period;
                speeds[chain] += (slope - speeds[chain]) * (100.0 * period).min(1.0);
                positions[chain].push(q);
                let sines: f64 =
                    tones[chain].iter().map(|(w, phase)| (w * time + phase).sin() / 4.0).sum();
                let sign = self.plant.gain(&x)[0].signum();
                let damping = if order == 2 { 0.1 * speeds[chain] } else { 0.0 };
                let feedback = |target: f64| sign * (0.8 * (target - q) - damping);
                let normal: f64 = rng.sample(StandardNormal);
                let u = match self.input {
                    Input::White => normal * (self.rate_hz / 60.0).sqrt(),
                    Input::Steps if row > 0 && rng.random::<f64>() > 3.0 * period => {
                        inputs[chain][row - 1]
                    }
                    Input::Steps => 0.6 * normal,
                    Input::Multisine => sines,
                    Input::Tracking => feedback(sines),
                    Input::Dithered => feedback((0.7 * time).sin()) + 0.3 * sines,
                    Input::Feedback => feedback(0.0),
                };
                inputs[chain].push(u);
            }
            let step = period * (1.0 + self.jitter * rng.random_range(-1.0..1.0));
            for substep in 0..SUBSTEPS {
                let acting = row as f64 + (substep as f64 + 0.5) / SUBSTEPS as f64 - self.delay;
                let u: Vec<_> = inputs.iter().map(|u| u[acting.max(0.0) as usize]).collect();
                self.plant.advance(&mut x, &u, step / SUBSTEPS as f64);
            }
            time += step;
        }
        let clock = if self.jitter > 0.0 { Clock::Stamps(stamps) } else { Clock::Period(period) };
        Run { name: "simulated".into(), clock, positions, inputs }
    }

    pub(crate) fn options(&self) -> LogOptions {
        LogOptions { order: self.plant.order(), ..LogOptions::default() }
    }

    pub(crate) fn prepare(&self) -> Prepared {
        prepare(&[self.run()], &self.options()).unwrap().into_result().unwrap()
    }

    /// The worst error of the least-squares G, as a share of the true mean G's largest entry in its row.
    pub(crate) fn gain_error(&self, found: &Prepared) -> f64 {
        let (samples, chains) = (&found.samples, self.plant.chains());
        let gains: Vec<_> =
            samples.states.chunks(samples.state_count).map(|x| self.plant.gain(x)).collect();
        let mean = |entry: usize| gains.iter().map(|g| g[entry]).sum::<f64>() / gains.len() as f64;
        let error = |entry: usize| {
            let (row, input) = (entry / chains, entry % chains);
            let scale = (0..chains).map(|j| mean(row * chains + j).abs()).fold(0.0, f64::max);
            (found.screening.chains[row].gain[input] - mean(entry)) / scale
        };
        (0..chains * chains).map(error).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap()
    }

    /// In samples.
    pub(crate) fn delay_error(&self, found: &Prepared) -> f64 {
        found.delay_s * self.rate_hz - self.delay - 0.5
    }
}
