//! The solution that holds for the continuous system.
//!
//! A cell and an action take the worst energy anywhere in them, and the worst value of every cell
//! that their image touches. That holds for any partition, so the choice of cells to split affects
//! only how much is admitted, and can be a guess.

use std::ops::ControlFlow;

use numerics::{Interval, check};
use rayon::prelude::*;

use super::Grid;
use super::axis::Span;
use super::partition::Partition;
use super::solution::{GridLdm, Method, Table};
use crate::boxes::centre;
use crate::density::EnergyBound;
use crate::dynamics::Dynamics;
use crate::error::Error;
use crate::graph::{Transitions, onward_value, state_values};
use crate::threshold::Threshold;

/// The pairs that are bounded between two reports of progress: a fraction of a second's work.
const PAIRS_PER_REPORT: usize = 1 << 18;
/// But never fewer cells than this, so that every thread has some.
const FEWEST_CELLS_PER_REPORT: usize = 256;

/// Where, and how far, to split cells.
///
/// Whole cells act as a disturbance of about a cell per step, which costs area. Splitting the
/// cells between the admitted set and an estimate of the true one wins it back. The solution is
/// sound at every threshold, and tightest at this one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refinement {
    /// The threshold that will be used.
    pub threshold: Threshold,
    /// How often a cell may be halved. Zero keeps the grid as it is.
    pub depth: u32,
}

/// How far a sound solve has come. It solves the grid as given, and again after each round of splitting.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// It is bounding the energy and the dynamics over the round's new cells.
    Bounding {
        /// The share of those cells that is done.
        share: f64,
    },
    /// It has solved a round.
    Solved {
        /// The rounds of splitting so far.
        depth: u32,
        /// The number of state cells.
        cells: usize,
        /// The volume of the states admitted at the refinement's threshold.
        admitted_volume: f64,
    },
}

/// The caller's callback, with a request to stop as an error.
type Report<'a> = &'a mut dyn FnMut(Progress) -> Result<(), Error>;

impl GridLdm {
    /// Solves for a G whose sublevel sets are all invariant for the continuous system.
    ///
    /// If G(s, a) ≤ c, then E(s, a) ≤ c, and every successor s′ has an a′ with G(s′, a′) ≤ c. This
    /// assumes only that `energy` and `dynamics` bound what they claim to. It speaks of the
    /// sampling instants, not of the time between them.
    ///
    /// If `progress` gives `Break`, the solve stops with [`Error::Interrupted`].
    pub fn sound(
        grid: &Grid,
        energy: &impl EnergyBound,
        dynamics: &impl Dynamics,
        refinement: Refinement,
        mut progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Self, Error> {
        let mut report = |state| progress(state).continue_value().ok_or(Error::Interrupted);
        Self::solve_soundly(grid, energy, dynamics, refinement, &mut report)
    }

    /// Not generic, so that callers don't each compile the solver again.
    fn solve_soundly(
        grid: &Grid,
        energy: &dyn EnergyBound,
        dynamics: &dyn Dynamics,
        refinement: Refinement,
        report: Report,
    ) -> Result<Self, Error> {
        energy.sides().map_or(Ok(()), |sides| grid.require_pair_length(sides))?;
        if let Some((states, actions)) = dynamics.shape() {
            check::count("states in the dynamics", grid.states.len(), states)?;
            check::count("actions in the dynamics", grid.actions.len(), actions)?;
        }
        let threshold = refinement.threshold.energy();
        let bounder = Bounder { energy, dynamics, grid, actions: grid.action_boxes(), threshold };
        let partition = Partition::new(&grid.states, refinement.depth)?;
        let all: Vec<usize> = (0..partition.cells()).collect();
        let cells = bounder.bound_cells(&partition, &all, report)?;
        let mut system = WorstCase { partition, cells };
        let mut depth = 0;
        let values = loop {
            let values = state_values(&system, 1.0);
            let admitted: Vec<_> = values.iter().map(|&value| value <= threshold).collect();
            let inside = (0..admitted.len()).filter(|&cell| admitted[cell]);
            let admitted_volume = inside.fold(0.0, |sum, cell| sum + system.partition.volume(cell));
            report(Progress::Solved { depth, cells: admitted.len(), admitted_volume })?;
            if depth == refinement.depth || !system.refine(&admitted, &bounder, report)? {
                break values;
            }
            depth += 1;
        };
        let table = Table::new(values.len(), system.actions(), |cell, action| {
            (system.energy(cell, action), onward_value(&system, cell, action, &values))
        });
        Ok(Self::new(Method::Sound, grid, system.partition, table))
    }
}

/// What is known of one cell under each action.
struct CellBounds {
    energies: Vec<f64>,
    /// A span of the lattice per action and axis.
    images: Vec<Span>,
    outlooks: Vec<Outlook>,
}

#[derive(Clone, Copy)]
struct Outlook {
    /// The whole image is on the grid.
    stays: bool,
    /// The cell's centre is dense enough, and the image's centre is on the grid.
    hopeful: bool,
}

struct Bounder<'a> {
    energy: &'a dyn EnergyBound,
    dynamics: &'a dyn Dynamics,
    grid: &'a Grid,
    actions: Vec<Interval>,
    threshold: f64,
}

impl Bounder<'_> {
    fn bound_cells(
        &self,
        partition: &Partition,
        cells: &[usize],
        report: Report,
    ) -> Result<Vec<CellBounds>, Error> {
        let batch = (PAIRS_PER_REPORT / self.grid.action_count()).max(FEWEST_CELLS_PER_REPORT);
        let mut all = Vec::with_capacity(cells.len());
        for batch in cells.chunks(batch) {
            report(Progress::Bounding { share: all.len() as f64 / cells.len() as f64 })?;
            // Collected in order, so that the fault reported doesn't depend on the threads.
            let bounds: Vec<_> =
                batch.par_iter().map(|&cell| self.bound_cell(partition, cell)).collect();
            for bounds in bounds {
                all.push(bounds?);
            }
        }
        Ok(all)
    }

    fn bound_cell(&self, partition: &Partition, cell: usize) -> Result<CellBounds, Error> {
        let (sides, count) = (partition.sides(cell), self.grid.action_count());
        let mut energies = vec![f64::NAN; count];
        self.energy.upper_bounds(&sides, &self.actions, &mut energies);
        if let Some(action) = energies.iter().position(|energy| energy.is_nan()) {
            let width = self.grid.actions.len();
            let action = centre(&self.actions[action * width..][..width]);
            return Err(Error::UndefinedEnergy { state: centre(&sides), action });
        }
        let mut at_centre = energies.clone();
        if partition.can_split(cell) {
            let point: Vec<_> = sides.iter().map(|side| Interval::point(side.mid())).collect();
            self.energy.upper_bounds(&point, &self.actions, &mut at_centre);
        }

        let mut next = vec![Interval::ENTIRE; count * sides.len()];
        self.dynamics.images(&sides, &self.actions, &mut next);
        let mut images = Vec::with_capacity(next.len());
        let outlook = |(image, energy): (&[Interval], f64)| {
            let (mut stays, mut centre_stays) = (true, true);
            for (axis, &side) in partition.lattice.iter().zip(image) {
                let (span, inside) = axis.span(side);
                images.push(span);
                stays &= inside;
                centre_stays &= axis.contains(side.mid());
            }
            Outlook { stays, hopeful: centre_stays && energy <= self.threshold }
        };
        let outlooks = next.chunks_exact(sides.len()).zip(at_centre).map(outlook).collect();
        Ok(CellBounds { energies, images, outlooks })
    }
}

/// The finite system whose every run covers the runs of the continuous one.
struct WorstCase {
    partition: Partition,
    cells: Vec<CellBounds>,
}

impl WorstCase {
    #[inline]
    fn image(&self, cell: usize, action: usize) -> &[Span] {
        let axes = self.partition.lattice.len();
        &self.cells[cell].images[action * axes..][..axes]
    }

    /// Splits the cells that may yet be admitted, and says whether there were any.
    fn refine(
        &mut self,
        admitted: &[bool],
        bounder: &Bounder,
        report: Report,
    ) -> Result<bool, Error> {
        let mut fresh = self.doubtful_cells(admitted);
        let before = self.cells.len();
        bounder
            .grid
            .require_room(before as f64 + fresh.len() as f64 * self.partition.growth() as f64)?;
        fresh.iter().for_each(|&cell| self.partition.split(cell));
        fresh.extend(before..self.partition.cells());
        let bounds = bounder.bound_cells(&self.partition, &fresh, report)?;
        for (&cell, bounds) in fresh.iter().zip(bounds) {
            match self.cells.get_mut(cell) {
                Some(parent) => *parent = bounds,
                None => self.cells.push(bounds),
            }
        }
        Ok(!fresh.is_empty())
    }

    /// The cells that aren't admitted, but are in or beside the set that [`Centres`] can keep.
    fn doubtful_cells(&self, admitted: &[bool]) -> Vec<usize> {
        let centres = Centres(self);
        let mut hopeful: Vec<_> = state_values(&centres, 1.0).iter().map(|&v| v == 0.0).collect();
        if !hopeful.contains(&true) {
            // The cells are too coarse even for the guess.
            for (cell, hopeful) in hopeful.iter_mut().enumerate() {
                *hopeful = (0..self.actions()).any(|action| centres.energy(cell, action) == 0.0);
            }
        }
        let doubtful = |&cell: &usize| {
            let mut near = false;
            if !admitted[cell] && self.partition.can_split(cell) {
                self.partition.around(cell, |other| near |= hopeful[other] || admitted[other]);
            }
            near
        };
        (0..admitted.len()).into_par_iter().filter(doubtful).collect()
    }
}

impl Transitions for WorstCase {
    fn states(&self) -> usize {
        self.cells.len()
    }

    fn actions(&self) -> usize {
        self.cells[0].energies.len()
    }

    #[inline]
    fn energy(&self, cell: usize, action: usize) -> f64 {
        self.cells[cell].energies[action]
    }

    #[inline]
    fn successors(&self, cell: usize, action: usize, mut visit: impl FnMut(usize)) -> bool {
        let stays = self.cells[cell].outlooks[action].stays;
        if stays {
            self.partition.overlapping(self.image(cell, action), &mut visit);
        }
        stays
    }
}

/// The guess that guides refinement: each cell moves as its centre does, with energy 0 where that
/// is dense enough and ∞ elsewhere.
struct Centres<'a>(&'a WorstCase);

impl Transitions for Centres<'_> {
    fn states(&self) -> usize {
        self.0.states()
    }

    fn actions(&self) -> usize {
        self.0.actions()
    }

    #[inline]
    fn energy(&self, cell: usize, action: usize) -> f64 {
        if self.0.cells[cell].outlooks[action].hopeful { 0.0 } else { f64::INFINITY }
    }

    #[inline]
    fn successors(&self, cell: usize, action: usize, mut visit: impl FnMut(usize)) -> bool {
        let (partition, image) = (&self.0.partition, self.0.image(cell, action));
        // Alternate cells round the middle up and down, so that the guess has no drift.
        let middle = |span: Span| span.start + (span.len - (cell % 2) as u32) / 2;
        visit(partition.cell_at(|axis| partition.lattice[axis].fold(middle(image[axis]).into())));
        true
    }
}
