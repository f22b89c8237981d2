//! The lander: get to the pad soon, and touch down gently.

use ldm::learned::{Ending, MpcOptions, Task};
use plants::Lander;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Filtered, Pilot, Planned, World, normal};

/// Each action is held for this many frames.
const HOLD: usize = 3;
/// The merit is 0 this far from the pad, in metres.
const FAR: f64 = 10.0;

#[derive(Default)]
pub(crate) struct Landing(Lander);

impl World for Landing {
    const NAME: &str = "lander";
    const ACTIONS: usize = 2;
    const STEPS: usize = 120;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        let position = [rng.random_range(-4.0..4.0), rng.random_range(7.0..9.0)];
        let velocity = [0.7 * normal(rng), 0.7 * normal(rng)];
        self.0 = Lander { position, velocity, angle: 0.05 * normal(rng), spin: 0.1 * normal(rng) };
    }

    fn state(&self) -> Vec<f64> {
        let Lander { position: [x, y], velocity: [vx, vy], angle, spin } = self.0;
        vec![x, y, vx, vy, angle, spin]
    }

    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        (0..HOLD).for_each(|_| self.0.step([action[0], action[1]]));
        let Lander { position: [x, y], velocity: [vx, vy], angle, .. } = self.0;
        if self.0.clearance() > 0.0 {
            return (x.abs() > 10.0 || y > 14.0).then_some(Ending::Failed);
        }
        let gentle = vx.hypot(vy) < 2.0 && angle.abs() < 0.3;
        Some(if gentle { Ending::Finished } else { Ending::Failed })
    }

    /// Steers towards a velocity that shrinks with the distance, at a pace of its own. The
    /// hastiest pilots crash.
    fn pilot(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let (across, down) = (rng.random_range(0.2..0.7), rng.random_range(0.1..1.5));
        let touchdown = rng.random_range(0.3..1.2);
        Box::new(move |Self(lander), rng| {
            let actions = steer(lander, across, touchdown + down * lander.clearance());
            actions.map(|action| (action + 0.3 * normal(rng)).clamp(-1.0, 1.0)).to_vec()
        })
    }
}

impl Filtered for Landing {
    /// It comes down at 3 m/s all the way.
    fn astray(_: &mut ChaCha8Rng) -> Pilot<Self> {
        Box::new(|Self(lander), _| steer(lander, 0.4, 3.0).map(|at| at.clamp(-1.0, 1.0)).to_vec())
    }
}

/// Closes in on the pad at the rate `across`, while it sinks at `descent`.
fn steer(lander: &Lander, across: f64, descent: f64) -> [f64; 2] {
    let Lander { position: [x, _], velocity: [vx, vy], angle, spin } = *lander;
    let tilt = (0.15 * (vx + across * x)).clamp(-0.4, 0.4);
    [0.14 - 0.5 * (vy + descent), 6.0 * (angle - tilt) + 2.0 * spin]
}

fn distance(lander: &Lander) -> f64 {
    lander.position[0].hypot(lander.clearance().max(0.0))
}

fn pose(state: &[f64]) -> Lander {
    Lander { position: [state[0], state[1]], angle: state[4], ..Lander::default() }
}

impl Planned for Landing {
    const PLANNER: MpcOptions =
        MpcOptions { candidates: 32, horizon: 6, reach: 0.3, persistence: 0.8, seed: 0 };

    fn merit(&self) -> f64 {
        (1.0 - distance(&self.0) / FAR).max(0.0)
    }

    fn trace(&self) -> [f64; 2] {
        self.0.position
    }
}

impl Task for Landing {
    fn reward(&self, states: &[f64]) -> f64 {
        -distance(&pose(&states[states.len() - 6..]))
    }

    fn ends(&self, state: &[f64]) -> bool {
        pose(state).clearance() <= 0.0
    }
}
