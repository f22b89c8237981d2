//! A robot arm with two joints.

use numerics::Plant;

/// A planar arm with a point mass at the end of each link: M(q) q̈ + C(q, q̇) q̇ + b q̇ +
/// τ<sub>g</sub>(q) = u.
///
/// The state is (q₁, q̇₁, q₂, q̇₂). q₁ is measured from hanging down, and q₂ from the first link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TwoLinkArm {
    /// The masses, in kg.
    pub masses: [f64; 2],
    /// The links' lengths, in m.
    pub lengths: [f64; 2],
    /// Each motor's inertia as its joint feels it, in kg m².
    pub motor_inertia: f64,
    /// b, each joint's viscous friction, in N m s.
    pub viscous: f64,
    /// The acceleration of gravity in the arm's plane, in m/s².
    pub gravity: f64,
}

impl Default for TwoLinkArm {
    fn default() -> Self {
        Self {
            masses: [1.0, 0.6],
            lengths: [0.4, 0.3],
            motor_inertia: 0.1,
            viscous: 0.3,
            gravity: 9.81,
        }
    }
}

impl TwoLinkArm {
    /// Its URDF, which has no place for the motors' inertia, and takes gravity to be 9.81 m/s².
    pub fn urdf(&self) -> String {
        let joint = |index: usize| {
            let (name, parent) = (["shoulder", "elbow"][index], ["world", "link1"][index]);
            let (link, drop) = (index + 1, [0.0, self.lengths[0]][index]);
            format!(
                "<link name='link{link}'><inertial><origin xyz='0 0 -{}'/><mass value='{}'/>\
                 <inertia ixx='0' ixy='0' ixz='0' iyy='0' iyz='0' izz='0'/></inertial></link>\n\
                 <joint name='{name}' type='revolute'><parent link='{parent}'/><child link='link{link}'/>\
                 <origin xyz='0 0 -{drop}'/><axis xyz='1 0 0'/><dynamics damping='{}'/>\
                 <limit lower='-3' upper='3' effort='40' velocity='10'/></joint>\n",
                self.lengths[index], self.masses[index], self.viscous
            )
        };
        format!("<robot name='two links'>\n{}{}</robot>\n", joint(0), joint(1))
    }
}

impl Plant for TwoLinkArm {
    fn order(&self) -> usize {
        2
    }

    fn chains(&self) -> usize {
        2
    }

    fn highest_derivatives(&self, x: &[f64], u: &[f64], out: &mut [f64]) {
        let ([m1, m2], [l1, l2]) = (self.masses, self.lengths);
        let (q1, v1, q2, v2) = (x[0], x[1], x[2], x[3]);
        let (outer, coupling) = (m2 * l2 * l2, m2 * l1 * l2);
        let m11 = (m1 + m2) * l1 * l1 + outer + 2.0 * coupling * q2.cos() + self.motor_inertia;
        let (m12, m22) = (outer + coupling * q2.cos(), outer + self.motor_inertia);

        let coriolis = coupling * q2.sin();
        let outer_weight = m2 * l2 * self.gravity * (q1 + q2).sin();
        let inner_weight = (m1 + m2) * l1 * self.gravity * q1.sin() + outer_weight;
        let shoulder = u[0] + coriolis * v2 * (2.0 * v1 + v2) - self.viscous * v1 - inner_weight;
        let elbow = u[1] - coriolis * v1 * v1 - self.viscous * v2 - outer_weight;

        let determinant = m11 * m22 - m12 * m12;
        out[0] = (m22 * shoulder - m12 * elbow) / determinant;
        out[1] = (m11 * elbow - m12 * shoulder) / determinant;
    }
}
