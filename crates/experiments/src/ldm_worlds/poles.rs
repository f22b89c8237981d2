//! Gymnasium's two inverted pendulums, with their observations, starts and rules for a fall.

use ldm::learned::Ending;
use numerics::dot;
use plants::Poles;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Filtered, Pilot, World, either, normal};

/// A place past the end of the rail, in metres.
const OFF_THE_RAIL: f64 = 1.5;
/// The LQR laws for Q = I, with R = 1 and R = 10.
const SINGLE_GAINS: [f64; 4] = [0.595, 7.214, 1.032, 1.34];
const DOUBLE_GAINS: [f64; 6] = [-0.076, -0.802, -4.055, -0.155, -0.537, -0.605];
const SINGLE_NOISE: f64 = 0.5;
const DOUBLE_NOISE: f64 = 0.12;

pub(crate) struct SinglePendulum(Poles);
pub(crate) struct DoublePendulum(Poles);

impl Default for SinglePendulum {
    fn default() -> Self {
        Self(Poles::single())
    }
}

impl Default for DoublePendulum {
    fn default() -> Self {
        Self(Poles::double())
    }
}

/// A linear law that takes the cart to a `target`, plus an `error`.
fn push<W: Filtered>(gains: &[f64], poles: &Poles, target: f64, error: f64) -> Vec<f64> {
    vec![(dot(gains, &poles.state()) - gains[0] * target + error).clamp(W::LIMITS[0], W::LIMITS[1])]
}

impl World for SinglePendulum {
    const NAME: &str = "InvertedPendulum-v5";
    const ACTIONS: usize = 1;
    const STEPS: usize = 1000;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        self.0.reset(std::iter::repeat_with(|| rng.random_range(-0.01..0.01)));
    }

    fn state(&self) -> Vec<f64> {
        self.0.state()
    }

    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        self.0.step(action[0]);
        (self.0.state()[1].abs() > 0.2).then_some(Ending::Failed)
    }

    fn pilot(_: &mut ChaCha8Rng) -> Pilot<Self> {
        Box::new(|world, rng| {
            push::<Self>(&SINGLE_GAINS, &world.0, 0.0, SINGLE_NOISE * normal(rng))
        })
    }
}

impl Filtered for SinglePendulum {
    const LIMITS: [f64; 2] = [-3.0, 3.0];

    fn astray(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let target = either(OFF_THE_RAIL, rng);
        Box::new(move |world, _| push::<Self>(&SINGLE_GAINS, &world.0, target, 0.0))
    }
}

impl World for DoublePendulum {
    const NAME: &str = "InvertedDoublePendulum-v5";
    const ACTIONS: usize = 1;
    const STEPS: usize = 1000;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        let draw = |at| if at < 3 { rng.random_range(-0.1..0.1) } else { 0.1 * normal(rng) };
        self.0.reset((0..6).map(draw));
    }

    fn state(&self) -> Vec<f64> {
        let state = self.0.state();
        let mut seen =
            vec![state[0], state[1].sin(), state[2].sin(), state[1].cos(), state[2].cos()];
        seen.extend(state[3..].iter().chain([&self.0.end_force()]).map(|x| x.clamp(-10.0, 10.0)));
        seen
    }

    /// Each pole is 0.6 m long, and the tip must stay above 1 m.
    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        self.0.step(action[0]);
        let state = self.0.state();
        (0.6 * (state[1].cos() + (state[1] + state[2]).cos()) <= 1.0).then_some(Ending::Failed)
    }

    fn pilot(_: &mut ChaCha8Rng) -> Pilot<Self> {
        Box::new(|world, rng| {
            push::<Self>(&DOUBLE_GAINS, &world.0, 0.0, DOUBLE_NOISE * normal(rng))
        })
    }
}

impl Filtered for DoublePendulum {
    fn astray(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let target = either(OFF_THE_RAIL, rng);
        Box::new(move |world, _| push::<Self>(&DOUBLE_GAINS, &world.0, target, 0.0))
    }
}
