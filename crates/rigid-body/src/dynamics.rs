//! Torques, the mass matrix and the regressor.

use crate::body::{Body, Screw};
use crate::inertia::{Inertia, PARAMETERS, TENSOR_ENTRIES, split};
use crate::robot::Robot;
use crate::scalar::Scalar;
use crate::space::Vector;

/// A robot's equations of motion, τ = M(q) q̈ + c(q, q̇) + g(q), in any [`Scalar`].
///
/// It holds the geometry and room to work, so no call allocates. Each call takes the inertias, so
/// that one robot serves for many. If a slice has the wrong length, the results are NaN, or for
/// intervals unbounded.
#[derive(Clone, Debug)]
pub struct Dynamics<T> {
    bodies: Vec<Body<T>>,
    /// For each body, the joints that carry it, from the base out.
    chains: Vec<Vec<usize>>,
    /// The bodies, parents first.
    order: Vec<usize>,
    /// For each body and each joint that carries it, the motion that a unit speed there gives it.
    motions: Vec<Screw<T>>,
}

impl<T: Scalar> Dynamics<T> {
    /// The equations of this robot.
    pub fn new(robot: &Robot) -> Self {
        let count = robot.joints().len();
        let mut chains: Vec<Vec<usize>> =
            (0..count).map(|body| robot.supports(body).collect()).collect();
        chains.iter_mut().for_each(|chain| chain.reverse());
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&body| chains[body].len());
        let bodies = robot.joints().iter().map(Body::new).collect();
        Self { bodies, chains, order, motions: vec![Screw::zero(); count * count] }
    }

    /// Writes the torque, or force, that each joint needs for this motion, without friction.
    ///
    /// This is the recursive Newton–Euler method (Luh, Walker and Paul, 1980).
    pub fn torques(
        &mut self,
        inertias: &[Inertia],
        positions: &[T],
        speeds: &[T],
        accelerations: &[T],
        out: &mut [T],
    ) {
        let lengths =
            [inertias.len(), positions.len(), speeds.len(), accelerations.len(), out.len()];
        if lengths != [self.bodies.len(); 5] {
            return out.fill(T::constant(f64::NAN));
        }
        self.set_in_motion(positions, speeds, accelerations);
        for (body, inertia) in self.bodies.iter_mut().zip(inertias) {
            let ((_, moment, tensor), spin) = (split(inertia), &body.spin);
            let Screw { angular, linear } = momentum(inertia, &body.acceleration);
            body.load = Screw {
                angular: angular + spin.cross::<T>(&spin.mapped(&tensor)),
                linear: linear + spin.cross::<T>(&spin.cross(&moment)),
            };
        }
        for &index in self.order.iter().rev() {
            out[index] = self.bodies[index].effort();
            let Some(parent) = self.bodies[index].parent else { continue };
            let Screw { angular, linear } = self.bodies[index].load_on_parent();
            let load = &mut self.bodies[parent].load;
            *load = Screw { angular: load.angular + angular, linear: load.linear + linear };
        }
    }

    /// Writes M(q), row by row. It is the sum over the bodies of Jᵀ I J, with J a body's Jacobian.
    pub fn mass_matrix(&mut self, inertias: &[Inertia], positions: &[T], out: &mut [T]) {
        let count = self.bodies.len();
        if [inertias.len(), positions.len(), out.len()] != [count, count, count * count] {
            return out.fill(T::constant(f64::NAN));
        }
        self.bodies.iter_mut().zip(positions).for_each(|(body, &position)| body.place(position));
        self.carry_motions();
        out.fill(T::constant(0.0));
        for ((chain, motions), inertia) in
            self.chains.iter().zip(self.motions.chunks(count)).zip(inertias)
        {
            for (depth, &row) in chain.iter().enumerate() {
                let Screw { angular, linear } = momentum(inertia, &motions[row]);
                for &column in &chain[..=depth] {
                    let other = &motions[column];
                    let energy = angular.dot::<T>(&other.angular) + linear.dot::<T>(&other.linear);
                    out[row * count + column] = out[row * count + column] + energy;
                    out[column * count + row] = out[row * count + column];
                }
            }
        }
    }

    /// Writes Y(q, q̇, q̈), for which the [`torques`](Self::torques) are Y times the inertias
    /// (Atkeson, An and Hollerbach, 1986). A joint's row has [`PARAMETERS`] entries for each body.
    pub fn regressor(&mut self, positions: &[T], speeds: &[T], accelerations: &[T], out: &mut [T]) {
        let count = self.bodies.len();
        if [positions.len(), speeds.len(), accelerations.len()] != [count; 3]
            || out.len() != count * count * PARAMETERS
        {
            return out.fill(T::constant(f64::NAN));
        }
        self.set_in_motion(positions, speeds, accelerations);
        self.carry_motions();
        out.fill(T::constant(0.0));
        for (index, Body { spin, acceleration, .. }) in self.bodies.iter().enumerate() {
            for &joint in &self.chains[index] {
                let Screw { angular, linear } = &self.motions[index * count + joint];
                let entries = &mut out[(joint * count + index) * PARAMETERS..][..PARAMETERS];
                let of_moment = linear.cross::<T>(&acceleration.angular)
                    + spin.cross::<T>(&spin.cross::<T>(linear))
                    + acceleration.linear.cross::<T>(angular);
                entries[0] = linear.dot::<T>(&acceleration.linear);
                entries[1..4].copy_from_slice(&of_moment.0);
                let swung = angular.cross::<T>(spin);
                let term = |row: usize, column: usize| {
                    angular.0[row] * acceleration.angular.0[column] + swung.0[row] * spin.0[column]
                };
                for (entry, (row, column)) in entries[4..].iter_mut().zip(TENSOR_ENTRIES) {
                    *entry = if row == column {
                        term(row, row)
                    } else {
                        term(row, column) + term(column, row)
                    };
                }
            }
        }
    }

    fn set_in_motion(&mut self, positions: &[T], speeds: &[T], accelerations: &[T]) {
        // Gravity acts as if the base rose.
        let rising = Vector([0.0, 0.0, Robot::GRAVITY].map(T::constant));
        let base = (Vector::zero(), Screw { angular: Vector::zero(), linear: rising });
        for &index in &self.order {
            let parent = self.bodies[index].parent.map(|parent| &self.bodies[parent]);
            let (spin, carried) = parent.map_or(base, |parent| (parent.spin, parent.acceleration));
            self.bodies[index].place(positions[index]);
            self.bodies[index].follow(&spin, &carried, speeds[index], accelerations[index]);
        }
    }

    fn carry_motions(&mut self) {
        let count = self.bodies.len();
        for &index in &self.order {
            let body = &self.bodies[index];
            self.motions[index * count + index] = body.own_motion();
            let Some(parent) = body.parent else { continue };
            for &joint in &self.chains[parent] {
                self.motions[index * count + joint] =
                    body.carried(&self.motions[parent * count + joint]);
            }
        }
    }
}

/// The body's spatial inertia times a motion.
#[inline]
fn momentum<T: Scalar>(inertia: &Inertia, Screw { angular, linear }: &Screw<T>) -> Screw<T> {
    let (mass, moment, tensor) = split(inertia);
    Screw {
        angular: angular.mapped(&tensor) - linear.cross(&moment),
        linear: *linear * mass + angular.cross(&moment),
    }
}
