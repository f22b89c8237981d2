//! How far a formula's value can move between two nearby points of a box.

use numerics::Interval;

use crate::scalar::Scalar;
use crate::series::Series;
use crate::tree::{Algebra, Binary, Unary};

/// Bounds on a function f over the box.
#[derive(Clone, Copy)]
pub(crate) struct Variation {
    range: Interval,
    /// Holds f(a) − f(b). It is symmetric about zero.
    change: Interval,
}

impl Variation {
    /// No change is larger than the range is wide, which is what makes a jump affordable.
    pub(crate) fn new(range: Interval, change: Interval) -> Self {
        let size = change.magnitude().min((range - Interval::point(range.lo())).magnitude());
        Self { range, change: Interval::new(-size, size) }
    }

    pub(crate) fn range(self) -> Interval {
        self.range
    }

    pub(crate) fn size(self) -> f64 {
        self.change.hi()
    }
}

impl Algebra for Variation {
    fn constant(value: f64) -> Self {
        Self { range: Interval::point(value), change: Interval::ZERO }
    }

    /// By the mean value theorem.
    fn unary(self, operation: Unary) -> Option<Self> {
        let image = Series::<Interval, 2>::variable(self.range).unary(operation)?;
        Some(Self::new(image.derivative(0), image.derivative(1) * self.change))
    }

    fn binary(self, operation: Binary, other: Self) -> Option<Self> {
        let range = self.range.binary(operation, other.range)?;
        let change = match operation {
            Binary::Add | Binary::Subtract => self.change + other.change,
            Binary::Multiply => self.change * other.range + self.range * other.change,
            Binary::Divide => (self.change + range * other.change) / other.range,
            Binary::Min | Binary::Max => match self.range.is_above(other.range) {
                Some(above) if above == (operation == Binary::Max) => self.change,
                Some(_) => other.change,
                None => self.change.hull(other.change),
            },
        };
        Some(Self::new(range, change))
    }
}
