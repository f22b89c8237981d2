//! Greedy choices that follow the posterior's covariances.
//!
//! To first order the tube's radius solves k r̄ = √β σ + w̄, where σ² is the variance of f + g·π on
//! the reference, plus r̄² times that of its slopes across the tube and of g under the feedback.
//! Those are the targets. Their covariances don't depend on what will be measured, so a row's
//! worth is known before it is recorded.

use gp_core::{Joint, Posterior};
use numerics::dot;

use super::pool::{PROBE, Pool};
use super::route::{Route, largest};
use crate::error::ControlError;
use crate::model::Model;
use crate::task::resolved::Task;

/// A typical band, in deviations.
const MULTIPLIER: f64 = 6.0;
/// The bound is a maximum over time, so stations are weighed by this power of their variance.
const FOCUS: i32 = 24;
/// Where no radius solves the equation, it is taken as this many times that with no slopes.
const WIDEST: f64 = 7.0;

/// One chain's covariances, given the candidates that were taken.
struct Belief<'a> {
    joint: Joint<'a>,
    noise: f64,
    /// The variance of each candidate's f + g·u.
    variances: Vec<f64>,
    /// The variance of each target, station after station.
    targets: Vec<f64>,
    /// The covariance of each candidate with each target, candidate after candidate.
    cross: Vec<f64>,
    /// A column of the Cholesky factor for each candidate taken.
    columns: Vec<Vec<f64>>,
}

fn with_one(input: &[f64]) -> Vec<f64> {
    [&[1.0], input].concat()
}

impl<'a> Belief<'a> {
    fn new(posterior: &'a Posterior, pool: &'a Pool) -> Result<Self, ControlError> {
        let predictions = posterior.predict(&pool.points)?;
        let variances: Vec<f64> = pool
            .candidates
            .iter()
            .map(|c| predictions.at(c.point).sd_at(&c.input).powi(2))
            .collect();
        let rounding = 1e-10 * variances.iter().copied().fold(1e-200, f64::max);
        Ok(Self {
            joint: posterior.joint(&pool.points)?,
            noise: posterior.prior().noise_sd().powi(2).max(rounding),
            variances,
            targets: Vec::new(),
            cross: Vec::new(),
            columns: Vec::new(),
        })
    }

    /// The covariance of Σ `weights`·h at `point` with every component at every point.
    fn row(&self, pool: &Pool, point: usize, weights: &[f64]) -> Result<Vec<f64>, ControlError> {
        let mut row = vec![0.0; pool.points.len() / pool.state(0).len() * weights.len()];
        self.joint.covariances(point, weights, &mut row)?;
        Ok(row)
    }

    /// Sets up each station's targets: the value, g under each chain's feedback, and each slope.
    fn aim(&mut self, task: &Task, route: &Route, pool: &Pool) -> Result<(), ControlError> {
        let (chains, states) = (task.tracking.gains.len(), route.scales.len());
        let (order, count) = (states / chains, route.stations.len() * (1 + chains + states));
        let at =
            |row: &[f64], point: usize, weights: &[f64]| dot(&row[point * (chains + 1)..], weights);
        self.cross = vec![0.0; pool.candidates.len() * count];
        for (index, station) in route.stations.iter().enumerate() {
            let (home, holding) = (index * (states + 1), with_one(&station.input));
            let value = self.row(pool, home, &holding)?;
            let mut targets = vec![(at(&value, home, &holding), value.clone())];
            for (chain, gains) in task.tracking.gains.iter().enumerate() {
                let feedback = gains.gain + 2.0 * gains.lambda * (order - 1) as f64;
                let inputs = station.inverse.iter().skip(chain).step_by(chains);
                let weights: Vec<f64> =
                    [0.0].into_iter().chain(inputs.map(|u| feedback * u)).collect();
                let row = self.row(pool, home, &weights)?;
                targets.push((at(&row, home, &weights), row));
            }
            for (state, scale) in route.scales.iter().enumerate() {
                let (probe, lambda) = (home + 1 + state, task.tracking.gains[state / order].lambda);
                let factor = width(lambda, order, state % order) / (PROBE * scale);
                let mut row = self.row(pool, probe, &holding)?;
                row.iter_mut().zip(&value).for_each(|(far, near)| *far = factor * (*far - near));
                targets
                    .push((factor * (at(&row, probe, &holding) - at(&row, home, &holding)), row));
            }
            for (variance, row) in targets {
                let column = self.cross.iter_mut().skip(self.targets.len()).step_by(count);
                column.zip(with_candidates(pool, &row)).for_each(|(entry, value)| *entry = value);
                self.targets.push(variance.max(0.0));
            }
        }
        Ok(())
    }

    /// Conditions on a noisy measurement of one candidate.
    fn take(&mut self, pool: &Pool, taken: usize) -> Result<(), ControlError> {
        let candidate = &pool.candidates[taken];
        let row = self.row(pool, candidate.point, &with_one(&candidate.input))?;
        let mut column: Vec<f64> = with_candidates(pool, &row).collect();
        for earlier in &self.columns {
            subtract(&mut column, earlier[taken], earlier);
        }
        let scale = (self.variances[taken] + self.noise).sqrt().recip();
        column.iter_mut().for_each(|entry| *entry *= scale);
        let count = self.targets.len();
        let learned: Vec<f64> =
            self.cross[taken * count..][..count].iter().map(|c| c * scale).collect();
        for (row, &entry) in self.cross.chunks_exact_mut(count.max(1)).zip(&column) {
            subtract(row, entry, &learned);
        }
        for (variances, parts) in [(&mut self.variances, &column), (&mut self.targets, &learned)] {
            variances.iter_mut().zip(parts).for_each(|(v, part)| *v = (*v - part * part).max(0.0));
        }
        self.columns.push(column);
        Ok(())
    }
}

/// Turns covariances with every component at every point into those with each candidate.
fn with_candidates(pool: &Pool, row: &[f64]) -> impl Iterator<Item = f64> {
    pool.candidates.iter().map(|candidate| {
        let here = &row[candidate.point * (candidate.input.len() + 1)..];
        here[0] + dot(&here[1..], &candidate.input)
    })
}

fn subtract(from: &mut [f64], factor: f64, values: &[f64]) {
    from.iter_mut().zip(values).for_each(|(sum, value)| *sum -= factor * value);
}

/// Σ wᵢ vᵢ², in lanes so that it vectorises.
fn weighted_squares(weights: &[f64], values: &[f64]) -> f64 {
    let ((weights, last_weights), (values, last)) =
        (weights.as_chunks::<8>(), values.as_chunks::<8>());
    let lanes = weights.iter().zip(values).fold([0.0; 8], |sums: [f64; 8], (w, v)| {
        std::array::from_fn(|lane| sums[lane] + w[lane] * v[lane] * v[lane])
    });
    lanes.into_iter().chain(last_weights.iter().zip(last).map(|(w, v)| w * v * v)).sum()
}

/// About how far derivative `k` of the error reaches per unit of r̄.
fn width(lambda: f64, order: usize, k: usize) -> f64 {
    2f64.powi(k as i32) / lambda.powi((order - 1 - k) as i32)
}

/// Takes the candidate that narrows the tube most or, with no route, that is most uncertain.
pub(super) struct Greedy<'a> {
    pool: &'a Pool<'a>,
    task: &'a Task,
    order: usize,
    beliefs: Vec<Belief<'a>>,
    used: Vec<bool>,
}

impl<'a> Greedy<'a> {
    pub(super) fn new(
        model: &Model,
        task: &'a Task,
        route: Option<&Route>,
        pool: &'a Pool<'a>,
    ) -> Result<Self, ControlError> {
        let mut beliefs = Vec::new();
        for posterior in pool.known {
            let mut belief = Belief::new(posterior, pool)?;
            route.map(|route| belief.aim(task, route, pool)).transpose()?;
            beliefs.push(belief);
        }
        let used = vec![false; pool.candidates.len()];
        Ok(Self { pool, task, order: model.order(), beliefs, used })
    }

    pub(super) fn next(&mut self) -> Result<Option<usize>, ControlError> {
        let weights = self.weights();
        let worth = |candidate: usize| {
            let chains = self.beliefs.iter().zip(&weights).map(|(belief, weights)| {
                let variance = belief.variances[candidate];
                if weights.is_empty() {
                    return (variance / belief.noise).ln_1p();
                }
                let covariances = &belief.cross[candidate * weights.len()..][..weights.len()];
                weighted_squares(weights, covariances) / (variance + belief.noise)
            });
            if self.used[candidate] { f64::NEG_INFINITY } else { chains.sum::<f64>().max(0.0) }
        };
        let Some(best) = largest((0..self.used.len()).map(worth)) else { return Ok(None) };
        self.beliefs.iter_mut().try_for_each(|belief| belief.take(self.pool, best))?;
        self.used[best] = !self.pool.repeatable;
        Ok(Some(best))
    }

    /// For each chain, what a unit of each target's variance costs. The widest stations weigh most.
    fn weights(&self) -> Vec<Vec<f64>> {
        let per_station = |radii: &[f64]| -> Vec<f64> {
            let slopes = radii.iter().flat_map(|radius| std::iter::repeat_n(radius, self.order));
            [&1.0].into_iter().chain(radii).chain(slopes).map(|size| size * size).collect()
        };
        let worst = |belief: &Belief, costs: &[f64]| {
            let stations = belief.targets.chunks_exact(costs.len());
            stations.map(|targets| dot(targets, costs)).fold(1e-200, f64::max)
        };
        let widen = |radii: &[f64]| -> Vec<f64> {
            let (costs, chains) = (per_station(radii), self.beliefs.iter().enumerate());
            let radius = |(chain, belief): (usize, &Belief)| {
                let disturbance = self.task.disturbance.get(chain).unwrap_or(&0.0);
                (MULTIPLIER * worst(belief, &costs).sqrt() + disturbance)
                    / self.task.tracking.gains[chain].gain
            };
            chains.map(radius).collect()
        };
        let least = widen(&vec![0.0; self.beliefs.len()]);
        let radii = (0..20).fold(least.clone(), |radii, _| {
            widen(&radii).iter().zip(&least).map(|(r, least)| r.min(WIDEST * least)).collect()
        });
        let costs = per_station(&radii);
        let of_chain = |(chain, belief): (usize, &Belief)| {
            let tolerance = self.task.tolerance.get(chain).map_or(1.0, |&limit| limit.max(1e-30));
            let reach = width(self.task.tracking.gains[chain].lambda, self.order, 0);
            let (urgency, worst) =
                ((reach * radii[chain] / tolerance).powi(2), worst(belief, &costs));
            let stations = belief.targets.chunks_exact(costs.len()).flat_map(|targets| {
                let weight = urgency * (dot(targets, &costs) / worst).powi(FOCUS) / worst;
                costs.iter().map(move |cost| weight * cost)
            });
            stations.collect()
        };
        self.beliefs.iter().enumerate().map(of_chain).collect()
    }
}
