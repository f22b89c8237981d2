//! The exact posterior, from L Lᵀ = K + s_on² I.
//!
//! Source: Rasmussen and Williams, *Gaussian Processes for Machine Learning*, algorithm 2.1 and
//! equation (5.9), with the components separated as in Lederer et al. (2020), (12) to (15).

use std::sync::{Mutex, OnceLock, PoisonError};

use faer::Mat;
use kernels::Centres;
use numerics::dot;
use rayon::prelude::*;

use super::dense_factor::GrowingFactor;
use super::problem::{Expansion, Problem, Summary};
use super::projection::{Part, Points, Projection, cross_covariance};
use crate::columns::{add_table_times, vectorised};
use crate::error::GpError;
use crate::linalg::{self, column_mut, table_mut};
use crate::prior::{Prior, Shape};

#[derive(Debug)]
pub(crate) struct Dense {
    centres: Centres,
    lower: GrowingFactor,
    /// z = L⁻¹ y.
    whitened: Vec<f64>,
    /// Solved for on first use, so that a run of updates pays for it once.
    expansions: OnceLock<Vec<Expansion>>,
    /// The memory of outdated expansions, for the next ones.
    spare: Mutex<Vec<Expansion>>,
    scratch: [Vec<f64>; 2],
}

impl Clone for Dense {
    fn clone(&self) -> Self {
        Self::from_parts(self.centres.clone(), self.lower.clone(), self.whitened.clone())
    }
}

impl Dense {
    pub(crate) fn new(problem: Problem) -> Result<Self, GpError> {
        let len = problem.rows.len();
        let centres = problem.prior.kernel_of(0).centres(problem.rows.x());
        let mut lower = GrowingFactor::zeros(len);
        let (columns, stride) = lower.columns_mut();
        columns.par_chunks_mut(stride).enumerate().with_min_len(128).for_each_init(
            Vec::new,
            |scratch, (row, out)| {
                covariance_column(problem, &centres, row, row, &mut out[..len], scratch);
            },
        );
        linalg::cholesky(lower.view_mut())?;
        let mut dense = Self::from_parts(centres, lower, Vec::new());
        dense.whiten(problem.residuals);
        Ok(dense)
    }

    fn from_parts(centres: Centres, lower: GrowingFactor, whitened: Vec<f64>) -> Self {
        Self {
            centres,
            lower,
            whitened,
            expansions: OnceLock::new(),
            spare: Mutex::default(),
            scratch: Default::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.lower.len()
    }

    pub(crate) fn summary(&self) -> Summary {
        Summary { misfit: dot(&self.whitened, &self.whitened), truncation: 0.0 }
    }

    pub(crate) fn information(&self, problem: Problem) -> f64 {
        let lower = self.lower.view();
        (0..self.len()).map(|row| (lower[(row, row)].powi(2) / problem.noise).ln()).sum()
    }

    /// ‖μ‖² = αᵀKα = yᵀα − s_on² αᵀα, with an allowance for the cancellation.
    pub(crate) fn mean_norm(&self, problem: Problem) -> f64 {
        let alpha = &self.expansion(problem, 0).1.weights;
        (self.summary().misfit * (1.0 + 1e-6) - problem.noise * dot(alpha, alpha)).max(0.0).sqrt()
    }

    pub(crate) fn expansion(&self, problem: Problem, component: usize) -> (&Centres, &Expansion) {
        (&self.centres, &self.expansions.get_or_init(|| self.solve(problem))[component])
    }

    fn solve(&self, problem: Problem) -> Vec<Expansion> {
        let Problem { prior, rows, .. } = problem;
        let mut expansions =
            std::mem::take(&mut *self.spare.lock().unwrap_or_else(PoisonError::into_inner));
        expansions.resize_with(prior.components(), Expansion::default);
        let (f, g) = expansions.split_at_mut(1);
        let alpha = &mut f[0].weights;
        alpha.clone_from(&self.whitened);
        linalg::solve_lower_transposed(self.lower.view(), column_mut(alpha));
        for (input, expansion) in g.iter_mut().enumerate() {
            expansion.weights.clear();
            expansion.weights.extend(
                alpha.iter().enumerate().map(|(row, alpha)| alpha * rows.weight(row, input + 1)),
            );
        }
        for (component, Expansion { weights, trend_sizes }) in expansions.iter_mut().enumerate() {
            trend_sizes.clear();
            trend_sizes.extend(sizes_of_trends(problem, component, weights));
        }
        expansions
    }

    pub(crate) fn project(
        &self,
        Problem { prior, rows, .. }: Problem,
        points: &[f64],
        out: &mut Projection,
    ) {
        let count = out.count;
        for (component, part) in out.parts.iter_mut().enumerate() {
            let cross = &mut part.explained;
            cross.resize(count * self.len(), 0.0);
            cross_covariance(
                prior.kernel_of(component),
                Points(points, &out.centres),
                Points(rows.x(), &self.centres),
                cross,
            );
            add_trends(prior, component, points, rows.x(), cross, &mut out.scratch);
            if component > 0 {
                vectorised(
                    #[inline(always)]
                    || {
                        for (row, column) in cross.chunks_exact_mut(count).enumerate() {
                            let input = rows.weight(row, component);
                            column.iter_mut().for_each(|value| *value *= input);
                        }
                    },
                );
            }
            if count > 1 {
                linalg::solve_lower(self.lower.view(), table_mut(cross, count).transpose_mut());
            }
        }
        if count == 1 {
            self.lower.solve(&mut out.parts, |part| &mut part.explained);
        }
        for part in &mut out.parts {
            add_table_times(&mut part.shift, &part.explained, &self.whitened);
            part.remaining.clear();
        }
    }

    /// D (K + s_on² I)⁻¹ D k(x).
    pub(crate) fn explaining_weights(
        &self,
        problem: Problem,
        component: usize,
        part: &Part,
    ) -> Expansion {
        let mut weights = part.explained.clone();
        linalg::solve_lower_transposed(self.lower.view(), column_mut(&mut weights));
        for (row, weight) in weights.iter_mut().enumerate() {
            *weight *= problem.rows.weight(row, component);
        }
        Expansion { trend_sizes: sizes_of_trends(problem, component, &weights).collect(), weights }
    }

    /// Makes room for `total` rows in all.
    pub(crate) fn reserve(&mut self, problem: Problem, total: usize) {
        self.expansion(problem, 0);
        self.centres.reserve(total);
        self.lower.reserve(total);
        let weights = self.expansions.get_mut().into_iter().flatten().map(|e| &mut e.weights);
        for values in weights.chain(&mut self.scratch).chain([&mut self.whitened]) {
            linalg::make_room(values, total);
        }
    }

    /// columns ← (K + s_on² I)⁻¹ columns.
    pub(crate) fn solve_columns(&self, columns: &mut [f64]) {
        linalg::solve_lower(self.lower.view(), table_mut(columns, self.len()));
        linalg::solve_lower_transposed(self.lower.view(), table_mut(columns, self.len()));
    }

    /// Writes the prior covariance of Σ_c weights_c · component_c(x) with each row.
    pub(crate) fn row_covariances(
        &self,
        problem: Problem,
        (x, weights): (&[f64], &[f64]),
        out: &mut [f64],
        scratch: &mut Vec<f64>,
    ) {
        covariances(problem, &self.centres, (x, |component| weights[component]), 0, out, scratch);
    }

    /// Takes in the problem's last row. Returns false, unchanged, if rounding has made that impossible.
    pub(crate) fn add(&mut self, problem: Problem) -> bool {
        let last = self.len();
        self.centres.push(problem.rows.state(last));
        let [new_row, scratch] = &mut self.scratch;
        new_row.resize(last + 1, 0.0);
        covariance_column(problem, &self.centres, last, 0, new_row, scratch);
        self.lower.solve(&mut [&mut *new_row], |row| row);
        // In exact arithmetic this is the noise plus a variance.
        let pivot = new_row[last] - dot(&new_row[..last], &new_row[..last]);
        if pivot.is_nan() || pivot < 0.5 * problem.noise {
            self.centres.remove(last);
            return false;
        }
        new_row[last] = pivot.sqrt();
        self.lower.push(new_row);
        self.whitened
            .push((problem.residuals[last] - dot(new_row, &self.whitened)) / new_row[last]);
        self.forget_expansions();
        true
    }

    /// Drops a row. `residuals` no longer holds it.
    pub(crate) fn remove(&mut self, row: usize, residuals: &[f64]) {
        self.centres.remove(row);
        self.lower.remove(row, &mut self.scratch[0]);
        self.whiten(residuals);
        self.forget_expansions();
    }

    fn whiten(&mut self, residuals: &[f64]) {
        self.whitened.clear();
        self.whitened.extend_from_slice(residuals);
        self.lower.solve(&mut [&mut self.whitened], |whitened| whitened);
    }

    fn forget_expansions(&mut self) {
        if let Some(expansions) = self.expansions.take() {
            self.spare = Mutex::new(expansions);
        }
    }

    /// ∂ log p(y) = ½ tr(W ∂K), with W = ααᵀ − (K + s_on² I)⁻¹.
    pub(crate) fn likelihood_gradient(&self, problem: Problem) -> Vec<f64> {
        let Problem { prior, rows, .. } = problem;
        let alpha = &self.expansion(problem, 0).1.weights;
        let inverse = linalg::inverse_from_cholesky(self.lower.view());
        let by_component = (0..prior.components()).into_par_iter().flat_map_iter(|component| {
            let mut gradient = vec![0.0; prior.states() + 1];
            let inputs: Vec<f64> = (0..self.len()).map(|row| rows.weight(row, component)).collect();
            let mut weights = Vec::new();
            // W is symmetric: one triangle counts in full, and the diagonal by half.
            for row in 0..self.len() {
                let above = inverse.col_as_slice(row)[..=row].iter().zip(alpha).zip(&inputs);
                weights.clear();
                weights.extend(above.map(|((inverse, other), input)| {
                    (alpha[row] * other - inverse) * input * inputs[row]
                }));
                weights[row] *= 0.5;
                prior.kernel_of(component).add_parameter_gradient(
                    &self.centres,
                    rows.state(row),
                    &weights,
                    &mut gradient,
                );
            }
            gradient
        });
        let mut gradient: Vec<f64> = by_component.collect();
        let trace: f64 = (0..self.len()).map(|row| inverse[(row, row)]).sum();
        gradient.push(problem.noise * (dot(alpha, alpha) - trace));
        gradient
    }

    /// ½ (∂ᵢK α)ᵀ (K + s_on² I)⁻¹ (∂ⱼK α), over log s, each log lᵢ and log s_on, for rows without inputs.
    ///
    /// It is about the curvature of −log p(y), and takes only O(N²).
    pub(crate) fn average_information(&self, problem: Problem) -> Mat<f64> {
        let Problem { prior, rows, noise, .. } = problem;
        let (alpha, size) = (&self.expansion(problem, 0).1.weights, prior.states() + 2);
        let mut changes = vec![0.0; self.len() * size];
        changes.par_chunks_mut(size).enumerate().with_min_len(128).for_each(|(row, out)| {
            let (x, of_kernel) = (rows.state(row), &mut out[..size - 1]);
            prior.kernel_of(0).add_parameter_gradient(&self.centres, x, alpha, of_kernel);
            out[size - 1] = 2.0 * noise * alpha[row];
        });
        let mut whitened = linalg::table(&changes, size).transpose().to_owned();
        linalg::solve_lower(self.lower.view(), whitened.as_mut());
        let mut information = Mat::zeros(size, size);
        linalg::add_product(information.as_mut(), 0.5, whitened.transpose(), whitened.as_ref());
        information
    }
}

/// Writes column `row` of K + s_on² I, from entry `first` on.
fn covariance_column(
    problem: Problem,
    centres: &Centres,
    row: usize,
    first: usize,
    out: &mut [f64],
    scratch: &mut Vec<f64>,
) {
    let weight = |component| problem.rows.weight(row, component);
    covariances(problem, centres, (problem.rows.state(row), weight), first, out, scratch);
    out[row] += problem.noise;
}

/// Writes the prior covariance of Σ_c weight(c) · component_c(x) with each row from `first` on.
fn covariances(
    Problem { prior, rows, .. }: Problem,
    centres: &Centres,
    (x, weight): (&[f64], impl Fn(usize) -> f64),
    first: usize,
    out: &mut [f64],
    scratch: &mut Vec<f64>,
) {
    scratch.resize(out.len(), 0.0);
    for component in 0..prior.components() {
        let terms = if component == 0 { &mut *out } else { &mut scratch[..] };
        prior.kernel_of(component).row_from(centres, first, x, terms);
        let terms = &mut terms[first..];
        for trend in prior.trends_of(component) {
            let size = trend.sd * trend.sd * trend.shape.value(x);
            let pairs = terms.iter_mut().zip(rows.x()[first * x.len()..].chunks_exact(x.len()));
            match trend.shape {
                Shape::Linear { state, centre } => {
                    pairs.for_each(|(term, other)| *term += size * (other[state] - centre));
                }
                shape => pairs.for_each(|(term, other)| *term += size * shape.value(other)),
            }
        }
        let input = weight(component);
        if component == 0 && input != 1.0 {
            terms.iter_mut().for_each(|term| *term *= input);
        } else if component > 0 {
            let sums = out[first..].iter_mut().zip(&scratch[first..]);
            let others = rows.u()[first * rows.inputs()..].chunks_exact(rows.inputs());
            sums.zip(others)
                .for_each(|((sum, term), other)| *sum += term * input * other[component - 1]);
        }
    }
}

/// The size of each of a component's trends in Σⱼ wⱼ k(x, xⱼ), where j runs over the rows.
fn sizes_of_trends<'a>(
    Problem { prior, rows, .. }: Problem<'a>,
    component: usize,
    weights: &'a [f64],
) -> impl Iterator<Item = f64> + 'a {
    prior.trends_of(component).map(move |trend| {
        let terms = rows.iter().zip(weights).map(|((x, ..), w)| w * trend.shape.value(x));
        trend.sd * trend.sd * terms.sum::<f64>()
    })
}

/// Adds a component's trends to a table of covariances between `points` and `sources`.
fn add_trends(
    prior: &Prior,
    component: usize,
    points: &[f64],
    sources: &[f64],
    cross: &mut [f64],
    scratch: &mut Vec<f64>,
) {
    for trend in prior.trends_of(component) {
        scratch.clear();
        scratch.extend(
            points.chunks_exact(prior.states()).map(|x| trend.sd * trend.sd * trend.shape.value(x)),
        );
        for (column, source) in
            cross.chunks_exact_mut(scratch.len()).zip(sources.chunks_exact(prior.states()))
        {
            let shape = trend.shape.value(source);
            column.iter_mut().zip(&*scratch).for_each(|(value, size)| *value += shape * size);
        }
    }
}
