//! What a search keeps of the points that it meets.

use std::collections::BinaryHeap;

use crate::metric::{greater, lesser};

/// Points per leaf. Every leaf but the last is full.
pub(crate) const LEAF: usize = 16;

pub(crate) trait Collector {
    /// The squared distance at and beyond which points are of no interest.
    fn reach(&self) -> f64;

    /// Takes one leaf's squared distances. Those past the end of `rows` are NaN.
    fn offer(&mut self, squares: &[f64; LEAF], rows: &[usize]);
}

/// Calls `take` on the slots within `reach`, at the cost of one hard branch per leaf.
#[inline(always)]
fn for_each_within(squares: &[f64; LEAF], reach: f64, mut take: impl FnMut(usize)) {
    let mut within = 0u32;
    for (slot, &square) in squares.iter().enumerate() {
        within |= u32::from(square < reach) << slot;
    }
    while within != 0 {
        take(within.trailing_zeros() as usize % LEAF);
        within &= within - 1;
    }
}

/// The least squared distance.
pub(crate) struct Least(pub(crate) f64);

impl Collector for Least {
    #[inline(always)]
    fn reach(&self) -> f64 {
        self.0
    }

    #[inline(always)]
    fn offer(&mut self, squares: &[f64; LEAF], _: &[usize]) {
        let mut lanes = [self.0; 4];
        for four in squares.as_chunks::<4>().0 {
            lanes = std::array::from_fn(|lane| lesser(four[lane], lanes[lane]));
        }
        self.0 = lesser(lesser(lanes[0], lanes[2]), lesser(lanes[1], lanes[3]));
    }
}

/// The M ≤ `N` least squared distances in rising order, after `N` − M zeros.
pub(crate) struct Few<const N: usize>([f64; N]);

impl<const N: usize> Few<N> {
    #[inline(always)]
    pub(crate) fn new(m: usize) -> Self {
        Self(std::array::from_fn(|rank| if rank + m < N { 0.0 } else { f64::INFINITY }))
    }
}

impl<const N: usize> Collector for Few<N> {
    #[inline(always)]
    fn reach(&self) -> f64 {
        self.0[N - 1]
    }

    #[inline(always)]
    fn offer(&mut self, squares: &[f64; LEAF], _: &[usize]) {
        let mut sorted = self.0;
        for_each_within(squares, self.reach(), |slot| {
            // An insertion with no branch: each rank takes the median of three.
            sorted = std::array::from_fn(|rank| {
                let below = if rank == 0 { 0.0 } else { sorted[rank - 1] };
                lesser(sorted[rank], greater(below, squares[slot]))
            });
        });
        self.0 = sorted;
    }
}

/// The M nearest rows. Squares are kept as bits, which order as non-negative floats do.
#[derive(Clone, Debug, Default)]
pub(crate) struct Nearest {
    m: usize,
    reach: f64,
    pub(crate) heap: BinaryHeap<(u64, usize)>,
}

impl Nearest {
    pub(crate) fn restart(&mut self, m: usize) {
        self.heap.clear();
        (self.m, self.reach) = (m, f64::INFINITY);
    }
}

impl Collector for Nearest {
    #[inline(always)]
    fn reach(&self) -> f64 {
        self.reach
    }

    #[inline]
    fn offer(&mut self, squares: &[f64; LEAF], rows: &[usize]) {
        for_each_within(squares, self.reach, |slot| {
            let entry = (squares[slot].to_bits(), rows[slot]);
            if self.heap.len() < self.m {
                self.heap.push(entry);
            } else if let Some(mut farthest) = self.heap.peek_mut().filter(|top| entry.0 < top.0) {
                *farthest = entry;
            }
        });
        if let Some(farthest) = self.heap.peek().filter(|_| self.heap.len() == self.m) {
            self.reach = f64::from_bits(farthest.0);
        }
    }
}

/// Every row within a ball. It gives up once it has more than `limit`.
pub(crate) struct Ball<'a> {
    pub(crate) squared_radius: f64,
    pub(crate) limit: usize,
    pub(crate) rows: &'a mut Vec<usize>,
}

impl Collector for Ball<'_> {
    #[inline(always)]
    fn reach(&self) -> f64 {
        if self.rows.len() > self.limit { 0.0 } else { self.squared_radius }
    }

    #[inline]
    fn offer(&mut self, squares: &[f64; LEAF], rows: &[usize]) {
        for_each_within(squares, self.squared_radius, |slot| self.rows.push(rows[slot]));
    }
}
