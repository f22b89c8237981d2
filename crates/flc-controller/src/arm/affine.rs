//! Functions on a box, as their value and slopes at its centre and a bound on the rest.
//!
//! Plain intervals forget that two numbers vary together, and along a chain of rotations that soon
//! swamps the result. This is affine arithmetic with one remainder (Messine, 2002).

use std::ops::{Add, Mul, Neg, Sub};

use identify::MAX_ARM_JOINTS;
use numerics::Interval;
use rigid_body::Scalar;

/// A symbol for each position, speed and acceleration.
pub(crate) const SYMBOLS: usize = 3 * MAX_ARM_JOINTS;
/// Covers one operation's rounding, over the size of its result's parts. The sine and cosine are
/// taken to be right to 8 units in the last place.
const ROUNDING: f64 = 64.0 * f64::EPSILON;

/// Within `remainder` of `centre` + Σₖ `slopes[k]` εₖ, wherever every |εₖ| ≤ 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Affine {
    pub(crate) centre: f64,
    pub(crate) slopes: [f64; SYMBOLS],
    pub(crate) remainder: f64,
    /// At least the sum of the sizes of all those. It is zero only for an exact zero.
    size: f64,
}

/// Part of a box: for each symbol, the middle of its range and how far it reaches from there.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) middles: [f64; SYMBOLS],
    pub(crate) reaches: [f64; SYMBOLS],
}

impl Affine {
    /// `centre` + `radius` · ε for one symbol.
    pub(crate) fn variable(symbol: usize, centre: f64, radius: f64) -> Self {
        let mut variable = Self { size: centre.abs() + radius, ..Self::constant(centre) };
        variable.slopes[symbol] = radius;
        variable
    }

    /// Its values on a part of the box.
    pub(crate) fn over(&self, part: &Part) -> Interval {
        let middle = self.centre + lanes(|k| self.slopes[k] * part.middles[k]);
        let radius = self.remainder
            + lanes(|k| self.slopes[k].abs() * part.reaches[k])
            + ROUNDING * self.size;
        Interval::new(middle - radius, middle + radius)
    }

    fn spread(&self) -> f64 {
        lanes(|k| self.slopes[k].abs())
    }

    #[inline]
    fn rounded(centre: f64, slopes: [f64; SYMBOLS], remainder: f64, size: f64) -> Self {
        Self {
            centre,
            slopes,
            remainder: remainder + ROUNDING * size,
            size: size * (1.0 + 2.0 * ROUNDING),
        }
    }

    /// A function with this `value` and `slope` at the centre, whose second derivative is its negative.
    fn wave(&self, value: f64, slope: f64) -> Self {
        let reach = self.spread() + self.remainder;
        let bend = 0.5 * reach * reach * (value.abs() + reach).min(1.0);
        let slopes = self.slopes.map(|own| slope * own);
        Self::rounded(value, slopes, slope.abs() * self.remainder + bend, 1.0 + reach + bend)
    }
}

/// A sum over the symbols, in an order that vectorises.
#[inline]
fn lanes(term: impl Fn(usize) -> f64) -> f64 {
    let mut sums = [0.0; 4];
    for first in (0..SYMBOLS).step_by(4) {
        (0..4).for_each(|lane| sums[lane] += term(first + lane));
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

impl Scalar for Affine {
    #[inline]
    fn constant(value: f64) -> Self {
        Self { centre: value, slopes: [0.0; SYMBOLS], remainder: 0.0, size: value.abs() }
    }

    fn sin_cos(self) -> (Self, Self) {
        let (sin, cos) = self.centre.sin_cos();
        (self.wave(sin, cos), self.wave(cos, -sin))
    }
}

impl Affine {
    /// self + `factor` · `other`.
    #[inline(never)]
    pub(crate) fn plus(&self, factor: f64, other: &Self) -> Self {
        if other.size == 0.0 || factor == 0.0 {
            return *self;
        }
        Self::rounded(
            self.centre + factor * other.centre,
            std::array::from_fn(|k| self.slopes[k] + factor * other.slopes[k]),
            self.remainder + factor.abs() * other.remainder,
            self.size + factor.abs() * other.size,
        )
    }

    #[inline(never)]
    fn scaled(&self, factor: f64) -> Self {
        let (slopes, size) = (self.slopes.map(|slope| factor * slope), factor.abs());
        Self::rounded(factor * self.centre, slopes, size * self.remainder, size * self.size)
    }

    #[inline(never)]
    fn times(&self, other: &Self) -> Self {
        if self.size == 0.0 || other.size == 0.0 {
            return Self::constant(0.0);
        }
        let [own, others] = [self, other].map(|factor| factor.spread() + factor.remainder);
        let (first, second) = (self.centre.abs(), other.centre.abs());
        Self::rounded(
            self.centre * other.centre,
            std::array::from_fn(|k| self.centre * other.slopes[k] + other.centre * self.slopes[k]),
            own * others + first * other.remainder + second * self.remainder,
            (first + own) * (second + others),
        )
    }
}

impl Add for Affine {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.plus(1.0, &other)
    }
}

impl Sub for Affine {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.plus(-1.0, &other)
    }
}

impl Neg for Affine {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.scaled(-1.0)
    }
}

impl Mul for Affine {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        self.times(&other)
    }
}

impl Mul<f64> for Affine {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        self.scaled(factor)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn formula<T: Scalar>([x, y, z]: [T; 3]) -> T {
        let ((sin, cos), (inner, _)) = (x.sin_cos(), (y * z).sin_cos());
        (sin * y - cos * z * 3.0) * (inner + T::constant(0.5)) + -(x * x)
    }

    proptest! {
        #[test]
        fn a_part_of_the_box_holds_every_value_in_it(
            centres in prop::array::uniform3(-4.0..4.0f64), shares in prop::array::uniform3(-1.0..=1.0f64),
            log_radius in -6.0..0.5f64,
        ) {
            let radius = 10f64.powf(log_radius);
            let found = formula([0, 1, 2].map(|k| Affine::variable(7 * k, centres[k], radius)));
            let mut part = Part { middles: [0.0; SYMBOLS], reaches: [0.0; SYMBOLS] };
            (0..3).for_each(|k| part.middles[7 * k] = shares[k]);
            let (range, exact) = (found.over(&part), formula([0, 1, 2].map(|k| centres[k] + radius * shares[k])));
            prop_assert!(range.contains(exact), "{exact} {range:?}");
            prop_assert!(range.width() < 1e-9 + 5e3 * radius * radius * (1.0 + radius).powi(4));
        }
    }
}
