//! Making the fitted mass matrix positive definite.

use numerics::{dot, small};

use super::equations::positions_and_speeds;
use super::posterior::{combined, inertial_terms};
use super::terms::Terms;
use crate::refusal::Refusal;

/// If the mean must move by more deviations than this, the log says that an inertia is negative.
const FARTHEST: f64 = 6.0;
/// An inertia that came out negative is raised to this many of its deviations.
const RAISED_TO: f64 = 0.5;

/// Moves the `mean` until its mass matrix is positive definite at all these `states`, each time as
/// little as the `covariance` allows. Returns a bound on how many deviations that was.
pub(super) fn make_positive(
    terms: &Terms,
    states: &[f64],
    mean: &mut [f64],
    covariance: &[f64],
) -> Result<f64, Refusal> {
    let mut shift = 0.0;
    while let Some((joint, state, direction, inertia)) = negative_inertia(terms, states, mean) {
        let weights = combined(&direction, &inertial_terms(terms, state, &direction));
        let spread: Vec<f64> =
            covariance.chunks_exact(mean.len()).map(|row| dot(row, &weights)).collect();
        let sd = dot(&spread, &weights).sqrt();
        let step = RAISED_TO - inertia.min(0.0) / sd;
        shift += step;
        if !(0.0..=FARTHEST).contains(&shift) {
            return Err(Refusal::NegativeInertia { joint: joint + 1 });
        }
        mean.iter_mut().zip(spread).for_each(|(mean, spread)| *mean += step * spread / sd);
    }
    Ok(shift)
}

/// A joint, a state, a direction x in which that joint moves, and xᵀ M x, if that isn't positive.
fn negative_inertia<'a>(
    terms: &Terms,
    states: &'a [f64],
    mean: &[f64],
) -> Option<(usize, &'a [f64], Vec<f64>, f64)> {
    let (arm, joints) = (terms.equations(mean), terms.joints());
    let (mut room, mut mass) = (arm.dynamics(), vec![0.0; joints * joints]);
    states.chunks_exact(2 * joints).find_map(|state| {
        arm.mass_matrix(&mut room, &positions_and_speeds(state)[0][..joints], &mut mass);
        let whitener = small::whitener(joints, &mass);
        let joint = whitener.iter().step_by(joints + 1).position(|&pivot| pivot == 0.0)?;
        // The earlier joints give way as they would with no torque.
        let earlier = whitener.chunks_exact(joints).take(joint);
        let along: Vec<f64> =
            earlier.map(|row| -dot(row, &mass[joint * joints..])).chain([0.0]).collect();
        let mut direction = combined(&along, &whitener[..along.len() * joints]);
        direction[joint] = 1.0;
        let inertia = dot(&direction, &combined(&direction, &mass));
        Some((joint, state, direction, inertia))
    })
}
