//! A tree of rigid bodies on a fixed base.

use serde::{Deserialize, Serialize};

use crate::error::UrdfError;
use crate::inertia::Inertia;
use crate::space::{IDENTITY, product, transposed};

/// The most joints that move.
pub const MAX_JOINTS: usize = 256;
/// No robot has a length, a mass or a friction this large, and products of a few stay finite.
const LARGEST: f64 = 1e12;

/// How a joint moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JointKind {
    /// It turns about its axis, with or without limits. Its position is in radians.
    Revolute,
    /// It slides along its axis. Its position is in metres.
    Prismatic,
}

/// What the URDF allows a joint to do, where it says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The least and the greatest position.
    pub position: Option<[f64; 2]>,
    /// The greatest speed.
    pub speed: Option<f64>,
    /// The greatest torque, or force.
    pub effort: Option<f64>,
}

/// A joint that moves, with the body that it carries. Units are SI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// The joint's name.
    pub name: String,
    /// The name of the link that it moves, whose frame the body has.
    pub link: String,
    /// How it moves.
    pub kind: JointKind,
    /// The joint on whose body it is mounted, or `None` for the base.
    pub parent: Option<usize>,
    /// At position zero, the rotation from the body's frame to its parent's, row by row.
    pub rotation: [[f64; 3]; 3],
    /// At position zero, the body's origin in its parent's frame.
    pub translation: [f64; 3],
    /// The axis, as a unit vector in the body's frame.
    pub axis: [f64; 3],
    /// The link with all that is fixed to it.
    pub inertia: Inertia,
    /// What it may do.
    pub limits: Limits,
    /// The viscous friction that the URDF states. [`Dynamics`](crate::Dynamics) leaves it out.
    pub damping: f64,
    /// The same for Coulomb friction.
    pub friction: f64,
}

/// A tree of rigid bodies on a fixed base. Gravity is 9.81 m/s² down the base's z axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Joint>", into = "Vec<Joint>")]
pub struct Robot {
    joints: Vec<Joint>,
}

impl Robot {
    /// The acceleration of gravity, in m/s².
    pub const GRAVITY: f64 = 9.81;

    /// Checks that the joints form a tree, and that their numbers can be computed with.
    pub fn new(joints: Vec<Joint>) -> Result<Self, UrdfError> {
        if joints.is_empty() {
            return Err(UrdfError::NoJoints);
        } else if joints.len() > MAX_JOINTS {
            return Err(UrdfError::TooLarge { what: "moving joints", limit: MAX_JOINTS });
        }
        let robot = Self { joints };
        for (index, joint) in robot.joints.iter().enumerate() {
            let top = robot.supports(index).take(MAX_JOINTS).last().unwrap_or(index);
            let adrift = robot.joints[top].parent.map(|_| "its parents don't lead to the base");
            if let Some(problem) = adrift.or(joint.fault()) {
                return Err(UrdfError::Joint { joint: joint.name.clone(), problem });
            }
        }
        Ok(robot)
    }

    /// The joints that move. Positions, speeds and torques are listed in this order.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The inertia of each joint's body.
    pub fn inertias(&self) -> Vec<Inertia> {
        self.joints.iter().map(|joint| joint.inertia).collect()
    }

    /// The joints that carry a joint's body, from itself to the base. Only their torques depend on it.
    pub fn supports(&self, joint: usize) -> impl Iterator<Item = usize> {
        let exists = |index: &usize| *index < self.joints.len();
        let parent = move |&index: &usize| self.joints[index].parent.filter(exists);
        std::iter::successors(Some(joint).filter(exists), parent)
    }
}

impl Joint {
    fn fault(&self) -> Option<&'static str> {
        let are_sound = |values: &[f64]| values.iter().all(|value| value.abs() < LARGEST);
        let is_near = |value: f64, exact: f64| (value - exact).abs() < 1e-9;
        let square = product(&self.rotation, &transposed(&self.rotation));
        let mut entries = square.as_flattened().iter().zip(IDENTITY.as_flattened());
        let is_rotation = entries.all(|(&entry, &exact)| is_near(entry, exact));
        let Limits { position, speed, effort } = self.limits;
        let are_ordered = position.is_none_or(|[low, high]| low < high)
            && [speed, effort].into_iter().flatten().all(|limit| limit > 0.0);
        let checks = [
            (is_near(numerics::dot(&self.axis, &self.axis), 1.0), "its axis has no direction"),
            (
                is_rotation && are_sound(&self.translation),
                "its origin must be finite, and below 1e12",
            ),
            (are_sound(&self.inertia), "its link's inertia must be finite, and below 1e12"),
            (self.inertia[0] >= 0.0, "its link's mass is negative"),
            (
                are_sound(&[self.damping, self.friction]),
                "its friction must be finite, and below 1e12",
            ),
            (are_ordered, "its limits leave it no room"),
        ];
        checks.into_iter().find(|(holds, _)| !holds).map(|(_, problem)| problem)
    }
}

impl TryFrom<Vec<Joint>> for Robot {
    type Error = UrdfError;

    fn try_from(joints: Vec<Joint>) -> Result<Self, UrdfError> {
        Self::new(joints)
    }
}

impl From<Robot> for Vec<Joint> {
    fn from(robot: Robot) -> Self {
        robot.joints
    }
}
