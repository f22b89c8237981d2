//! What only the dynamics can tell: whether the plant felt a pulse, and whether a jump was a slip.

use numerics::dot;

use super::mend::Mended;
use super::pulses::Pulse;
use crate::fault::FaultKind;
use crate::scalar::evenly;
use crate::screen::regression::Regression;
use crate::screen::span::square;
use crate::signal::delay::align;
use crate::signal::filter::Taps;
use crate::signal::instants::Instants;

/// Enough rows to judge a gain by.
const PROBE_ROWS: usize = 3000;
/// A pulse is real if the plant shows this share of its effect.
const FELT: f64 = 0.5;
/// An input that is switched on or off this near an end of its run is no fault.
const EDGE: usize = 3;
/// How many of the largest jumps are tried as slips.
const MOST_SLIPS: usize = 6;
/// Undoing a slip must shrink the misfit by this factor.
const BETTER: f64 = 0.98;

/// A filter and a delay that suit the log, in samples.
#[derive(Clone, Copy)]
pub(in crate::signal) struct Filtering {
    pub(in crate::signal) order: usize,
    pub(in crate::signal) stride: f64,
    pub(in crate::signal) delay: f64,
}

impl Mended {
    /// Puts back every pulse. Returns whether there were any.
    pub(in crate::signal) fn restore_pulses(&mut self) -> bool {
        for (segment, input, pulse) in &self.pulses {
            pulse.add(1.0, &mut self.grid.segments[*segment].inputs[*input]);
        }
        !std::mem::take(&mut self.pulses).is_empty()
    }

    /// Puts back the pulses that the plant felt, lists the others, and undoes slips. Returns whether
    /// that changed the grid.
    pub(in crate::signal) fn confirm(&mut self, filtering: Filtering) -> bool {
        let slipped = self.undo_slips(filtering);
        let felt = self.felt(filtering);
        for ((segment, input, pulse), &felt) in self.pulses.drain(..).zip(&felt) {
            let segment = &mut self.grid.segments[segment];
            if felt {
                pulse.add(1.0, &mut segment.inputs[input]);
            } else if (EDGE..segment.len().saturating_sub(EDGE)).contains(&pulse.peak().0) {
                self.faults.push(segment.wild_value(segment.positions.len() + input, &pulse));
            }
        }
        slipped || felt.contains(&true)
    }

    fn instants(&self, Filtering { order, stride, delay }: Filtering) -> Instants<'_> {
        Instants::new(&self.grid, order, stride, delay).moving()
    }

    /// For each pulse, whether the residuals without it look like its effect. A pulse that no row
    /// covers wasn't felt, since the plant rested.
    fn felt(&self, filtering: Filtering) -> Vec<bool> {
        if self.pulses.is_empty() {
            return Vec::new();
        }
        let (all, Filtering { order, stride, delay }) = (self.instants(filtering), filtering);
        let taps = Taps::input(stride, order, delay);
        let (before, after) = taps.reach();
        let covering = |rows: &Instants, (segment, _, pulse): &(usize, usize, Pulse)| {
            let ends =
                [pulse.first.saturating_sub(after), pulse.first + pulse.excess.len() + before];
            let [first, end] =
                ends.map(|sample| rows.at.partition_point(|&at| at < (*segment, sample)));
            first..end
        };
        let mut chosen = evenly(all.len(), PROBE_ROWS);
        chosen.extend(self.pulses.iter().flat_map(|pulse| covering(&all, pulse)));
        chosen.sort_unstable();
        chosen.dedup();
        let rows = all.select(&chosen);
        let data = rows.columns(delay);
        let regression = Regression::new(&data, &self.grid.periods);
        let (span, gains) = (regression.span(&data.inputs, false), regression.chains(&data.inputs));
        let residuals: Vec<_> =
            regression.targets().iter().map(|y| span.residual(y.clone())).collect();

        let is_felt = |found: &(usize, usize, Pulse)| {
            let ((_, input, pulse), near) = (found, covering(&rows, found));
            let margin = before + after + 1;
            let alone =
                [vec![0.0; 2 * margin], pulse.excess.clone(), vec![0.0; 2 * margin]].concat();
            let at =
                |&(_, sample): &(usize, usize)| taps.at(&alone, sample + 2 * margin - pulse.first);
            let shape: Vec<f64> = rows.at[near.clone()].iter().map(at).collect();
            let (mut shown, mut expected) = (0.0, 0.0);
            for (residual, chain) in residuals.iter().zip(&gains) {
                let (gain, variance) =
                    (chain.gain[*input], square(residual).max(f64::MIN_POSITIVE));
                shown += gain * dot(&shape, &residual[near.clone()]) / variance;
                expected += gain * gain * square(&shape) / variance;
            }
            shown > FELT * expected
        };
        self.pulses.iter().map(is_felt).collect()
    }

    /// Takes a jump out of all the later positions of its run, where the log then fits better.
    fn undo_slips(&mut self, filtering: Filtering) -> bool {
        let mut jumps: Vec<usize> =
            (0..self.faults.len()).filter(|&k| self.faults[k].kind == FaultKind::Jump).collect();
        if jumps.is_empty() {
            return false;
        }
        jumps.sort_by(|&a, &b| self.faults[b].size.abs().total_cmp(&self.faults[a].size.abs()));
        let misfit =
            |log: &Self| align(&log.instants(filtering), Some(filtering.delay)).unexplained;
        let (mut least, mut slipped) = (misfit(self), false);
        for jump in jumps.into_iter().take(MOST_SLIPS) {
            let fault = self.faults[jump].clone();
            let later = |log: &Self| {
                let segments = log.grid.segments.iter().enumerate();
                let later =
                    segments.filter(|(_, s)| s.run == fault.run && s.rows[0] >= fault.rows[0]);
                later.map(|(index, _)| index).collect::<Vec<_>>()
            };
            let mut kept = Vec::new();
            for segment in later(self) {
                let readings = &mut self.grid.segments[segment].positions[fault.channel];
                let moved = readings.iter().map(|reading| reading - fault.size).collect();
                kept.push((segment, std::mem::replace(readings, moved)));
            }
            let undone = misfit(self);
            if undone < BETTER * least {
                (least, slipped, self.faults[jump].kind) = (undone, true, FaultKind::Slip);
                continue;
            }
            for (segment, readings) in kept {
                self.grid.segments[segment].positions[fault.channel] = readings;
            }
        }
        slipped
    }
}
