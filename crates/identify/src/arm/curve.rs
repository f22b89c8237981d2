//! Functions of one variable that are straight between knots, and level beyond them.

use numerics::Interval;

/// A function that is straight between its knots, and level beyond the outermost.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    knots: Vec<f64>,
    values: Vec<f64>,
}

/// The two knots whose values make up that at `x`, with their weights. There must be a knot.
#[inline]
pub(super) fn weights(knots: &[f64], x: f64) -> [(usize, f64); 2] {
    let above = knots.partition_point(|&knot| knot <= x);
    let (low, high) = (above.saturating_sub(1), above.min(knots.len() - 1));
    let share = if low == high { 0.0 } else { (x - knots[low]) / (knots[high] - knots[low]) };
    [(low, 1.0 - share), (high, share)]
}

impl Curve {
    /// The curve with this `value` at each of the `knots`, which must be finite and rise. With no
    /// knots it is constant, at its value at zero.
    pub fn new(knots: &[f64], value: impl FnMut(f64) -> f64) -> Self {
        let knots = if knots.is_empty() { vec![0.0] } else { knots.to_vec() };
        Self { values: knots.iter().copied().map(value).collect(), knots }
    }

    /// Where it bends.
    pub fn knots(&self) -> &[f64] {
        &self.knots
    }

    /// Its value at each knot.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Its value at `x`.
    #[inline]
    pub fn at(&self, x: f64) -> f64 {
        let [(low, of_low), (high, of_high)] = weights(&self.knots, x);
        of_low * self.values[low] + of_high * self.values[high]
    }

    /// Its values over a `domain`.
    pub fn range(&self, domain: Interval) -> Interval {
        let inside =
            self.knots.iter().zip(&self.values).filter(|(knot, _)| domain.contains(**knot));
        let ends = Interval::new(self.at(domain.lo()), self.at(domain.hi()));
        inside.fold(ends, |range, (_, &value)| range.hull(Interval::point(value)))
    }

    /// Its slopes over a `domain`, on both sides of any knot there.
    pub fn slopes(&self, domain: Interval) -> Interval {
        let pieces = self.knots.array_windows().zip(self.values.array_windows());
        let met = pieces.filter(|([low, high], _)| *low <= domain.hi() && domain.lo() <= *high);
        let slopes = met.map(|([low, high], [first, second])| (second - first) / (high - low));
        let is_beyond =
            domain.lo() <= self.knots[0] || domain.hi() >= self.knots[self.knots.len() - 1];
        let all = slopes.chain(is_beyond.then_some(0.0)).map(Interval::point);
        all.reduce(Interval::hull).unwrap_or(Interval::ENTIRE)
    }
}

/// A function of a speed that may jump at zero: a [`Curve`] of the speed's size for each direction.
#[derive(Clone, Debug, PartialEq)]
pub struct TwoWayCurve {
    /// For speeds above zero.
    pub forward: Curve,
    /// For speeds below zero.
    pub backward: Curve,
}

impl TwoWayCurve {
    /// Its value at a `speed`. At rest that is halfway across the jump.
    #[inline]
    pub fn at(&self, speed: f64) -> f64 {
        if speed > 0.0 {
            self.forward.at(speed)
        } else if speed < 0.0 {
            self.backward.at(-speed)
        } else {
            0.5 * (self.forward.at(0.0) + self.backward.at(0.0))
        }
    }

    /// Its values over some `speeds`. If those hold zero, that is all of the jump.
    pub fn range(&self, speeds: Interval) -> Interval {
        let side = |curve: &Curve, sizes: Interval| {
            (sizes.hi() >= 0.0).then(|| curve.range(sizes.max(Interval::ZERO)))
        };
        let sides = [side(&self.forward, speeds), side(&self.backward, -speeds)];
        sides.into_iter().flatten().reduce(Interval::hull).unwrap_or(Interval::ENTIRE)
    }
}
