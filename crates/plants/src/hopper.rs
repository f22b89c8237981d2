//! Gymnasium's hopper, on MuJoCo.

use std::sync::Arc;

use mujoco_rs::prelude::{MjData, MjModel};

/// The model that `cargo xtask mujoco` puts beside the library.
const MODEL: &str = include_str!(concat!(env!("MUJOCO_DYNAMIC_LINK_DIR"), "/hopper.xml"));

/// The one-legged robot of Gymnasium's `Hopper-v5`. It starts upright and at rest, just above the
/// floor.
///
/// Its six coordinates are the torso's distance, height and pitch, and the angles of the hip, the
/// knee and the ankle.
pub struct Hopper(MjData<Arc<MjModel>>);

impl Default for Hopper {
    fn default() -> Self {
        Self::of(MODEL)
    }
}

impl Hopper {
    /// The length of a step, in seconds.
    pub const PERIOD: f64 = 0.008;

    /// The same robot under Euler's method at twice the time step: rougher, and several times as
    /// fast.
    pub fn rough() -> Self {
        Self::of(
            &MODEL.replace("RK4", "Euler").replace(r#"timestep="0.002""#, r#"timestep="0.004""#),
        )
    }

    fn of(model: &str) -> Self {
        let model = MjModel::from_xml_string(model).expect("the built-in model is valid");
        Self(MjData::new(Arc::new(model)))
    }

    /// Starts again, with each coordinate and velocity moved by a call of `noise`.
    pub fn reset(&mut self, mut noise: impl FnMut() -> f64) {
        self.0.reset();
        self.0.qpos_mut().iter_mut().for_each(|position| *position += noise());
        self.0.qvel_mut().iter_mut().for_each(|velocity| *velocity += noise());
    }

    /// Holds the three joints' torques for a step. Each is clipped to ±1.
    pub fn step(&mut self, torques: [f64; 3]) {
        self.0.ctrl_mut().copy_from_slice(&torques);
        let frames = (Self::PERIOD / self.0.model().opt().timestep).round() as usize;
        (0..frames).for_each(|_| self.0.step());
    }

    /// The coordinates, and then their velocities.
    pub fn state(&self) -> [f64; 12] {
        std::array::from_fn(|i| if i < 6 { self.0.qpos()[i] } else { self.0.qvel()[i - 6] })
    }

    /// Gymnasium's rule: the torso is below 0.7 m, or pitched by over 0.2 rad.
    pub fn has_fallen(&self) -> bool {
        let [_, height, pitch, ..] = self.state();
        !(height > 0.7 && pitch.abs() < 0.2)
    }
}
