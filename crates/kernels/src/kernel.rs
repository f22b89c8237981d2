//! A stationary kernel: a profile, a deviation and a metric.

use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

use crate::centres::{Centres, MAX_COORDINATES, embed};
use crate::simd::{self, Query};
use crate::{KernelError, Profile};

/// The most states that a kernel takes.
pub const MAX_STATES: usize = 16;

/// k(x, x′) = s² κ(ρ), with ρ² = Σᵢ (dᵢ/lᵢ)².
///
/// s is the deviation, κ the [`Profile`] and lᵢ the length scale of state i. The distance dᵢ is
/// xᵢ − xᵢ′, or the chord (P/π) sin(π(xᵢ − xᵢ′)/P) for a state with period P.
///
/// Methods expect one entry per state in a point, and one per centre in a row or in weights.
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

    /// The deviation s.
    pub fn sd(&self) -> f64 {
        self.sd
    }

    /// k(x, x) = s².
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

    /// k(a, b), by the scalar formula.
    pub fn value(&self, a: &[f64], b: &[f64]) -> f64 {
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

    /// Writes k(x, cⱼ) for the first `out.len()` centres.
    pub fn row(&self, centres: &Centres, x: &[f64], out: &mut [f64]) {
        self.row_from(centres, 0, x, out);
    }

    /// Writes k(x, cⱼ) to `out[j]` from centre `first` on, and leaves the earlier entries alone.
    pub fn row_from(&self, centres: &Centres, first: usize, x: &[f64], out: &mut [f64]) {
        self.query(centres, x, |query| simd::row(query, first, out));
    }

    /// Σⱼ wⱼ k(x, cⱼ).
    pub fn weighted_sum(&self, centres: &Centres, x: &[f64], weights: &[f64]) -> f64 {
        self.query(centres, x, |query| simd::weighted_sum(query, weights))
    }

    /// Writes the gradient of Σⱼ wⱼ k(x, cⱼ) with respect to x.
    pub fn weighted_gradient(
        &self,
        centres: &Centres,
        x: &[f64],
        weights: &[f64],
        out: &mut [f64],
    ) {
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
    pub fn add_parameter_gradient(
        &self,
        centres: &Centres,
        x: &[f64],
        weights: &[f64],
        out: &mut [f64],
    ) {
        let mut along = [0.0; MAX_COORDINATES];
        let sum = self.query(centres, x, |query| simd::moments::<2>(query, weights, &mut along));
        let Some((for_sd, for_scales)) = out.split_first_mut() else { return };
        *for_sd += 2.0 * sum;
        let mut along = along.iter();
        for (out, period) in for_scales.iter_mut().zip(&self.periods) {
            *out += along.by_ref().take(1 + usize::from(period.is_some())).sum::<f64>();
        }
    }

    #[inline]
    fn query<R>(&self, centres: &Centres, x: &[f64], work: impl FnOnce(&Query) -> R) -> R {
        let embedded;
        let point = if x.len() == self.states() && x.len() == self.inverse_scales.len() {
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
