//! A stationary kernel: a profile, a deviation and a metric.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

use crate::centres::{Centres, MAX_COORDINATES, MAX_STATES, embed};
use crate::error::KernelError;
use crate::profile::Profile;
use crate::simd::{self, Query};

/// k(x, x′) = s² κ(ρ), with ρ² = Σᵢ (dᵢ/lᵢ)².
///
/// s is the deviation, κ the [`Profile`] and lᵢ the length scale of state i. The distance dᵢ is
/// xᵢ − xᵢ′, or the chord (P/π) sin(π(xᵢ − xᵢ′)/P) for a state with period P.
///
/// A point has one entry per state. These methods run in inner loops, so they return no errors: a
/// slice of the wrong length, an index past the end or [`Centres`] that don't fit give NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parameters", into = "Parameters")]
pub struct Kernel {
    profile: Profile,
    sd: f64,
    lengthscales: Vec<f64>,
    periods: Vec<Option<f64>>,
    /// 1/l for each coordinate of the centres.
    inverse_scales: Vec<f64>,
}

impl Kernel {
    /// A kernel with deviation `sd` and one length scale per state.
    pub fn new(profile: Profile, sd: f64, lengthscales: Vec<f64>) -> Result<Self, KernelError> {
        let periods = Vec::new();
        Parameters { profile, sd, lengthscales, periods }.try_into()
    }

    /// A kernel with the same length scale for all its states.
    pub fn isotropic(
        profile: Profile,
        sd: f64,
        lengthscale: f64,
        states: usize,
    ) -> Result<Self, KernelError> {
        if states > MAX_STATES {
            return Err(KernelError::States(states));
        }
        Self::new(profile, sd, vec![lengthscale; states])
    }

    /// The same kernel with a period, or `None`, for each state. An empty list means no periods.
    pub fn with_periods(self, periods: &[Option<f64>]) -> Result<Self, KernelError> {
        Parameters { periods: periods.to_vec(), ..self.into() }.try_into()
    }

    /// The correlation profile.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// The standard deviation s of the function's value at any point, before data is seen.
    pub fn sd(&self) -> f64 {
        self.sd
    }

    /// The prior variance at any point, k(x, x) = s².
    pub fn variance(&self) -> f64 {
        self.sd * self.sd
    }

    /// The length scale of each state.
    pub fn lengthscales(&self) -> &[f64] {
        &self.lengthscales
    }

    /// The period of each state, if it has one.
    pub fn periods(&self) -> &[Option<f64>] {
        &self.periods
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.lengthscales.len()
    }

    /// The covariance k(a, b) of the function's values at two points.
    pub fn value(&self, a: &[f64], b: &[f64]) -> f64 {
        if a.len() != self.states() || b.len() != self.states() {
            return f64::NAN;
        }
        let axes = self.lengthscales.iter().zip(&self.periods);
        let squared = a.iter().zip(b).zip(axes).map(|((a, b), (scale, period))| {
            let distance =
                period.map_or(a - b, |period| period / PI * (PI * (a - b) / period).sin());
            (distance / scale).powi(2)
        });
        self.variance() * self.profile.correlation(squared.sum::<f64>().sqrt())
    }

    /// Stores `points`, given row by row, for vectorised evaluation.
    pub fn centres(&self, points: &[f64]) -> Centres {
        let mut centres = Centres::new(&self.periods);
        centres.replace(points);
        centres
    }

    /// Whether `centres` holds whole points, with this kernel's states and periods.
    #[inline]
    pub fn accepts(&self, centres: &Centres) -> bool {
        centres.is_intact_with(&self.periods)
    }

    /// Writes k(x, cⱼ) to `out[j]`, for the first `out.len()` centres cⱼ.
    pub fn row(&self, centres: &Centres, x: &[f64], out: &mut [f64]) {
        self.row_from(centres, 0, x, out);
    }

    /// Writes k(x, cⱼ) to `out[j]` from centre `first` on, and leaves the earlier entries alone.
    pub fn row_from(&self, centres: &Centres, first: usize, x: &[f64], out: &mut [f64]) {
        let first = first.min(out.len());
        let end = if self.fits(centres, x) { centres.len().clamp(first, out.len()) } else { first };
        out[end..].fill(f64::NAN);
        if first < end {
            self.query(centres, x, |query| simd::row(query, first, &mut out[..end]));
        }
    }

    /// Σⱼ wⱼ k(x, cⱼ), with one weight wⱼ per centre cⱼ. A posterior mean has this form.
    pub fn weighted_sum(&self, centres: &Centres, x: &[f64], weights: &[f64]) -> f64 {
        if !self.fits(centres, x) || weights.len() != centres.len() {
            return f64::NAN;
        }
        self.query(centres, x, |query| simd::weighted_sum(query, weights))
    }

    /// Writes the gradient of Σⱼ wⱼ k(x, cⱼ) with respect to x, one entry per state.
    pub fn weighted_gradient(
        &self,
        centres: &Centres,
        x: &[f64],
        weights: &[f64],
        out: &mut [f64],
    ) {
        if !self.fits(centres, x) || weights.len() != centres.len() || out.len() != self.states() {
            return out.fill(f64::NAN);
        }
        let (point, mut along) = (embed(&self.periods, x), [0.0; MAX_COORDINATES]);
        self.query(centres, x, |query| simd::moments::<1>(query, weights, &mut along));
        let mut next = 0;
        for ((out, period), scale) in out.iter_mut().zip(&self.periods).zip(&self.lengthscales) {
            *out = match period {
                None => along[next] / scale,
                Some(period) => {
                    let (cos, sin) = (point[next], point[next + 1]);
                    (cos * along[next + 1] - sin * along[next]) * TAU / (period * scale)
                }
            };
            next += 1 + usize::from(period.is_some());
        }
    }

    /// Adds the derivatives of Σⱼ wⱼ k(x, cⱼ) with respect to log s, then each log lᵢ, to `out`.
    /// The sum runs over the first `weights.len()` centres.
    pub fn add_parameter_gradient(
        &self,
        centres: &Centres,
        x: &[f64],
        weights: &[f64],
        out: &mut [f64],
    ) {
        let parameters = self.states() + 1;
        if !self.fits(centres, x) || weights.len() > centres.len() || out.len() != parameters {
            return out.fill(f64::NAN);
        }
        let mut along = [0.0; MAX_COORDINATES];
        let sum = self.query(centres, x, |query| simd::moments::<2>(query, weights, &mut along));
        out[0] += 2.0 * sum;
        let mut along = along.iter();
        for (out, period) in out[1..].iter_mut().zip(&self.periods) {
            *out += along.by_ref().take(1 + usize::from(period.is_some())).sum::<f64>();
        }
    }

    /// The vectorised exponential would turn a NaN in `x` into zero.
    #[inline]
    fn fits(&self, centres: &Centres, x: &[f64]) -> bool {
        x.len() == self.states() && self.accepts(centres) && !x.iter().any(|value| value.is_nan())
    }

    #[inline]
    fn query<R>(&self, centres: &Centres, x: &[f64], work: impl FnOnce(&Query) -> R) -> R {
        let embedded;
        let point = if x.len() == self.inverse_scales.len() {
            x
        } else {
            embedded = embed(&self.periods, x);
            &embedded
        };
        work(&Query {
            profile: self.profile,
            variance: self.variance(),
            point,
            inverse_scales: &self.inverse_scales,
            columns: centres.columns(),
        })
    }
}

/// The stored form.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    #[serde(default, rename = "kernel")]
    profile: Profile,
    sd: f64,
    lengthscales: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    periods: Vec<Option<f64>>,
}

impl From<Kernel> for Parameters {
    fn from(kernel: Kernel) -> Self {
        let Kernel { profile, sd, lengthscales, mut periods, .. } = kernel;
        if periods.iter().all(Option::is_none) {
            periods.clear();
        }
        Self { profile, sd, lengthscales, periods }
    }
}

impl TryFrom<Parameters> for Kernel {
    type Error = KernelError;

    fn try_from(parameters: Parameters) -> Result<Self, KernelError> {
        let Parameters { profile, sd, lengthscales, mut periods } = parameters;
        let states = lengthscales.len();
        if !(1..=MAX_STATES).contains(&states) {
            return Err(KernelError::States(states));
        }
        if !(0.0..=1e100).contains(&sd) {
            return Err(KernelError::Deviation(sd));
        }
        if periods.is_empty() {
            periods = vec![None; states];
        } else if periods.len() != states {
            return Err(KernelError::Mismatch);
        }
        let mut inverse_scales = Vec::new();
        for (state, (&scale, &period)) in lengthscales.iter().zip(&periods).enumerate() {
            for (name, value) in [("length scale", scale), ("period", period.unwrap_or(1.0))] {
                if !(1e-100..=1e100).contains(&value) {
                    return Err(KernelError::Scale { name, state, value });
                }
            }
            inverse_scales
                .extend(std::iter::repeat_n(1.0 / scale, 1 + usize::from(period.is_some())));
        }
        Ok(Self { profile, sd, lengthscales, periods, inverse_scales })
    }
}
