//! Elementary functions of intervals.

use std::f64::consts::FRAC_1_PI;

use crate::interval::{Interval, times};

/// The relative error allowed to the platform's maths library: 8 to 16 units in the last place.
const LIBRARY_ERROR: f64 = 8.0 * f64::EPSILON;

/// Each function holds the image of the whole interval. It is [`Interval::ENTIRE`] if the function
/// is undefined at any point of the interval, an end included.
impl Interval {
    /// |x|.
    #[inline]
    pub fn abs(self) -> Self {
        Self::new(self.lo().max(-self.hi()).max(0.0), self.magnitude())
    }

    /// The smaller of two numbers, one from each interval.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    /// The larger of two numbers, one from each interval.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.lo().max(other.lo()), self.hi().max(other.hi()))
    }

    /// x², which is never negative, unlike `x * x`.
    #[inline]
    pub fn square(self) -> Self {
        let size = self.abs();
        Self::outward(times(size.lo(), size.lo()), times(size.hi(), size.hi()))
    }

    /// xⁿ, with 0⁰ = 1.
    pub fn powi(self, n: i32) -> Self {
        let count = n.unsigned_abs();
        let power = if count.is_multiple_of(2) || !self.contains(0.0) {
            self.repeated_product(count)
        } else {
            // An odd power rises, so its ends come from the ends.
            let at = |end| Self::point(end).repeated_product(count);
            at(self.lo()).hull(at(self.hi()))
        };
        if n < 0 { Self::point(1.0) / power } else { power }
    }

    /// xʸ, for x > 0, or for x ≥ 0 and y > 0.
    pub fn pow(self, exponent: Self) -> Self {
        if self.lo() < 0.0 || (self.lo() == 0.0 && exponent.lo() <= 0.0) {
            return Self::ENTIRE;
        }
        // Monotone in each argument, so the extremes are at the corners.
        let along = |y: f64| Self::new(self.lo().powf(y), self.hi().powf(y));
        let corners = along(exponent.lo()).hull(along(exponent.hi()));
        Self::from_library(corners.lo(), corners.hi()).positive()
    }

    /// √x.
    pub fn sqrt(self) -> Self {
        Self::outward(self.lo().sqrt(), self.hi().sqrt())
    }

    /// eˣ.
    pub fn exp(self) -> Self {
        self.monotone(f64::exp).positive()
    }

    /// The natural logarithm.
    pub fn ln(self) -> Self {
        if self.lo() <= 0.0 { Self::ENTIRE } else { self.monotone(f64::ln) }
    }

    /// The sine.
    pub fn sin(self) -> Self {
        self.wave(f64::sin, 0.5)
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        self.wave(f64::cos, 0.0)
    }

    /// The tangent.
    pub fn tan(self) -> Self {
        let (first_pole, last_pole) = self.half_turns(0.5);
        if first_pole <= last_pole { Self::ENTIRE } else { self.monotone(f64::tan) }
    }

    /// The inverse sine.
    pub fn asin(self) -> Self {
        self.monotone(f64::asin)
    }

    /// The inverse cosine.
    pub fn acos(self) -> Self {
        self.monotone(f64::acos)
    }

    /// The inverse tangent.
    pub fn atan(self) -> Self {
        self.monotone(f64::atan)
    }

    /// The hyperbolic sine.
    pub fn sinh(self) -> Self {
        self.monotone(f64::sinh)
    }

    /// The hyperbolic cosine.
    pub fn cosh(self) -> Self {
        self.abs().monotone(f64::cosh).max(Self::point(1.0))
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        self.monotone(f64::tanh).within_one()
    }

    fn repeated_product(self, count: u32) -> Self {
        match count {
            0 => Self::point(1.0),
            1 => self,
            _ if count.is_multiple_of(2) => self.square().repeated_product(count / 2),
            _ => self * self.square().repeated_product(count / 2),
        }
    }

    /// `function` is NaN outside its domain, which makes the result entire.
    fn monotone(self, function: impl Fn(f64) -> f64) -> Self {
        Self::from_library(function(self.lo()), function(self.hi()))
    }

    /// Holds two exact values, given the maths library's. Zeros are taken as exact.
    fn from_library(a: f64, b: f64) -> Self {
        let rounded = Self::new(a, b);
        let below = |x: f64| x * (1.0 - LIBRARY_ERROR.copysign(x));
        Self::outward(below(rounded.lo().min(f64::MAX)), -below(-rounded.hi().max(f64::MIN)))
    }

    /// For functions that are never negative, but may have underflowed to zero.
    fn positive(self) -> Self {
        let lo = if self.lo() < f64::MIN_POSITIVE { 0.0 } else { self.lo() };
        Self::new(lo, self.hi().max(2.0 * f64::MIN_POSITIVE))
    }

    fn within_one(self) -> Self {
        Self::new(self.lo().max(-1.0), self.hi().min(1.0))
    }

    /// The first and last whole k for which (k + `phase`) π may lie inside.
    fn half_turns(self, phase: f64) -> (f64, f64) {
        let turns = self * Self::outward(FRAC_1_PI, FRAC_1_PI) - Self::point(phase);
        (turns.lo().ceil(), turns.hi().floor())
    }

    /// `function` is (−1)ᵏ at (k + `phase`) π, and monotone in between.
    fn wave(self, function: impl Fn(f64) -> f64, phase: f64) -> Self {
        let (first, last) = self.half_turns(phase);
        if first < last {
            return Self::new(-1.0, 1.0);
        }
        let ends = self.monotone(function).within_one();
        if first > last {
            return ends;
        }
        ends.hull(Self::point(if first % 2.0 == 0.0 { 1.0 } else { -1.0 }))
    }
}
