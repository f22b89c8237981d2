//! What an arm's residual torques amount to on a task.

use identify::{Arm, Residuals};
use numerics::dot;

use super::resolved::Task;

/// The poses of the reference that are compared.
const POSES: usize = 128;

/// For each joint, the accelerations that the log's residual torques would give it, at the pose of
/// the reference where their root mean square is largest.
pub(super) fn worst_residuals(arm: &Arm, task: &Task) -> Vec<Residuals> {
    let (joints, room) = (arm.joints(), &mut arm.mean().dynamics());
    let torques: Vec<Vec<f64>> = arm.residuals().iter().map(|own| own.runs.concat()).collect();
    let products: Vec<f64> =
        torques.iter().flat_map(|a| torques.iter().map(|b| dot(a, b))).collect();
    let power = |row: &[f64]| {
        products
            .chunks_exact(joints)
            .zip(row)
            .map(|(own, entry)| entry * dot(own, row))
            .sum::<f64>()
    };
    let poses =
        task.scattered_times(POSES).chain([task.duration]).map(|time| task.tracking.state(2, time));
    let inverses: Vec<Vec<f64>> =
        poses.map(|state| arm.mean().inverse_mass(room, &state)).collect();
    let of_joint = |joint: usize| {
        let rows = inverses.iter().map(|inverse| &inverse[joint * joints..][..joints]);
        let worst =
            rows.filter(|row| power(row).is_finite()).max_by(|a, b| power(a).total_cmp(&power(b)));
        // There is none only if the reference is undefined, which is refused anyway.
        let mut series = vec![0.0; torques[0].len()];
        for (torques, entry) in torques.iter().zip(worst.unwrap_or_default()) {
            series.iter_mut().zip(torques).for_each(|(sum, torque)| *sum += entry * torque);
        }
        Residuals { period_s: arm.residuals()[joint].period_s, runs: vec![series] }
    };
    (0..joints).map(of_joint).collect()
}
