//! The LDM of a finite system.

mod order;
mod peel;
mod queue;
mod transitions;

use numerics::check;
use rayon::prelude::*;

pub(crate) use peel::state_values;
pub(crate) use transitions::{Transitions, onward_value};

use crate::error::{Error, check_not_nan};

/// A finite system: an energy E and one or more successors for each state and action.
///
/// Tables are row-major, with a row per state and a column per action. The LDM operator (Kang et
/// al. 2022), with a discount γ and the worst of several successors s′, is
///
/// > T G(s, a) = max{E(s, a), γ max<sub>s′</sub> min<sub>a′</sub> G(s′, a′)}.
///
/// The maximal LDM is its least fixed point. The result is exact for the graph, and says nothing
/// about a continuous system that was rounded to it: for that, see
/// [`GridLdm::sound`](crate::GridLdm::sound).
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a, I> {
    actions: usize,
    branches: usize,
    energy: &'a [f64],
    successors: &'a [I],
    discount: f64,
}

/// Where value iteration stopped.
#[derive(Clone, Debug, PartialEq)]
pub struct Iterated {
    /// G for each pair. It is below the maximal LDM unless `converged`.
    pub values: Vec<f64>,
    /// How often the operator was applied.
    pub sweeps: usize,
    /// Whether `values` is a fixed point.
    pub converged: bool,
}

impl<'a, I: Copy + Into<i64> + Sync> Graph<'a, I> {
    /// One successor per pair. A successor of −1 leaves the graph, and its value is ∞.
    pub fn new(actions: usize, energy: &'a [f64], successors: &'a [I]) -> Result<Self, Error> {
        Self::branching(actions, 1, energy, successors)
    }

    /// `branches` consecutive successors per pair, any of which may follow. A pair that has fewer
    /// repeats one.
    pub fn branching(
        actions: usize,
        branches: usize,
        energy: &'a [f64],
        successors: &'a [I],
    ) -> Result<Self, Error> {
        let states = check_not_nan("the energies", energy, actions)?;
        let largest = states.max(actions);
        check::require(
            largest < 1 << 31,
            "the number of states or actions",
            largest as f64,
            "below 2^31",
        )?;
        check::require(branches > 0, "the number of successors per pair", 0.0, "at least 1")?;
        check::count("successors", energy.len().saturating_mul(branches), successors.len())?;
        let columns = actions.saturating_mul(branches);
        check::table_with("the successors", successors, columns, "a state or −1", |next| {
            (!(-1..states as i64).contains(&next.into())).then_some(next.into() as f64)
        })?;
        Ok(Self { actions, branches, energy, successors, discount: 1.0 })
    }

    /// Sets γ, which is otherwise 1. Below 1, energies must not be negative, and sublevel sets are
    /// no longer invariant: trouble that is far enough ahead is forgotten.
    pub fn discounted(self, discount: f64) -> Result<Self, Error> {
        check::require(discount > 0.0 && discount <= 1.0, "the discount", discount, "in (0, 1]")?;
        check::table_with(
            "the energies",
            self.energy,
            self.actions,
            "at least 0 to discount",
            |e| (discount < 1.0 && e < 0.0).then_some(e),
        )?;
        Ok(Self { discount, ..self })
    }

    /// The maximal LDM, in one pass. It equals converged value iteration bit for bit.
    pub fn solve(&self) -> Vec<f64> {
        self.pair_values(&state_values(self, self.discount))
    }

    /// T G, for one of the `values` per pair.
    pub fn apply_operator(&self, values: &[f64]) -> Result<Vec<f64>, Error> {
        check::count("values", self.energy.len(), values.len())?;
        check_not_nan("the values", values, self.actions)?;
        Ok(self.pair_values(&self.row_minima(values)))
    }

    /// Applies the operator to G = E until nothing changes, but at most `most_sweeps` times.
    pub fn iterate(&self, most_sweeps: usize) -> Iterated {
        let mut current = self.row_minima(self.energy);
        for sweeps in 1..=most_sweeps {
            let best = |state| {
                let values = (0..self.actions).map(|action| self.value(state, action, &current));
                values.fold(f64::INFINITY, f64::min)
            };
            let next: Vec<_> = (0..self.states()).into_par_iter().map(best).collect();
            let converged = next == current;
            if converged || sweeps == most_sweeps {
                return Iterated { values: self.pair_values(&current), sweeps, converged };
            }
            current = next;
        }
        Iterated { values: self.energy.to_vec(), sweeps: 0, converged: false }
    }

    fn row_minima(&self, values: &[f64]) -> Vec<f64> {
        let rows = values.par_chunks(self.actions);
        rows.map(|row| row.iter().copied().fold(f64::INFINITY, f64::min)).collect()
    }

    #[inline]
    fn value(&self, state: usize, action: usize, state_values: &[f64]) -> f64 {
        let onward = self.discount * onward_value(self, state, action, state_values);
        // Adding zero turns −0 into 0, so that equal values have equal bits.
        self.energy(state, action).max(onward) + 0.0
    }

    fn pair_values(&self, state_values: &[f64]) -> Vec<f64> {
        if self.branches == 1 {
            // A successor of −1 finds its ∞ in front, so the loop has no branches.
            let discounted = state_values.iter().map(|value| self.discount * value);
            let onward: Vec<f64> = std::iter::once(f64::INFINITY).chain(discounted).collect();
            let value = |(&energy, &next): (&f64, &I)| {
                let onward = onward[(next.into() + 1) as usize];
                (if onward > energy { onward } else { energy }) + 0.0
            };
            return self.energy.par_iter().zip(self.successors).map(value).collect();
        }
        let mut values = vec![0.0; self.energy.len()];
        values.par_chunks_mut(self.actions).enumerate().for_each(|(state, row)| {
            for (action, value) in row.iter_mut().enumerate() {
                *value = self.value(state, action, state_values);
            }
        });
        values
    }
}

impl<I: Copy + Into<i64> + Sync> Transitions for Graph<'_, I> {
    const SCANS: u32 = 8;

    fn states(&self) -> usize {
        self.energy.len() / self.actions
    }

    fn actions(&self) -> usize {
        self.actions
    }

    #[inline]
    fn energy(&self, state: usize, action: usize) -> f64 {
        self.energy[state * self.actions + action]
    }

    fn cheapest(&self, state: usize) -> Option<usize> {
        // Several minima at once, so that no comparison waits for the one before.
        const LANES: usize = 8;
        let lower = |a: f64, b: f64| if a < b { a } else { b };
        let row = &self.energy[state * self.actions..][..self.actions];
        let ((blocks, rest), mut lanes) = (row.as_chunks::<LANES>(), [f64::INFINITY; LANES]);
        for block in blocks {
            lanes = std::array::from_fn(|lane| lower(lanes[lane], block[lane]));
        }
        let least = lanes.iter().chain(rest).copied().fold(f64::INFINITY, lower);
        let holds = |block: &[f64; LANES]| block.iter().fold(false, |any, &e| any | (e == least));
        let start = LANES * blocks.iter().position(holds).unwrap_or(blocks.len());
        let cheapest = start + row[start..].iter().position(|&energy| energy == least)?;
        let stays = |&action: &usize| self.successors(state, action, |_| ());
        if stays(&cheapest) {
            return Some(cheapest);
        }
        (0..self.actions)
            .filter(stays)
            .reduce(|best, next| if row[next] < row[best] { next } else { best })
    }

    #[inline]
    fn each_action(&self, state: usize, values: &[f64], mut visit: impl FnMut(usize, f64, f64)) {
        if self.branches > 1 {
            return transitions::each_action(self, state, values, visit);
        }
        let row = state * self.actions..(state + 1) * self.actions;
        let pairs = self.energy[row.clone()].iter().zip(&self.successors[row]);
        for (action, (&energy, &next)) in pairs.enumerate() {
            // A successor of −1 wraps round, and so finds no value.
            visit(action, energy, values.get(next.into() as usize).map_or(f64::INFINITY, |v| *v));
        }
    }

    #[inline]
    fn successors(&self, state: usize, action: usize, mut visit: impl FnMut(usize)) -> bool {
        let pair = state * self.actions + action;
        let mut stays = |&next: &I| usize::try_from(next.into()).map(&mut visit).is_ok();
        match self.branches {
            1 => stays(&self.successors[pair]),
            branches => self.successors[pair * branches..][..branches].iter().all(stays),
        }
    }
}
