//! From a URDF's links and joints to moving bodies.

use std::collections::{HashMap, HashSet};

use urdf_rs::{JointType, Pose};

use crate::error::UrdfError;
use crate::inertia::add_part;
use crate::robot::{Joint, JointKind, Limits, Robot};
use crate::space::Placement;
use crate::xml::{essentials, malformed};

impl Robot {
    /// Reads the text of a URDF, of at most [`MAX_URDF_BYTES`](crate::MAX_URDF_BYTES).
    ///
    /// The moving joints keep the file's order. A link on a fixed joint becomes part of its parent,
    /// and a link that is named but not defined, as `world` often is, has no mass.
    pub fn from_urdf(text: &str) -> Result<Self, UrdfError> {
        let file = urdf_rs::read_from_string(&essentials(text)?).map_err(malformed)?;
        distinct("link", file.links.iter().map(|link| &link.name))?;
        distinct("joint", file.joints.iter().map(|joint| &joint.name))?;
        let (mut joints, mut outgoing) = (Vec::new(), HashMap::<&str, Vec<_>>::new());
        for given in &file.joints {
            let moving = moving(given)?;
            let index = moving.as_ref().map(|_| joints.len());
            outgoing.entry(&given.parent.link).or_default().push((given, index));
            joints.extend(moving);
        }
        if joints.is_empty() {
            return Err(UrdfError::NoJoints);
        }

        // For each link, the joint that moves it, and its frame in that joint's.
        let base = base(&file.joints)?;
        let mut frames = HashMap::from([(base, (None, Placement::SAME))]);
        let mut pending = vec![base];
        while let Some(link) = pending.pop() {
            let (body, frame) = frames[link];
            for &(given, index) in outgoing.get(link).into_iter().flatten() {
                let mut own = (body, frame.then(&placement(&given.origin)));
                if let Some(index) = index {
                    let joint: &mut Joint = &mut joints[index];
                    (joint.parent, joint.rotation, joint.translation) =
                        (body, own.1.rotation, own.1.translation);
                    own = (Some(index), Placement::SAME);
                }
                frames.insert(&given.child.link, own);
                pending.push(&given.child.link);
            }
        }
        if let Some(apart) =
            file.joints.iter().find(|given| !frames.contains_key(&*given.child.link))
        {
            return Err(closed_chain(apart));
        }
        for link in &file.links {
            let Some(&(Some(body), frame)) = frames.get(&*link.name) else { continue };
            let urdf_rs::Inertial { origin, mass, inertia } = &link.inertial;
            let urdf_rs::Inertia { ixx, ixy, ixz, iyy, iyz, izz } = *inertia;
            let tensor = [[ixx, ixy, ixz], [ixy, iyy, iyz], [ixz, iyz, izz]];
            add_part(
                &mut joints[body].inertia,
                mass.value,
                &tensor,
                &frame.then(&placement(origin)),
            );
        }
        Self::new(joints)
    }
}

fn placement(pose: &Pose) -> Placement {
    Placement::new(pose.xyz.0, pose.rpy.0)
}

fn distinct<'a>(
    what: &'static str,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), UrdfError> {
    let mut seen = HashSet::new();
    let repeated = names.find(|name| !seen.insert(*name));
    repeated.map_or(Ok(()), |name| Err(UrdfError::SameName { what, name: name.clone() }))
}

fn closed_chain(joint: &urdf_rs::Joint) -> UrdfError {
    UrdfError::ClosedChain { joint: joint.name.clone(), link: joint.child.link.clone() }
}

/// The one link that is a parent and no child.
fn base(joints: &[urdf_rs::Joint]) -> Result<&str, UrdfError> {
    let mut children = HashSet::new();
    if let Some(second) = joints.iter().find(|joint| !children.insert(&joint.child.link)) {
        return Err(closed_chain(second));
    }
    let parents = joints.iter().map(|joint| &joint.parent.link);
    let mut bases = parents.filter(|link| !children.contains(link));
    let first = bases.next().ok_or_else(|| closed_chain(&joints[0]))?;
    match bases.find(|&other| other != first) {
        Some(second) => Err(UrdfError::TwoBases { first: first.clone(), second: second.clone() }),
        None => Ok(first),
    }
}

/// The joint, not yet placed and with no mass, or `None` if it is fixed.
fn moving(given: &urdf_rs::Joint) -> Result<Option<Joint>, UrdfError> {
    let name = given.name.clone();
    let unsupported = |kind| Err(UrdfError::Floating { joint: given.name.clone(), kind });
    let kind = match given.joint_type {
        JointType::Fixed => return Ok(None),
        JointType::Revolute | JointType::Continuous => JointKind::Revolute,
        JointType::Prismatic => JointKind::Prismatic,
        JointType::Floating => return unsupported("floating"),
        JointType::Planar => return unsupported("planar"),
        JointType::Spherical => return unsupported("spherical"),
    };
    if let Some(mimic) = &given.mimic {
        return Err(UrdfError::Mimic { joint: name, leader: mimic.joint.clone() });
    }
    // Exporters write zeros for limits that they don't know.
    let urdf_rs::JointLimit { lower, upper, effort, velocity, .. } = given.limit;
    let stated = |limit: f64| (limit > 0.0 && limit.is_finite()).then_some(limit);
    let has_ends = given.joint_type != JointType::Continuous && stated(upper - lower).is_some();
    let (length, losses) =
        (numerics::dot(&given.axis.xyz.0, &given.axis.xyz.0).sqrt(), &given.dynamics);
    Ok(Some(Joint {
        name,
        link: given.child.link.clone(),
        kind,
        parent: None,
        rotation: Placement::SAME.rotation,
        translation: [0.0; 3],
        axis: given.axis.xyz.map(|entry| entry / length),
        inertia: Default::default(),
        limits: Limits {
            position: has_ends.then_some([lower, upper]),
            speed: stated(velocity),
            effort: stated(effort),
        },
        damping: losses.as_ref().map_or(0.0, |losses| losses.damping),
        friction: losses.as_ref().map_or(0.0, |losses| losses.friction),
    }))
}
