//! The posterior at given points.

/// The joint posterior of f and each gⱼ at one point. Component 0 is f, and component j is gⱼ.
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
    pub(crate) fn size(components: usize) -> usize {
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

    /// One component's mean.
    pub fn mean(&self, component: usize) -> f64 {
        self.means()[component]
    }

    /// One component's deviation.
    pub fn sd(&self, component: usize) -> f64 {
        self.covariance(component, component).sqrt()
    }

    /// The covariance of two components.
    pub fn covariance(&self, a: usize, b: usize) -> f64 {
        self.covariances()[a * self.components + b]
    }

    /// The mean of f + Σⱼ gⱼ uⱼ.
    pub fn mean_at(&self, u: &[f64]) -> f64 {
        with_one(u).zip(self.means()).map(|(weight, mean)| weight * mean).sum()
    }

    /// The deviation of f + Σⱼ gⱼ uⱼ: σ² = [1 uᵀ] Σ [1 uᵀ]ᵀ.
    pub fn sd_at(&self, u: &[f64]) -> f64 {
        let rows = with_one(u).zip(self.covariances().chunks_exact(self.components));
        let variance: f64 =
            rows.map(|(a, row)| a * with_one(u).zip(row).map(|(b, c)| b * c).sum::<f64>()).sum();
        variance.max(0.0).sqrt()
    }
}

fn with_one(u: &[f64]) -> impl Iterator<Item = f64> {
    std::iter::once(1.0).chain(u.iter().copied())
}

/// A [`Prediction`] for each of several points.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    pub(crate) components: usize,
    pub(crate) values: Vec<f64>,
}

impl Predictions {
    /// The number of points.
    pub fn len(&self) -> usize {
        self.values.len() / Prediction::size(self.components)
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The prediction at one point.
    ///
    /// # Panics
    /// If `point` is past the end, as a slice does.
    pub fn at(&self, point: usize) -> Prediction<'_> {
        let size = Prediction::size(self.components);
        Prediction::new(self.components, &self.values[point * size..][..size])
    }

    /// The predictions in the order of their points.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> {
        (0..self.len()).map(|point| self.at(point))
    }
}
