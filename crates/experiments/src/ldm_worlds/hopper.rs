//! The hopper: hop to a place three metres away, and stay there.

mod evolution;
pub(crate) mod pilot;

use ldm::learned::{Ending, MpcOptions, Task};
use plants::Hopper;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Filtered, Pilot, Planned, World};

pub(crate) const TARGET: f64 = 3.0;
/// The length of a step, in seconds.
pub(crate) const PERIOD: f64 = Hopper::PERIOD * pilot::HOLD as f64;
/// A plan is judged by where its speed would take the hopper in this many more seconds.
const COAST: f64 = 0.5;
/// The models see every coordinate and velocity but the distance.
const STATES: usize = 11;
const SPEED: usize = 5;

#[derive(Default)]
pub(crate) struct Hopping(Hopper);

impl World for Hopping {
    const NAME: &str = "hopper";
    const ACTIONS: usize = 3;
    const STEPS: usize = 200;
    const TRANSITIONS: usize = 50_000;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        pilot::restart(&mut self.0, rng);
    }

    fn state(&self) -> Vec<f64> {
        self.0.state()[1..].to_vec()
    }

    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        pilot::hold(&mut self.0, [action[0], action[1], action[2]]);
        self.0.has_fallen().then_some(Ending::Failed)
    }

    /// Every second or two it stands, or hops at a new speed. It has no target.
    fn pilot(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let (noise, mut throttle, mut left) = (rng.random_range(0.08..0.2), 0.0, 0);
        Box::new(move |Self(hopper), rng| {
            if left == 0 {
                throttle = if rng.random_bool(0.35) { 0.0 } else { rng.random_range(0.3..1.0) };
                left = rng.random_range(25..70);
            }
            left -= 1;
            pilot::torques(&pilot::GAINS, hopper, throttle, noise, rng).to_vec()
        })
    }
}

impl Filtered for Hopping {
    /// It opens the throttle twice as far as the pilot ever does.
    fn astray(_: &mut ChaCha8Rng) -> Pilot<Self> {
        Box::new(|Self(hopper), rng| pilot::torques(&pilot::GAINS, hopper, 2.0, 0.0, rng).to_vec())
    }
}

impl Planned for Hopping {
    const PLANNER: MpcOptions =
        MpcOptions { candidates: 32, horizon: 6, reach: 0.2, persistence: 0.8, seed: 0 };

    fn merit(&self) -> f64 {
        (1.0 - (self.0.state()[0] - TARGET).abs() / TARGET).max(0.0)
    }

    fn trace(&self) -> [f64; 2] {
        let [distance, height, ..] = self.0.state();
        [distance, height]
    }
}

impl Task for Hopping {
    fn reward(&self, states: &[f64]) -> f64 {
        let (mut distance, mut reward) = (self.0.state()[0], 0.0);
        for state in states.chunks(STATES) {
            distance += state[SPEED] * PERIOD;
            reward -= (distance + COAST * state[SPEED] - TARGET).abs();
        }
        reward
    }
}
