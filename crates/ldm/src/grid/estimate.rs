//! Solutions from the cells' centres alone. They are quick, need no bounds and promise nothing.

use rayon::prelude::*;

use super::Grid;
use super::axis::Axis;
use super::partition::Partition;
use super::solution::{GridLdm, Method, Table};
use crate::boxes::centre;
use crate::density::Density;
use crate::error::Error;
use crate::graph::{Graph, onward_value, state_values};

/// Iteration stops when no value rises by this many nats in a sweep.
const TOLERANCE: f64 = 1e-4;
/// What leaving the data costs above the highest finite energy, since ∞ can't be interpolated.
const PENALTY: f64 = 10.0;

impl GridLdm {
    /// An estimate that rounds each successor, from `step(state, action, next)`, to its cell.
    ///
    /// The solution exploits the rounding, so real rollouts escape from it.
    pub fn snapped_estimate(
        grid: &Grid,
        density: &impl Density,
        step: impl Fn(&[f64], &[f64], &mut [f64]) + Sync,
    ) -> Result<Self, Error> {
        let partition = Partition::new(&grid.states, 0)?;
        let (energies, next) = sample(grid, &partition, density, step)?;
        let snap =
            |next| if partition.contains(next) { partition.nearest_cell(next) as i32 } else { -1 };
        let successors: Vec<_> = next.par_chunks(grid.states.len()).map(snap).collect();
        drop(next);
        let actions = grid.action_count();
        let graph = Graph::new(actions, &energies, &successors)?;
        let values = state_values(&graph, 1.0);
        let table = Table::new(values.len(), actions, |cell, action| {
            (energies[cell * actions + action], onward_value(&graph, cell, action, &values))
        });
        Ok(Self::new(Method::SnappedEstimate, grid, partition, table))
    }

    /// An estimate that interpolates each successor's value between the cells' centres, by value
    /// iteration to 10⁻⁴ nats a sweep.
    ///
    /// Its sublevel sets are near the true ones, but rollouts can stray over their edge.
    pub fn interpolated_estimate(
        grid: &Grid,
        density: &impl Density,
        step: impl Fn(&[f64], &[f64], &mut [f64]) + Sync,
    ) -> Result<Self, Error> {
        let partition = Partition::new(&grid.states, 0)?;
        let (energies, next) = sample(grid, &partition, density, step)?;
        let (actions, axes) = (grid.action_count(), grid.states.len());
        let finite = || energies.iter().copied().filter(|energy| energy.is_finite());
        let floor = finite().reduce(f64::min).unwrap_or(0.0);
        let ceiling = finite().fold(floor, f64::max) + PENALTY;
        let onward = |pair: usize, values: &[f64]| {
            let next = &next[pair * axes..][..axes];
            if partition.contains(next) {
                interpolate(&grid.states, next, 0, values)
            } else {
                ceiling
            }
        };

        // Values only rise, so a pair's last value is a lower bound, and most pairs can be skipped.
        let mut known: Vec<_> =
            energies.iter().map(|energy| energy.clamp(floor, ceiling)).collect();
        let mut best_actions = vec![0; partition.cells()];
        let mut values = vec![floor; partition.cells()];
        loop {
            let rows = known.par_chunks_mut(actions).zip(&mut best_actions).enumerate();
            let risen: Vec<_> = rows
                .map(|(cell, (row, best))| {
                    raise_row(row, best, values[cell], |a| onward(cell * actions + a, &values))
                })
                .collect();
            let settled = risen.iter().zip(&values).all(|(new, old)| new - old < TOLERANCE);
            values = risen;
            if settled {
                break;
            }
        }
        let table = Table::new(values.len(), actions, |cell, action| {
            let onward = onward(cell * actions + action, &values);
            let leaves = onward >= ceiling - TOLERANCE;
            (energies[cell * actions + action], if leaves { f64::INFINITY } else { onward })
        });
        Ok(Self::new(Method::InterpolatedEstimate, grid, partition, table))
    }
}

/// The least value of a cell's pairs after one more sweep. It updates only pairs that could be it.
fn raise_row(
    row: &mut [f64],
    best: &mut usize,
    previous: f64,
    onward: impl Fn(usize) -> f64,
) -> f64 {
    row[*best] = row[*best].max(onward(*best));
    let mut least = row[*best];
    if least > previous {
        for (action, value) in row.iter_mut().enumerate() {
            if *value < least {
                *value = value.max(onward(action));
                if *value < least {
                    (*best, least) = (action, *value);
                }
            }
        }
    }
    least
}

/// Multilinear interpolation over `axes`, where `index` numbers the axes before them.
fn interpolate(axes: &[Axis], state: &[f64], index: usize, values: &[f64]) -> f64 {
    let Some((axis, rest)) = axes.split_first() else { return values[index] };
    let position = axis.position(state[0]) - 0.5;
    let below = position.floor();
    let at = |cell: f64| {
        interpolate(rest, &state[1..], index * axis.count + axis.fold(cell as i64) as usize, values)
    };
    let lower = at(below);
    lower + (position - below) * (at(below + 1.0) - lower)
}

/// The energy and the successor at the centre of each pair.
fn sample(
    grid: &Grid,
    partition: &Partition,
    density: &impl Density,
    step: impl Fn(&[f64], &[f64], &mut [f64]) + Sync,
) -> Result<(Vec<f64>, Vec<f64>), Error> {
    grid.require_pair_length(density.dimension())?;
    let (axes, count, width) = (grid.states.len(), grid.action_count(), grid.actions.len());
    let actions = centre(&grid.action_boxes());
    let mut energies = vec![0.0; partition.cells() * count];
    let mut next = vec![f64::NAN; energies.len() * axes];
    let rows = energies.par_chunks_mut(count).zip(next.par_chunks_mut(count * axes));
    rows.enumerate().for_each(|(cell, (energies, next))| {
        let mut pair = centre(&partition.sides(cell));
        let outputs = energies.iter_mut().zip(next.chunks_exact_mut(axes));
        for (action, (energy, next)) in actions.chunks_exact(width).zip(outputs) {
            pair.truncate(axes);
            pair.extend_from_slice(action);
            *energy = density.energy(&pair);
            step(&pair[..axes], action, next);
        }
    });
    match energies.iter().position(|energy| energy.is_nan()) {
        Some(pair) => Err(Error::UndefinedEnergy {
            state: centre(&partition.sides(pair / count)),
            action: actions[pair % count * width..][..width].to_vec(),
        }),
        None => Ok((energies, next)),
    }
}
