//! Each state's actions by rising energy, sorted only when they are asked for.
//!
//! Where the data's own policy is safe, few states ever ask, and sorting all would take longer than the rest.

use rayon::prelude::*;

use super::queue::to_key;
use super::transitions::Transitions;

/// Once one state in so many has needed sorting, the others are sorted too, on all threads.
const SORT_ALL_FROM: usize = 8;

pub(super) struct Order {
    /// Row by row. Rows that were never sorted take no memory, since they are never touched.
    all: Vec<u32>,
    is_sorted: Vec<bool>,
    sorted: usize,
    keyed: Vec<(i64, u32)>,
}

impl Order {
    pub(super) fn new(system: &impl Transitions) -> Self {
        let states = system.states();
        Self {
            all: vec![0; states * system.actions()],
            is_sorted: vec![false; states],
            sorted: 0,
            keyed: Vec::new(),
        }
    }

    /// The action at `rank`, if there are so many.
    #[inline]
    pub(super) fn get(
        &mut self,
        system: &impl Transitions,
        state: usize,
        rank: u32,
    ) -> Option<u32> {
        if !self.is_sorted[state] {
            self.sort(system, state);
        }
        self.all[state * system.actions()..][..system.actions()].get(rank as usize).copied()
    }

    #[cold]
    fn sort(&mut self, system: &impl Transitions, state: usize) {
        let actions = system.actions();
        let sort = |keyed: &mut Vec<(i64, u32)>, state: usize, row: &mut [u32]| {
            keyed.clear();
            keyed.extend((0..actions).map(|a| (to_key(system.energy(state, a)), a as u32)));
            // The stable sort merges runs, and energies tend to fall and then rise along a row.
            keyed.sort_by_key(|&(key, _)| key);
            row.iter_mut().zip(keyed).for_each(|(slot, (_, action))| *slot = *action);
        };
        self.sorted += 1;
        if self.sorted * SORT_ALL_FROM < system.states() || rayon::current_num_threads() == 1 {
            self.is_sorted[state] = true;
            return sort(&mut self.keyed, state, &mut self.all[state * actions..][..actions]);
        }
        let rows = self.all.par_chunks_mut(actions).zip(&mut self.is_sorted).enumerate();
        rows.for_each_init(Vec::new, |keyed, (state, (row, is_sorted))| {
            if !std::mem::replace(is_sorted, true) {
                sort(keyed, state, row);
            }
        });
    }
}
