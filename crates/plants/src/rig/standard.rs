//! Eight rigs with one imperfection each.

use std::f64::consts::TAU;

use super::gusts::Gusts;
use super::machine::{Cogging, Friction, Rig, Shaft};
use super::sampled::Recording;
use crate::hardware::Hardware;

/// A task that stays among the states and inputs of a rig's recording.
///
/// The gains are chosen by rule of thumb. The gain times the loop's dead time (the delay, half a
/// period and any lag) is at most 0.25. With an observer at three times the gain, the loop rolls
/// off enough for a mode with 2% damping above about eight times the gain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RigTask {
    /// The desired position, as a formula in `t`.
    pub reference: &'static str,
    /// In seconds.
    pub duration: f64,
    /// k<sub>c</sub>, in 1/s.
    pub gain: f64,
    /// λ, in 1/s.
    pub lambda: f64,
}

/// A rig with the log that its user would record, and a task for it.
#[derive(Clone, Debug, PartialEq)]
pub struct StandardRig {
    /// Its imperfection.
    pub name: &'static str,
    /// The machine.
    pub rig: Rig,
    /// What to pass to [`Rig::record`].
    pub recording: Recording,
    /// What to certify and run.
    pub task: RigTask,
}

impl StandardRig {
    /// Sticking, cogging, dead zone, lag, droop, flexible shaft, coarse encoder and gusts.
    pub fn all() -> [Self; 8] {
        [sticking(), cogging(), dead_zone(), lag(), droop(), shaft(), coarse_encoder(), gusts()]
    }
}

fn bench(rate_hz: f64, delay: f64, counts_per_turn: f64) -> Rig {
    let hardware = Hardware { delay, resolution: TAU / counts_per_turn, noise_sd: 0.0 };
    Rig { rate_hz, hardware, ..Rig::default() }
}

fn multisine(rms: f64, top_hz: f64) -> Recording {
    Recording { duration: 30.0, rms, band_hz: 0.1..top_hz, feedback: 0.0 }
}

fn task(reference: &'static str, duration: f64, gain: f64) -> RigTask {
    RigTask { reference, duration, gain, lambda: gain }
}

/// A geared joint, whose friction takes a fifth of the usual torque.
fn sticking() -> StandardRig {
    let friction = Friction { sliding: 0.04, breakaway: 0.06, stribeck_speed: 0.05 };
    StandardRig {
        name: "sticking",
        rig: Rig { friction: Some(friction), ..bench(500.0, 0.002, 16_384.0) },
        recording: multisine(0.58, 8.0),
        task: task("0.4*sin(2*t)", 6.0, 20.0),
    }
}

/// A balanced direct drive, which nothing but feedback brings back.
fn cogging() -> StandardRig {
    let cogging = Some(Cogging { amplitude: 0.012, periods: 24.0 });
    let drive = bench(1000.0, 0.001, 65_536.0);
    StandardRig {
        name: "cogging",
        rig: Rig { inertia: 0.01, gravity: 0.0, viscous: 0.03, motor: 0.2, cogging, ..drive },
        recording: Recording { feedback: 1.0, ..multisine(0.8, 10.0) },
        task: task("0.5*sin(2*t)", 6.0, 25.0),
    }
}

fn dead_zone() -> StandardRig {
    StandardRig {
        name: "dead zone",
        rig: Rig { dead_zone: Some(0.15), ..bench(250.0, 0.004, 8192.0) },
        recording: multisine(0.6, 6.0),
        task: task("0.4*sin(pi*t)", 4.0, 15.0),
    }
}

fn lag() -> StandardRig {
    StandardRig {
        name: "lag",
        rig: Rig { gravity: 0.0, spring: 0.6, lag: Some(0.015), ..bench(200.0, 0.003, 16_384.0) },
        recording: multisine(0.9, 8.0),
        task: task("0.3*sin(pi*t)", 4.0, 12.0),
    }
}

/// The recording's peaks lose about a quarter of their torque.
fn droop() -> StandardRig {
    let heavy = Rig { inertia: 0.05, gravity: 1.0, viscous: 0.12, ..bench(100.0, 0.005, 8192.0) };
    StandardRig {
        name: "droop",
        rig: Rig { droop: Some(4.0), ..heavy },
        recording: multisine(1.3, 5.0),
        task: task("0.4*sin(1.5*t)", 8.0, 12.0),
    }
}

fn shaft() -> StandardRig {
    let shaft = Shaft { frequency_hz: 45.0, damping: 0.02, inertia_ratio: 3.0 };
    StandardRig {
        name: "flexible shaft",
        rig: Rig { shaft: Some(shaft), ..bench(500.0, 0.003, 32_768.0) },
        recording: multisine(0.55, 12.0),
        task: task("0.3*sin(pi*t)", 4.0, 12.0),
    }
}

fn coarse_encoder() -> StandardRig {
    StandardRig {
        name: "coarse encoder",
        rig: bench(200.0, 0.005, 1024.0),
        recording: multisine(0.55, 6.0),
        task: task("0.4*sin(pi*t)", 4.0, 12.0),
    }
}

/// A vane on a spring, with a magnetic sensor that is noisy by about a count.
fn gusts() -> StandardRig {
    let gusts = Some(Gusts { sd: 0.03, correlation_time: 0.2 });
    let mut vane = Rig { gravity: 0.2, spring: 0.3, gusts, ..bench(400.0, 0.0025, 16_384.0) };
    vane.hardware.noise_sd = 3e-4;
    StandardRig {
        name: "gusts",
        rig: vane,
        recording: multisine(0.9, 8.0),
        task: task("0.2 + 0.2*sin(2*t)", 6.0, 15.0),
    }
}
