//! One axis of a grid, and the only place where coordinates meet cell numbers.

use numerics::{ArgumentError, Interval, check};
use serde::{Deserialize, Serialize};

/// How many turns from its range a periodic coordinate may be. The rounding margin covers these.
const MOST_TURNS: f64 = (1 << 20) as f64;
/// The most cells on an axis, after refinement.
pub(super) const MOST_CELLS: usize = 1 << 30;

/// The range of one state or action, divided evenly. [`Grid::new`](crate::Grid::new) checks it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    lo: f64,
    hi: f64,
    pub(super) count: usize,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    Cells,
    Periodic,
    Levels,
}

/// `len` consecutive cells from `start`, which may run round the end of a periodic axis.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) len: u32,
}

impl Span {
    /// Whether two spans of an axis with `count` cells have a cell in common.
    #[inline]
    pub(super) fn meets(self, other: Self, count: usize) -> bool {
        let ahead =
            |from: u32, to: u32| if to >= from { to - from } else { to + count as u32 - from };
        (ahead(self.start, other.start) < self.len) | (ahead(other.start, self.start) < other.len)
    }
}

impl Axis {
    /// `count` cells that cover `lo` to `hi`, both ends included.
    pub fn cells(lo: f64, hi: f64, count: usize) -> Self {
        Self { lo, hi, count, kind: Kind::Cells }
    }

    /// `count` cells round a circle on which `hi` is `lo` again. The energy and the dynamics must
    /// have that period too. Coordinates needn't be wrapped, but beyond 2²⁰ turns are off the grid.
    pub fn periodic(lo: f64, hi: f64, count: usize) -> Self {
        Self { lo, hi, count, kind: Kind::Periodic }
    }

    /// For an action only: `count` single values from `lo` to `hi`, at least two. They admit a
    /// little more than cells do, but the filter must then round every action to one of them.
    pub fn levels(lo: f64, hi: f64, count: usize) -> Self {
        Self { lo, hi, count, kind: Kind::Levels }
    }

    pub(super) fn range(&self) -> [f64; 2] {
        [self.lo, self.hi]
    }

    pub(super) fn check(&self) -> Result<(), ArgumentError> {
        let Self { lo, hi, count, kind } = *self;
        check::require(lo.abs() <= 1e100, "an axis's lower end", lo, "within ±1e100")?;
        check::require(
            hi - lo >= 1e-100 && hi <= 1e100,
            "an axis's upper end",
            hi,
            "above its lower, to 1e100",
        )?;
        let usable = (1 + usize::from(kind == Kind::Levels)..=MOST_CELLS).contains(&count);
        check::require(usable, "an axis's count", count as f64, "from 1 (2 for levels) to 2^30")
    }

    /// The same axis with each cell halved `times` times.
    pub(super) fn halved(self, times: u32) -> Self {
        Self { count: self.count << times, ..self }
    }

    pub(super) fn cell_width(&self) -> f64 {
        (self.hi - self.lo) / self.count as f64
    }

    /// The coordinate in cells from the lower end. It never falls as `value` rises.
    #[inline]
    pub(super) fn position(&self, value: f64) -> f64 {
        (value - self.lo) * (self.count as f64 / (self.hi - self.lo))
    }

    #[inline]
    pub(super) fn contains(&self, value: f64) -> bool {
        match self.kind {
            Kind::Periodic => (value - self.lo).abs() <= MOST_TURNS * (self.hi - self.lo),
            _ => self.lo <= value && value <= self.hi,
        }
    }

    /// The cell of `value`, or the nearest if it is outside.
    #[inline]
    pub(super) fn nearest_cell(&self, value: f64) -> u32 {
        match self.kind {
            Kind::Periodic => self.fold(self.position(value).floor() as i64),
            _ => self.fold(self.position(value) as i64),
        }
    }

    /// Brings any cell number onto the axis: round a periodic one, and to the end of another.
    #[inline]
    pub(super) fn fold(&self, cell: i64) -> u32 {
        match self.kind {
            Kind::Periodic => cell.rem_euclid(self.count as i64) as u32,
            _ => cell.clamp(0, self.count as i64 - 1) as u32,
        }
    }

    /// More than rounding can move a coordinate in [`Self::position`] and [`Self::side`] together.
    fn margin(&self) -> f64 {
        let turns = if self.kind == Kind::Periodic { MOST_TURNS } else { 0.0 };
        8.0 * f64::EPSILON * (self.lo.abs() + self.hi.abs() + turns * (self.hi - self.lo))
    }

    /// Holds every value, up to whole turns, that is assigned to one of the span's cells.
    pub(super) fn side(&self, span: Span) -> Interval {
        if self.kind == Kind::Levels {
            let (below, steps) = (f64::from(span.start), (self.count - 1) as f64);
            let level = (self.lo * (steps - below) + self.hi * below) / steps;
            return Interval::point(level.clamp(self.lo, self.hi));
        }
        let edge = |cell: u32| self.lo + f64::from(cell) * self.cell_width();
        let (lo, hi) =
            (edge(span.start) - self.margin(), edge(span.start + span.len) + self.margin());
        match self.kind {
            Kind::Periodic => Interval::new(lo, hi),
            _ => Interval::new(lo.max(self.lo), hi.min(self.hi)),
        }
    }

    /// The cells that `side` touches, and whether they hold all of it.
    #[inline]
    pub(super) fn span(&self, side: Interval) -> (Span, bool) {
        let inside = self.contains(side.lo()) && self.contains(side.hi());
        if self.kind != Kind::Periodic {
            let start = self.nearest_cell(side.lo());
            return (Span { start, len: self.nearest_cell(side.hi()) - start + 1 }, inside);
        }
        let first = self.position(side.lo() - self.margin()).floor();
        let len = self.position(side.hi() + self.margin()).floor() - first + 1.0;
        (Span { start: self.fold(first as i64), len: len.min(self.count as f64) as u32 }, inside)
    }

    /// The point of `side` that is nearest to `value`, and how far away it is.
    #[inline]
    pub(super) fn project(&self, value: f64, side: Interval) -> (f64, f64) {
        let period = self.hi - self.lo;
        let turned = match self.kind {
            Kind::Periodic => value - period * ((value - side.mid()) / period).round(),
            _ => value,
        };
        let nearest = turned.clamp(side.lo(), side.hi());
        (nearest, (nearest - turned).abs())
    }
}
