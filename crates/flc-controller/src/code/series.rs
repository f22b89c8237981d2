//! Sums of products of Chebyshev polynomials, or of harmonics, with one factor for each state.

use formulas::Precision;
use numerics::Interval;

use super::arithmetic::sum_error;

/// The functions of one state, each of size one at the most. Function 0 is the constant.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Axis {
    /// Function k is T_k((x − `centre`)·`scale`), and keeps its end values outside [−1, 1]. Both
    /// numbers are of the code's precision.
    Range { centre: f64, scale: f64 },
    /// Functions 2h − 1 and 2h are cos(h·`rate`·x) and sin(h·`rate`·x). |x| is at most `farthest`.
    Turn { rate: f64, farthest: f64 },
}

impl Axis {
    /// For a state within `range`. An angle that covers over half of its `period` gets harmonics.
    pub(super) fn new(range: Interval, period: Option<f64>, precision: Precision) -> Self {
        match period.filter(|period| range.width() > 0.5 * period) {
            Some(period) => {
                Self::Turn { rate: std::f64::consts::TAU / period, farthest: range.magnitude() }
            }
            None => Self::Range {
                centre: precision.round(range.mid()),
                scale: precision.round(2.0 / range.width()),
            },
        }
    }

    /// Whether the bounds below hold on `side`.
    pub(crate) fn covers(self, side: Interval) -> bool {
        match self {
            Self::Range { .. } => self.argument(side) <= 1.0,
            Self::Turn { farthest, .. } => side.magnitude() <= farthest,
        }
    }

    /// Writes the first functions at `x`.
    pub(crate) fn values(self, x: f64, out: &mut [f64]) {
        for k in 0..out.len() {
            out[k] = match (self, k) {
                (_, 0) => 1.0,
                (Self::Range { centre, scale }, 1) => ((x - centre) * scale).clamp(-1.0, 1.0),
                (Self::Range { .. }, _) => 2.0 * out[1] * out[k - 1] - out[k - 2],
                (Self::Turn { rate, .. }, 1) => (rate * x).cos(),
                (Self::Turn { rate, .. }, 2) => (rate * x).sin(),
                (Self::Turn { .. }, _) if k % 2 == 1 => out[k - 2] * out[1] - out[k - 1] * out[2],
                (Self::Turn { .. }, _) => out[k - 2] * out[1] + out[k - 3] * out[2],
            };
        }
    }

    /// A bound on function `k`'s second derivative on `side`.
    ///
    /// |T_k″| is largest at the ends. Inside, (1 − t²) T″ = t T′ − k² T and |T′| ≤ k/√(1 − t²).
    pub(crate) fn curvature(self, k: usize, side: Interval) -> f64 {
        match self {
            Self::Range { scale, .. } => {
                let (k, t) = (k as f64, self.argument(side));
                let (at_ends, room) = (k * k * (k * k - 1.0) / 3.0, (1.0 - t * t).max(1e-100));
                scale * scale * at_ends.min((k * k + t * k / room.sqrt()) / room)
            }
            Self::Turn { rate, .. } => (k.div_ceil(2) as f64 * rate).powi(2),
        }
    }

    /// A bound on the code's error in function `k`.
    ///
    /// Each step of Chebyshev's recurrence is off by three roundings, which later steps amplify by
    /// their number. The argument is off by two, which |T_k′| ≤ k² amplifies. Each harmonic is the one
    /// before times the first, which costs √5 roundings (Brent, Percival and Zimmermann, 2007).
    fn error(self, k: usize, precision: Precision) -> f64 {
        match self {
            Self::Range { .. } => 4.0 * (k * k) as f64 * precision.unit(),
            Self::Turn { rate, farthest } => {
                let first = 2.01 * precision.unit() * rate * farthest + precision.library_error();
                (k.div_ceil(2) as f64 * (first + 3.0 * precision.unit())).exp_m1()
            }
        }
    }

    fn argument(self, side: Interval) -> f64 {
        let Self::Range { centre, scale } = self else { return 0.0 };
        ((side - Interval::point(centre)) * scale).magnitude()
    }
}

/// `coefficient` times function `factors[i]` of each state i.
#[derive(Clone, Debug)]
pub(crate) struct Product {
    /// It is of the code's precision.
    pub(crate) coefficient: f64,
    pub(crate) factors: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pub(crate) products: Vec<Product>,
}

impl Series {
    /// The value, given the values of each state's functions.
    pub(crate) fn at(&self, functions: &[&[f64]]) -> f64 {
        let value = |product: &Product| {
            let factors = product.factors.iter().zip(functions);
            factors.fold(product.coefficient, |value, (&k, functions)| value * functions[k])
        };
        self.products.iter().map(value).sum()
    }

    /// A bound on the value's size.
    pub(super) fn size(&self) -> f64 {
        self.products.iter().map(|product| product.coefficient.abs()).sum()
    }

    /// A bound on the code's error in the value, wherever the axes cover.
    pub(super) fn rounding(&self, axes: &[Axis], precision: Precision) -> f64 {
        let of_factors = |product: &Product| {
            let errors =
                axes.iter().zip(&product.factors).map(|(axis, &k)| axis.error(k, precision));
            product.coefficient.abs() * errors.sum::<f64>().exp_m1()
        };
        let inherited: f64 = self.products.iter().map(of_factors).sum();
        inherited + sum_error(precision, self.products.len() + axes.len(), self.size() + inherited)
    }

    /// How far it can be from its multilinear interpolant, on cells of these `widths` within `domain`:
    /// Σᵢ hᵢ² max|∂ᵢ²|/8.
    pub(crate) fn slack(&self, axes: &[Axis], domain: &[Interval], widths: &[f64]) -> f64 {
        let of_product = |product: &Product| {
            let bend =
                |(i, &k): (usize, &usize)| widths[i].powi(2) * axes[i].curvature(k, domain[i]);
            product.coefficient.abs() * product.factors.iter().enumerate().map(bend).sum::<f64>()
        };
        self.products.iter().map(of_product).sum::<f64>() / 8.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn curvatures_bound_second_differences(k in 0..40usize, x in -0.99..0.99f64, is_angle: bool) {
            let axis = Axis::new(Interval::new(-1.0, 1.0), is_angle.then_some(2.0), Precision::Double);
            let at = |x: f64| {
                let mut values = vec![0.0; k + 1];
                axis.values(x, &mut values);
                values[k]
            };
            let closed_form = match (is_angle, k % 2, k.div_ceil(2) as f64 * std::f64::consts::PI * x) {
                (false, ..) => (k as f64 * x.acos()).cos(),
                (true, 0, angle) if k > 0 => angle.sin(),
                (true, _, angle) => angle.cos(),
            };
            prop_assert!((at(x) - closed_form).abs() < 1e-11);
            let bend = (at(x + 1e-3) - 2.0 * at(x) + at(x - 1e-3)) / 1e-6;
            prop_assert!(bend.abs() <= axis.curvature(k, Interval::new(x - 1e-3, x + 1e-3)) + 1e-6);
        }
    }
}
