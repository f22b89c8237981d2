//! The one-pass solver.
//!
//! States are settled in order of falling value. An unsettled state has a lower bound on its value,
//! which assumes that no unsettled successor does any harm. The largest of those bounds is exact,
//! because the unsettled states can all stay at or below it for ever.
//!
//! A state's bound rests on one witness: its lowest-energy action with no settled successor. Only
//! witnesses are watched, so the graph is never reversed and the pairs are never sorted as a whole.

use rayon::prelude::*;

use super::queue::{Queue, to_key};

/// A finite system, whose successors needn't be stored as lists.
pub(crate) trait Transitions: Sync {
    fn states(&self) -> usize;

    fn actions(&self) -> usize;

    fn energy(&self, state: usize, action: usize) -> f64;

    /// Visits every successor and returns true, or returns false if the pair can leave the system.
    fn successors(&self, state: usize, action: usize, visit: impl FnMut(usize)) -> bool;
}

/// The largest of `values` among a pair's successors.
#[inline]
pub(crate) fn onward_value(
    system: &impl Transitions,
    state: usize,
    action: usize,
    values: &[f64],
) -> f64 {
    let mut worst = f64::NEG_INFINITY;
    let stays = system.successors(state, action, |next| {
        worst = if values[next] > worst { values[next] } else { worst };
    });
    if stays { worst } else { f64::INFINITY }
}

/// min_a G(s, a) of the maximal LDM, for each state.
pub(crate) fn state_values(system: &impl Transitions, discount: f64) -> Vec<f64> {
    let states = system.states();
    let mut peeler = Peeler {
        system,
        discount,
        order: actions_by_energy(system),
        values: vec![UNSETTLED; states],
        searches: vec![Search { rank: 0, best_passed: f64::INFINITY }; states],
        watchers: Watchers { heads: vec![END; states], links: Vec::new(), free: END },
        bounds: Queue::new(states),
        ready: Vec::new(),
    };
    (0..states).for_each(|state| peeler.find_witness(state, f64::INFINITY));
    peeler.settle_ready(f64::INFINITY);
    while let Some((level, state)) = peeler.bounds.pop() {
        peeler.ready.push(state);
        peeler.settle_ready(level);
    }
    peeler.values
}

/// Does no harm as a successor's value. A state whose value really is −∞ may keep it.
const UNSETTLED: f64 = f64::NEG_INFINITY;

struct Peeler<'a, T> {
    system: &'a T,
    discount: f64,
    order: Vec<u32>,
    values: Vec<f64>,
    searches: Vec<Search>,
    watchers: Watchers,
    bounds: Queue,
    /// States whose bound has reached the level being settled.
    ready: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Search {
    /// The witness's place among the state's actions, by rising energy.
    rank: u32,
    /// The best value among the actions before it. Their values are final, since the first
    /// successor to settle is the worst.
    best_passed: f64,
}

impl<T: Transitions> Peeler<'_, T> {
    fn settle_ready(&mut self, level: f64) {
        while let Some(state) = self.ready.pop() {
            if self.values[state as usize] != UNSETTLED {
                continue;
            }
            self.values[state as usize] = level;
            while let Some((watcher, rank)) = self.watchers.pop(state as usize) {
                if self.values[watcher] == UNSETTLED && self.searches[watcher].rank == rank {
                    self.find_witness(watcher, level);
                }
            }
        }
    }

    /// Moves on to the first action with no settled successor, and queues the state's new bound.
    fn find_witness(&mut self, state: usize, level: f64) {
        let (system, search) = (self.system, &mut self.searches[state]);
        let order = &self.order[state * system.actions()..][..system.actions()];
        let bound = loop {
            let Some(&action) = order.get(search.rank as usize) else { break search.best_passed };
            let energy = system.energy(state, action as usize);
            if energy >= search.best_passed {
                break search.best_passed;
            }
            let onward = onward_value(system, state, action as usize, &self.values);
            if onward == UNSETTLED {
                let watch = |next| self.watchers.push(next, state as u32, search.rank);
                system.successors(state, action as usize, watch);
                break energy;
            }
            search.best_passed = search.best_passed.min(energy.max(self.discount * onward));
            search.rank += 1;
        };
        if bound >= level {
            self.ready.push(state as u32);
        } else if bound > UNSETTLED {
            self.bounds.raise(state as u32, bound);
        }
    }
}

fn actions_by_energy(system: &impl Transitions) -> Vec<u32> {
    let mut order = vec![0; system.states() * system.actions()];
    let rows = order.par_chunks_mut(system.actions()).enumerate();
    rows.for_each_init(Vec::new, |keyed, (state, row)| {
        keyed.clear();
        keyed.extend((0..row.len()).map(|a| (to_key(system.energy(state, a)), a as u32)));
        // The stable sort merges runs, and energies tend to fall and then rise along a row.
        keyed.sort_by_key(|&(key, _)| key);
        row.iter_mut().zip(keyed).for_each(|(slot, (_, action))| *slot = *action);
    });
    order
}

const END: usize = usize::MAX;

/// For each state, a linked list of the witnesses that lead to it, all in one allocation.
struct Watchers {
    heads: Vec<usize>,
    links: Vec<Link>,
    free: usize,
}

#[derive(Clone, Copy)]
struct Link {
    watcher: u32,
    rank: u32,
    next: usize,
}

impl Watchers {
    #[inline]
    fn push(&mut self, watched: usize, watcher: u32, rank: u32) {
        let link = Link { watcher, rank, next: self.heads[watched] };
        if let Some(slot) = self.links.get_mut(self.free) {
            self.heads[watched] = self.free;
            self.free = std::mem::replace(slot, link).next;
        } else {
            self.heads[watched] = self.links.len();
            self.links.push(link);
        }
    }

    #[inline]
    fn pop(&mut self, watched: usize) -> Option<(usize, u32)> {
        let first = self.heads[watched];
        let link = self.links.get_mut(first)?;
        self.heads[watched] = std::mem::replace(&mut link.next, self.free);
        self.free = first;
        Some((link.watcher as usize, link.rank))
    }
}
