//! A planar quadrotor that darts between waypoints in a room, at tilts of up to a radian.

use ldm::learned::Ending;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::world::{Filtered, Pilot, World, either, normal};

const PERIOD: f64 = 0.04;
const GRAVITY: f64 = 9.81;
/// Half of the room's width and height, in metres.
const ROOM: [f64; 2] = [3.0, 1.8];
/// The turning of one rotor at full speed, in rad/s². Its lift is then the whole weight.
const TURNING: f64 = 30.0;

/// The position, the tilt and their rates. An action sets the square of its rotor's speed.
#[derive(Default)]
pub(crate) struct Quadrotor([f64; 6]);

impl Quadrotor {
    fn fly_to(&self, [to_x, to_y]: [f64; 2]) -> [f64; 2] {
        let [x, y, tilt, vx, vy, spin] = self.0;
        let across = 4.0 * (to_x - x) - 3.2 * vx;
        let up = (GRAVITY + 4.0 * (to_y - y) - 3.2 * vy).max(3.0);
        let wanted = (-across).atan2(up).clamp(-1.0, 1.0);
        let lift = (up / tilt.cos().max(0.4) / GRAVITY - 1.0).clamp(-0.7, 0.7);
        let turn = (70.0 * (wanted - tilt) - 14.0 * spin) / TURNING;
        [lift - turn, lift + turn]
    }
}

impl World for Quadrotor {
    const NAME: &str = "quadrotor";
    const ACTIONS: usize = 2;
    const STEPS: usize = 400;

    fn restart(&mut self, rng: &mut ChaCha8Rng) {
        self.0 = [rng.random_range(-1.0..1.0), rng.random_range(-0.5..0.5), 0.0, 0.0, 0.0, 0.0];
    }

    fn state(&self) -> Vec<f64> {
        self.0.to_vec()
    }

    fn step(&mut self, action: &[f64]) -> Option<Ending> {
        const PARTS: usize = 4;
        let [left, right] = [0, 1].map(|at| action[at].clamp(-1.0, 1.0).midpoint(1.0));
        for _ in 0..PARTS {
            let ([_, _, tilt, vx, vy, _], lift) = (self.0, GRAVITY * (left + right));
            let drag = 0.15 * vx.hypot(vy);
            let forces = [
                -lift * tilt.sin() - drag * vx,
                lift * tilt.cos() - GRAVITY - drag * vy,
                TURNING * (right - left),
            ];
            for (axis, force) in forces.into_iter().enumerate() {
                self.0[3 + axis] += force * PERIOD / PARTS as f64;
                self.0[axis] += self.0[3 + axis] * PERIOD / PARTS as f64;
            }
        }
        (self.0[0].abs() > ROOM[0] || self.0[1].abs() > ROOM[1]).then_some(Ending::Failed)
    }

    /// Every second and a half or so it takes a new waypoint.
    fn pilot(_: &mut ChaCha8Rng) -> Pilot<Self> {
        let mut target = [0.0; 2];
        Box::new(move |craft, rng| {
            if rng.random_bool(0.027) {
                target = ROOM.map(|half| half * rng.random_range(-0.85..0.85));
            }
            craft
                .fly_to(target)
                .map(|action| (action + 0.25 * normal(rng)).clamp(-1.0, 1.0))
                .to_vec()
        })
    }
}

impl Filtered for Quadrotor {
    fn astray(rng: &mut ChaCha8Rng) -> Pilot<Self> {
        let (mut target, axis) = ([0.0; 2], rng.random_range(0..2));
        target[axis] = either(1.5 * ROOM[axis], rng);
        Box::new(move |craft, _| {
            craft.fly_to(target).map(|action| action.clamp(-1.0, 1.0)).to_vec()
        })
    }
}
