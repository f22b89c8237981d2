//! An arm's mean along the reference.

use identify::{Arm, JointPrediction};
use numerics::dot;

/// The step of the differences for a slope, in radians or metres, and per second. The law's J₀ is a
/// free choice, so it needn't be exact.
const STEP: f64 = 1e-5;

/// f, and G row by row.
pub(crate) fn drift_and_gains(arm: &Arm, state: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (room, mut drift) = (&mut arm.mean().dynamics(), vec![0.0; arm.joints()]);
    arm.mean().accelerations(room, state, &vec![0.0; arm.joints()], &mut drift);
    (drift, arm.mean().inverse_mass(room, state))
}

/// For each state, the slope of its own joint's acceleration under these `torques`. Friction's
/// curve is left out, since the law takes that from the reference.
pub(crate) fn own_slopes(arm: &Arm, state: &[f64], torques: &[f64]) -> Vec<f64> {
    let (mean, room, mut steady) = (arm.mean(), &mut arm.mean().dynamics(), torques.to_vec());
    mean.accelerations(room, state, torques, &mut steady);
    let inverse = mean.inverse_mass(room, state);
    let slope = |index: usize| {
        let [before, after] = [-STEP, STEP].map(|step| {
            let (mut moved, mut needed) = (state.to_vec(), torques.to_vec());
            moved[index] += step;
            mean.torques(room, [&moved, state], &steady, &mut needed);
            dot(&inverse[index / 2 * torques.len()..], &needed)
        });
        (before - after) / (2.0 * STEP)
    };
    (0..state.len()).map(slope).collect()
}

/// For each joint, and then each of some `states`: the means, their errors and their covariances.
pub(crate) fn predictions(arm: &Arm, states: &[f64]) -> Result<Vec<Vec<f64>>, identify::Error> {
    let mut all = vec![Vec::new(); arm.joints()];
    for state in states.chunks_exact(2 * arm.joints()) {
        for (own, JointPrediction { means, covariances }) in all.iter_mut().zip(arm.predict(state)?)
        {
            let errors = vec![0.0; means.len()];
            own.extend([means, errors, covariances].concat());
        }
    }
    Ok(all)
}
