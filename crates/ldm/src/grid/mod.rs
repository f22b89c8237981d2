//! LDMs of continuous systems, on grids.

mod axis;
mod estimate;
mod file;
mod filter;
mod partition;
mod solution;
mod sound;
mod table;

use numerics::{ArgumentError, Interval, check};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub use axis::Axis;
pub use filter::SafetyFilter;
pub use solution::{GridLdm, Method};
pub use sound::{Progress, Refinement};
pub use table::EnergyTable;

use crate::error::Error;
use axis::{Kind, Span};

/// The states and actions over which an LDM is solved. Leaving it counts as leaving the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    states: Vec<Axis>,
    actions: Vec<Axis>,
    memory_limit: f64,
}

impl Grid {
    /// Refuses a grid whose solution would take more than three quarters of the machine's memory.
    pub fn new(states: &[Axis], actions: &[Axis]) -> Result<Self, Error> {
        let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(memory).map_err(|_| Error::UnknownMemory)?;
        let total =
            system.cgroup_limits().map_or(system.total_memory(), |group| group.total_memory);
        Self::with_memory_limit(states, actions, total / 4 * 3)
    }

    /// Refuses a grid, and later any refinement of it, that would take more than about `bytes`.
    pub fn with_memory_limit(states: &[Axis], actions: &[Axis], bytes: u64) -> Result<Self, Error> {
        for axes in [states, actions] {
            let usable = (1..=30).contains(&axes.len());
            check::require(
                usable,
                "the number of state or action axes",
                axes.len() as f64,
                "from 1 to 30",
            )?;
            axes.iter().try_for_each(Axis::check)?;
        }
        let levels = states.iter().filter(|axis| axis.kind == Kind::Levels).count();
        check::count("state axes of single levels", 0, levels)?;
        let grid =
            Self { states: states.to_vec(), actions: actions.to_vec(), memory_limit: bytes as f64 };
        grid.require_room(combinations(states))?;
        Ok(grid)
    }

    /// The numbers of states and of actions.
    pub fn shape(&self) -> (usize, usize) {
        (self.states.len(), self.actions.len())
    }

    /// The ends of each axis, the states' first.
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        self.states.iter().chain(&self.actions).map(Axis::range).collect()
    }

    /// Refuses to solve over this many state cells.
    fn require_room(&self, cells: f64) -> Result<(), Error> {
        let (axes, actions) = (self.states.len() as f64, combinations(&self.actions));
        let pairs = cells * actions;
        // A pair has an energy, a flag, a rank, a value, a span per axis and its share of the
        // watch lists. A cell has its place in the tree and in the solver.
        let bytes = pairs * (30.0 + 8.0 * axes)
            + cells * (200.0 + 8.0 * axes + 16.0 * axes.exp2())
            + actions * 16.0 * (self.actions.len() as f64 + 2.0 * axes);
        if bytes > self.memory_limit {
            return Err(Error::TooLarge { pairs, bytes, limit: self.memory_limit });
        }
        let most = cells.max(actions);
        let usable = most <= axis::MOST_CELLS as f64;
        Ok(check::require(usable, "the number of cells or actions", most, "at most 2^30")?)
    }

    fn action_count(&self) -> usize {
        combinations(&self.actions) as usize
    }

    /// Every action's box, row-major.
    fn action_boxes(&self) -> Vec<Interval> {
        let sides = |action| {
            let cells = coordinates(&self.actions, action).zip(&self.actions);
            cells.map(|(start, axis)| axis.side(Span { start, len: 1 }))
        };
        (0..self.action_count()).flat_map(sides).collect()
    }

    fn require_pair_length(&self, length: usize) -> Result<(), ArgumentError> {
        check::count(
            "columns in the energy's pairs",
            self.states.len() + self.actions.len(),
            length,
        )
    }
}

/// As a float, which can't overflow.
fn combinations(axes: &[Axis]) -> f64 {
    axes.iter().map(|axis| axis.count as f64).product()
}

/// The cell on each axis of the `index`-th combination. The last axis varies fastest.
fn coordinates(axes: &[Axis], index: usize) -> impl Iterator<Item = u32> {
    axes.iter().scan(combinations(axes) as usize, move |stride, axis| {
        *stride /= axis.count;
        Some((index / *stride % axis.count) as u32)
    })
}
