//! When a run's samples were taken: its stretches between gaps, and its period.

use std::borrow::Cow;

use numerics::quantile;

use super::run::{Clock, Run};
use super::ticks;
use crate::error::Error;

/// A step longer than this many periods is a gap. One lost sample is bridged; two are not.
const GAP: f64 = 2.5;
/// A step longer than this many periods has lost a sample.
pub(super) const LOST: f64 = 1.9;
/// Rows closer than this share of a period are one sample.
const SAME_INSTANT: f64 = 0.05;
/// Anything shorter is lost to the filter's edges, and too short to interpolate.
pub(super) const SHORTEST: usize = 16;
/// Rows with one stamp are one sample if the position differs among them this many times more
/// seldom than from stamp to stamp. Otherwise they are several samples on a coarse clock.
const SELDOM: f64 = 4.0;
/// A clock that stalls or runs back in more than one row in this many is of no use.
const STALLS: usize = 10;

pub(super) struct Timeline<'a> {
    /// The run's own, unless it is too coarse to be believed.
    pub(super) clock: Cow<'a, Clock>,
    /// The rows of each stretch between gaps and restarts of the clock.
    pub(super) stretches: Vec<Vec<usize>>,
    pub(super) period_s: f64,
    /// The rows that gave way to a later one of the same instant.
    merged: usize,
}

/// Clauses that count, over all the `runs`, the rows that their clocks cause to be merged, given
/// new times or dropped.
pub fn clock_notes(runs: &[Run]) -> Result<Vec<String>, Error> {
    let (mut merged, mut restamped, mut dropped) = (0, 0, 0);
    for run in runs {
        run.validate(run.positions.len(), run.inputs.len())?;
        let timeline = Timeline::new(run)?;
        let kept: usize = timeline.stretches.iter().map(Vec::len).sum();
        merged += timeline.merged;
        restamped += if matches!(timeline.clock, Cow::Owned(_)) { kept } else { 0 };
        dropped += run.rows() - kept - timeline.merged;
    }
    let counts = [
        (merged, "merged into a later one with the same time"),
        (restamped, "taken as evenly spaced, as the clock is coarser than the sampling"),
        (dropped, "dropped in stretches too short to filter"),
    ];
    let clause = |(rows, fate)| format!("{rows} row{} {fate}", if rows == 1 { "" } else { "s" });
    Ok(counts.into_iter().filter(|(rows, _)| *rows > 0).map(clause).collect())
}

impl<'a> Timeline<'a> {
    pub(super) fn new(run: &'a Run) -> Result<Self, Error> {
        let mut timeline = Self {
            clock: Cow::Borrowed(&run.clock),
            stretches: Vec::new(),
            period_s: 0.0,
            merged: 0,
        };
        let stamps = match &run.clock {
            _ if run.rows() < SHORTEST => return Ok(timeline),
            &Clock::Period(period_s) => {
                return Ok(Self {
                    stretches: vec![(0..run.rows()).collect()],
                    period_s,
                    ..timeline
                });
            }
            Clock::Stamps(stamps) => stamps,
        };
        let rows = distinct_rows(stamps, &run.positions);
        timeline.merged = run.rows() - rows.len();
        let [times, position] = [stamps, &run.positions[0]].map(|column| match timeline.merged {
            0 => Cow::Borrowed(&column[..]),
            _ => rows.iter().map(|&row| column[row]).collect(),
        });
        match ticks::lines(&times, &position) {
            Some(lines) => timeline.follow(&lines, &rows, stamps),
            None => timeline.believe(&rows, stamps, &run.name)?,
        }
        Ok(timeline)
    }

    fn follow(&mut self, lines: &[ticks::Line], rows: &[usize], stamps: &[f64]) {
        let (mut stamps, mut duration, mut count) = (stamps.to_vec(), 0.0, 0);
        for line in lines.iter().filter(|line| line.samples.len() >= SHORTEST) {
            line.samples.clone().for_each(|sample| stamps[rows[sample]] = line.at(sample));
            self.stretches.push(rows[line.samples.clone()].into());
            duration += line.period_s * line.samples.len() as f64;
            count += line.samples.len();
        }
        (self.clock, self.period_s) =
            (Cow::Owned(Clock::Stamps(stamps)), duration / count.max(1) as f64);
    }

    fn believe(&mut self, rows: &[usize], stamps: &[f64], name: &str) -> Result<(), Error> {
        let step = |pair: &[usize]| stamps[pair[1]] - stamps[pair[0]];
        let stalls = rows.windows(2).filter(|pair| step(pair) <= 0.0).count();
        if rows.len() < 2 || stalls > rows.len() / STALLS {
            return Err(Error::StalledClock {
                run: name.into(),
                stalls: stalls + self.merged,
                rows: stamps.len(),
            });
        }
        let typical = quantile(rows.windows(2).map(step).filter(|&step| step > 0.0), 0.5);
        let mut last = f64::NEG_INFINITY;
        for &row in rows {
            let periods = (stamps[row] - last) / typical;
            match self.stretches.last_mut() {
                Some(stretch) if periods.abs() < SAME_INSTANT => {
                    stretch.pop();
                    stretch.push(row);
                    self.merged += 1;
                    continue;
                }
                Some(stretch) if periods > 0.0 && periods <= GAP => stretch.push(row),
                _ => self.stretches.push(vec![row]),
            }
            last = stamps[row];
        }
        self.stretches.retain(|stretch| stretch.len() >= SHORTEST);
        let steps = || self.stretches.iter().flat_map(|stretch| stretch.windows(2)).map(step);
        let periods: f64 = steps().map(|step| if step > LOST * typical { 2.0 } else { 1.0 }).sum();
        let duration: f64 =
            self.stretches.iter().map(|rows| stamps[rows[rows.len() - 1]] - stamps[rows[0]]).sum();
        self.period_s = duration / periods.max(1.0);
        Ok(())
    }
}

/// The last row of each sample. A logger may write every row twice, or one before and one after an
/// event, and the later input is the one that is held.
fn distinct_rows(stamps: &[f64], positions: &[Vec<f64>]) -> Vec<usize> {
    let is_tied = |row: usize| stamps.get(row + 1) == Some(&stamps[row]);
    let moving_share = |tied: bool| {
        let rows = || (0..stamps.len() - 1).filter(|&row| is_tied(row) == tied);
        let moves = |&row: &usize| positions.iter().any(|column| column[row + 1] != column[row]);
        rows().filter(moves).count() as f64 / rows().count() as f64
    };
    let are_copies = SELDOM * moving_share(true) < moving_share(false);
    (0..stamps.len()).filter(|&row| !(are_copies && is_tied(row))).collect()
}
