//! The instants at which the plant rests.
//!
//! Static friction can hold a plant still under a range of inputs, so those would pull g towards zero.

use super::instants::Instants;
use crate::scalar::{evenly, range, robust_sd};
use crate::screen::span::{Span, centred, square};

/// A chain is still while its speed is below this share of its typical speed.
const STILL: f64 = 0.02;
/// A rest lasts at least this phase of the typical motion, and this many rows. A reversal takes
/// only twice [`STILL`] radians.
const REST_RADIANS: f64 = 0.5;
const REST_ROWS: usize = 3;
/// The filter carries a rest into this many rows on each side.
const BESIDE_A_REST: usize = 6;
/// A residual of this many deviations beside a rest is the doing of what held the plant.
const HELD: f64 = 8.0;
/// Enough rows to measure that deviation.
const PROBE_ROWS: usize = 3000;

impl Instants<'_> {
    /// Drops the instants at which every chain is at rest.
    pub(super) fn moving(&self) -> Self {
        let moves = self.moves();
        self.select(&(0..self.len()).filter(|&row| moves[row]).collect::<Vec<_>>())
    }

    /// The same with the last instant of each rest, whose filter holds the start of the motion. In a step
    /// test, nothing says more about the delay.
    pub(super) fn moving_with_onsets(&self) -> Self {
        let moves = self.moves();
        let is_onset =
            |row: usize| moves.get(row + 1) == Some(&true) && self.at[row + 1].0 == self.at[row].0;
        self.select(&(0..self.len()).filter(|&row| moves[row] || is_onset(row)).collect::<Vec<_>>())
    }

    fn moves(&self) -> Vec<bool> {
        let mut moves = vec![false; self.len()];
        for chain in 0..self.grid.periods.len() {
            moves.iter_mut().zip(self.resting(chain)).for_each(|(moves, rests)| *moves |= !rests);
        }
        moves
    }

    /// Of these moving instants, drops those beside a rest that still show what held the plant, such as an
    /// end stop. `all` has the resting ones too, and `delay` is in samples.
    pub(super) fn released(self, all: &Self, delay: f64) -> Self {
        let is_rest = |segment: usize, sample: Option<usize>| {
            let has = |rows: &Self| {
                sample.is_some_and(|own| rows.at.binary_search(&(segment, own)).is_ok())
            };
            has(all) && !has(&self)
        };
        // Each list runs away from its rest.
        let (mut sides, mut start): (Vec<Vec<usize>>, _) = (Vec::new(), 0);
        for count in self.stretches() {
            let ((segment, first), (_, last)) = (self.at[start], self.at[start + count - 1]);
            let rows = start..start + count;
            if is_rest(segment, first.checked_sub(self.step())) {
                sides.push(rows.clone().take(BESIDE_A_REST).collect());
            }
            if is_rest(segment, Some(last + self.step())) {
                sides.push(rows.rev().take(BESIDE_A_REST).collect());
            }
            start += count;
        }
        if sides.is_empty() {
            return self;
        }
        let mut chosen = [evenly(self.len(), PROBE_ROWS), sides.concat()].concat();
        chosen.sort_unstable();
        chosen.dedup();
        let data = self.select(&chosen).columns(delay);
        // Richer terms would bend to fit these very rows, which are often at the edge of the data.
        let linear = data.states.iter().chain(&data.inputs).chain(&data.signs);
        let span = Span::default().with(linear.map(|column| centred(column)));
        let mut is_kept = vec![true; self.len()];
        for target in &data.targets {
            let residuals = span.residual(centred(target));
            let limit = HELD * robust_sd(residuals.iter().copied());
            let is_held =
                |row: &usize| residuals[chosen.partition_point(|own| own < row)].abs() > limit;
            for side in sides.iter().filter(|side| is_held(&side[0])) {
                side.iter().for_each(|&row| is_kept[row] = false);
            }
        }
        self.select(&(0..self.len()).filter(|&row| is_kept[row]).collect::<Vec<_>>())
    }

    fn resting(&self, chain: usize) -> Vec<bool> {
        let mut resting = self.still(chain, &self.derivative(chain, 1));
        if self.order > 1 {
            return resting;
        }
        // A first-order state is often a speed. A slow ramp of it is no rest, but a stay at zero is.
        let state = self.derivative(chain, 0);
        let (mut rest, travel) = (&state[..], STILL * range(&state));
        for run in resting.chunk_by_mut(|a, b| a == b) {
            let own;
            (own, rest) = rest.split_at(run.len());
            if range(own) > travel {
                run.fill(false);
            }
        }
        resting.iter().zip(self.still(chain, &state)).map(|(a, b)| *a || b).collect()
    }

    /// Marks the stretches in which `speed` stays near zero for much longer than a reversal of
    /// direction takes, or in which the chain's readings don't change at all.
    fn still(&self, chain: usize, speed: &[f64]) -> Vec<bool> {
        // Weighted by its own square, the typical speed doesn't fall as the rests get longer.
        let power = square(speed);
        let typical = speed.iter().map(|v| v * v * (v * v / power)).sum::<f64>().sqrt();
        let change: f64 = speed.windows(2).map(|w| (w[1] - w[0]).powi(2)).sum();
        let shortest = (REST_RADIANS * (power / change).sqrt()).max(REST_ROWS as f64);
        let is_slow = |row: usize| speed[row].abs() < STILL * typical;
        let is_unchanged = |rows: &[usize]| {
            let ((segment, first), (other, last)) = (self.at[rows[0]], self.at[rows[REST_ROWS]]);
            let readings = self.grid.segments[segment].positions[chain].get(first..=last);
            segment == other && readings.is_some_and(|all| all.iter().all(|&one| one == all[0]))
        };
        let rows: Vec<usize> = (0..speed.len()).collect();
        (rows.chunk_by(|&a, &b| is_slow(a) == is_slow(b)))
            .flat_map(|run| {
                let rests = is_slow(run[0])
                    && (run.len() as f64 >= shortest
                        || run.windows(REST_ROWS + 1).any(is_unchanged));
                std::iter::repeat_n(rests, run.len())
            })
            .collect()
    }
}
