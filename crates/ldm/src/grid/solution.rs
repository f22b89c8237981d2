//! A solved LDM: its table, and what can be read from it.

use numerics::{Interval, check};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Grid;
use super::partition::Partition;
use crate::error::{Error, check_finite};
use crate::threshold::Threshold;

/// How a [`GridLdm`] was solved, and so what it promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// [`GridLdm::sound`]: every sublevel set is invariant for the continuous system.
    Sound,
    /// [`GridLdm::interpolated_estimate`]: no guarantee.
    InterpolatedEstimate,
    /// [`GridLdm::snapped_estimate`]: no guarantee.
    SnappedEstimate,
}

/// A Lyapunov density model G(s, a) of a continuous system, with one value per cell and action.
#[derive(Clone, Debug, PartialEq)]
pub struct GridLdm {
    pub(super) method: Method,
    pub(super) grid: Grid,
    pub(super) partition: Partition,
    pub(super) table: Table,
    action_boxes: Vec<Interval>,
    pub(super) lowest: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Table {
    /// G, with a row per cell and a column per action.
    pub(super) values: Vec<f64>,
    /// For each cell, the action whose successors have the lowest value.
    pub(super) fallbacks: Vec<u32>,
}

impl Table {
    /// `pair` gives the energy of a cell and action, and the value of its successors.
    pub(super) fn new(
        cells: usize,
        actions: usize,
        pair: impl Fn(usize, usize) -> (f64, f64) + Sync,
    ) -> Self {
        let mut values = vec![0.0; cells * actions];
        let fill_row = |(cell, row): (usize, &mut [f64])| {
            let (mut fallback, mut best) = (0, (f64::INFINITY, f64::INFINITY));
            for (action, value) in row.iter_mut().enumerate() {
                let (energy, onward) = pair(cell, action);
                *value = energy.max(onward);
                if (onward, energy) < best {
                    (fallback, best) = (action as u32, (onward, energy));
                }
            }
            fallback
        };
        let fallbacks = values.par_chunks_mut(actions).enumerate().map(fill_row).collect();
        Self { values, fallbacks }
    }
}

impl GridLdm {
    pub(super) fn new(method: Method, grid: &Grid, partition: Partition, table: Table) -> Self {
        // The memory limit belongs to the solve, not to its result.
        let grid = Grid { memory_limit: f64::INFINITY, ..grid.clone() };
        let (action_boxes, lowest) = (grid.action_boxes(), least(&table.values));
        Self { method, grid, partition, table, action_boxes, lowest }
    }

    /// How it was solved.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The grid that it was solved on, before refinement.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The number of state cells, after refinement.
    pub fn cells(&self) -> usize {
        self.partition.cells()
    }

    /// G(s, a): the highest energy that the best future actions meet. It is ∞ outside the grid, and between the levels of an [`Axis::levels`](crate::Axis::levels).
    pub fn value(&self, state: &[f64], action: &[f64]) -> Result<f64, Error> {
        self.check_action(action)?;
        let Some(cell) = self.cell(state)? else { return Ok(f64::INFINITY) };
        let holding = self.choices(cell).filter(|(_, sides)| self.distance(action, sides) == 0.0);
        Ok(holding.map(|(value, _)| value).fold(f64::INFINITY, f64::min))
    }

    /// min<sub>a</sub> G(s, a): the lowest threshold that admits the state. It is ∞ outside the grid.
    pub fn state_value(&self, state: &[f64]) -> Result<f64, Error> {
        Ok(self.cell(state)?.map_or(f64::INFINITY, |cell| least(self.row(cell))))
    }

    /// The volume of the states that have an admitted action.
    pub fn admitted_volume(&self, threshold: Threshold) -> f64 {
        let admitted =
            (0..self.cells()).filter(|&cell| least(self.row(cell)) <= threshold.energy());
        admitted.fold(0.0, |volume, cell| volume + self.partition.volume(cell))
    }

    /// The state's cell, if it is on the grid.
    pub(super) fn cell(&self, state: &[f64]) -> Result<Option<usize>, Error> {
        check::count("states", self.grid.states.len(), state.len())?;
        check_finite("the state", state, state.len())?;
        Ok(self.partition.contains(state).then(|| self.partition.nearest_cell(state)))
    }

    pub(super) fn check_action(&self, action: &[f64]) -> Result<(), Error> {
        check::count("actions", self.grid.actions.len(), action.len())?;
        check_finite("the action", action, action.len()).map(drop)
    }

    fn row(&self, cell: usize) -> &[f64] {
        let actions = self.action_boxes.len() / self.grid.actions.len();
        &self.table.values[cell * actions..][..actions]
    }

    pub(super) fn action_box(&self, action: usize) -> &[Interval] {
        &self.action_boxes[action * self.grid.actions.len()..][..self.grid.actions.len()]
    }

    /// Each action's value in a cell, and its box.
    pub(super) fn choices(&self, cell: usize) -> impl Iterator<Item = (f64, &[Interval])> {
        let values = self.row(cell).iter().copied();
        values.zip(self.action_boxes.chunks_exact(self.grid.actions.len()))
    }

    /// The Euclidean distance from an action to a box. Squares could underflow to zero, and so
    /// pass an action that is just outside.
    #[inline]
    pub(super) fn distance(&self, action: &[f64], sides: &[Interval]) -> f64 {
        let axes = self.grid.actions.iter().zip(action.iter().zip(sides));
        axes.map(|(axis, (&value, &side))| axis.project(value, side).1)
            .reduce(f64::hypot)
            .unwrap_or(0.0)
    }
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}
