//! Where a task lacks data on an arm.

use identify::{Arm, positions_and_speeds};
use serde::{Deserialize, Serialize};

use crate::certificate::refusal::Cause;
use crate::certificate::support::Demands;
use crate::error::ControlError;
use crate::model::Model;
use crate::task::resolved::Task;

const INSTANTS: usize = 401;

/// How well an arm's torques are known along a reference. It ranks places, and certifies nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArmGaps {
    /// The instants on the reference.
    pub times_s: Vec<f64>,
    /// For each joint and instant, the posterior deviation of the torque that the reference needs.
    pub torque_sds: Vec<Vec<f64>>,
    /// For each joint, the deviation of a row's noise. Where the torque's is larger, one row there
    /// would say more than the whole log does.
    pub noise_sds: Vec<f64>,
    /// Where the reference is farthest outside the log, if that would refuse the task.
    pub outside: Option<Cause>,
}

impl ArmGaps {
    /// The model must be an [arm](Model::arm). Of the task, only the reference and the duration matter.
    pub fn new(model: &Model, task: &Task) -> Result<Self, ControlError> {
        task.check(model)?;
        let arm: &Arm = model.arm().ok_or(ControlError::setting("urdf", "this model has none"))?;
        let (joints, mut room) = (arm.joints(), arm.mean().dynamics());
        let times_s: Vec<f64> =
            (0..INSTANTS).map(|k| task.duration * k as f64 / (INSTANTS - 1) as f64).collect();
        let mut torque_sds = vec![Vec::new(); joints];
        for &time in &times_s {
            let [q, v] = positions_and_speeds(&task.tracking.state(2, time));
            let a: Vec<f64> =
                (0..joints).map(|joint| task.tracking.derivatives(joint, 2, time)[2]).collect();
            let rows = arm.terms().all_terms(&mut room, [&q[..joints], &v[..joints], &a]);
            numerics::check::table("terms", &rows, 1).map_err(|_| {
                ControlError::setting("reference", "it is undefined within the task")
            })?;
            torque_sds
                .iter_mut()
                .zip(rows.chunks_exact(arm.terms().count()))
                .for_each(|(own, row)| own.push(arm.sd(row)));
        }
        let noise_sds = arm.findings().joints.iter().map(|joint| joint.noise_sd).collect();
        let outside = Demands::new(model, task)?.widest_gap(model.rows())?.map(Cause::from);
        Ok(Self { times_s, torque_sds, noise_sds, outside })
    }
}
