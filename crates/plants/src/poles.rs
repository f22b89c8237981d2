//! Gymnasium's inverted pendulums, on MuJoCo.

use std::sync::Arc;

use mujoco_rs::prelude::{MjData, MjModel};

/// The models that `cargo xtask mujoco` puts beside the library.
const SINGLE: &str =
    include_str!(concat!(env!("MUJOCO_DYNAMIC_LINK_DIR"), "/inverted_pendulum.xml"));
const DOUBLE: &str =
    include_str!(concat!(env!("MUJOCO_DYNAMIC_LINK_DIR"), "/inverted_double_pendulum.xml"));

/// One or two poles on a cart, whose rail ends a metre from the middle.
///
/// Its coordinates are the cart's position, and then each hinge's angle from straight up.
pub struct Poles {
    data: MjData<Arc<MjModel>>,
    frames: usize,
}

impl Poles {
    /// That of `InvertedPendulum-v5`. A step lasts 40 ms, and the push is clipped to ±3.
    pub fn single() -> Self {
        Self::of(SINGLE, 2)
    }

    /// That of `InvertedDoublePendulum-v5`. A step lasts 50 ms, and the push is clipped to ±1.
    pub fn double() -> Self {
        Self::of(DOUBLE, 5)
    }

    fn of(model: &str, frames: usize) -> Self {
        let model = MjModel::from_xml_string(model).expect("the built-in model is valid");
        Self { data: MjData::new(Arc::new(model)), frames }
    }

    /// Starts again from a `state`, in the order of [`state`](Self::state). Missing entries are 0.
    pub fn reset(&mut self, state: impl IntoIterator<Item = f64>) {
        let mut state = state.into_iter();
        self.data.reset();
        self.data.qpos_mut().fill_with(|| state.next().unwrap_or(0.0));
        self.data.qvel_mut().fill_with(|| state.next().unwrap_or(0.0));
    }

    /// Holds a push on the cart for a step.
    pub fn step(&mut self, push: f64) {
        self.data.ctrl_mut().fill(push);
        (0..self.frames).for_each(|_| self.data.step());
    }

    /// The coordinates, and then their velocities.
    pub fn state(&self) -> Vec<f64> {
        [self.data.qpos(), self.data.qvel()].concat()
    }

    /// The force of the rail's end on the cart.
    pub fn end_force(&self) -> f64 {
        self.data.qfrc_constraint()[0]
    }
}
