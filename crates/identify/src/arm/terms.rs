//! The parameters of an arm, and the term that each one multiplies.

use std::ops::Range;

use rigid_body::{Dynamics, JointKind, PARAMETER_NAMES, PARAMETERS, Robot, Scalar};
use serde::{Deserialize, Serialize};

use super::curve::{Curve, TwoWayCurve, weights};
use super::equations::{Drive, Equations, MAX_ARM_JOINTS};

/// A joint's viscous friction, Coulomb friction and offset come before the values at its knots.
pub(super) const PLAIN_TERMS: usize = 3;
const MOST_KNOTS: usize = 32;

/// A few parameters, each with the number that it is multiplied by.
pub type Sparse = [(usize, f64); 4];

/// Where a joint's two curves bend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knots {
    /// The speeds in either direction, from zero up.
    pub speeds: Vec<f64>,
    /// The positions.
    pub positions: Vec<f64>,
}

/// What the torques are linear in. Every parameter is a departure from the URDF.
///
/// The *rigid* parameters come first: each joint's rotor, and the bodies' inertial parameters that
/// motion can tell from earlier ones. Then each joint has its own: viscous and Coulomb friction, an
/// offset, and a kernel's values at its knots of forward speed, backward speed and position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub(super) robot: Robot,
    /// The inertial parameters that are free, counted through all the bodies.
    pub(super) inertial: Vec<usize>,
    pub(super) knots: Vec<Knots>,
}

impl Terms {
    /// The URDF's robot.
    pub fn robot(&self) -> &Robot {
        &self.robot
    }

    /// The number of joints.
    pub fn joints(&self) -> usize {
        self.robot.joints().len()
    }

    /// Each joint's knots.
    pub fn knots(&self) -> &[Knots] {
        &self.knots
    }

    /// The number of rigid parameters.
    pub fn rigid(&self) -> usize {
        self.joints() + self.inertial.len()
    }

    /// The number of parameters.
    pub fn count(&self) -> usize {
        self.own(self.joints() - 1).end
    }

    /// A joint's own parameters.
    pub(super) fn own(&self, joint: usize) -> Range<usize> {
        let size = |knots: &Knots| PLAIN_TERMS + 2 * knots.speeds.len() + knots.positions.len();
        let start = self.rigid() + self.knots[..joint].iter().map(size).sum::<usize>();
        start..start + size(&self.knots[joint])
    }

    /// Those that are its kernel's values, at speeds and at positions.
    pub(super) fn kernels(&self, joint: usize) -> [Range<usize>; 2] {
        let own = self.own(joint);
        let between = own.end - self.knots[joint].positions.len();
        [own.start + PLAIN_TERMS..between, between..own.end]
    }

    /// What a rigid parameter is called, such as `elbow rotor` or `forearm ixx`.
    pub(super) fn rigid_name(&self, parameter: usize) -> String {
        match parameter.checked_sub(self.joints()) {
            Some(free) => inertial_name(&self.robot, self.inertial[free]),
            None if self.robot.joints()[parameter].kind == JointKind::Prismatic => {
                format!("{} drive mass", self.robot.joints()[parameter].name)
            }
            None => format!("{} rotor", self.robot.joints()[parameter].name),
        }
    }

    /// Writes each joint's row of the rigid terms, for positions, speeds and accelerations.
    ///
    /// `whole` is room for the bodies' [`regressor`](Dynamics::regressor), which is left there.
    pub fn rigid_terms<T: Scalar>(
        &self,
        room: &mut Dynamics<T>,
        [q, v, a]: [&[T]; 3],
        whole: &mut Vec<T>,
        out: &mut Vec<T>,
    ) {
        let (joints, zero) = (self.joints(), T::constant(0.0));
        whole.resize(joints * joints * PARAMETERS, zero);
        room.regressor(q, v, a, whole);
        out.clear();
        for (joint, row) in whole.chunks_exact(joints * PARAMETERS).enumerate() {
            let own = a.get(joint).copied().unwrap_or(T::constant(f64::NAN));
            out.extend((0..joints).map(|rotor| if rotor == joint { own } else { zero }));
            out.extend(self.inertial.iter().map(|&free| row[free]));
        }
    }

    /// The terms in a joint's speed, of size `size` and `forward` or backward. Both sides of the jump
    /// at zero can so be named. The first term is viscous friction's.
    ///
    /// # Panics
    /// If there is no such joint.
    pub fn one_way_terms(&self, joint: usize, forward: bool, size: f64) -> Sparse {
        let (start, knots) = (self.own(joint).start, &self.knots[joint].speeds);
        let (sign, side) = if forward { (1.0, 0) } else { (-1.0, knots.len()) };
        let [low, high] =
            weights(knots, size).map(|(knot, weight)| (start + PLAIN_TERMS + side + knot, weight));
        [(start, sign * size), (start + 1, sign), low, high]
    }

    /// The terms in a joint's speed. At rest they are halfway across the jump.
    ///
    /// # Panics
    /// If there is no such joint.
    pub fn speed_terms(&self, joint: usize, speed: f64) -> Sparse {
        let mut terms = self.one_way_terms(joint, speed >= 0.0, speed.abs());
        if speed == 0.0 {
            let backward = self.one_way_terms(joint, false, 0.0)[2].0;
            (terms[1].1, terms[2].1, terms[3]) = (0.0, 0.5, (backward, 0.5));
        }
        terms
    }

    /// The terms in a joint's position.
    ///
    /// # Panics
    /// If there is no such joint.
    pub fn position_terms(&self, joint: usize, position: f64) -> Sparse {
        let (offset, first) = (self.own(joint).start + 2, self.kernels(joint)[1].start);
        let [low, high] = weights(&self.knots[joint].positions, position)
            .map(|(knot, weight)| (first + knot, weight));
        [(offset, 1.0), low, high, (offset, 0.0)]
    }

    /// Φ for positions, speeds and accelerations: a row of all the terms for each joint.
    pub fn all_terms(&self, room: &mut Dynamics<f64>, motion @ [q, v, _]: [&[f64]; 3]) -> Vec<f64> {
        let (mut rigid, mut rows) = (Vec::new(), vec![0.0; self.joints() * self.count()]);
        self.rigid_terms(room, motion, &mut Vec::new(), &mut rigid);
        let each = rows.chunks_exact_mut(self.count()).zip(rigid.chunks_exact(self.rigid()));
        for (joint, ((row, rigid), (&q, &v))) in each.zip(q.iter().zip(v)).enumerate() {
            row[..rigid.len()].copy_from_slice(rigid);
            for (index, weight) in
                self.speed_terms(joint, v).into_iter().chain(self.position_terms(joint, q))
            {
                row[index] += weight;
            }
        }
        rows
    }

    /// The arm with these parameters.
    pub(super) fn equations(&self, parameters: &[f64]) -> Equations {
        let mut inertias = self.robot.inertias();
        for (&free, departure) in self.inertial.iter().zip(&parameters[self.joints()..]) {
            inertias.as_flattened_mut()[free] += departure;
        }
        let sum = |terms: &[(usize, f64)]| {
            terms.iter().map(|&(index, weight)| weight * parameters[index]).sum::<f64>()
        };
        let drives = self.robot.joints().iter().zip(&self.knots).enumerate().map(
            |(joint, (stated, knots))| {
                let [forward, backward] = [1.0, -1.0].map(|sign| {
                    Curve::new(&knots.speeds, |size| {
                        sign * stated.friction
                            + sum(&self.one_way_terms(joint, sign > 0.0, size)[1..])
                    })
                });
                Drive {
                    rotor: parameters[joint],
                    viscous: stated.damping + parameters[self.own(joint).start],
                    friction: TwoWayCurve { forward, backward },
                    load: Curve::new(&knots.positions, |position| {
                        sum(&self.position_terms(joint, position))
                    }),
                }
            },
        );
        Equations { robot: self.robot.clone(), inertias, drives: drives.collect() }
    }

    /// Whether its parts fit each other, as they must after being read from a file.
    pub(super) fn is_consistent(&self) -> bool {
        let are_knots = |knots: &[f64]| {
            (1..=MOST_KNOTS).contains(&knots.len())
                && knots.is_sorted_by(|low, high| low < high)
                && knots.iter().all(|knot| knot.abs() < 1e60)
        };
        self.joints() <= MAX_ARM_JOINTS
            && self.knots.len() == self.joints()
            && self.knots.iter().all(|own| {
                are_knots(&own.speeds) && own.speeds[0] == 0.0 && are_knots(&own.positions)
            })
            && self.inertial.is_sorted_by(|low, high| low < high)
            && self.inertial.iter().all(|&free| free < self.joints() * PARAMETERS)
    }
}

/// What an inertial parameter is called, given its place among all the bodies'.
pub(super) fn inertial_name(robot: &Robot, index: usize) -> String {
    format!("{} {}", robot.joints()[index / PARAMETERS].link, PARAMETER_NAMES[index % PARAMETERS])
}
