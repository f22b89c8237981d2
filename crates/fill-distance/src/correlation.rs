//! All that the bounds need to know of a kernel.

use crate::error::Error;
use crate::metric::Metric;

/// A kernel's correlation κ as a function of distance, in the units of the [`Metric`].
///
/// It must start at κ(0) = 1, never rise and never be negative. Any `Fn(f64) -> f64` will do, such
/// as Matérn 3/2: `|d: f64| (1.0 + 3f64.sqrt() * d) * (-3f64.sqrt() * d).exp()`.
pub trait Correlation {
    /// κ at a finite `distance`.
    fn at(&self, distance: f64) -> f64;

    /// The largest d² with −log κ(d)² ≤ `decay`, which is positive and finite. By default it is
    /// found by bisection, from below.
    fn squared_reach(&self, decay: f64) -> f64 {
        let level = (-0.5 * decay).exp();
        // Non-negative floats are ordered as their bits, so this needs no guess of the scale.
        let (mut near, mut far) = (0, 1e100_f64.to_bits());
        while far - near > 1 {
            let middle = u64::midpoint(near, far);
            if self.at(f64::from_bits(middle)) > level {
                near = middle;
            } else {
                far = middle;
            }
        }
        f64::from_bits(near).powi(2)
    }
}

impl<F: Fn(f64) -> f64> Correlation for F {
    fn at(&self, distance: f64) -> f64 {
        self(distance)
    }
}

/// κ(d) = exp(−d² / 2l²), whose inverse has a closed form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SquaredExponential {
    length_scale: f64,
}

impl SquaredExponential {
    /// For a [scaled metric](crate::Metric::scaled), which holds the length scales itself: l = 1.
    pub const UNIT: Self = Self { length_scale: 1.0 };

    /// For one length scale l and the Euclidean metric. Gaps are then in the states' units, squared.
    pub fn new(length_scale: f64) -> Result<Self, Error> {
        Metric::scaled(&[length_scale]).map(|_| Self { length_scale })
    }
}

impl Correlation for SquaredExponential {
    fn at(&self, distance: f64) -> f64 {
        (-0.5 * (distance / self.length_scale).powi(2)).exp()
    }

    fn squared_reach(&self, decay: f64) -> f64 {
        self.length_scale.powi(2) * decay
    }
}
