//! Vectors and rotations in three dimensions.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use crate::scalar::Scalar;

/// Row by row.
pub(crate) type Matrix = [[f64; 3]; 3];

pub(crate) const IDENTITY: Matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Vector<T>(pub(crate) [T; 3]);

impl<T: Scalar> Vector<T> {
    #[inline]
    pub(crate) fn zero() -> Self {
        Self([T::constant(0.0); 3])
    }

    /// A fixed `direction` times a `length`.
    #[inline]
    pub(crate) fn along([x, y, z]: [f64; 3], length: T) -> Self {
        Self([length * x, length * y, length * z])
    }

    #[inline]
    pub(crate) fn dot<U: Copy>(&self, Vector([a, b, c]): &Vector<U>) -> T
    where
        T: Mul<U, Output = T>,
    {
        <T as Mul<U>>::mul(self.0[0], *a)
            + <T as Mul<U>>::mul(self.0[1], *b)
            + <T as Mul<U>>::mul(self.0[2], *c)
    }

    #[inline]
    pub(crate) fn cross<U: Copy>(&self, &Vector([a, b, c]): &Vector<U>) -> Self
    where
        T: Mul<U, Output = T>,
    {
        let ([x, y, z], times) = (self.0, <T as Mul<U>>::mul);
        Self([times(y, c) - times(z, b), times(z, a) - times(x, c), times(x, b) - times(y, a)])
    }

    /// `matrix` times the vector.
    #[inline]
    pub(crate) fn mapped(&self, &[first, second, third]: &Matrix) -> Self {
        let row = |row: [f64; 3]| self.dot(&Vector(row));
        Self([row(first), row(second), row(third)])
    }
}

impl<T: Scalar> Add for Vector<T> {
    type Output = Self;

    #[inline]
    fn add(self, Self([a, b, c]): Self) -> Self {
        Self([self.0[0] + a, self.0[1] + b, self.0[2] + c])
    }
}

impl<T: Scalar> Sub for Vector<T> {
    type Output = Self;

    #[inline]
    fn sub(self, Self([a, b, c]): Self) -> Self {
        Self([self.0[0] - a, self.0[1] - b, self.0[2] - c])
    }
}

impl<T: Scalar> Mul<f64> for Vector<T> {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}

pub(crate) fn transposed(matrix: &Matrix) -> Matrix {
    from_fn(|row| from_fn(|column| matrix[column][row]))
}

pub(crate) fn product(left: &Matrix, right: &Matrix) -> Matrix {
    left.map(|row| Vector(row).mapped(&transposed(right)).0)
}

/// Where one frame is in another.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) rotation: Matrix,
    pub(crate) translation: [f64; 3],
}

impl Placement {
    pub(crate) const SAME: Self = Self { rotation: IDENTITY, translation: [0.0; 3] };

    /// Roll about x, then pitch about y, then yaw about z, all fixed axes.
    pub(crate) fn new(translation: [f64; 3], roll_pitch_yaw: [f64; 3]) -> Self {
        // A right angle's cosine is then exactly zero, which shortens the dynamics.
        let snapped = |value: f64| if value.abs() < 1e-14 { 0.0 } else { value };
        let about = |axis: usize| {
            let ((sin, cos), mut turn) = (roll_pitch_yaw[axis].sin_cos(), IDENTITY);
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            (turn[next][next], turn[next][last]) = (snapped(cos), snapped(-sin));
            (turn[last][next], turn[last][last]) = (snapped(sin), snapped(cos));
            turn
        };
        Self { rotation: product(&about(2), &product(&about(1), &about(0))), translation }
    }

    /// Where a frame is, given its placement `within` this one.
    pub(crate) fn then(&self, within: &Self) -> Self {
        let moved = Vector(within.translation).mapped(&self.rotation) + Vector(self.translation);
        Self { rotation: product(&self.rotation, &within.rotation), translation: moved.0 }
    }
}
