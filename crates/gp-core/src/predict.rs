//! Means, covariances and their gradients at new points.
//!
//! μ_c(x) = m_c(x) + k_c(x)ᵀ D_c α and cov_cd(x) = δ_cd k_c(x, x) − k_c(x)ᵀ D_c (K + s_on² I)⁻¹ D_d k_d(x),
//! where D is the identity for f and diag(uⱼ) for gⱼ. Source: Lederer et al. (2020), (12) to (15).

use kernels::KernelError;
use numerics::check;
use rayon::prelude::*;

use crate::error::GpError;
use crate::factor::{Expansion, Factor, Goal, MAX_DENSE_ROWS, MAX_RANK, Projection};
use crate::linalg::row_products;
use crate::posterior::{Conditioning, Posterior};
use crate::prediction::{Prediction, Predictions};
use crate::prior::Prior;
use crate::rows::check_finite;
use crate::spread::spread;

/// The error, as a share of the prior's deviation, past which queries get pivots of their own.
const TOLERANCE: f64 = 1e-6;
/// The queries that are searched for further pivots: as many as the rows that are searched at first.
const FOCUS_POINTS: usize = 1024;
/// This share of the prior variance is added to each computed one, so that rounding never narrows a band.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// Memory for [`Posterior::predict_into`]. It grows to what the model needs on first use.
#[derive(Clone, Debug)]
pub struct Workspace {
    projection: Projection,
    sums: Vec<f64>,
    values: Vec<f64>,
}

impl Workspace {
    fn new(prior: &Prior) -> Self {
        Self { projection: Projection::new(prior), sums: Vec::new(), values: Vec::new() }
    }

    /// Makes room for a dense posterior to grow to `total` rows.
    pub fn reserve(&mut self, total: usize) {
        for part in &mut self.projection.parts {
            crate::linalg::make_room(&mut part.explained, total.min(MAX_DENSE_ROWS));
        }
    }
}

impl Posterior {
    /// The posterior at each of `points`, given row by row. Many points are spread over the threads.
    ///
    /// The means are exactly those that [`means`](Self::means) gives a controller, so error bands hold
    /// for them. [`Prediction::mean_errors`] bounds their distance from the exact posterior's.
    #[doc(alias = "predict_as_is")]
    pub fn predict(&self, points: &[f64]) -> Result<Predictions, GpError> {
        self.check_points(points)?;
        Ok(self.data.predict(&self.factor, points))
    }

    /// Like [`predict`](Self::predict), but closer to the exact posterior far outside the data.
    ///
    /// At reduced rank, points whose error might reach 10⁻⁶ of the prior's deviation get basis functions
    /// of their own, at the cost of a pass over the rows. Above [`MAX_DENSE_ROWS`] rows that is done only
    /// for batches that cost as much anyway. Use it to compare with other libraries, and not with a band
    /// on a lattice: these means can differ from the controller's. An [approximate](Self::is_approximate)
    /// posterior isn't refined.
    pub fn predict_refined(&self, points: &[f64]) -> Result<Predictions, GpError> {
        let mut predictions = self.predict(points)?;
        let is_affordable = self.rows().len() <= MAX_DENSE_ROWS.max(predictions.len());
        if self.rank().is_some() && is_affordable && !self.is_approximate() {
            self.refine(points, &mut predictions);
        }
        Ok(predictions)
    }

    /// Memory for [`predict_into`](Self::predict_into).
    pub fn workspace(&self) -> Workspace {
        Workspace::new(self.prior())
    }

    /// The posterior at one point, as [`predict`](Self::predict) gives it, with no allocation
    /// once `workspace` has been used. The workspace must come from this model.
    pub fn predict_into<'a>(
        &self,
        x: &[f64],
        workspace: &'a mut Workspace,
    ) -> Result<Prediction<'a>, GpError> {
        self.check_point(x)?;
        let components = self.prior().components();
        check::count("components in the workspace", components, workspace.projection.parts.len())?;
        if !self.prior().kernel().f().accepts(&workspace.projection.centres) {
            return Err(KernelError::Mismatch.into());
        }
        let Workspace { projection, sums, values } = workspace;
        values.resize(Prediction::size(components), 0.0);
        self.data.predict_tile(&self.factor, x, projection, sums, values);
        Ok(Prediction::new(components, values))
    }

    /// Writes the mean of f and of each gⱼ at one point, with no allocation.
    pub fn means(&self, x: &[f64], out: &mut [f64]) -> Result<(), GpError> {
        self.check_point(x)?;
        let prior = self.prior();
        check::count("means", prior.components(), out.len())?;
        for (component, out) in out.iter_mut().enumerate() {
            let (centres, expansion) = self.factor.expansion(self.data.problem(), component);
            let trends = prior.trends_of(component).zip(&expansion.trend_sizes);
            *out = prior.means()[component].value(x)
                + prior.kernel_of(component).weighted_sum(centres, x, &expansion.weights)
                + trends.map(|(trend, size)| size * trend.shape.value(x)).sum::<f64>();
        }
        Ok(())
    }

    /// The gradient of each component's mean at one point, component after component.
    pub fn mean_gradients(&self, x: &[f64]) -> Result<Vec<f64>, GpError> {
        self.check_point(x)?;
        let prior = self.prior();
        let (mut gradients, mut of_prior) =
            (vec![0.0; prior.components() * x.len()], vec![0.0; x.len()]);
        for (component, gradient) in gradients.chunks_exact_mut(x.len()).enumerate() {
            let (centres, expansion) = self.factor.expansion(self.data.problem(), component);
            prior.kernel_of(component).weighted_gradient(centres, x, &expansion.weights, gradient);
            for (trend, size) in prior.trends_of(component).zip(&expansion.trend_sizes) {
                if let Some(state) = trend.shape.sloping_state() {
                    gradient[state] += size;
                }
            }
            prior.means()[component].gradient(x, &mut of_prior);
            gradient.iter_mut().zip(&of_prior).for_each(|(sum, term)| *sum += term);
        }
        Ok(gradients)
    }

    /// The gradient of each component's variance at one point, component after component.
    pub fn variance_gradients(&self, x: &[f64]) -> Result<Vec<f64>, GpError> {
        self.check_point(x)?;
        let (prior, problem) = (self.prior(), self.data.problem());
        let mut projection = Projection::new(prior);
        self.factor.project(problem, x, &mut projection);
        let mut gradients = vec![0.0; prior.components() * x.len()];
        for (component, gradient) in gradients.chunks_exact_mut(x.len()).enumerate() {
            let (centres, Expansion { weights, trend_sizes }) =
                self.factor.explaining_weights(problem, component, &projection.parts[component]);
            prior.kernel_of(component).weighted_gradient(centres, x, &weights, gradient);
            gradient.iter_mut().for_each(|slope| *slope *= -2.0);
            for (trend, explained) in prior.trends_of(component).zip(trend_sizes) {
                if let Some(state) = trend.shape.sloping_state() {
                    gradient[state] += 2.0 * (trend.sd.powi(2) * trend.shape.value(x) - explained);
                }
            }
        }
        Ok(gradients)
    }

    fn check_point(&self, x: &[f64]) -> Result<(), GpError> {
        check::count("states", self.prior().states(), x.len())?;
        check_finite("x", x.len(), 0, x)
    }

    pub(crate) fn check_points(&self, points: &[f64]) -> Result<(), GpError> {
        check_finite("x", self.prior().states(), 0, points)
    }

    /// Predicts again, with further pivots, wherever the error is likely to pass the tolerance.
    fn refine(&self, points: &[f64], predictions: &mut Predictions) {
        let (prior, rows) = (self.prior(), self.rows().len());
        // The proven bound has every row's error pulling the same way. They are as good as independent,
        // which makes the bound over √N a standard deviation, and four of those must fit.
        let allowed = 0.25 * TOLERANCE * (rows as f64).sqrt();
        let is_rough = |prediction: Prediction| {
            prediction
                .mean_errors()
                .iter()
                .zip(prior.kernel().components())
                .any(|(&error, kernel)| error > allowed * kernel.sd() && kernel.sd() > 0.0)
        };
        let rough: Vec<usize> =
            (0..predictions.len()).filter(|&point| is_rough(predictions.at(point))).collect();
        if rough.is_empty() {
            return;
        }
        let gather = |from: &[f64], indices: &[usize]| -> Vec<f64> {
            indices
                .iter()
                .flat_map(|&index| &from[index * prior.states()..][..prior.states()])
                .copied()
                .collect()
        };
        let queries = gather(points, &rough);
        let base = Goal::new(0.0, rows);
        let goal = Goal {
            focus: gather(&queries, &spread(&queries, prior.states(), FOCUS_POINTS)),
            focus_share: (0.5 * allowed / self.error_bound().per_unexplained)
                .powi(2)
                .clamp(1e-12, 0.1),
            max_rank: (2 * base.max_rank).min(MAX_RANK),
            ..base
        };
        let Ok(factor) = Factor::new(self.data.problem(), &[goal], MAX_DENSE_ROWS) else { return };
        let (refined, size) =
            (self.data.predict(&factor, &queries), Prediction::size(prior.components()));
        for (&point, values) in rough.iter().zip(refined.values.chunks_exact(size)) {
            predictions.values[point * size..][..size].copy_from_slice(values);
        }
    }
}

impl Conditioning {
    /// At a truncation that a comparison of two posteriors doesn't notice.
    pub(crate) fn predict_roughly(&self, points: &[f64]) -> Result<Predictions, GpError> {
        const TRUNCATION: f64 = 0.1;
        let goal = Goal::new(TRUNCATION, self.rows.len());
        Ok(self.predict(&Factor::new(self.problem(), &[goal], MAX_DENSE_ROWS)?, points))
    }

    pub(crate) fn predict(&self, factor: &Factor, points: &[f64]) -> Predictions {
        let (states, components) = (self.prior.states(), self.prior.components());
        let size = Prediction::size(components);
        let mut values = vec![0.0; points.len() / states * size];
        let tile = factor.tile();
        let work = |workspace: &mut Workspace, (points, out): (&[f64], &mut [f64])| {
            self.predict_tile(factor, points, &mut workspace.projection, &mut workspace.sums, out);
        };
        if points.len() > tile * states {
            let tiles = points.par_chunks(tile * states).zip(values.par_chunks_mut(tile * size));
            tiles.for_each_init(|| Workspace::new(&self.prior), work);
        } else if !points.is_empty() {
            work(&mut Workspace::new(&self.prior), (points, &mut values));
        }
        Predictions { components, values }
    }

    fn predict_tile(
        &self,
        factor: &Factor,
        points: &[f64],
        projection: &mut Projection,
        sums: &mut Vec<f64>,
        out: &mut [f64],
    ) {
        let (prior, bound) = (&self.prior, self.error_bound(factor));
        let components = prior.components();
        let size = Prediction::size(components);
        let entry = |a: usize, b: usize| (2 + a) * components + b;
        factor.project(self.problem(), points, projection);
        sums.resize(2 * projection.count, 0.0);
        let (products, unexplained) = sums.split_at_mut(projection.count);
        for (a, part) in projection.parts.iter().enumerate() {
            let variance = prior.kernel_of(a).variance();
            for (b, other) in projection.parts.iter().enumerate().skip(a) {
                let sign = if let Factor::Dense(_) = factor {
                    row_products(&part.explained, &other.explained, products);
                    -1.0
                } else {
                    row_products(&part.remaining, &other.remaining, products);
                    1.0
                };
                for (out, product) in out.chunks_exact_mut(size).zip(&*products) {
                    (out[entry(a, b)], out[entry(b, a)]) = (sign * product, sign * product);
                }
            }
            if let Factor::Reduced(reduced) = factor {
                reduced.unexplained(prior, a, projection, unexplained);
            }
            for (point, (out, x)) in
                out.chunks_exact_mut(size).zip(points.chunks_exact(prior.states())).enumerate()
            {
                let own = &mut out[entry(a, a)];
                let mut exposed = 0.0;
                if let Factor::Dense(_) = factor {
                    let total = variance + prior.trend_covariance(a, x, x);
                    *own = (total + *own).max(0.0) + ROUNDING * total;
                } else {
                    exposed = unexplained[point].max(0.0) + ROUNDING * variance;
                    *own += exposed;
                }
                out[components + a] =
                    bound.per_unexplained * exposed.sqrt() + bound.per_sd * own.sqrt();
                out[a] = prior.means()[a].value(x) + part.shift[point];
            }
        }
    }
}
