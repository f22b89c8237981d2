//! A robot arm with seven joints, whose URDF is wrong.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::fmt::Write;

use numerics::{Plant, dot, small};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rigid_body::{Dynamics, Inertia, Robot};

use crate::error::RecordError;
use crate::hardware::Hardware;
use crate::multisine::Multisine;
use crate::recorder::{RawLog, Recorder};

const JOINTS: usize = 7;
/// For each joint: the length and the mass of its link, its rotor's inertia, its Coulomb and viscous
/// friction, and its largest torque. The joints roll and pitch in turn.
const TABLE: [[f64; 6]; JOINTS] = [
    [0.20, 4.0, 0.80, 1.6, 2.0, 180.0],
    [0.20, 4.0, 0.80, 1.6, 2.0, 180.0],
    [0.20, 3.0, 0.45, 1.0, 1.2, 110.0],
    [0.20, 2.7, 0.45, 1.0, 1.2, 110.0],
    [0.20, 1.7, 0.15, 0.5, 0.5, 60.0],
    [0.08, 1.8, 0.10, 0.3, 0.3, 40.0],
    [0.05, 0.3, 0.10, 0.3, 0.3, 40.0],
];
/// The most by which each mass, centre, inertia and friction in the URDF is wrong.
const WRONG_BY: f64 = 0.3;
/// Friction at rest is this much above Coulomb's, and falls at about this speed (Stribeck).
const BREAKAWAY: (f64, f64) = (0.4, 0.1);
/// Friction turns over within this speed.
const CREEP: f64 = 0.01;
/// Friction grows by this share of the torque that the gears carry.
const PER_LOAD: f64 = 0.01;

/// An arm of 17 kg that reaches 0.9 m from its shoulder, with a payload that its URDF doesn't mention.
///
/// Each joint has a rotor, and friction that falls after breakaway, grows with the load and is
/// viscous with the power 0.8 of the speed. The state lists each joint's angle and speed.
#[derive(Clone, Debug)]
pub struct SevenJointArm {
    seed: u64,
    urdf: String,
    room: Dynamics<f64>,
    inertias: Vec<Inertia>,
}

impl SevenJointArm {
    /// 17-bit encoders, and torques that act a millisecond late.
    pub const HARDWARE: Hardware =
        Hardware { delay: 0.001, resolution: TAU / 131_072.0, noise_sd: 0.0 };
    /// The angles around which it works.
    pub const HOME: [f64; JOINTS] = [0.0, 0.5, 0.0, 1.2, 0.0, 0.6, 0.0];

    /// The `seed` chooses the URDF's errors, a payload of 0.5 to 2 kg, and the motion of the log.
    pub fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let payload = [0.5..2.0, -0.03..0.03, 0.05..0.15].map(|range| random.random_range(range));
        let truth =
            Robot::from_urdf(&description(|| 1.0, Some(payload))).expect("the text is a URDF");
        let urdf = description(|| 1.0 + WRONG_BY * random.random_range(-1.0..=1.0), None);
        Self { seed, urdf, room: Dynamics::new(&truth), inertias: truth.inertias() }
    }

    /// The URDF that its owner has. The geometry is right, there are no rotors and no payload, and every
    /// other number is up to 30% wrong.
    pub fn urdf(&self) -> &str {
        &self.urdf
    }

    /// A log at 1 kHz, in which each joint follows a multisine of 0.05 to 0.8 Hz around [`HOME`](Self::HOME).
    pub fn record(&self, seconds: f64) -> Result<RawLog, RecordError> {
        let tones: Vec<Multisine> = (0..JOINTS as u64)
            .map(|joint| {
                Multisine::new(0.45, 0.05..0.8, self.seed.wrapping_mul(8).wrapping_add(joint))
            })
            .collect();
        self.record_along(seconds, |joint, t| Self::HOME[joint] + tones[joint].at(t))
    }

    /// A log at 1 kHz, in which a plain position controller follows `reference(joint, t)`.
    pub fn record_along(
        &self,
        seconds: f64,
        reference: impl Fn(usize, f64) -> f64,
    ) -> Result<RawLog, RecordError> {
        const PERIOD: f64 = 1e-3;
        const BANDWIDTH: f64 = 40.0;
        let mut before: [f64; JOINTS] = std::array::from_fn(|joint| reference(joint, -PERIOD));
        let start = (0..JOINTS).flat_map(|joint| {
            [reference(joint, 0.0), (reference(joint, 0.0) - before[joint]) / PERIOD]
        });
        let recorder = Recorder {
            start: start.collect(),
            seed: self.seed,
            ..Recorder::new((seconds / PERIOD) as usize, PERIOD)
        };
        let policy = |t: f64, x: &[f64], u: &mut [f64]| {
            for (joint, u) in u.iter_mut().enumerate() {
                let (now, inertia) = (reference(joint, t), 2.0 * TABLE[joint][2]);
                let speed = (now - std::mem::replace(&mut before[joint], now)) / PERIOD;
                *u = inertia
                    * BANDWIDTH
                    * (BANDWIDTH * (now - x[2 * joint]) + 2.0 * (speed - x[2 * joint + 1]));
            }
        };
        recorder.log(self, policy, Self::HARDWARE)
    }
}

impl Plant for SevenJointArm {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        JOINTS
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let [q, v]: [[f64; JOINTS]; 2] =
            [0, 1].map(|offset| std::array::from_fn(|joint| x[2 * joint + offset]));
        let (mut room, mut mass) = (self.room.clone(), [0.0; JOINTS * JOINTS]);
        room.torques(&self.inertias, &q, &v, &[0.0; JOINTS], out);
        room.mass_matrix(&self.inertias, &q, &mut mass);
        for (joint, (out, [_, _, rotor, coulomb, viscous, _])) in
            out.iter_mut().zip(TABLE).enumerate()
        {
            let dry = coulomb * (1.0 + BREAKAWAY.0 * (-(v[joint] / BREAKAWAY.1).powi(2)).exp())
                + PER_LOAD * out.abs();
            let friction = dry * (v[joint] / CREEP).tanh()
                + viscous * v[joint].abs().powf(0.8).copysign(v[joint]);
            *out = u[joint] - *out - friction;
            mass[joint * (JOINTS + 1)] += rotor;
        }
        small::solve(JOINTS, &mut mass, out);
    }
}

/// `error` gives a factor for each number. A `payload` has a mass, and lies so far aside and ahead.
fn description(mut error: impl FnMut() -> f64, payload: Option<[f64; 3]>) -> String {
    let mut text = String::from("<robot name=\"seven joints\">\n");
    let link = |text: &mut String,
                name: &str,
                mass: f64,
                [x, y, z]: [f64; 3],
                [xx, yy, zz]: [f64; 3]| {
        let _ = writeln!(
            text,
            "<link name=\"{name}\"><inertial><origin xyz=\"{x} {y} {z}\"/><mass value=\"{mass}\"/>\
             <inertia ixx=\"{xx}\" ixy=\"0\" ixz=\"0\" iyy=\"{yy}\" iyz=\"0\" izz=\"{zz}\"/></inertial></link>"
        );
    };
    for (index, [length, mass, _, coulomb, viscous, effort]) in TABLE.into_iter().enumerate() {
        let (number, across) = (index + 1, mass * dot(&[length, 0.1], &[length, 0.1]) / 12.0);
        let centre = [0.0, 0.02, 0.5 * length].map(|place| place * error());
        let tensor = [across, across, mass * 0.002].map(|entry| entry * error());
        link(&mut text, &format!("link{number}"), mass * error(), centre, tensor);
        let (axis, travel) =
            if index % 2 == 0 { ("0 0 1", 2.9) } else { ("0 1 0", 1.8 * FRAC_PI_2) };
        let _ = writeln!(
            text,
            "<joint name=\"joint{number}\" type=\"revolute\"><parent link=\"link{index}\"/><child link=\"link{number}\"/>\
             <origin xyz=\"0 0 {}\"/><axis xyz=\"{axis}\"/><dynamics damping=\"{}\" friction=\"{}\"/>\
             <limit lower=\"-{travel}\" upper=\"{travel}\" effort=\"{effort}\" velocity=\"3\"/></joint>",
            index.checked_sub(1).map_or(0.15, |parent| TABLE[parent][0]),
            viscous * error(),
            coulomb * error(),
        );
    }
    if let Some([mass, aside, ahead]) = payload {
        link(&mut text, "payload", mass, [aside, 0.0, ahead], [0.002 * mass; 3]);
        text += "<joint name=\"grip\" type=\"fixed\"><parent link=\"link7\"/><child link=\"payload\"/></joint>\n";
    }
    text + "</robot>\n"
}
