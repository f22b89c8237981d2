//! A grid without the faults that its own signals show.

use std::ops::Range;

use super::events::{Event, events};
use super::frozen::frozen;
use super::innovations::Whitener;
use super::pulses::{Pulse, pulses};
use crate::fault::{Fault, FaultKind};
use crate::outcome::Halt;
use crate::signal::grid::{Grid, Segment};
use crate::signal::run::{Clock, Run};
use crate::signal::timeline::{LOST, SHORTEST};

/// What happens more than once in this many samples is the log's habit, and no accident.
const RARE: usize = 100;
/// This many samples on each side of a jump are left out with it.
const BESIDE_A_JUMP: usize = 1;

/// A grid whose segments have a row of the run for each sample, with what was done to it.
pub(in crate::signal) struct Mended {
    pub(in crate::signal) grid: Grid,
    pub(in crate::signal) faults: Vec<Fault>,
    /// The pulses that were taken out of the inputs, each with its segment and its input.
    pub(super) pulses: Vec<(usize, usize, Pulse)>,
}

impl Mended {
    pub(in crate::signal) fn new(
        runs: &[Run],
        periods: Vec<Option<f64>>,
        order: usize,
    ) -> Result<Self, Halt> {
        let (mut grid, clocks) = Grid::with_clocks(runs, periods)?;
        let faults = clocks.iter().enumerate().flat_map(|(run, clock)| gaps(&grid, run, clock));
        let faults = faults.collect();
        for segment in &mut grid.segments {
            segment.number_samples(&clocks[segment.run], grid.period_s);
        }
        let mut mended = Self { grid, faults, pulses: Vec::new() };
        let chains = 0..mended.grid.periods.len();
        let dullings: Vec<f64> = chains.clone().map(|chain| mended.grid.dulling(chain)).collect();
        let before = mended.faults.len();
        chains.for_each(|chain| mended.mend_position(runs, chain, order));
        if mended.faults.len() > before {
            for (chain, dulling) in dullings.into_iter().enumerate() {
                mended.grid.noise[chain] = dulling * mended.grid.apparent_noise(chain);
            }
        }
        (0..runs[0].inputs.len()).for_each(|input| mended.remove_pulses(input));
        Ok(mended)
    }

    fn mend_position(&mut self, runs: &[Run], chain: usize, order: usize) {
        let segments = &self.grid.segments;
        let stretches: Vec<&[f64]> = segments.iter().map(|s| &s.positions[chain][..]).collect();
        let logged: Vec<&[f64]> = runs.iter().map(|run| &run.positions[chain][..]).collect();
        let whitener = Whitener::new(&stretches, &logged, order);
        let stays = stretches.iter().map(|readings| frozen(readings, &whitener, order));
        let cuts =
            stays.map(|stays| stays.into_iter().map(|s| (FaultKind::Frozen, s, 0.0)).collect());
        self.cut(chain, cuts.collect());

        let mut cuts = Vec::new();
        for segment in &mut self.grid.segments {
            let mut own = Vec::new();
            for event in events(&segment.positions[chain], &whitener, order) {
                match event {
                    Event::Wild { first, excess } => {
                        let pulse = Pulse { first, excess };
                        pulse.add(-1.0, &mut segment.positions[chain]);
                        self.faults.push(segment.wild_value(chain, &pulse));
                    }
                    Event::Jump { samples, size } => own.push((FaultKind::Jump, samples, size)),
                }
            }
            cuts.push(own);
        }
        self.cut(chain, cuts);
    }

    /// Splits each segment at its faults, and leaves their samples out.
    fn cut(&mut self, channel: usize, cuts: Vec<Vec<(FaultKind, Range<usize>, f64)>>) {
        let samples: usize = self.grid.segments.iter().map(Segment::len).sum();
        if !(1..=samples.div_ceil(RARE)).contains(&cuts.iter().map(Vec::len).sum()) {
            return;
        }
        for (segment, cuts) in std::mem::take(&mut self.grid.segments).into_iter().zip(cuts) {
            let mut start = 0;
            for (kind, samples, size) in cuts {
                let ends = [samples.start, samples.end.max(samples.start + 1) - 1];
                self.faults.push(segment.fault(kind, channel, ends, size));
                let end = samples.start.saturating_sub(BESIDE_A_JUMP);
                self.grid.segments.extend(segment.part(start..end, self.grid.period_s));
                start = samples.end + BESIDE_A_JUMP;
            }
            self.grid.segments.extend(segment.part(start..segment.len(), self.grid.period_s));
        }
    }

    fn remove_pulses(&mut self, input: usize) {
        let segments = &mut self.grid.segments;
        let found = pulses(&segments.iter().map(|s| &s.inputs[input][..]).collect::<Vec<_>>());
        let samples: usize = segments.iter().map(Segment::len).sum();
        if found.iter().map(Vec::len).sum::<usize>() > samples.div_ceil(RARE) {
            return;
        }
        for (index, (segment, own)) in segments.iter_mut().zip(found).enumerate() {
            for pulse in own {
                pulse.add(-1.0, &mut segment.inputs[input]);
                self.pulses.push((index, input, pulse));
            }
        }
    }
}

/// The places at which a run's clock skips forward.
fn gaps(grid: &Grid, run: usize, clock: &Clock) -> Vec<Fault> {
    let own = grid.segments.iter().filter(|segment| segment.run == run);
    let rows: Vec<usize> = own.flat_map(|segment| &segment.rows).copied().collect();
    let gap = |pair: &[usize]| {
        let step = clock.at(pair[1]) - clock.at(pair[1] - 1);
        (step > LOST * grid.period_s)
            .then(|| fault(FaultKind::MissingRows, run, 0, [pair[1]; 2], step))
    };
    rows.windows(2).filter_map(gap).collect()
}

/// `rows` count from 0. The names are left for whoever knows them.
fn fault(kind: FaultKind, run: usize, channel: usize, rows: [usize; 2], size: f64) -> Fault {
    let (file, column, rows) = (String::new(), String::new(), rows.map(|row| row + 1));
    Fault { kind, run, file, channel, column, rows, lines: None, size }
}

impl Segment {
    /// Gives each sample the logged row that is nearest in time.
    fn number_samples(&mut self, clock: &Clock, period_s: f64) {
        if self.rows.len() == self.len() && matches!(clock, Clock::Period(_)) {
            return;
        }
        let mut at = 0;
        let nearest = |sample: usize| {
            let miss =
                |at: usize| clock.at(self.rows[at]) - self.start_s - sample as f64 * period_s;
            while at + 1 < self.rows.len() && miss(at + 1).abs() <= miss(at).abs() {
                at += 1;
            }
            self.rows[at]
        };
        self.rows = (0..self.len()).map(nearest).collect();
    }

    fn fault(&self, kind: FaultKind, channel: usize, samples: [usize; 2], size: f64) -> Fault {
        fault(kind, self.run, channel, samples.map(|at| self.rows[at.min(self.len() - 1)]), size)
    }

    /// Lists the samples that hold most of the pulse, and not those that resampling spread it to.
    pub(super) fn wild_value(&self, channel: usize, pulse: &Pulse) -> Fault {
        let (peak, size) = pulse.peak();
        let large =
            (pulse.first..).zip(&pulse.excess).filter(|(_, own)| own.abs() > 0.5 * size.abs());
        let ends = large.fold([peak; 2], |[first, last], (at, _)| [first.min(at), last.max(at)]);
        self.fault(FaultKind::WildValue, channel, ends, size)
    }

    /// `None` if that is too short to filter.
    fn part(&self, samples: Range<usize>, period_s: f64) -> Option<Self> {
        let pick = |columns: &[Vec<f64>]| {
            columns.iter().map(|all| all[samples.clone()].to_vec()).collect()
        };
        (samples.len() >= SHORTEST).then(|| Self {
            run: self.run,
            rows: self.rows[samples.clone()].to_vec(),
            start_s: self.start_s + samples.start as f64 * period_s,
            positions: pick(&self.positions),
            inputs: pick(&self.inputs),
        })
    }
}
