//! Closed intervals with outward rounding.

use std::ops::{Add, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

/// A closed interval of reals. Every operation returns a superset of the exact result.
///
/// Where a result is undefined the interval is [`Interval::ENTIRE`], so an end is never NaN.
/// It is stored as `[lo, hi]`, with null for an infinite end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "[Option<f64>; 2]", try_from = "[Option<f64>; 2]")]
pub struct Interval {
    lo: f64,
    hi: f64,
}

impl Interval {
    /// The whole real line: nothing is known.
    pub const ENTIRE: Self = Self { lo: f64::NEG_INFINITY, hi: f64::INFINITY };
    /// Zero alone.
    pub const ZERO: Self = Self { lo: 0.0, hi: 0.0 };

    /// The interval between two ends, in either order.
    #[inline]
    pub fn new(a: f64, b: f64) -> Self {
        if a <= b {
            Self { lo: a, hi: b }
        } else if b < a {
            Self { lo: b, hi: a }
        } else {
            Self::ENTIRE
        }
    }

    /// One number.
    #[inline]
    pub fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    /// The lower end.
    #[inline]
    pub fn lo(self) -> f64 {
        self.lo
    }

    /// The upper end.
    #[inline]
    pub fn hi(self) -> f64 {
        self.hi
    }

    /// The midpoint of a finite interval.
    #[inline]
    pub fn mid(self) -> f64 {
        0.5 * self.lo + 0.5 * self.hi
    }

    /// The distance between the ends.
    #[inline]
    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    /// The largest absolute value inside.
    #[inline]
    pub fn magnitude(self) -> f64 {
        self.lo.abs().max(self.hi.abs())
    }

    /// Whether both ends are finite.
    #[inline]
    pub fn is_finite(self) -> bool {
        self.lo.is_finite() && self.hi.is_finite()
    }

    /// Whether `value` lies inside, ends included.
    #[inline]
    pub fn contains(self, value: f64) -> bool {
        self.lo <= value && value <= self.hi
    }

    /// The smallest interval that holds both.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    /// The interval with `margin` added on each side.
    #[inline]
    pub fn widened(self, margin: f64) -> Self {
        self + Self::new(-margin, margin)
    }

    /// Holds the exact ends, given the correctly rounded ones. An end of zero must be exact, and is
    /// kept, so that a sum of squares stays within the domain of a square root.
    #[inline]
    pub(crate) fn outward(lo: f64, hi: f64) -> Self {
        Self::new(
            if lo == 0.0 { 0.0 } else { lo.next_down() },
            if hi == 0.0 { 0.0 } else { hi.next_up() },
        )
    }
}

impl From<Interval> for [Option<f64>; 2] {
    fn from(interval: Interval) -> Self {
        [interval.lo, interval.hi].map(|end| end.is_finite().then_some(end))
    }
}

impl TryFrom<[Option<f64>; 2]> for Interval {
    type Error = &'static str;

    fn try_from([lo, hi]: [Option<f64>; 2]) -> Result<Self, Self::Error> {
        let (lo, hi) = (lo.unwrap_or(f64::NEG_INFINITY), hi.unwrap_or(f64::INFINITY));
        if lo <= hi { Ok(Self { lo, hi }) } else { Err("an interval's lower end must come first") }
    }
}

impl Neg for Interval {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { lo: -self.hi, hi: -self.lo }
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        // Exact zeros stay exact, so a constant's derivatives remain zero.
        match (self == Self::ZERO, other == Self::ZERO) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::outward(self.lo + other.lo, self.hi + other.hi),
        }
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// The product of two ends, which is zero only when the exact product is.
#[inline]
pub(crate) fn times(a: f64, b: f64) -> f64 {
    let product = a * b;
    if product.abs() > 0.0 {
        product
    } else if a == 0.0 || b == 0.0 {
        // An infinite end stands for large finite numbers, so zero times it is zero.
        0.0
    } else {
        0.0f64.next_up().copysign(product)
    }
}

impl Mul for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        if self == Self::ZERO || other == Self::ZERO {
            return Self::ZERO;
        }
        let (a, b) = (times(self.lo, other.lo), times(self.lo, other.hi));
        let (c, d) = (times(self.hi, other.lo), times(self.hi, other.hi));
        Self::outward(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}

impl Mul<f64> for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        self * Self::point(factor)
    }
}

impl Div for Interval {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        if other.contains(0.0) {
            return Self::ENTIRE;
        }
        self * Self::outward(1.0 / other.hi, 1.0 / other.lo)
    }
}
