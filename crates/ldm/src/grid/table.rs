//! An energy that is given cell by cell.

use numerics::{Interval, check};

use super::axis::{Axis, Kind, Span};
use super::{Grid, combinations, coordinates};
use crate::boxes::{half_diagonal, raised};
use crate::density::EnergyBound;
use crate::error::{Error, check_not_nan};

/// An energy with one value for each cell of a [`Grid`], states and actions together.
///
/// The values are row-major: the states' axes and then the actions', of which the last varies
/// fastest. The energy is ∞ off the grid.
#[derive(Clone, Debug)]
pub struct EnergyTable {
    axes: Vec<Axis>,
    bounds: Vec<f64>,
}

impl Grid {
    /// For each axis, the states' first, the centres of its cells.
    pub fn centres(&self) -> Vec<Vec<f64>> {
        let centres =
            |axis: &Axis| (0..axis.count as u32).map(|start| side(axis, start).mid()).collect();
        self.states.iter().chain(&self.actions).map(centres).collect()
    }
}

fn side(axis: &Axis, start: u32) -> Interval {
    axis.side(Span { start, len: 1 })
}

impl EnergyTable {
    /// Each of the `bounds` must be at least the energy anywhere in its cell, edges included.
    pub fn from_bounds(grid: &Grid, bounds: Vec<f64>) -> Result<Self, Error> {
        let axes = [&grid.states[..], &grid.actions].concat();
        check::count("energies, one for each cell", combinations(&axes) as usize, bounds.len())?;
        check_not_nan("the energies", &bounds, 1)?;
        Ok(Self { axes, bounds })
    }

    /// From the `energies` at the cells' [centres](Grid::centres), given that
    /// |E(z) − E(z′)| ≤ L ‖z − z′‖ on the whole grid. Each axis may have its own constant Lᵢ instead,
    /// for |E(z) − E(z′)| ≤ Σ Lᵢ |zᵢ − z′ᵢ|.
    pub fn from_centres(grid: &Grid, energies: Vec<f64>, lipschitz: &[f64]) -> Result<Self, Error> {
        let mut table = Self::from_bounds(grid, energies)?;
        for &constant in lipschitz {
            let usable = constant >= 0.0 && constant.is_finite();
            check::require(
                usable,
                "the energy's Lipschitz constant",
                constant,
                "finite and at least 0",
            )?;
        }
        // The cells at the ends are cut to the axis, and so are narrower by a rounding margin.
        let widest = |axis: &Axis| {
            let sides = (0..axis.count as u32).map(|start| side(axis, start));
            sides.max_by(|a, b| half_diagonal([a]).total_cmp(&half_diagonal([b])))
        };
        let cell: Vec<_> = table.axes.iter().filter_map(widest).collect();
        let rise = if let [constant] = lipschitz {
            constant * half_diagonal(&cell)
        } else {
            check::count("Lipschitz constants, or give one", cell.len(), lipschitz.len())?;
            cell.iter()
                .zip(lipschitz)
                .map(|(side, constant)| constant * half_diagonal([side]))
                .sum()
        };
        table.bounds.iter_mut().for_each(|energy| *energy = raised(*energy + raised(rise)));
        Ok(table)
    }
}

/// The cells that hold a `side`, if the axis does.
fn cells(axis: &Axis, of: Interval) -> Option<Span> {
    let start = axis.nearest_cell(of.mid());
    let own = side(axis, start);
    // A cell's side has a margin for rounding, for which its neighbours needn't answer.
    if own.lo() <= of.lo() && of.hi() <= own.hi() {
        return Some(Span { start, len: 1 });
    }
    let (span, inside) = axis.span(of);
    (inside && axis.kind != Kind::Levels).then_some(span)
}

impl EnergyBound for EnergyTable {
    fn upper_bound(&self, pairs: &[Interval]) -> f64 {
        if pairs.len() != self.axes.len() {
            return f64::NAN;
        }
        let spans = self.axes.iter().zip(pairs).map(|(axis, &side)| cells(axis, side));
        let Some(spans) = spans.collect::<Option<Vec<_>>>() else { return f64::INFINITY };
        let block: Vec<_> =
            spans.iter().map(|span| Axis::cells(0.0, 1.0, span.len as usize)).collect();
        let bound = |index| {
            let places = coordinates(&block, index).zip(&spans).zip(&self.axes);
            self.bounds[places.fold(0, |flat, ((offset, span), axis)| {
                flat * axis.count + axis.fold(i64::from(span.start + offset)) as usize
            })]
        };
        (0..combinations(&block) as usize).map(bound).fold(f64::NEG_INFINITY, f64::max)
    }

    fn sides(&self) -> Option<usize> {
        Some(self.axes.len())
    }
}
