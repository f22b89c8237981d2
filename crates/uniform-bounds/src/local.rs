//! Cheap upper bounds on a posterior's covariance, in one small region.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use gp_core::{Posterior, Prior, Shape};
use kernels::Centres;
use numerics::{check, dot};
use rayon::prelude::*;

use crate::error::BandError;

/// The share by which the interpolant's variance is raised, to absorb its cross term with the remainder.
const CROSS_TERM: f64 = 0.1;
/// The backward error of a kernel matrix, over its trace, as the posterior's own error bound has it.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// Points per task.
const TILE: usize = 64;

/// A posterior for many points in a region that is small against its data, such as a tube.
///
/// The model's error Δ in each component is its interpolant on a few *pivots* of the region, aᵀΔ(Z),
/// plus a remainder. The first has the covariance aᵀ Σ(Z, Z) a, and the second varies no more than
/// under the prior, by ρ². So, at any point and in the order of positive matrices,
///
/// > Σ ≤ (1 + ε) aᵀ Σ(Z, Z) a + (1 + 1/ε) diag(ρ²), with ε = 0.1.
///
/// The work per point grows with the square of the pivots, not of the posterior's rank. Outside the
/// region the bound still holds, and grows towards the prior. Every band holds with it in place of Σ.
#[derive(Clone, Debug)]
pub struct LocalPosterior<'a> {
    posterior: &'a Posterior,
    bases: Vec<Basis>,
    /// Σ(Z, Z), over the pivots of one component after another.
    covariance: Mat<f64>,
}

/// One component's pivots.
#[derive(Clone, Debug)]
struct Basis {
    component: usize,
    pivots: Vec<f64>,
    centres: Centres,
    /// The prior's K(Z, Z), and the inverse of its Cholesky factor.
    gram: Mat<f64>,
    inverse_factor: Mat<f64>,
}

impl<'a> LocalPosterior<'a> {
    /// Takes pivots from the points of `region`, given row by row, until each component's remainder ρ
    /// there is within its tolerance. `None` if that takes more than `most` pivots in all.
    pub fn new(
        posterior: &'a Posterior,
        region: &[f64],
        tolerances: &[f64],
        most: usize,
    ) -> Result<Option<Self>, BandError> {
        let (prior, mut bases, mut count) = (posterior.prior(), Vec::new(), 0);
        check::table("region", region, prior.states())?;
        check::count("tolerances", prior.components(), tolerances.len())?;
        for (component, &tolerance) in tolerances.iter().enumerate() {
            check::size("tolerance", tolerance)?;
            let Some(basis) = Basis::new(prior, component, region, tolerance, most - count) else {
                return Ok(None);
            };
            count += basis.len();
            bases.push(basis);
        }
        let pivots: Vec<f64> = bases.iter().flat_map(|basis| &basis.pivots).copied().collect();
        let owners: Vec<usize> =
            bases.iter().flat_map(|basis| vec![basis.component; basis.len()]).collect();
        let (joint, components) = (posterior.joint(&pivots)?, prior.components());
        let columns = owners.par_iter().enumerate().map(|(pivot, &owner)| {
            let unit: Vec<f64> =
                (0..components).map(|component| f64::from(component == owner)).collect();
            let mut column = vec![0.0; count * components];
            joint.covariances(pivot, &unit, &mut column).map(|()| column)
        });
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let covariance =
            Mat::from_fn(count, count, |row, at| columns[at][row * components + owners[row]]);
        Ok(Some(Self { posterior, bases, covariance }))
    }

    /// The number of pivots.
    pub fn pivots(&self) -> usize {
        self.covariance.nrows()
    }

    /// For each of `points`, given row by row: the posterior's means, bounds on their
    /// [errors](gp_core::Prediction::mean_errors), and the bound on their covariance matrix.
    pub fn predict(&self, points: &[f64]) -> Result<Vec<f64>, BandError> {
        let (states, components) = (self.posterior.prior().states(), self.bases.len());
        let fields = components * (components + 2);
        let mut values = vec![0.0; check::table("points", points, states)? * fields];
        let tiles = values.par_chunks_mut(TILE * fields).zip(points.par_chunks(TILE * states));
        tiles.try_for_each(|(values, points)| self.predict_tile(points, values))?;
        Ok(values)
    }

    /// For each component at each of `points`, f first, the covariance of its interpolant with them
    /// all. It leaves out the remainders, so it serves for simulation and is no bound.
    pub fn joint(&self, points: &[f64]) -> Result<Vec<Vec<f64>>, BandError> {
        let (prior, components) = (self.posterior.prior(), self.bases.len());
        let size = check::table("points", points, prior.states())? * components;
        let (mut weights, mut first) = (Mat::zeros(self.pivots(), size), 0);
        for basis in &self.bases {
            let (own, _) = basis.interpolate(prior, points);
            for point in 0..own.ncols() {
                let column = weights.col_as_slice_mut(point * components + basis.component);
                column[first..][..basis.len()].copy_from_slice(own.col_as_slice(point));
            }
            first += basis.len();
        }
        let moved = product(self.covariance.as_ref(), weights.as_ref());
        let joint = product(weights.transpose(), moved.as_ref());
        Ok((0..size).map(|column| joint.col_as_slice(column).to_vec()).collect())
    }

    fn predict_tile(&self, points: &[f64], values: &mut [f64]) -> Result<(), BandError> {
        let (prior, components) = (self.posterior.prior(), self.bases.len());
        let (fields, shift) =
            (components * (components + 2), self.posterior.error_bound().mean_shift);
        let parts: Vec<_> =
            self.bases.iter().map(|basis| basis.interpolate(prior, points)).collect();
        let first =
            |component: usize| self.bases[..component].iter().map(Basis::len).sum::<usize>();
        for (a, (left, remainders)) in parts.iter().enumerate() {
            for (b, (right, _)) in parts.iter().enumerate().skip(a) {
                let block =
                    self.covariance.submatrix(first(a), first(b), left.nrows(), right.nrows());
                let moved = product(block, right.as_ref());
                for (point, values) in values.chunks_exact_mut(fields).enumerate() {
                    let interpolant = dot(left.col_as_slice(point), moved.col_as_slice(point));
                    let remainder = if a == b { remainders[point] / CROSS_TERM } else { 0.0 };
                    let bound = (1.0 + CROSS_TERM) * (interpolant + remainder);
                    values[(2 + a) * components + b] = bound;
                    values[(2 + b) * components + a] = bound;
                    if a == b {
                        values[components + a] = shift * bound.sqrt();
                    }
                }
            }
        }
        for (x, values) in points.chunks_exact(prior.states()).zip(values.chunks_exact_mut(fields))
        {
            self.posterior.means(x, &mut values[..components])?;
        }
        Ok(())
    }
}

impl Basis {
    /// By a pivoted Cholesky factorisation of the prior's covariance on the region.
    fn new(
        prior: &Prior,
        component: usize,
        region: &[f64],
        tolerance: f64,
        most: usize,
    ) -> Option<Self> {
        let (kernel, states) = (&prior.kernel().components()[component], prior.states());
        let (centres, point) =
            (kernel.centres(region), |index: usize| &region[index * states..][..states]);
        let mut left: Vec<f64> =
            region.chunks_exact(states).map(|x| variance(prior, component, x)).collect();
        // Below this, what is left is rounding.
        let floor =
            tolerance.powi(2).max(1e3 * ROUNDING * left.iter().copied().fold(0.0, f64::max));
        let (mut chosen, mut factor) = (Vec::new(), Vec::<Vec<f64>>::new());
        while let Some((pivot, &largest)) =
            left.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))
            && (largest > floor || (chosen.is_empty() && largest > 0.0))
        {
            if chosen.len() == most {
                return None;
            }
            let mut column = vec![0.0; left.len()];
            covariances(prior, component, (region, &centres), point(pivot), &mut column);
            for earlier in &factor {
                let weight = earlier[pivot];
                column.iter_mut().zip(earlier).for_each(|(entry, known)| *entry -= weight * known);
            }
            for (entry, left) in column.iter_mut().zip(&mut left) {
                *entry /= largest.sqrt();
                *left -= *entry * *entry;
            }
            left[pivot] = 0.0;
            chosen.push(pivot);
            factor.push(column);
        }
        let (count, pivots) = (chosen.len(), chosen.iter().flat_map(|&pivot| point(pivot)));
        let pivots: Vec<f64> = pivots.copied().collect();
        let (centres, mut gram) = (kernel.centres(&pivots), Mat::zeros(count, count));
        let mut inverse_factor = Mat::zeros(count, count);
        for column in 0..count {
            let own = gram.col_as_slice_mut(column);
            covariances(prior, component, (&pivots, &centres), point(chosen[column]), own);
            let solved = inverse_factor.col_as_slice_mut(column);
            for row in column..count {
                let known: f64 = (column..row).map(|k| factor[k][chosen[row]] * solved[k]).sum();
                solved[row] = (f64::from(row == column) - known) / factor[row][chosen[row]];
            }
        }
        (count > 0).then_some(Self { component, pivots, centres, gram, inverse_factor })
    }

    fn len(&self) -> usize {
        self.gram.nrows()
    }

    /// The weights a, with a column for each point, and each point's ρ². The formula for ρ² holds for
    /// any weights, so errors in solving for them cost only tightness.
    fn interpolate(&self, prior: &Prior, points: &[f64]) -> (Mat<f64>, Vec<f64>) {
        let points = points.chunks_exact(prior.states());
        let mut cross = Mat::zeros(self.len(), points.len());
        for (index, x) in points.clone().enumerate() {
            let own = cross.col_as_slice_mut(index);
            covariances(prior, self.component, (&self.pivots, &self.centres), x, own);
        }
        let whitened = product(self.inverse_factor.as_ref(), cross.as_ref());
        let weights = product(self.inverse_factor.transpose(), whitened.as_ref());
        let (explained, trace) = (product(self.gram.as_ref(), weights.as_ref()), self.trace());
        let remainder = |(index, x): (usize, &[f64])| {
            let (a, own) = (weights.col_as_slice(index), variance(prior, self.component, x));
            let computed = own - 2.0 * dot(a, cross.col_as_slice(index))
                + dot(a, explained.col_as_slice(index));
            computed.abs() + ROUNDING * (trace + own) * (1.0 + dot(a, a))
        };
        let remainders = points.enumerate().map(remainder).collect();
        (weights, remainders)
    }

    fn trace(&self) -> f64 {
        (0..self.len()).map(|pivot| self.gram[(pivot, pivot)]).sum()
    }
}

/// The shapes of a component's trends, each with its prior variance.
fn trends(prior: &Prior, component: usize) -> impl Iterator<Item = (Shape, f64)> {
    let own = prior.trends().iter().filter(move |trend| trend.component == component);
    own.map(|trend| (trend.shape, trend.sd * trend.sd))
}

fn variance(prior: &Prior, component: usize, x: &[f64]) -> f64 {
    let from_trends =
        trends(prior, component).map(|(shape, variance)| variance * shape.value(x).powi(2));
    prior.kernel().components()[component].variance() + from_trends.sum::<f64>()
}

/// Writes the prior covariance of `x` with each of the `others`, given row by row and as centres.
fn covariances(
    prior: &Prior,
    component: usize,
    others: (&[f64], &Centres),
    x: &[f64],
    out: &mut [f64],
) {
    prior.kernel().components()[component].row(others.1, x, out);
    for (shape, variance) in trends(prior, component) {
        let (weight, others) = (variance * shape.value(x), others.0.chunks_exact(x.len()));
        out.iter_mut().zip(others).for_each(|(sum, other)| *sum += weight * shape.value(other));
    }
}

fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    matmul(product.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    product
}
