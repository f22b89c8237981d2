//! The two kinds of number that formulas work on: a point and an interval.

use std::ops::{Add, Div, Mul, Neg, Sub};

use numerics::Interval;

use crate::tree::{Algebra, Binary, Unary};

/// A coefficient of a Taylor series.
pub(crate) trait Scalar:
    Algebra
    + Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// What stands for a result that is undefined or not bounded.
    const UNKNOWN: Self;

    fn powi(self, exponent: i32) -> Self;

    fn pow(self, exponent: Self) -> Self;

    /// Whether this is above `other` throughout, or below it throughout. `None` if they may meet.
    /// Equal points count as above: a point takes one side of a kink.
    fn is_above(self, other: Self) -> Option<bool>;

    /// A value that may be either of two.
    fn either(self, other: Self) -> Self;

    /// Whether a derivative may fail to exist. Points need no such care: NaN spreads by itself.
    fn is_unbounded(self) -> bool;

    /// Whether this is the point zero. Intervals say no: they must not hide a singularity.
    fn is_flat(self) -> bool;
}

/// The exponent as an integer, if it is one and derivatives can lower it without overflow.
pub(crate) fn whole(exponent: f64) -> Option<i32> {
    let integer = exponent as i32;
    (f64::from(integer) == exponent && exponent.abs() < 1e9).then_some(integer)
}

/// The operations that `f64` and `Interval` spell alike.
macro_rules! apply {
    ($operation:expr, $x:expr, sign: $sign:expr) => {
        match $operation {
            Unary::Negate => -$x,
            Unary::Power(exponent) => match whole(exponent) {
                Some(exponent) => Scalar::powi($x, exponent),
                None => Scalar::pow($x, Self::constant(exponent)),
            },
            Unary::Sin => $x.sin(),
            Unary::Cos => $x.cos(),
            Unary::Tan => $x.tan(),
            Unary::Asin => $x.asin(),
            Unary::Acos => $x.acos(),
            Unary::Atan => $x.atan(),
            Unary::Sinh => $x.sinh(),
            Unary::Cosh => $x.cosh(),
            Unary::Tanh => $x.tanh(),
            Unary::Exp => $x.exp(),
            Unary::Ln => $x.ln(),
            Unary::Sqrt => $x.sqrt(),
            Unary::Abs => $x.abs(),
            Unary::Sign => $sign,
        }
    };
}

/// Never `None`: an undefined result is NaN or infinite.
impl Algebra for f64 {
    #[inline]
    fn constant(value: f64) -> Self {
        value
    }

    #[inline]
    fn unary(self, operation: Unary) -> Option<Self> {
        Some(apply!(operation, self, sign: if self == 0.0 { 0.0 } else { self.signum() }))
    }

    #[inline]
    fn binary(self, operation: Binary, other: Self) -> Option<Self> {
        Some(match operation {
            Binary::Add => self + other,
            Binary::Subtract => self - other,
            Binary::Multiply => self * other,
            Binary::Divide => self / other,
            // The standard library's min and max would drop the NaN.
            Binary::Min | Binary::Max if self.is_nan() || other.is_nan() => f64::NAN,
            Binary::Min => self.min(other),
            Binary::Max => self.max(other),
        })
    }
}

impl Scalar for f64 {
    const UNKNOWN: Self = f64::NAN;

    #[inline]
    fn powi(self, exponent: i32) -> Self {
        match exponent {
            0 if self.is_nan() => self,
            1 => self,
            2 => self * self,
            _ => f64::powi(self, exponent),
        }
    }

    #[inline]
    fn pow(self, exponent: Self) -> Self {
        self.powf(exponent)
    }

    #[inline]
    fn is_above(self, other: Self) -> Option<bool> {
        self.partial_cmp(&other).map(|order| order.is_ge())
    }

    #[inline]
    fn either(self, _: Self) -> Self {
        f64::NAN
    }

    #[inline]
    fn is_unbounded(self) -> bool {
        false
    }

    #[inline]
    fn is_flat(self) -> bool {
        self == 0.0
    }
}

impl Algebra for Interval {
    #[inline]
    fn constant(value: f64) -> Self {
        Self::point(value)
    }

    #[inline]
    fn unary(self, operation: Unary) -> Option<Self> {
        let image = apply!(operation, self, sign: match self.is_above(Self::ZERO) {
            Some(above) => Self::point(if above { 1.0 } else { -1.0 }),
            None => Self::new(-1.0, 1.0),
        });
        let has_gaps = match operation {
            Unary::Tan | Unary::Asin | Unary::Acos | Unary::Ln | Unary::Sqrt => true,
            Unary::Power(exponent) => whole(exponent).is_none_or(i32::is_negative),
            _ => false,
        };
        (!has_gaps || image != Self::ENTIRE).then_some(image)
    }

    #[inline]
    fn binary(self, operation: Binary, other: Self) -> Option<Self> {
        Some(match operation {
            Binary::Add => self + other,
            Binary::Subtract => self - other,
            Binary::Multiply => self * other,
            Binary::Divide if other.contains(0.0) => return None,
            Binary::Divide => self / other,
            Binary::Min => self.min(other),
            Binary::Max => self.max(other),
        })
    }
}

impl Scalar for Interval {
    const UNKNOWN: Self = Self::ENTIRE;

    #[inline]
    fn powi(self, exponent: i32) -> Self {
        Interval::powi(self, exponent)
    }

    #[inline]
    fn pow(self, exponent: Self) -> Self {
        Interval::pow(self, exponent)
    }

    #[inline]
    fn is_above(self, other: Self) -> Option<bool> {
        let (above, below) = (self.lo() > other.hi(), self.hi() < other.lo());
        (above || below).then_some(above)
    }

    #[inline]
    fn either(self, other: Self) -> Self {
        self.hull(other)
    }

    #[inline]
    fn is_unbounded(self) -> bool {
        !self.is_finite()
    }

    #[inline]
    fn is_flat(self) -> bool {
        false
    }
}
