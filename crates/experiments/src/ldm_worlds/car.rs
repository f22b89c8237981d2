//! A car on a round track, seen in the world's axes, so that its data is a ring.

use std::f64::consts::TAU;

use ldm::learned::Ending;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Filtered, Pilot, World, either, normal};

const PERIOD: f64 = 0.1;
/// The middle of the track and half of its width, in metres.
const RADIUS: f64 = 10.0;
const HALF_WIDTH: f64 = 2.5;
/// The most that the tyres give sideways, in m/s². Above 8 m/s the car runs wide.
const GRIP: f64 = 6.5;
/// The curvature that the wheel asks for at its stop, in 1/m.
const LOCK: f64 = 0.3;

/// The actions are the wheel and the pedal.
#[derive(Default)]
pub(crate) struct Car {
    position: [f64; 2],
    heading: f64,
    speed: f64,
}

impl Car {
    /// Drives anticlockwise at a `pace`, in a `lane` that is counted outward from the middle.
    fn drive(&self, lane: f64, pace: f64) -> [f64; 2] {
        let [x, y] = self.position;
        let outward = (self.heading - y.atan2(x)).cos();
        let curvature = x.hypot(y).recip() + 0.06 * (x.hypot(y) - RADIUS - lane) + 0.4 * outward;
        [curvature / LOCK, 0.1 * self.speed / 3.0 + 0.5 * (pace - self.speed)]
    }
}

impl World for Car {
    const NAME: &str = "car";
    const ACTIONS: usize = 2;
    const STEPS: usize = 300;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        let (bearing, radius) = (rng.random_range(0.0..TAU), RADIUS + rng.random_range(-1.0..1.0));
        let position = [radius * bearing.cos(), radius * bearing.sin()];
        *self = Self { position, heading: bearing + TAU / 4.0, speed: rng.random_range(4.0..6.0) };
    }

    fn state(&self) -> Vec<f64> {
        [self.position, [self.heading.cos(), self.heading.sin()]]
            .concat()
            .into_iter()
            .chain([self.speed])
            .collect()
    }

    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        const PARTS: usize = 5;
        let ([wheel, pedal], dt) =
            ([0, 1].map(|at| action[at].clamp(-1.0, 1.0)), PERIOD / PARTS as f64);
        for _ in 0..PARTS {
            let Self { position: [x, y], heading, speed } = *self;
            let sideways = GRIP * (LOCK * wheel * speed * speed / GRIP).tanh();
            self.position = [x + dt * speed * heading.cos(), y + dt * speed * heading.sin()];
            self.heading += dt * sideways / speed;
            self.speed = (speed + dt * (3.0 * pedal - 0.1 * speed)).max(0.5);
        }
        let [x, y] = self.position;
        ((x.hypot(y) - RADIUS).abs() > HALF_WIDTH).then_some(Ending::Failed)
    }

    /// Every five seconds or so it takes another lane and pace. The fastest run wide.
    fn pilot(_: &mut ChaCha8Rng) -> Pilot<Self> {
        let (mut lane, mut pace) = (0.0, 5.0);
        Box::new(move |car, rng| {
            if rng.random_bool(0.02) {
                (lane, pace) = (rng.random_range(-1.5..1.2), rng.random_range(3.5..7.3));
            }
            car.drive(lane, pace)
                .map(|action| (action + 0.3 * normal(rng)).clamp(-1.0, 1.0))
                .to_vec()
        })
    }
}

impl Filtered for Car {
    fn astray(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let lane = either(1.5 * HALF_WIDTH, rng);
        Box::new(move |car, _| car.drive(lane, 6.0).map(|action| action.clamp(-1.0, 1.0)).to_vec())
    }
}
