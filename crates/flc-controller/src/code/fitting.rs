//! Choosing the few products that follow a function. This proves nothing.
//!
//! Products are added one at a time, each the one that takes most from the squared error. Source:
//! Chen, Billings and Luo, "Orthogonal least squares methods and their application to non-linear
//! system identification" (1989).

use std::collections::HashSet;

use formulas::Precision;
use numerics::dot;

use super::series::{Axis, Product, Series};

/// The functions of each state.
const FUNCTIONS: usize = 64;
/// The most products in a series, and the most that are weighed up at a time.
const MOST_PRODUCTS: usize = 128;
const MOST_CANDIDATES: usize = 400;
/// A product is dropped once those chosen leave this share of its square, since its coefficient would cancel theirs.
const DEPENDENT: f64 = 1e-7;
/// Each degree costs a product this share of its merit, so that the smoother of two wins.
const ROUGHNESS: f64 = 0.05;

/// Weighted points, with the axes' functions at each.
pub(super) struct Sites<'a> {
    axes: &'a [Axis],
    weights: &'a [f64],
    /// For each state and function, its value at each point.
    functions: Vec<Vec<Vec<f64>>>,
}

/// A product's weighted values, less their projections on the products chosen so far.
struct Candidate {
    factors: Vec<usize>,
    left: Vec<f64>,
    projections: Vec<f64>,
    whole_square: f64,
    merit: f64,
}

impl Candidate {
    /// `chosen` must have been normalised.
    fn project_out(&mut self, chosen: &Self) {
        let projection = dot(&self.left, &chosen.left);
        self.left.iter_mut().zip(&chosen.left).for_each(|(own, unit)| *own -= projection * unit);
        self.projections.push(projection);
    }

    fn weigh(&mut self, residual: &[f64]) {
        let (square, degree) = (dot(&self.left, &self.left), self.factors.iter().sum::<usize>());
        self.merit = if square > DEPENDENT * self.whole_square {
            dot(&self.left, residual).powi(2) / square / (1.0 + ROUGHNESS * degree as f64)
        } else {
            -1.0
        };
    }
}

impl<'a> Sites<'a> {
    /// `points` run row by row.
    pub(super) fn new(axes: &'a [Axis], points: &[f64], weights: &'a [f64]) -> Self {
        let of_axis = |(state, axis): (usize, &Axis)| {
            let (mut columns, mut values) = (vec![Vec::new(); FUNCTIONS], [0.0; FUNCTIONS]);
            for point in points.chunks_exact(axes.len()) {
                axis.values(point[state], &mut values);
                columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
            }
            columns
        };
        Self { axes, weights, functions: axes.iter().enumerate().map(of_axis).collect() }
    }

    /// A series whose weighted error at every point is within `goal`, or the best that can be afforded.
    /// Returns its error at each point too.
    pub(super) fn fit(
        &self,
        values: &[f64],
        goal: f64,
        precision: Precision,
    ) -> (Series, Vec<f64>) {
        let mut residual: Vec<f64> = values.iter().zip(self.weights).map(|(v, w)| v * w).collect();
        let states = self.axes.len();
        let alone = |state, k| (0..states).map(|i| if i == state { k } else { 0 }).collect();
        let mut offered: Vec<Vec<usize>> =
            (0..FUNCTIONS).flat_map(|k| (0..states).map(move |state| alone(state, k))).collect();
        let (mut seen, mut candidates) = (HashSet::new(), Vec::new());
        let (mut chosen, mut shares) = (Vec::<Candidate>::new(), Vec::new());
        while chosen.len() < MOST_PRODUCTS && residual.iter().any(|miss| miss.abs() > goal) {
            for factors in offered.drain(..).filter(|factors| seen.insert(factors.clone())) {
                let mut candidate = self.candidate(factors);
                chosen.iter().for_each(|earlier| candidate.project_out(earlier));
                candidates.push(candidate);
            }
            candidates.iter_mut().for_each(|candidate| candidate.weigh(&residual));
            candidates.retain(|candidate| candidate.merit >= 0.0);
            candidates.sort_by(|a, b| b.merit.total_cmp(&a.merit));
            candidates.truncate(MOST_CANDIDATES);
            // The constant goes first, since all the others grow from it.
            let is_constant = |candidate: &Candidate| candidate.factors.iter().all(|&k| k == 0);
            let Some(best) =
                candidates.iter().position(is_constant).or((!candidates.is_empty()).then_some(0))
            else {
                break;
            };
            let mut best = candidates.remove(best);
            let length = dot(&best.left, &best.left).sqrt();
            best.left.iter_mut().for_each(|value| *value /= length);
            best.projections.push(length);
            let share = dot(&best.left, &residual);
            residual.iter_mut().zip(&best.left).for_each(|(miss, unit)| *miss -= share * unit);
            candidates.iter_mut().for_each(|candidate| candidate.project_out(&best));
            offered = self.neighbours(&best.factors);
            chosen.push(best);
            shares.push(share);
        }

        let mut products = Vec::new();
        for (index, candidate) in chosen.into_iter().enumerate().rev() {
            let coefficient = shares[index] / candidate.projections[index];
            shares.iter_mut().zip(&candidate.projections).for_each(|(s, p)| *s -= coefficient * p);
            // The smallest tend to come first, which is the order in which they add up best.
            products.push(Product {
                coefficient: precision.round(coefficient),
                factors: candidate.factors,
            });
        }
        (Series { products }, residual)
    }

    fn candidate(&self, factors: Vec<usize>) -> Candidate {
        let mut left = self.weights.to_vec();
        for (functions, &k) in self.functions.iter().zip(&factors) {
            left.iter_mut().zip(&functions[k]).for_each(|(value, factor)| *value *= factor);
        }
        let whole_square = dot(&left, &left);
        Candidate { factors, left, projections: Vec::new(), whole_square, merit: 0.0 }
    }

    /// The products that differ in one state by up to two degrees or harmonics. An odd or an even
    /// function needs only every other one.
    fn neighbours(&self, factors: &[usize]) -> Vec<Vec<usize>> {
        let mut found = Vec::new();
        for (state, axis) in self.axes.iter().enumerate() {
            let (own, reach) = (factors[state], if let Axis::Turn { .. } = axis { 4 } else { 2 });
            for k in own.saturating_sub(reach)..FUNCTIONS.min(own + reach + 1) {
                found.push([&factors[..state], &[k], &factors[state + 1..]].concat());
            }
        }
        found
    }
}
