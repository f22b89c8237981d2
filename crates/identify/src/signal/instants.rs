//! The instants that become samples, and the filtered values at them.

use std::collections::HashMap;

use super::filter::{Room, Taps};
use super::grid::{Grid, Segment};
use crate::scalar::evenly;
use crate::screen::span::{centred, square};

/// A stretch gets instants near its ends if they would otherwise take over this share of it.
const EDGE_SHARE: f64 = 0.1;
/// A tapered filter lets far more noise into a third derivative, so there the share must be this.
const EDGE_SHARE_ABOVE_ORDER_2: f64 = 0.5;
/// Such an instant is at least this many strides inside, so that most of its kernel is left.
const NEAREST_TO_AN_END: f64 = 1.5;

/// Instants of a grid, about two per period of the cutoff.
#[derive(Clone)]
pub(crate) struct Instants<'a> {
    pub(super) grid: &'a Grid,
    pub(super) order: usize,
    /// Samples per half-period of the cutoff.
    pub(super) stride: f64,
    /// The segment, and the sample within it.
    pub(super) at: Vec<(usize, usize)>,
    /// The samples at the start of a segment that a delayed input doesn't reach, if filters are to
    /// [taper](Room) at the ends. Otherwise a signal is taken to hold its end values.
    pub(super) lead: Option<usize>,
}

impl<'a> Instants<'a> {
    /// Every instant at which no filter reaches past the segment's ends. A short segment, such as a
    /// step test, also gets instants whose filters taper.
    pub(super) fn new(grid: &'a Grid, order: usize, stride: f64, delay: f64) -> Self {
        Self::within(grid, order, stride, delay, true)
    }

    /// The same without the instants whose filters taper.
    pub(super) fn whole(grid: &'a Grid, order: usize, stride: f64, delay: f64) -> Self {
        Self::within(grid, order, stride, delay, false)
    }

    fn within(grid: &'a Grid, order: usize, stride: f64, delay: f64, tapers: bool) -> Self {
        let (before, after) = Taps::input(stride, order, delay).reach();
        let (margin, _) = Taps::derivative(stride, order).reach();
        let (before, after) = (before.max(margin), after.max(margin));
        let lead = (delay - 0.5).ceil().max(0.0) as usize;
        let nearest = (NEAREST_TO_AN_END * stride).ceil() as usize + order.div_ceil(2);
        let share = if order > 2 { EDGE_SHARE_ABOVE_ORDER_2 } else { EDGE_SHARE };
        let at = grid.segments.iter().enumerate().flat_map(|(index, segment)| {
            let is_short = tapers && (before + after) as f64 > share * segment.len() as f64;
            let (before, after) =
                if is_short { (lead + nearest, nearest) } else { (before, after) };
            let before =
                before + if tapers && !is_short { to_landmark(segment, before, stride) } else { 0 };
            let inside = before..segment.len().saturating_sub(after);
            inside.step_by(stride.round() as usize).map(move |sample| (index, sample))
        });
        Self { grid, order, stride, at: at.collect(), lead: tapers.then_some(lead) }
    }

    pub(super) fn len(&self) -> usize {
        self.at.len()
    }

    /// The samples from one instant to the next.
    pub(super) fn step(&self) -> usize {
        self.stride.round() as usize
    }

    pub(super) fn cutoff_hz(&self) -> f64 {
        0.5 / (self.stride * self.grid.period_s)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self { at: rows.iter().map(|&row| self.at[row]).collect(), ..*self }
    }

    pub(super) fn at_most(&self, rows: usize) -> Self {
        self.select(&evenly(self.len(), rows))
    }

    /// The number of instants in each stretch that has none missing.
    pub(crate) fn stretches(&self) -> Vec<usize> {
        let follows = |a: &(usize, usize), b: &(usize, usize)| *b == (a.0, a.1 + self.step());
        self.at.chunk_by(follows).map(<[_]>::len).collect()
    }

    /// The room of an instant whose filters taper. `margin` is the reach of one that doesn't.
    fn room(&self, (segment, sample): (usize, usize), margin: usize) -> Option<Room> {
        let before = sample.saturating_sub(self.lead?);
        let after = self.grid.segments[segment].len() - 1 - sample;
        // The last weights of a whole filter are next to nothing.
        (before.min(after) + 2 < margin)
            .then_some(Room { before: before.min(margin), after: after.min(margin) })
    }

    fn margin(&self) -> usize {
        Taps::derivative(self.stride, self.order).reach().0
    }

    /// The instants whose filters don't taper.
    pub(super) fn untapered(&self) -> Self {
        let margin = self.margin();
        let at = self.at.iter().copied().filter(|&at| self.room(at, margin).is_none());
        Self { at: at.collect(), ..*self }
    }

    /// Each segment's `signal` at the instants, through the `whole` filter or a `tapered` one.
    fn through<'s>(
        &self,
        whole: &Taps,
        tapered: impl Fn(Room) -> Taps,
        signal: impl Fn(usize) -> &'s [f64],
    ) -> Vec<f64> {
        let (margin, mut made) = (self.margin(), HashMap::new());
        let value = |&(segment, sample): &(usize, usize)| {
            let taps = match self.room((segment, sample), margin) {
                Some(room) => &*made.entry(room).or_insert_with(|| tapered(room)),
                None => whole,
            };
            taps.at(signal(segment), sample)
        };
        self.at.iter().map(value).collect()
    }

    /// A derivative of one position, per second to the power of `order`.
    pub(super) fn derivative(&self, chain: usize, order: usize) -> Vec<f64> {
        let mut values = self.through(
            &Taps::derivative(self.stride, order),
            |room| Taps::tapered_derivative(self.stride, order, self.order, room),
            |segment| &self.grid.segments[segment].positions[chain],
        );
        let scale = self.grid.period_s.powi(-(order as i32));
        values.iter_mut().for_each(|value| *value *= scale);
        values
    }

    /// What each segment's held `signal` adds to the targets, per unit of gain, if it acts `delay` samples late.
    pub(super) fn as_input<'s>(&self, delay: f64, signal: impl Fn(usize) -> &'s [f64]) -> Vec<f64> {
        let tapered = |room| Taps::tapered_input(self.stride, self.order, delay, room);
        self.through(&Taps::input(self.stride, self.order, delay), tapered, signal)
    }

    pub(super) fn input_count(&self) -> usize {
        self.grid.segments.first().map_or(0, |segment| segment.inputs.len())
    }

    /// The inputs that were logged `delay` samples before each instant.
    pub(super) fn inputs(&self, delay: f64) -> Vec<Vec<f64>> {
        let segments = &self.grid.segments;
        let column = |input: usize| self.as_input(delay, |s| &segments[s].inputs[input]);
        (0..self.input_count()).map(column).collect()
    }

    /// Chain after chain, each from its position up.
    pub(super) fn states(&self) -> Vec<Vec<f64>> {
        let of_chain = |chain| (0..self.order).map(move |order| self.derivative(chain, order));
        (0..self.grid.periods.len()).flat_map(of_chain).collect()
    }

    /// The share of a position's variance, sensor noise apart, that the filter removes.
    pub(super) fn motion_lost(&self, chain: usize) -> f64 {
        let logged = |&(segment, sample): &(usize, usize)| {
            self.grid.segments[segment].positions[chain][sample]
        };
        let logged: Vec<f64> = self.at.iter().map(logged).collect();
        let smooth = self.derivative(chain, 0);
        let removed: f64 =
            logged.iter().zip(smooth).map(|(logged, smooth)| (logged - smooth).powi(2)).sum();
        (removed - self.grid.noise[chain] * self.len() as f64) / square(&centred(&logged))
    }
}

/// How far after the sample `first` the instants start, so that one falls on the highest position. They
/// are then the same wherever the log was cut.
fn to_landmark(segment: &Segment, first: usize, stride: f64) -> usize {
    let highest = segment.positions[0].iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
    let (landmark, step) = (highest.map_or(0, |(sample, _)| sample), stride.round() as usize);
    (landmark % step + step - first % step) % step
}
