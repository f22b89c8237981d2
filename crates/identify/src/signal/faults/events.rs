//! Telling a wild reading or a jump from a push on the plant.
//!
//! Each leaves its own pattern in the innovations. The pattern that fits best names the event, as in
//! the test for additive outliers and level shifts of Tsay, Journal of Forecasting 7, 1988.

use std::ops::Range;

use super::innovations::Whitener;
use crate::scalar::robust_sd;
use crate::screen::span::{Span, square};

/// An innovation of this many deviations is looked into.
const SUSPECT: f64 = 4.5;
/// A fault's pattern must stand this many deviations clear of the noise.
const CLEAR: f64 = 8.0;
/// The noise near an event is measured over this many innovations on each side.
const NEIGHBOURHOOD: usize = 60;
/// An event may have begun this many samples before it shows, and its pattern lasts this many after.
const EARLIER: usize = 3;
const LATER: usize = 12;
/// The most neighbouring readings that may be wild. Resampling spreads one over four.
const LONGEST_BURST: usize = 4;
/// It may leave a trace in this many more on each side.
const SPREAD: usize = 2;
/// What each free size costs a pattern, and by how much a fault's must beat any push's, in χ².
const PENALTY: f64 = 8.0;
const MARGIN: f64 = 8.0;
/// No pattern is expected to fit an event more closely than this share of its square.
const FINEST: f64 = 1e-3;
/// A fault's pattern must explain all but this share of the event.
const MOST_LEFT: f64 = 0.3;
/// A push may begin at this many places between two samples, and last for any of these samples.
const PHASES: usize = 4;
const DURATIONS: [f64; 4] = [0.25, 1.0, 2.0, 3.0];

/// A fault in a stretch of readings.
pub(super) enum Event {
    /// From the sample `first` on, each reading is too high by its `excess`.
    Wild { first: usize, excess: Vec<f64> },
    /// The readings after `samples` are higher by `size` than those before would have led to.
    Jump { samples: Range<usize>, size: f64 },
}

/// The faults in one stretch of a position of a plant of this `order`.
pub(super) fn events(readings: &[f64], whitener: &Whitener, order: usize) -> Vec<Event> {
    let (innovations, mut found) = (whitener.apply(readings), Vec::new());
    let mut next = 0;
    while let Some(offset) =
        innovations[next..].iter().position(|v| v.abs() > SUSPECT * whitener.sd)
    {
        let at = next + offset;
        let window = at.saturating_sub(EARLIER)..innovations.len().min(at + LATER);
        let before = &innovations[window.start.saturating_sub(NEIGHBOURHOOD)..window.start];
        let after = &innovations[window.end..innovations.len().min(window.end + NEIGHBOURHOOD)];
        let sd = whitener.sd.max(robust_sd(before.iter().chain(after).copied()));
        let site = Site { whitener, innovations: &innovations[window.clone()], window, sd };
        let event = (innovations[at].abs() > SUSPECT * sd).then(|| site.fault(at, order)).flatten();
        let is_judged = event.is_some() || innovations[at].abs() > CLEAR * sd;
        next = if is_judged { site.window.end } else { at + 1 };
        found.extend(event.filter(|event| !is_start_of_motion(event, readings)));
    }
    found
}

/// A kink in the first readings that is smaller than their changes is the input taking hold.
fn is_start_of_motion(event: &Event, readings: &[f64]) -> bool {
    let Event::Wild { first: 0 | 1, excess } = event else { return false };
    let changes = readings.windows(2).skip(excess.len() + 1).take(EARLIER);
    let change = changes.map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f64::max);
    excess.iter().all(|own| own.abs() < change)
}

/// The innovations around a suspect.
struct Site<'a> {
    whitener: &'a Whitener,
    window: Range<usize>,
    innovations: &'a [f64],
    sd: f64,
}

/// Shapes in the readings whose sizes are free, and how well they fit.
struct Pattern {
    columns: Vec<Vec<f64>>,
    /// The square of what they leave.
    left: f64,
}

impl Site<'_> {
    /// The fault that shows at the innovation `at`, unless a push or noise explains it as well.
    fn fault(&self, at: usize, order: usize) -> Option<Event> {
        let (memory, whole) = (self.whitener.memory(), square(self.innovations));
        // The first innovation also depends on all the readings before it.
        let starts = if at == 0 { 0 } else { at + memory - EARLIER.min(at) }..=at + memory;
        let variance = (self.sd * self.sd).max(FINEST * whole);
        let score = |found: &Pattern| found.left / variance + PENALTY * found.columns.len() as f64;

        let shapes = (0..=LONGEST_BURST).flat_map(|burst| [(burst, false), (burst, true)]);
        // At order 1 a pulse of the input is a jump.
        let shapes = shapes.filter(|&(burst, jumps)| if jumps { order > 1 } else { burst > 0 });
        let faults = shapes.flat_map(|shape| starts.clone().map(move |first| (first, shape)));
        let ((first, (burst, jumps)), best) = faults
            .map(|(first, shape)| ((first, shape), self.of_fault(first, shape)))
            .min_by(|a, b| score(&a.1).total_cmp(&score(&b.1)))?;
        if whole - best.left < (CLEAR * self.sd).powi(2) || best.left > MOST_LEFT * whole {
            return None;
        }

        // No row could show a push in the first or the last two samples, so none is lost by this.
        let (earliest, last) = (starts.start().saturating_sub(3).max(2), self.window.end + memory);
        let latest = (*starts.end()).min(last.saturating_sub(3));
        let times = (earliest * PHASES..=latest * PHASES).map(|k| k as f64 / PHASES as f64);
        let pushes =
            times.flat_map(|time| DURATIONS.map(|duration| self.of_push(time, duration, order)));
        if pushes.map(|push| score(&push)).any(|rival| rival < score(&best) + MARGIN) {
            return None;
        }
        Some(match jumps {
            true => Event::Jump { samples: first..first + burst, size: self.sizes(&best)[burst] },
            false => self.whole_burst(first, burst),
        })
    }

    /// The wild readings, with any beside them that got a slight share by resampling.
    fn whole_burst(&self, first: usize, burst: usize) -> Event {
        let score =
            |found: &Pattern| found.left / self.sd.powi(2) + PENALTY * found.columns.len() as f64;
        let mut best = (first, self.of_fault(first, (burst, false)));
        let room = (self.window.end + self.whitener.memory()).saturating_sub(first + burst);
        for before in 0..=SPREAD.min(first) {
            for after in 0..=SPREAD.min(room) {
                let wider = self.of_fault(first - before, (before + burst + after, false));
                if score(&wider) < score(&best.1) {
                    best = (first - before, wider);
                }
            }
        }
        Event::Wild { first: best.0, excess: self.sizes(&best.1) }
    }

    /// `burst` wild readings from `first` on, and after them a lasting jump.
    fn of_fault(&self, first: usize, (burst, jumps): (usize, bool)) -> Pattern {
        let wild = (first..first + burst).map(|own| self.column(|t| f64::from(t == own as f64)));
        let step = jumps.then(|| self.column(|t| f64::from(t >= (first + burst) as f64)));
        self.fit(wild.chain(step).collect())
    }

    /// A push that begins at `time` and lasts for `duration`, and one that stays.
    fn of_push(&self, time: f64, duration: f64, order: usize) -> Pattern {
        let rise = |t: f64| (t - time).max(0.0).powi(order as i32);
        self.fit(vec![self.column(|t| rise(t) - rise(t - duration)), self.column(rise)])
    }

    /// The innovations that a shape in the readings leaves in the window.
    fn column(&self, shape: impl Fn(f64) -> f64) -> Vec<f64> {
        let samples = self.window.start..self.window.end + self.whitener.memory();
        self.whitener.apply(&samples.map(|sample| shape(sample as f64)).collect::<Vec<_>>())
    }

    fn fit(&self, columns: Vec<Vec<f64>>) -> Pattern {
        let span = Span::default().with(columns.iter().cloned());
        Pattern { left: square(&span.residual(self.innovations.to_vec())), columns }
    }

    fn sizes(&self, Pattern { columns, .. }: &Pattern) -> Vec<f64> {
        let size = |own: usize| {
            let others = (0..columns.len()).filter(|&other| other != own);
            let span = Span::default().with(others.map(|other| columns[other].clone()));
            span.coefficient(&columns[own], self.innovations).0
        };
        (0..columns.len()).map(size).collect()
    }
}
