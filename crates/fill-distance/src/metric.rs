//! Distances with a scale per axis and periodic axes.

use numerics::check;

use crate::error::Error;

const MOST_AXES: usize = 1 << 20;

/// The distance √Σᵢ (Δᵢ / lᵢ)², where Δᵢ goes the shorter way round on a periodic axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    /// 1 / lᵢ. It multiplies differences, not coordinates, so points far from zero lose no digits.
    pub(crate) weights: Vec<f64>,
    /// Infinite on an ordinary axis.
    pub(crate) periods: Vec<f64>,
}

impl Metric {
    /// The ordinary distance between points with `dimension` coordinates.
    pub fn euclidean(dimension: usize) -> Result<Self, Error> {
        let usable = (1..=MOST_AXES).contains(&dimension);
        check::require(usable, "the dimension", dimension as f64, "between 1 and 2^20")?;
        Ok(Self { weights: vec![1.0; dimension], periods: vec![f64::INFINITY; dimension] })
    }

    /// The distance in units of one scale lᵢ per axis, such as a kernel's length scales.
    pub fn scaled(scales: &[f64]) -> Result<Self, Error> {
        let mut metric = Self::euclidean(scales.len())?;
        for (weight, &scale) in metric.weights.iter_mut().zip(scales) {
            check::require(
                (1e-50..=1e50).contains(&scale),
                "a scale",
                scale,
                "between 1e-50 and 1e50",
            )?;
            *weight = scale.recip();
        }
        Ok(metric)
    }

    /// Makes `axis` repeat every `period`, which is in the axis's own units.
    pub fn with_period(mut self, axis: usize, period: f64) -> Result<Self, Error> {
        check::index("axis", axis, self.dimension())?;
        check::require(
            period > 0.0 && period <= 1e50,
            "a period",
            period,
            "above 0 and at most 1e50",
        )?;
        self.periods[axis] = period;
        Ok(self)
    }

    /// Gives each axis its period, or leaves it as it is for `None`. An empty list changes nothing.
    pub fn with_periods(self, periods: &[Option<f64>]) -> Result<Self, Error> {
        if !periods.is_empty() {
            check::count("periods", self.dimension(), periods.len())?;
        }
        let mut periodic = (0..).zip(periods).filter_map(|(axis, period)| Some((axis, (*period)?)));
        periodic.try_fold(self, |metric, (axis, period)| metric.with_period(axis, period))
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.weights.len()
    }

    /// The scale lᵢ of each axis, to within rounding.
    pub fn scales(&self) -> impl Iterator<Item = f64> {
        self.weights.iter().map(|weight| weight.recip())
    }

    pub(crate) fn check_point(&self, what: &'static str, point: &[f64]) -> Result<(), Error> {
        check::count("coordinates", self.dimension(), point.len())?;
        Ok(check::table(what, point, point.len()).map(drop)?)
    }

    pub(crate) fn is_periodic(&self) -> bool {
        self.periods.iter().any(|period| period.is_finite())
    }

    /// Brings a periodic coordinate into [0, period], where [`Ruler`] expects it.
    #[inline]
    pub(crate) fn wrap(&self, axis: usize, value: f64) -> f64 {
        let period = self.periods[axis];
        if period.is_finite() { value.rem_euclid(period) } else { value }
    }

    pub(crate) fn wrap_into(&self, point: &[f64], wrapped: &mut Vec<f64>) {
        wrapped.extend(point.iter().enumerate().map(|(axis, &value)| self.wrap(axis, value)));
    }
}

/// A metric compiled for `D` ordinary axes, or for any axes at all when `D` is zero.
///
/// Points and boxes go through the same monotone arithmetic, so a box is never farther than a
/// point inside it, even after rounding.
#[derive(Clone, Copy)]
pub(crate) struct Ruler<'a, const D: usize> {
    weights: &'a [f64],
    periods: &'a [f64],
}

impl<'a, const D: usize> Ruler<'a, D> {
    #[inline(always)]
    pub(crate) fn new(metric: &'a Metric) -> Self {
        let dimension = if D == 0 { metric.dimension() } else { D };
        Self { weights: &metric.weights[..dimension], periods: &metric.periods[..dimension] }
    }

    #[inline(always)]
    pub(crate) fn dimension(self) -> usize {
        if D == 0 { self.weights.len() } else { D }
    }

    /// The length of one turn round every periodic axis.
    pub(crate) fn turn(self) -> f64 {
        let lengths = self.periods.iter().zip(self.weights).map(|(period, weight)| period * weight);
        lengths.filter(|length| length.is_finite()).sum()
    }

    /// Squared distances from `point` to `N` points stored axis by axis.
    #[inline(always)]
    pub(crate) fn to_block<const N: usize>(self, point: &[f64], block: &[[f64; N]]) -> [f64; N] {
        let mut sums = [0.0; N];
        for axis in 0..self.dimension() {
            let (at, weight, period) = (point[axis], self.weights[axis], self.periods[axis]);
            for (sum, other) in sums.iter_mut().zip(&block[axis]) {
                let direct = at - other;
                let step =
                    if D == 0 { lesser(direct.abs(), period - direct.abs()) } else { direct };
                *sum += (step * weight) * (step * weight);
            }
        }
        sums
    }

    /// The squared distance from `point` to a box given as `[lo, hi]` per axis.
    #[inline(always)]
    pub(crate) fn to_box(self, point: &[f64], sides: &[[f64; 2]]) -> f64 {
        let mut sum = 0.0;
        for axis in 0..self.dimension() {
            let (at, [lo, hi]) = (point[axis], sides[axis]);
            let mut step = greater(greater(lo - at, at - hi), 0.0);
            if D == 0 {
                step = lesser(step, self.periods[axis] - greater(hi - at, at - lo));
            }
            sum += (step * self.weights[axis]) * (step * self.weights[axis]);
        }
        sum
    }

    /// A lower bound on the squared distance to anything beyond a plane that is `offset` away.
    #[inline(always)]
    pub(crate) fn to_plane(self, axis: usize, offset: f64) -> f64 {
        if D == 0 && self.periods[axis].is_finite() {
            return 0.0;
        }
        (offset * self.weights[axis]) * (offset * self.weights[axis])
    }
}

/// Evaluates `$body` with `$ruler` bound to the fastest [`Ruler`] for `$metric`.
macro_rules! with_ruler {
    ($metric:expr, |$ruler:ident| $body:expr) => {
        match if $metric.is_periodic() { 0 } else { $metric.dimension() } {
            2 => with_ruler!(2, $metric, $ruler, $body),
            3 => with_ruler!(3, $metric, $ruler, $body),
            4 => with_ruler!(4, $metric, $ruler, $body),
            _ => with_ruler!(0, $metric, $ruler, $body),
        }
    };
    ($dimension:literal, $metric:expr, $ruler:ident, $body:expr) => {{
        let $ruler = $crate::metric::Ruler::<$dimension>::new($metric);
        $body
    }};
}
pub(crate) use with_ruler;

/// One instruction, which `f64::min` is not. Gives `b` if either is NaN.
#[inline(always)]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// One instruction, which `f64::max` is not. Gives `b` if either is NaN.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
