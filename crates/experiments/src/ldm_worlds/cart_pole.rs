//! The equations and limits of Gymnasium's `CartPole-v1`, whose two actions push left and right.

use ldm::learned::Ending;
use numerics::dot;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Filtered, Pilot, World, either, normal};

const PERIOD: f64 = 0.02;
const TRACK: f64 = 2.4;
/// The LQR law for Q = I and R = 1, in units of the full push.
const GAINS: [f64; 4] = [0.788, 1.358, 8.545, 2.346];
const NOISE: f64 = 1.0;

/// The cart's position and speed, and the pole's angle and its rate.
#[derive(Default)]
pub(crate) struct CartPole([f64; 4]);

impl CartPole {
    fn steering_for(target: f64, noise: f64) -> Pilot<Self> {
        Box::new(move |Self(state), rng| {
            vec![f64::from(dot(&GAINS, state) - GAINS[0] * target + noise * normal(rng) > 0.0)]
        })
    }
}

impl World for CartPole {
    const NAME: &str = "CartPole-v1";
    const ACTIONS: usize = 1;
    const STEPS: usize = 500;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        self.0.fill_with(|| rng.random_range(-0.05..0.05));
    }

    fn state(&self) -> Vec<f64> {
        self.0.to_vec()
    }

    /// The cart weighs 1 kg and the pole, which is 1 m long, 0.1 kg (Barto et al. 1983).
    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        let [_, speed, angle, rate] = self.0;
        let ((sin, cos), force) = (angle.sin_cos(), if action[0] > 0.5 { 10.0 } else { -10.0 });
        let shared = (force + 0.05 * rate * rate * sin) / 1.1;
        let turning = (9.8 * sin - cos * shared) / (0.5 * (4.0 / 3.0 - 0.1 * cos * cos / 1.1));
        let slopes = [speed, shared - 0.05 * turning * cos / 1.1, rate, turning];
        self.0.iter_mut().zip(slopes).for_each(|(value, slope)| *value += PERIOD * slope);
        (self.0[0].abs() > TRACK || self.0[2].abs() > 12f64.to_radians()).then_some(Ending::Failed)
    }

    fn pilot(_: &mut ChaCha8Rng) -> Pilot<Self> {
        Self::steering_for(0.0, NOISE)
    }
}

impl Filtered for CartPole {
    const LIMITS: [f64; 2] = [0.0, 1.0];
    const IS_DISCRETE: bool = true;

    fn astray(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        Self::steering_for(either(1.5 * TRACK, rng), 0.0)
    }
}
