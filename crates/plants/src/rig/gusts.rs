//! A correlated random torque.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// Straight lines between so many draws per correlation time keep over 99% of the variance.
const DRAWS_PER_CORRELATION_TIME: f64 = 50.0;

/// A stationary Gaussian torque on the load, with covariance sd² exp(−|Δt|/T).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gusts {
    /// Its standard deviation, in N·m.
    pub sd: f64,
    /// T, in seconds.
    pub correlation_time: f64,
}

/// One draw of the gusts. It has a grid of its own, so the integrator's steps don't change it.
pub(super) struct Wind {
    draws_per_second: f64,
    torques: Vec<f64>,
}

impl Wind {
    pub(super) fn draw(gusts: Gusts, duration: f64, mut random: ChaCha8Rng) -> Self {
        let draws_per_second = DRAWS_PER_CORRELATION_TIME / gusts.correlation_time;
        let kept = (-DRAWS_PER_CORRELATION_TIME.recip()).exp();
        let fresh = (1.0 - kept * kept).sqrt();
        let mut normal = || gusts.sd * random.sample::<f64, _>(StandardNormal);
        let torques =
            std::iter::successors(Some(normal()), |last| Some(kept * last + fresh * normal()));
        let count = (duration * draws_per_second).ceil() as usize + 2;
        Self { draws_per_second, torques: torques.take(count).collect() }
    }

    pub(super) fn at(&self, t: f64) -> f64 {
        let place = t * self.draws_per_second;
        let index = (place as usize).min(self.torques.len() - 2);
        let (before, after) = (self.torques[index], self.torques[index + 1]);
        before + (after - before) * (place - index as f64)
    }
}
