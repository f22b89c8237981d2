//! The posterior at given points.

use kernels::MAX_STATES;
use numerics::{absolute_dot, dot};

/// The prediction at a point that doesn't exist, for as many components as rows can have.
static UNKNOWN: [f64; Prediction::size(MAX_STATES + 1)] = [f64::NAN; _];

/// The joint posterior of f and each gⱼ at one point. Component 0 is f, and component j is gⱼ.
///
/// Control loops call these methods, so they return no errors. They give NaN for a component that
/// doesn't exist, and for a `u` that hasn't one entry per input.
#[derive(Clone, Copy, Debug)]
pub struct Prediction<'a> {
    components: usize,
    /// The means, their error bounds, then the covariance matrix.
    values: &'a [f64],
}

impl<'a> Prediction<'a> {
    pub(crate) fn new(components: usize, values: &'a [f64]) -> Self {
        Self { components, values }
    }

    /// How many numbers one prediction takes.
    pub(crate) const fn size(components: usize) -> usize {
        components * (components + 2)
    }

    /// The mean of every component.
    pub fn means(&self) -> &'a [f64] {
        &self.values[..self.components]
    }

    /// For every component, a bound on the distance from its mean to the exact posterior's.
    ///
    /// See [`ErrorBound`](crate::ErrorBound).
    pub fn mean_errors(&self) -> &'a [f64] {
        &self.values[self.components..2 * self.components]
    }

    /// The covariance matrix of the components, row by row.
    pub fn covariances(&self) -> &'a [f64] {
        &self.values[2 * self.components..]
    }

    /// The number of components: f, and one g per input.
    pub fn components(&self) -> usize {
        self.components
    }

    /// One component's mean.
    #[inline]
    pub fn mean(&self, component: usize) -> f64 {
        self.means().get(component).copied().unwrap_or(f64::NAN)
    }

    /// One entry of [`mean_errors`](Self::mean_errors).
    #[inline]
    pub fn mean_error(&self, component: usize) -> f64 {
        self.mean_errors().get(component).copied().unwrap_or(f64::NAN)
    }

    /// One component's standard deviation.
    #[inline]
    pub fn sd(&self, component: usize) -> f64 {
        self.covariance(component, component).sqrt()
    }

    /// The covariance of two components.
    #[inline]
    pub fn covariance(&self, a: usize, b: usize) -> f64 {
        if a.max(b) < self.components {
            self.covariances()[a * self.components + b]
        } else {
            f64::NAN
        }
    }

    /// The mean of f + Σⱼ gⱼ uⱼ, which is the predicted target under the input `u`.
    pub fn mean_at(&self, u: &[f64]) -> f64 {
        if self.takes(u) { affine(self.means(), u) } else { f64::NAN }
    }

    /// A bound on the distance from [`mean_at`](Self::mean_at) to the exact posterior's.
    pub fn mean_error_at(&self, u: &[f64]) -> f64 {
        let errors = self.mean_errors();
        if self.takes(u) { errors[0] + absolute_dot(u, &errors[1..]) } else { f64::NAN }
    }

    /// The standard deviation of f + Σⱼ gⱼ uⱼ, without the noise: σ² = [1 uᵀ] Σ [1 uᵀ]ᵀ.
    pub fn sd_at(&self, u: &[f64]) -> f64 {
        if !self.takes(u) {
            return f64::NAN;
        }
        let rows = [1.0].iter().chain(u).zip(self.covariances().chunks_exact(self.components));
        let variance: f64 = rows.map(|(weight, row)| weight * affine(row, u)).sum();
        // Unlike `max`, this keeps a NaN.
        variance.clamp(0.0, f64::INFINITY).sqrt()
    }

    fn takes(&self, u: &[f64]) -> bool {
        u.len() + 1 == self.components
    }
}

/// c₀ + Σⱼ cⱼ uⱼ.
fn affine(coefficients: &[f64], u: &[f64]) -> f64 {
    coefficients[0] + dot(&coefficients[1..], u)
}

/// A [`Prediction`] for each of several points.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    pub(crate) components: usize,
    pub(crate) values: Vec<f64>,
}

impl Predictions {
    /// The same belief about f + Σⱼ gⱼ (uⱼ − originⱼ), written as f′ + Σⱼ gⱼ uⱼ, with f′ = f − Σⱼ gⱼ originⱼ.
    ///
    /// Missing `origins` are zero.
    #[must_use]
    pub fn with_inputs_counted_from(mut self, origins: &[f64]) -> Self {
        let components = self.components;
        for values in self.values.chunks_exact_mut(Prediction::size(components)) {
            let (means, rest) = values.split_at_mut(components);
            let (errors, covariances) = rest.split_at_mut(components);
            for (gain, origin) in (1..components).zip(origins) {
                means[0] -= origin * means[gain];
                errors[0] += origin.abs() * errors[gain];
                (0..components)
                    .for_each(|c| covariances[c] -= origin * covariances[gain * components + c]);
                covariances
                    .chunks_exact_mut(components)
                    .for_each(|row| row[0] -= origin * row[gain]);
            }
        }
        self
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.values.len() / Prediction::size(self.components)
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The prediction at one point, counted from 0. Past the last point, all its numbers are NaN.
    pub fn at(&self, point: usize) -> Prediction<'_> {
        let size = Prediction::size(self.components);
        self.get(point).unwrap_or(Prediction::new(self.components, &UNKNOWN[..size]))
    }

    /// The prediction at one point, or `None` past the last.
    pub fn get(&self, point: usize) -> Option<Prediction<'_>> {
        let size = Prediction::size(self.components);
        let values = self.values.get(point.checked_mul(size)?..)?.get(..size)?;
        Some(Prediction::new(self.components, values))
    }

    /// The predictions in the order of their points.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> {
        (0..self.len()).map(|point| self.at(point))
    }
}
