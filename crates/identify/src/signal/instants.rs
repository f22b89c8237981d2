//! The instants that become samples, and the filtered values at them.

use super::filter::Taps;
use super::grid::Grid;
use crate::scalar::evenly;
use crate::screen::columns::Columns;
use crate::screen::span::{centred, square};

/// A chain is still while its speed is below this share of its typical speed.
const STILL: f64 = 0.02;
/// A rest lasts at least this phase of the typical motion, and this many rows. A reversal takes
/// only twice [`STILL`] radians.
const REST_RADIANS: f64 = 0.5;
const REST_ROWS: f64 = 3.0;

/// Instants of a grid, about two per period of the cutoff.
#[derive(Clone)]
pub(crate) struct Instants<'a> {
    pub(super) grid: &'a Grid,
    pub(super) order: usize,
    /// Samples per half-period of the cutoff.
    pub(super) stride: f64,
    /// The segment, and the sample within it.
    pub(super) at: Vec<(usize, usize)>,
}

impl<'a> Instants<'a> {
    /// Every instant at which no filter reaches past the segment's ends.
    pub(super) fn new(grid: &'a Grid, order: usize, stride: f64, delay: f64) -> Self {
        let (before, after) = Taps::input(stride, order, delay).reach();
        let (margin, _) = Taps::derivative(stride, order).reach();
        let at = grid.segments.iter().enumerate().flat_map(|(index, segment)| {
            let inside = before.max(margin)..segment.len().saturating_sub(after.max(margin));
            inside.step_by(stride.round() as usize).map(move |sample| (index, sample))
        });
        Self { grid, order, stride, at: at.collect() }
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

    /// A derivative of one position, per second to the power of `order`.
    pub(super) fn derivative(&self, chain: usize, order: usize) -> Vec<f64> {
        let taps = Taps::derivative(self.stride, order);
        let scale = self.grid.period_s.powi(-(order as i32));
        let value = |&(segment, sample): &(usize, usize)| {
            scale * taps.at(&self.grid.segments[segment].positions[chain], sample)
        };
        self.at.iter().map(value).collect()
    }

    /// The inputs that were logged `delay` samples before each instant.
    pub(super) fn inputs(&self, delay: f64) -> Vec<Vec<f64>> {
        let taps = Taps::input(self.stride, self.order, delay);
        let segments = &self.grid.segments;
        let column = |input: usize| {
            self.at.iter().map(|&(s, sample)| taps.at(&segments[s].inputs[input], sample)).collect()
        };
        (0..segments.first().map_or(0, |segment| segment.inputs.len())).map(column).collect()
    }

    pub(super) fn columns(&self, delay: f64) -> Columns {
        let chains = 0..self.grid.periods.len();
        let states = |chain| (0..self.order).map(move |order| self.derivative(chain, order));
        Columns {
            states: chains.clone().flat_map(states).collect(),
            inputs: self.inputs(delay),
            targets: chains.map(|chain| self.derivative(chain, self.order)).collect(),
        }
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

    /// Drops the instants at which every chain is at rest. Static friction can hold a plant still
    /// under a range of inputs, so those would pull g towards zero.
    pub(super) fn moving(&self) -> Self {
        let mut moves = vec![false; self.len()];
        for chain in 0..self.grid.periods.len() {
            let resting = rests(&self.derivative(chain, 1));
            moves.iter_mut().zip(resting).for_each(|(moves, rests)| *moves |= !rests);
        }
        self.select(&(0..self.len()).filter(|&row| moves[row]).collect::<Vec<_>>())
    }
}

/// Marks the stretches that stay still for much longer than a reversal of direction takes.
fn rests(velocity: &[f64]) -> Vec<bool> {
    // Weighted by its own square, the typical speed doesn't fall as the rests get longer.
    let power = square(velocity);
    let typical = velocity.iter().map(|v| v * v * (v * v / power)).sum::<f64>().sqrt();
    let change: f64 = velocity.windows(2).map(|w| (w[1] - w[0]).powi(2)).sum();
    let shortest = (REST_RADIANS * (power / change).sqrt()).max(REST_ROWS);
    let still = |v: &f64| v.abs() < STILL * typical;
    (velocity.chunk_by(|a, b| still(a) == still(b)))
        .flat_map(|run| {
            std::iter::repeat_n(still(&run[0]) && run.len() as f64 >= shortest, run.len())
        })
        .collect()
}
