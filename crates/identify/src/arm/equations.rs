//! One arm, with a number for each parameter.

use numerics::{Plant, small};
use rigid_body::{Dynamics, Inertia, Robot, Scalar};

use super::curve::{Curve, TwoWayCurve};

/// The most joints that an arm may have.
pub const MAX_ARM_JOINTS: usize = kernels::MAX_STATES / 2;

/// A number for each joint, followed by zeros.
pub type PerJoint = [f64; MAX_ARM_JOINTS];

/// The positions and the speeds in a state, which lists them joint after joint.
#[inline]
pub fn positions_and_speeds(state: &[f64]) -> [PerJoint; 2] {
    [0, 1].map(|offset| {
        std::array::from_fn(|joint| state.get(2 * joint + offset).copied().unwrap_or(0.0))
    })
}

/// What acts on one joint besides the rigid bodies.
#[derive(Clone, Debug, PartialEq)]
pub struct Drive {
    /// The inertia of the motor and the gears, as the joint feels it.
    pub rotor: f64,
    /// The torque per unit of speed.
    pub viscous: f64,
    /// The rest of the friction.
    pub friction: TwoWayCurve,
    /// What depends on the position alone: the torque's offset, and cables or springs.
    pub load: Curve,
}

/// The arm τ = M(q) q̈ + c(q, q̇) + g(q) + rotor q̈ + viscous q̇ + friction(q̇) + load(q).
///
/// As a [`Plant`] its state lists each joint's position and speed. Methods take their room to work
/// from [`dynamics`](Self::dynamics), and give NaN for slices of the wrong length.
#[derive(Clone, Debug, PartialEq)]
pub struct Equations {
    pub(super) robot: Robot,
    pub(super) inertias: Vec<Inertia>,
    pub(super) drives: Vec<Drive>,
}

impl Equations {
    /// The arm just as its URDF states it, or `None` if it has over [`MAX_ARM_JOINTS`] joints.
    pub fn of_urdf(robot: &Robot) -> Option<Self> {
        let drives = robot.joints().iter().map(|joint| {
            let [forward, backward, load] =
                [joint.friction, -joint.friction, 0.0].map(|level| Curve::new(&[], |_| level));
            Drive {
                rotor: 0.0,
                viscous: joint.damping,
                friction: TwoWayCurve { forward, backward },
                load,
            }
        });
        let drives: Vec<Drive> = drives.collect();
        (drives.len() <= MAX_ARM_JOINTS).then(|| Self {
            robot: robot.clone(),
            inertias: robot.inertias(),
            drives,
        })
    }

    /// Each body's inertia. Only the combinations that move the arm mean anything.
    pub fn inertias(&self) -> &[Inertia] {
        &self.inertias
    }

    /// What acts on each joint besides the bodies.
    pub fn drives(&self) -> &[Drive] {
        &self.drives
    }

    /// Room to work, for any kind of number.
    pub fn dynamics<T: Scalar>(&self) -> Dynamics<T> {
        Dynamics::new(&self.robot)
    }

    /// Writes the torques without the drives' two curves, for positions, speeds and accelerations.
    pub fn smooth_torques<T: Scalar>(
        &self,
        room: &mut Dynamics<T>,
        [q, v, a]: [&[T]; 3],
        out: &mut [T],
    ) {
        room.torques(&self.inertias, q, v, a, out);
        for (((out, drive), &speed), &acceleration) in
            out.iter_mut().zip(&self.drives).zip(v).zip(a)
        {
            *out = *out + acceleration * drive.rotor + speed * drive.viscous;
        }
    }

    /// Writes the torques that give these `accelerations` at a `state`. Friction is that of the
    /// speeds in `friction_state`.
    pub fn torques(
        &self,
        room: &mut Dynamics<f64>,
        [state, friction_state]: [&[f64]; 2],
        accelerations: &[f64],
        out: &mut [f64],
    ) {
        let (joints, [q, v]) = (self.drives.len(), positions_and_speeds(state));
        if [state.len(), friction_state.len()] != [2 * joints; 2] {
            return out.fill(f64::NAN);
        }
        self.smooth_torques(room, [&q[..joints], &v[..joints], accelerations], out);
        for (joint, (out, drive)) in out.iter_mut().zip(&self.drives).enumerate() {
            *out += drive.load.at(q[joint]) + drive.friction.at(friction_state[2 * joint + 1]);
        }
    }

    /// Writes M(q) with the rotors' inertia, row by row.
    pub fn mass_matrix<T: Scalar>(&self, room: &mut Dynamics<T>, positions: &[T], out: &mut [T]) {
        room.mass_matrix(&self.inertias, positions, out);
        for (entry, drive) in out.iter_mut().step_by(self.drives.len() + 1).zip(&self.drives) {
            *entry = *entry + T::constant(drive.rotor);
        }
    }

    /// Replaces `torques`, which may have several columns, by M⁻¹ times them at a `state`.
    pub fn divide_by_mass(&self, room: &mut Dynamics<f64>, state: &[f64], torques: &mut [f64]) {
        let (joints, mut mass) = (self.drives.len(), [0.0; MAX_ARM_JOINTS * MAX_ARM_JOINTS]);
        let (mass, [q, _]) = (&mut mass[..joints * joints], positions_and_speeds(state));
        self.mass_matrix(room, &q[..(state.len() / 2).min(MAX_ARM_JOINTS)], mass);
        small::solve(joints, mass, torques);
    }

    /// M⁻¹ at a `state`, row by row. This is G.
    pub fn inverse_mass(&self, room: &mut Dynamics<f64>, state: &[f64]) -> Vec<f64> {
        let joints = self.drives.len();
        let mut inverse: Vec<f64> =
            (0..joints * joints).map(|k| f64::from(k % (joints + 1) == 0)).collect();
        self.divide_by_mass(room, state, &mut inverse);
        inverse
    }

    /// Writes the accelerations under these `torques`. With none they are f.
    pub fn accelerations(
        &self,
        room: &mut Dynamics<f64>,
        state: &[f64],
        torques: &[f64],
        out: &mut [f64],
    ) {
        self.torques(room, [state; 2], &[0.0; MAX_ARM_JOINTS][..self.drives.len()], out);
        out.iter_mut()
            .zip(0..)
            .for_each(|(out, joint)| *out = torques.get(joint).unwrap_or(&f64::NAN) - *out);
        self.divide_by_mass(room, state, out);
    }
}

impl Plant for Equations {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        self.drives.len()
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        self.accelerations(&mut self.dynamics(), x, u, out);
    }
}
