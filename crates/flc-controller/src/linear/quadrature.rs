//! Upper bounds on what a forcing within one hold can do.

use std::ops::Add;

use numerics::{absolute_dot, dot};

use super::system::System;
use crate::law::matrix::Matrix;

/// Bounds on the area of a response h: ∫|h|, and its parts above and below zero.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mass {
    pub(crate) total: f64,
    pub(crate) above: f64,
    pub(crate) below: f64,
}

impl Mass {
    /// An area that may lie on either side.
    pub(super) fn unsigned(area: f64) -> Self {
        Self { total: area, above: area, below: area }
    }
}

impl Add for Mass {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (above, below) = (self.above + other.above, self.below + other.below);
        Self { total: self.total + other.total, above, below }
    }
}

/// v(θ) = exp(Aθ) b for 0 ≤ θ ≤ a span: what a unit impulse in d has made of e, a time θ later.
pub(super) struct Kicks {
    /// v at evenly spaced θ, times the weights of the trapezoid rule.
    weighted: Vec<Vec<f64>>,
    /// For each state, a bound on the area between v and its chords.
    slack: Vec<f64>,
    /// For each state, a bound on ∫|v|.
    pub(super) areas: Vec<f64>,
    /// For each state, a bound on |v′|.
    pub(super) steepest: Vec<f64>,
}

impl Kicks {
    pub(super) fn new(system: &System, span: f64) -> Self {
        let order = system.outputs.order;
        let parts = (system.parts as f64 * span / system.clock.period - 1e-9).ceil().max(1.0);
        let (rates, part) = (system.rates.corner(order, order), span / parts);
        let step = rates.exponential(part, system.speed);
        let impulse: Vec<f64> = (1..=order).map(|state| f64::from(state == order)).collect();
        let nodes = std::iter::successors(Some(impulse), |v| Some(step.apply(v)));
        let nodes: Vec<Vec<f64>> = nodes.take(parts as usize + 1).collect();

        // Within a part, |exp(Aθ) v| ≤ exp(|A|·part) |v|.
        let growth = rates.map(f64::abs).exponential(part, system.speed);
        let sizes = |derivative: &Matrix, v: &[f64]| {
            growth.apply(&derivative.apply(v).into_iter().map(f64::abs).collect::<Vec<_>>())
        };
        let (mut slack, mut steepest) = (vec![0.0; order], vec![0.0; order]);
        for v in &nodes[..nodes.len() - 1] {
            let (slopes, curvatures) = (sizes(&rates, v), sizes(&(&rates * &rates), v));
            for state in 0..order {
                slack[state] += curvatures[state] * part.powi(3) / 12.0;
                steepest[state] = slopes[state].max(steepest[state]);
            }
        }
        let weigh = |(index, v): (usize, &Vec<f64>)| {
            let weight = if index == 0 || index == nodes.len() - 1 { 0.5 * part } else { part };
            v.iter().map(|value| weight * value).collect()
        };
        let weighted: Vec<Vec<f64>> = nodes.iter().enumerate().map(weigh).collect();
        let area =
            |state: usize| slack[state] + weighted.iter().map(|v| v[state].abs()).sum::<f64>();
        Self { areas: (0..order).map(area).collect(), weighted, slack, steepest }
    }

    /// Bounds on the integrals of `weights`·v.
    pub(super) fn mass(&self, weights: &[f64]) -> Mass {
        let (mut above, mut below) = (0.0, 0.0);
        for value in self.weighted.iter().map(|v| dot(weights, v)) {
            (above, below) = (above + value.max(0.0), below - value.min(0.0));
        }
        Mass { total: above + below, above, below }
            + Mass::unsigned(absolute_dot(weights, &self.slack))
    }
}
