//! One body: how motion reaches it from its parent, and how forces go back.

use crate::robot::{Joint, JointKind};
use crate::scalar::Scalar;
use crate::space::{Matrix, Vector, transposed};

/// The angular and the linear part of a motion, or a moment and a force, at a body's origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Screw<T> {
    pub(crate) angular: Vector<T>,
    pub(crate) linear: Vector<T>,
}

impl<T: Scalar> Screw<T> {
    pub(crate) fn zero() -> Self {
        Self { angular: Vector::zero(), linear: Vector::zero() }
    }
}

/// Vectors are in the body's own frame.
#[derive(Clone, Debug)]
pub(crate) struct Body<T> {
    pub(crate) parent: Option<usize>,
    slides: bool,
    axis: [f64; 3],
    /// The coordinate axis that the joint's lies along, if it does.
    principal: Option<usize>,
    to_parent: Matrix,
    from_parent: Matrix,
    translation: Vector<f64>,
    /// A turning joint's sine and cosine.
    turn: (T, T),
    /// A sliding joint's origin, in its parent's frame.
    origin: Vector<T>,
    /// ω.
    pub(crate) spin: Vector<T>,
    /// ω̇, and the origin's acceleration less gravity.
    pub(crate) acceleration: Screw<T>,
    /// What the joint passes on to the body.
    pub(crate) load: Screw<T>,
}

impl<T: Scalar> Body<T> {
    pub(crate) fn new(joint: &Joint) -> Self {
        let is_only = |&axis: &usize| (0..3).all(|other| other == axis || joint.axis[other] == 0.0);
        Self {
            parent: joint.parent,
            slides: joint.kind == JointKind::Prismatic,
            axis: joint.axis,
            principal: (0..3).find(is_only),
            to_parent: joint.rotation,
            from_parent: transposed(&joint.rotation),
            translation: Vector(joint.translation),
            turn: (T::constant(0.0), T::constant(1.0)),
            origin: Vector::zero(),
            spin: Vector::zero(),
            acceleration: Screw::zero(),
            load: Screw::zero(),
        }
    }

    pub(crate) fn place(&mut self, position: T) {
        if self.slides {
            let direction = Vector(self.axis).mapped(&self.to_parent).0;
            self.origin =
                Vector(self.translation.0.map(T::constant)) + Vector::along(direction, position);
        } else {
            let (sin, cos) = position.sin_cos();
            let is_reversed = self.principal.is_some_and(|axis| self.axis[axis] < 0.0);
            self.turn = (if is_reversed { -sin } else { sin }, cos);
        }
    }

    /// Finds its motion from its parent's and its joint's.
    #[inline]
    pub(crate) fn follow(
        &mut self,
        spin: &Vector<T>,
        carried: &Screw<T>,
        speed: T,
        acceleration: T,
    ) {
        let swept = self.cross_origin(&carried.angular) + spin.cross::<T>(&self.cross_origin(spin));
        let (spin, angular) = (self.inward(spin), self.inward(&carried.angular));
        let linear = self.inward(&(carried.linear + swept));
        let (own, gained) =
            (Vector::along(self.axis, speed), Vector::along(self.axis, acceleration));
        let coupled = spin.cross::<T>(&own);
        (self.spin, self.acceleration) = if self.slides {
            (spin, Screw { angular, linear: linear + gained + coupled * 2.0 })
        } else {
            (spin + own, Screw { angular: angular + gained + coupled, linear })
        };
    }

    /// The motion that a unit speed of its own joint gives it.
    pub(crate) fn own_motion(&self) -> Screw<T> {
        let (axis, zero) = (Vector(self.axis.map(T::constant)), Vector::zero());
        let (angular, linear) = if self.slides { (zero, axis) } else { (axis, zero) };
        Screw { angular, linear }
    }

    /// The motion that it has with its joint locked, if its parent has this one.
    #[inline]
    pub(crate) fn carried(&self, Screw { angular, linear }: &Screw<T>) -> Screw<T> {
        Screw {
            angular: self.inward(angular),
            linear: self.inward(&(*linear + self.cross_origin(angular))),
        }
    }

    /// The part of its load that the joint's actuator supplies.
    #[inline]
    pub(crate) fn effort(&self) -> T {
        (if self.slides { &self.load.linear } else { &self.load.angular }).dot(&Vector(self.axis))
    }

    /// Its load, at its parent's origin and in that frame.
    #[inline]
    pub(crate) fn load_on_parent(&self) -> Screw<T> {
        let outward = |vector| self.turned(vector, self.turn.0).mapped(&self.to_parent);
        let linear = outward(self.load.linear);
        Screw { angular: outward(self.load.angular) - self.cross_origin(&linear), linear }
    }

    /// `vector` × the body's origin, in its parent's frame.
    #[inline]
    fn cross_origin(&self, vector: &Vector<T>) -> Vector<T> {
        if self.slides { vector.cross::<T>(&self.origin) } else { vector.cross(&self.translation) }
    }

    #[inline]
    fn inward(&self, vector: &Vector<T>) -> Vector<T> {
        self.turned(vector.mapped(&self.from_parent), -self.turn.0)
    }

    /// Turned about the joint's axis, by Rodrigues' formula.
    #[inline]
    fn turned(&self, vector: Vector<T>, sin: T) -> Vector<T> {
        let (cos, [x, y, z]) = (self.turn.1, vector.0);
        match self.principal {
            _ if self.slides => vector,
            Some(0) => Vector([x, cos * y - sin * z, sin * y + cos * z]),
            Some(1) => Vector([cos * x + sin * z, y, cos * z - sin * x]),
            Some(_) => Vector([cos * x - sin * y, sin * x + cos * y, z]),
            None => {
                let along = Vector::along(self.axis, vector.dot(&Vector(self.axis)));
                let (across, behind) = (vector - along, vector.cross(&Vector(self.axis)));
                along + Vector([0, 1, 2].map(|k| cos * across.0[k] - sin * behind.0[k]))
            }
        }
    }
}
