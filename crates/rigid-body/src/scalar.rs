//! What the dynamics are computed in.

use std::ops::{Add, Mul, Neg, Sub};

use numerics::Interval;

/// A number, or anything that stands for one: an interval, or a value with its derivatives.
pub trait Scalar:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Mul<Output = Self>
    + Mul<f64, Output = Self>
{
    /// Exactly this number.
    fn constant(value: f64) -> Self;

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self);
}

impl Scalar for f64 {
    #[inline]
    fn constant(value: f64) -> Self {
        value
    }

    #[inline]
    fn sin_cos(self) -> (Self, Self) {
        self.sin_cos()
    }
}

impl Scalar for Interval {
    #[inline]
    fn constant(value: f64) -> Self {
        Self::point(value)
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }
}
