//! The k-nearest-neighbour density.

use std::f64::consts::TAU;

use fill_distance::{KdTree, Metric};
use numerics::{Interval, check};

use super::{Density, EnergyBound};
use crate::boxes::{ROUNDING, centre, radius, raised};
use crate::error::Error;

/// A density that is high where the log's rows lie close together. It needs no fit.
///
/// P(z) = k / (n V(φ)), where V(φ) is the volume of the smallest ball around z that holds k of the
/// n rows.
#[derive(Clone, Debug)]
pub struct NearestNeighbours {
    tree: KdTree,
    k: usize,
    /// The energy where φ = 1.
    unit_energy: f64,
}

impl NearestNeighbours {
    /// Takes row-major `pairs`. The `metric` sets the scale of each column, and any periods.
    pub fn new(pairs: &[f64], metric: Metric, k: usize) -> Result<Self, Error> {
        let dimension = metric.dimension();
        // A unit ball's volume is 2π/d times that of the ball two dimensions down.
        let log_ball = (1..=dimension).rev().step_by(2).map(|d| match d {
            1 => 2f64.ln(),
            _ => (TAU / d as f64).ln(),
        });
        let log_volume: f64 = log_ball.chain(metric.scales().map(f64::ln)).sum();
        let tree = KdTree::new(pairs, metric)?;
        check::require(
            (1..=tree.len()).contains(&k),
            "k",
            k as f64,
            "between 1 and the number of rows",
        )?;
        Ok(Self { unit_energy: (tree.len() as f64 / k as f64).ln() + log_volume, tree, k })
    }

    fn fill_distance(&self, pair: &[f64]) -> f64 {
        self.tree.searcher().fill_distance(pair, self.k).unwrap_or(f64::NAN)
    }

    fn energy_at(&self, fill_distance: f64) -> f64 {
        self.unit_energy + self.dimension() as f64 * fill_distance.ln()
    }
}

impl Density for NearestNeighbours {
    fn dimension(&self) -> usize {
        self.tree.metric().dimension()
    }

    fn energy(&self, pair: &[f64]) -> f64 {
        self.energy_at(self.fill_distance(pair))
    }

    fn energies(&self, pairs: &[f64]) -> Result<Vec<f64>, Error> {
        let distances = self.tree.fill_distances(pairs, self.k)?;
        Ok(distances.into_iter().map(|distance| self.energy_at(distance)).collect())
    }
}

impl EnergyBound for NearestNeighbours {
    /// φ grows no faster than the distance from the box's centre.
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        let scaled = pairs.iter().zip(self.tree.metric().scales());
        let squares = scaled.map(|(&side, scale)| (radius(side) / scale).powi(2));
        let farthest = self.fill_distance(&centre(pairs)) + squares.sum::<f64>().sqrt();
        raised(self.energy_at(farthest * (1.0 + ROUNDING)))
    }

    fn sides(&self) -> Option<usize> {
        Some(self.dimension())
    }
}
