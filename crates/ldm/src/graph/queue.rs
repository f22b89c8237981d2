//! A priority queue with one entry per state, whose key can be raised.
//!
//! A state's bound is raised many times before it settles. `BinaryHeap` would keep every old entry,
//! and on large grids popping those takes longer than all the rest.

/// Children per node. Four of them share a cache line.
const FAN: usize = 4;
const ABSENT: u32 = u32::MAX;

pub(super) struct Queue {
    heap: Vec<(i64, u32)>,
    /// Each state's place in the heap.
    places: Vec<u32>,
}

impl Queue {
    pub(super) fn new(states: usize) -> Self {
        Self { heap: Vec::with_capacity(states), places: vec![ABSENT; states] }
    }

    /// Adds a state, or gives it a value that is no lower than the one it has.
    #[inline]
    pub(super) fn raise(&mut self, state: u32, value: f64) {
        let entry = (to_key(value), state);
        let mut place = self.places[state as usize] as usize;
        if place == ABSENT as usize {
            place = self.heap.len();
            self.heap.push(entry);
        }
        while place > 0 && self.heap[(place - 1) / FAN].0 < entry.0 {
            self.put(place, self.heap[(place - 1) / FAN]);
            place = (place - 1) / FAN;
        }
        self.put(place, entry);
    }

    /// Removes the state with the highest value.
    pub(super) fn pop(&mut self) -> Option<(f64, u32)> {
        let (&(key, state), last) = (self.heap.first()?, *self.heap.last()?);
        let (mut place, len) = (0, self.heap.len() - 1);
        while let Some(child) = (FAN * place + 1..len).take(FAN).max_by_key(|&at| self.heap[at].0)
            && self.heap[child].0 > last.0
        {
            self.put(place, self.heap[child]);
            place = child;
        }
        self.put(place, last);
        self.heap.truncate(len);
        self.places[state as usize] = ABSENT;
        Some((from_key(key), state))
    }

    #[inline]
    fn put(&mut self, place: usize, entry: (i64, u32)) {
        self.heap[place] = entry;
        self.places[entry.1 as usize] = place as u32;
    }
}

/// An integer that orders as the float does.
#[inline]
pub(super) fn to_key(value: f64) -> i64 {
    flip(value.to_bits().cast_signed())
}

fn from_key(key: i64) -> f64 {
    f64::from_bits(flip(key).cast_unsigned())
}

#[inline]
fn flip(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}
