//! Driving a model with a log's inputs.

use gp_core::Posterior;
use kernels::MAX_STATES;
use numerics::{Plant, Rk4, dot};

use crate::scalar::range;
use crate::screen::span::{centred, square};
use crate::signal::excerpt::{Excerpt, STEPS};
use crate::validation::Replay;

/// A simulation says something of the model if its error is under this share of the trivial one.
const TELLING: f64 = 0.5;
/// Each horizon that is tried is this many times shorter than the last, down to this many instants.
const SHORTER: usize = 4;
const SHORTEST: usize = 2;
/// A run is stopped this many times the measured range away from the measurement.
const ASTRAY: f64 = 10.0;

/// The means of posteriors, as a plant that takes its inputs as they were logged.
pub(super) struct Means<'a> {
    pub(super) posteriors: &'a [Posterior],
    /// What the posteriors count each input from, or nothing for zeros.
    pub(super) origins: &'a [f64],
}

impl Plant for Means<'_> {
    fn order(&self) -> usize {
        self.posteriors[0].rows().states() / self.chains()
    }

    fn chains(&self) -> usize {
        self.posteriors.len()
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let mut means = [0.0; MAX_STATES + 1];
        let means = &mut means[..=u.len()];
        for (out, posterior) in out.iter_mut().zip(self.posteriors) {
            let found = posterior.means(x, means);
            let pushed = dot(&means[1..], u) - dot(&means[1..], self.origins);
            *out = found.map_or(f64::NAN, |()| means[0] + pushed);
        }
    }
}

/// A model beside an excerpt.
pub(super) struct Driver<'a> {
    pub(super) model: &'a dyn Plant,
    pub(super) excerpt: &'a Excerpt,
}

impl Driver<'_> {
    /// A free run, or else the longest horizon at which the model still beats knowing nothing. An
    /// unstable or chaotic plant leaves any model behind in the end.
    pub(super) fn longest_telling(&self) -> Replay {
        let is_telling = |run: &Replay| {
            run.error.iter().zip(&run.trivial_error).all(|(own, trivial)| *own < TELLING * trivial)
        };
        let (mut run, mut horizon) = (self.run(None), self.instants());
        while !is_telling(&run) && horizon > SHORTEST {
            horizon = (horizon / SHORTER).max(SHORTEST);
            run = self.run(Some(horizon));
        }
        run
    }

    pub(super) fn instants(&self) -> usize {
        self.excerpt.positions.len() / self.model.chains()
    }

    /// Starts from the log's state every `horizon` instants, or only once.
    pub(super) fn run(&self, horizon: Option<usize>) -> Replay {
        let (Excerpt { positions, states, .. }, chains) = (self.excerpt, self.model.chains());
        let width = states.len() / self.instants();
        let measured =
            |chain: usize| positions.iter().skip(chain).step_by(chains).copied().collect();
        let measured: Vec<Vec<f64>> = (0..chains).map(measured).collect();
        let reaches: Vec<f64> = measured.iter().map(|all| ASTRAY * range(all)).collect();

        let (mut x, mut integrator) = (states[..width].to_vec(), Rk4::new(width));
        let (mut simulated, mut is_astray) = (Vec::new(), false);
        for (instant, read) in positions.chunks_exact(chains).enumerate() {
            for ((own, read), reach) in x.iter().step_by(width / chains).zip(read).zip(&reaches) {
                is_astray |= own.is_nan() || (own - read).abs() > *reach;
                simulated.push(if is_astray { read + reach.copysign(own - read) } else { *own });
            }
            if horizon.is_some_and(|horizon| instant % horizon == 0) {
                x.copy_from_slice(&states[instant * width..][..width]);
                is_astray = false;
            }
            if !is_astray {
                self.advance(instant, &mut x, &mut integrator);
            }
        }

        let every = horizon.unwrap_or(1);
        let rms = |errors: Vec<f64>| (square(&errors) / errors.len().max(1) as f64).sqrt();
        let judged = || (every..self.instants()).step_by(every);
        let error = |(chain, own): (usize, &Vec<f64>)| {
            rms(judged().map(|at| simulated[at * chains + chain] - own[at]).collect())
        };
        let trivial = |own: &Vec<f64>| match horizon {
            Some(_) => rms(judged().map(|at| own[at] - own[at - every]).collect()),
            None => rms(centred(own)),
        };
        Replay {
            start_s: self.excerpt.start_s,
            period_s: self.excerpt.period_s,
            horizon_s: horizon.map(|instants| instants as f64 * self.excerpt.period_s),
            error: measured.iter().enumerate().map(error).collect(),
            trivial_error: measured.iter().map(trivial).collect(),
            measured: positions.clone(),
            simulated,
        }
    }

    /// From one instant to the next.
    fn advance(&self, instant: usize, x: &mut [f64], integrator: &mut Rk4) {
        let (order, count) =
            (self.model.order(), self.excerpt.inputs.len() / (self.instants() * STEPS));
        let mut highest = vec![0.0; self.model.chains()];
        for u in self.excerpt.inputs[instant * STEPS * count..].chunks_exact(count).take(STEPS) {
            integrator.step(0.0, self.excerpt.period_s / STEPS as f64, x, |_, x, rates| {
                rates[..x.len() - 1].copy_from_slice(&x[1..]);
                self.model.highest_derivatives(x, u, &mut highest);
                let chains = rates.chunks_exact_mut(order).zip(&highest);
                chains.for_each(|(rates, highest)| rates[order - 1] = *highest);
            });
        }
    }
}
