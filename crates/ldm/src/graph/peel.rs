//! The one-pass solver.
//!
//! States are settled in order of falling value. An unsettled state has a lower bound on its value,
//! which assumes that no unsettled successor does any harm. The largest of those bounds is exact,
//! because the unsettled states can all stay at or below it for ever.
//!
//! A state's bound rests on one witness: its lowest-energy action with no settled successor. Only
//! witnesses are watched, so the graph is never reversed and the pairs are never sorted as a whole.

use rayon::prelude::*;

use super::order::Order;
use super::queue::Queue;
use super::transitions::{Transitions, onward_value};

/// min_a G(s, a) of the maximal LDM, for each state.
pub(crate) fn state_values(system: &impl Transitions, discount: f64) -> Vec<f64> {
    let states = system.states();
    let mut peeler = Peeler {
        system,
        discount,
        order: Order::new(system),
        values: vec![UNSETTLED; states],
        searches: vec![Search { rank: 0, best_passed: f64::INFINITY }; states],
        watchers: Watchers { heads: vec![END; states], links: Vec::new(), free: END },
        bounds: Queue::new(states),
        ready: Vec::new(),
    };
    let cheapest: Vec<_> =
        (0..states).into_par_iter().map(|state| system.cheapest(state)).collect();
    for (state, action) in cheapest.into_iter().enumerate() {
        let bound = action.map_or(Some(f64::INFINITY), |action| peeler.try_witness(state, action));
        match bound {
            Some(bound) => peeler.queue(state, bound, f64::INFINITY),
            None => peeler.find_witness(state, f64::INFINITY),
        }
    }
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
    order: Order,
    values: Vec<f64>,
    searches: Vec<Search>,
    watchers: Watchers,
    bounds: Queue,
    /// States whose bound has reached the level being settled.
    ready: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Search {
    /// Counts the witnesses: the cheapest action, those of the scans, and then each by rising energy.
    rank: u32,
    /// The best value among the actions that were passed. Their values are final, since the first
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

    /// Moves on to the cheapest action with no settled successor, and queues the state's new bound.
    fn find_witness(&mut self, state: usize, level: f64) {
        // A sorted witness that has failed is tried once more, to pass it.
        let mut advances = self.searches[state].rank <= T::SCANS;
        let bound = loop {
            self.searches[state].rank += u32::from(std::mem::replace(&mut advances, true));
            let action = match self.searches[state].rank.checked_sub(T::SCANS + 1) {
                None => self.scan(state),
                Some(place) => {
                    self.order.get(self.system, state, place).map(|action| action as usize)
                }
            };
            let Some(action) = action else { break self.searches[state].best_passed };
            if let Some(bound) = self.try_witness(state, action) {
                break bound;
            }
        };
        self.queue(state, bound, level);
    }

    /// Passes every action that has a settled successor, and gives the cheapest of the others.
    fn scan(&mut self, state: usize) -> Option<usize> {
        let (mut best_passed, mut least, mut cheapest) = (f64::INFINITY, f64::INFINITY, None);
        self.system.each_action(state, &self.values, |action, energy, onward| {
            if onward != UNSETTLED {
                // Nothing here is NaN, and `min` and `max` take longer for minding that.
                let onward = self.discount * onward;
                let value = if onward > energy { onward } else { energy };
                best_passed = if value < best_passed { value } else { best_passed };
            } else if energy < least {
                (least, cheapest) = (energy, Some(action));
            }
        });
        self.searches[state].best_passed = best_passed;
        cheapest
    }

    /// The state's bound, if `action` is a witness or costs more than what was passed. Otherwise passes it.
    #[inline]
    fn try_witness(&mut self, state: usize, action: usize) -> Option<f64> {
        let (system, search) = (self.system, &mut self.searches[state]);
        let energy = system.energy(state, action);
        if energy >= search.best_passed {
            return Some(search.best_passed);
        }
        let onward = onward_value(system, state, action, &self.values);
        if onward == UNSETTLED {
            system.successors(state, action, |next| {
                self.watchers.push(next, state as u32, search.rank)
            });
            return Some(energy);
        }
        search.best_passed = search.best_passed.min(energy.max(self.discount * onward));
        None
    }

    fn queue(&mut self, state: usize, bound: f64, level: f64) {
        if bound >= level {
            self.ready.push(state as u32);
        } else if bound > UNSETTLED {
            self.bounds.raise(state as u32, bound);
        }
    }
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
