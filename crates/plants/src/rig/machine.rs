//! What a rig is made of.

use super::gusts::Gusts;
use crate::error::{RecordError, any, finite, not_negative, positive};
use crate::hardware::Hardware;

/// A motor that turns one joint. Without imperfections, J θ̈ = m u − b θ̇ − g sin θ − k θ.
///
/// The command u passes the delay, the dead zone, the droop and the lag, in that order. Friction
/// and cogging act on the motor. Everything else acts on the load, which carries the encoder.
/// Without a shaft, motor and load are one body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rig {
    /// J, of motor and load together, in kg·m².
    pub inertia: f64,
    /// g, the torque of gravity at a right angle, in N·m. At θ = 0 the load hangs down.
    pub gravity: f64,
    /// k, in N·m/rad.
    pub spring: f64,
    /// b, in N·m·s/rad.
    pub viscous: f64,
    /// m, in N·m per unit of input.
    pub motor: f64,
    /// Samples and commands per second.
    pub rate_hz: f64,
    /// The delay and the encoder.
    pub hardware: Hardware,
    /// Dry friction that sticks.
    pub friction: Option<Friction>,
    /// A torque that ripples with the motor's angle.
    pub cogging: Option<Cogging>,
    /// So much of the command's size has no effect.
    pub dead_zone: Option<f64>,
    /// The limit in limit·tanh(u/limit), in units of input.
    pub droop: Option<f64>,
    /// The time constant with which the torque follows the command, in seconds.
    pub lag: Option<f64>,
    /// A spring between motor and load.
    pub shaft: Option<Shaft>,
    /// A random torque.
    pub gusts: Option<Gusts>,
}

/// Friction that holds the motor exactly still until the other torques on it pass `breakaway`.
///
/// At a speed v its size is sliding + (breakaway − sliding) exp(−(v/v<sub>s</sub>)²), Stribeck's curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Friction {
    /// The torque at speed, in N·m.
    pub sliding: f64,
    /// The torque at rest, in N·m. At least `sliding`.
    pub breakaway: f64,
    /// v<sub>s</sub>, in rad/s.
    pub stribeck_speed: f64,
}

/// The torque −amplitude·sin(periods·φ), at the motor's angle φ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cogging {
    /// In N·m.
    pub amplitude: f64,
    /// Ripples per turn.
    pub periods: f64,
}

/// A flexible shaft, given by the mode in which a free motor and load swing against each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shaft {
    /// The mode's undamped frequency.
    pub frequency_hz: f64,
    /// The mode's damping, as a share of critical.
    pub damping: f64,
    /// The load's inertia over the motor's.
    pub inertia_ratio: f64,
}

impl Default for Rig {
    /// A bench-top pendulum at 200 Hz, with no imperfection, no delay and a perfect sensor.
    fn default() -> Self {
        Self {
            inertia: 0.02,
            gravity: 0.5,
            spring: 0.0,
            viscous: 0.04,
            motor: 0.3,
            rate_hz: 200.0,
            hardware: Hardware::default(),
            friction: None,
            cogging: None,
            dead_zone: None,
            droop: None,
            lag: None,
            shaft: None,
            gusts: None,
        }
    }
}

impl Rig {
    pub(super) fn check(&self) -> Result<(), RecordError> {
        self.hardware.check()?;
        positive("inertia", self.inertia)?;
        positive("rate", self.rate_hz)?;
        any("gravity", self.gravity)?;
        any("spring", self.spring)?;
        any("viscous friction", self.viscous)?;
        any("motor's constant", self.motor)?;
        self.dead_zone.map_or(Ok(()), |width| not_negative("dead zone", width))?;
        self.droop.map_or(Ok(()), |limit| positive("droop's limit", limit))?;
        self.lag.map_or(Ok(()), |lag| positive("lag", lag))?;
        if let Some(Friction { sliding, breakaway, stribeck_speed }) = self.friction {
            not_negative("sliding friction", sliding)?;
            finite(
                "breakaway friction",
                breakaway,
                breakaway >= sliding,
                "at least the sliding friction",
            )?;
            positive("Stribeck speed", stribeck_speed)?;
        }
        if let Some(Cogging { amplitude, periods }) = self.cogging {
            any("cogging's amplitude", amplitude)?;
            positive("cogging's periods", periods)?;
        }
        if let Some(Shaft { frequency_hz, damping, inertia_ratio }) = self.shaft {
            positive("shaft's frequency", frequency_hz)?;
            not_negative("shaft's damping", damping)?;
            positive("shaft's inertia ratio", inertia_ratio)?;
        }
        if let Some(Gusts { sd, correlation_time }) = self.gusts {
            not_negative("gusts' deviation", sd)?;
            positive("gusts' correlation time", correlation_time)?;
        }
        Ok(())
    }

    /// The torque at which the motor settles under a command.
    pub(super) fn steady_torque(&self, command: f64) -> f64 {
        let live = self.dead_zone.map_or(command, |width| command - command.clamp(-width, width));
        self.motor * self.droop.map_or(live, |limit| limit * (live / limit).tanh())
    }
}
