//! Stamps from a clock that is coarser than the sampling.
//!
//! A computer's clock may tick every 16 ms, a link may deliver rows in bursts, and a file may keep
//! whole seconds. The rows are then evenly spaced although their stamps aren't, and no single step
//! gives the period. It is the slope of a line through the stamps of the whole stretch.

use std::ops::Range;

use numerics::quantile;

/// A step is long from this many short ones. From here on it would pass for a lost sample.
const LONG: f64 = 1.8;
/// The quantile of the steps that stands for a short one.
const SHORT_SHARE: f64 = 0.2;
/// A step longer than this many of the usual long ones is a true gap.
const GAP_TICKS: f64 = 2.5;
/// Fewer long steps than this are no pattern.
const LEAST_TICKS: usize = 8;
/// A clock is plainly coarse if more than one row in this many has the stamp of the row before.
const TIED: usize = 50;
/// Long steps that come at least every this many rows can't be pauses between usable stretches.
const DENSE: usize = 16;
/// The position runs on smoothly if its change differs from the one before by less than this share.
const SMOOTH: f64 = 0.4;
/// It shows lost time if its change is this many times the one before.
const LEAP: f64 = 1.5;
/// A tick may miss the line by this many times the usual difference between neighbouring misses.
const SCATTER: f64 = 3.0;
/// A line is broken where rows were lost. Stamps that need more than one break in this many rows,
/// or [`MOST_BREAKS`] in all, don't come from even sampling.
const ROWS_A_BREAK: usize = 200;
const MOST_BREAKS: usize = 64;

/// Evenly spaced samples: the k-th of the whole run is at `zero_s` + k `period_s`.
pub(super) struct Line {
    pub(super) samples: Range<usize>,
    pub(super) zero_s: f64,
    pub(super) period_s: f64,
}

/// The lines that stand in for the `stamps`, or `None` if the stamps are to be believed.
pub(super) fn lines(stamps: &[f64], position: &[f64]) -> Option<Vec<Line>> {
    let (count, step) = (stamps.len(), |at: usize| stamps[at] - stamps[at - 1]);
    let is_tied = (1..count).filter(|&at| step(at) == 0.0).count() * TIED > count;
    let short = if is_tied {
        0.0
    } else {
        quantile((1..count).map(step).filter(|&step| step > 0.0), SHORT_SHARE)
    };
    let mut ticks: Vec<usize> = (1..count).filter(|&at| step(at) > LONG * short).collect();
    let gap = GAP_TICKS * quantile(ticks.iter().map(|&at| step(at)), 0.5);
    ticks.retain(|&at| step(at) <= gap);
    if ticks.len() < LEAST_TICKS || !(is_tied || motion_ignores(&ticks, position)) {
        return None;
    }

    let ends = (1..count).filter(|&at| !(0.0..=gap).contains(&step(at))).chain([count]);
    let mut pending: Vec<_> =
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect();
    let (mut lines, mut breaks_left) = (Vec::new(), MOST_BREAKS.min(count / ROWS_A_BREAK));
    pending.reverse();
    while let Some(samples) = pending.pop() {
        // The first row of a tick is the one whose stamp is nearest the truth.
        let own = &ticks[ticks.partition_point(|&at| at <= samples.start)..];
        let own = &own[..own.partition_point(|&at| at < samples.end)];
        let Some(line) = Line::through(own, stamps, samples.clone()) else { continue };
        let miss = |at: usize| stamps[at] - line.at(at);
        let scatter =
            quantile(own.windows(2).map(|pair| (miss(pair[1]) - miss(pair[0])).abs()), 0.9);
        // A tick that holds several rows is late for the first by anything up to a period.
        let allowed = (SCATTER * scatter).max(line.period_s * if is_tied { 1.0 } else { 0.25 });
        let worst = own.iter().copied().max_by(|&a, &b| miss(a).abs().total_cmp(&miss(b).abs()))?;
        if miss(worst).abs() <= allowed {
            lines.push(line);
            continue;
        }
        breaks_left = breaks_left.checked_sub(1)?;
        let leap = |pair: &&[usize]| (miss(pair[1]) - miss(pair[0])).abs();
        let widest = own.windows(2).max_by(|a, b| leap(a).total_cmp(&leap(b)))?;
        // Rows were lost somewhere between two ticks, or else the clock drifts.
        let [end, start] =
            if leap(&widest) > allowed { [widest[0], widest[1]] } else { [own[own.len() / 2]; 2] };
        pending.extend([start..samples.end, samples.start..end]);
    }
    (!lines.is_empty()).then_some(lines)
}

/// Whether the position moves no further over the long steps that end at `ticks` than over short ones.
fn motion_ignores(ticks: &[usize], position: &[f64]) -> bool {
    let change = |at: usize| position[at] - position[at - 1];
    let (mut smooth, mut leaps, mut last_short) = (0, 0, 0);
    for (index, &at) in ticks.iter().enumerate() {
        if index == 0 || ticks[index - 1] + 1 < at {
            last_short = at - 1;
        }
        let before = if last_short > 0 { change(last_short) } else { 0.0 };
        smooth += usize::from((change(at) - before).abs() < SMOOTH * before.abs());
        leaps += usize::from(change(at).abs() > LEAP * before.abs());
    }
    // Noise and rest show neither. Long steps could then be pauses, unless they come thick and fast.
    2 * smooth > ticks.len() || (2 * leaps < ticks.len() && ticks.len() * DENSE >= position.len())
}

impl Line {
    pub(super) fn at(&self, sample: usize) -> f64 {
        self.zero_s + self.period_s * sample as f64
    }

    /// By least squares. Two ticks would always fit, so it takes three.
    fn through(ticks: &[usize], stamps: &[f64], samples: Range<usize>) -> Option<Self> {
        let &[first, _, _, ..] = ticks else { return None };
        let mean = |value: &dyn Fn(usize) -> f64| {
            ticks.iter().map(|&at| value(at)).sum::<f64>() / ticks.len() as f64
        };
        let elapsed = |at: usize| stamps[at] - stamps[first];
        let middle = mean(&|at| at as f64);
        let period_s = mean(&|at| (at as f64 - middle) * elapsed(at))
            / mean(&|at| (at as f64 - middle).powi(2));
        Some(Self { samples, zero_s: stamps[first] + mean(&elapsed) - period_s * middle, period_s })
    }
}
