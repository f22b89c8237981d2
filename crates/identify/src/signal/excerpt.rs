//! A stretch of a log in the form that a simulation runs beside.

use std::ops::Range;

use super::delay::HOLD;
use super::faults::mend::Mended;
use super::instants::Instants;
use super::run::Run;
use crate::evidence::LogSampling;
use crate::outcome::Halt;

/// The steps of a simulation from one instant to the next.
pub(crate) const STEPS: usize = 4;
/// The share of a log's rows that a simulation is held out on, and the most instants that it covers.
const HELD_OUT_SHARE: usize = 5;
const MOST_INSTANTS: usize = 600;

/// Evenly spaced instants, with any rests among them. Each list runs instant by instant.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub(crate) start_s: f64,
    pub(crate) period_s: f64,
    /// The readings of each chain's position.
    pub(crate) positions: Vec<f64>,
    /// The filtered states.
    pub(crate) states: Vec<f64>,
    /// The mean of each input that acts, in each of the [`STEPS`] after an instant.
    pub(crate) inputs: Vec<f64>,
}

impl Excerpt {
    /// The end of the log's last long segment, and which of the `rows` lie in it.
    pub(crate) fn held_out(rows: &Instants, delay: f64) -> Option<(Self, Range<usize>)> {
        let tail = rows.len() - rows.len().div_ceil(HELD_OUT_SHARE);
        let pieces = rows.at[tail..].chunk_by(|a, b| a.0 == b.0);
        let piece = pieces.max_by_key(|piece| piece.len())?;
        let (segment, last) = piece[piece.len() - 1];
        let first = piece[0].1.max(last.saturating_sub((MOST_INSTANTS - 1) * rows.step()));
        let at = (first..=last).step_by(rows.step()).map(|sample| (segment, sample)).collect();
        let [start, end] =
            [first, last + 1].map(|own| rows.at.partition_point(|&at| at < (segment, own)));
        Some((Self::new(&Instants { at, ..*rows }, delay), start..end))
    }

    /// The longest unbroken stretch of a run, filtered as a model's own log was.
    pub(crate) fn of_run(
        run: &Run,
        periods: Vec<Option<f64>>,
        order: usize,
        log: LogSampling,
    ) -> Result<Option<Self>, Halt> {
        let mut mended = Mended::new(std::slice::from_ref(run), periods, order)?;
        mended.restore_pulses();
        let grid = &mended.grid;
        let stride = (0.5 / (log.cutoff_hz * grid.period_s)).max(super::cutoff::SHORTEST_STRIDE);
        let delay = HOLD + (log.input_delay_s - HOLD / log.rate_hz) / grid.period_s;
        if stride.max(delay.abs()) >= grid.longest() as f64 {
            return Ok(None);
        }
        let rows = Instants::whole(grid, order, stride, delay);
        let longest = rows.at.chunk_by(|a, b| a.0 == b.0).max_by_key(|piece| piece.len());
        Ok(longest.map(|at| Self::new(&Instants { at: at.to_vec(), ..rows }, delay)))
    }

    fn new(rows: &Instants, delay: f64) -> Self {
        let (segment, states) = (&rows.grid.segments[rows.at[0].0], rows.states());
        let width = rows.step() as f64 / STEPS as f64;
        let steps = rows.at.iter().flat_map(|&(_, sample)| {
            (0..STEPS).map(move |step| sample as f64 + step as f64 * width - (delay - HOLD))
        });
        let acting = |start: f64| segment.inputs.iter().map(move |input| mean(input, start, width));
        let read = |&(_, sample): &(usize, usize)| segment.positions.iter().map(move |q| q[sample]);
        Self {
            start_s: segment.start_s + rows.at[0].1 as f64 * rows.grid.period_s,
            period_s: rows.step() as f64 * rows.grid.period_s,
            positions: rows.at.iter().flat_map(read).collect(),
            states: (0..rows.len()).flat_map(|row| states.iter().map(move |x| x[row])).collect(),
            inputs: steps.flat_map(acting).collect(),
        }
    }
}

/// The mean of a held `input` over `width` samples from `start` on. It holds its end values.
fn mean(input: &[f64], start: f64, width: f64) -> f64 {
    let part = |sample: i64| {
        let overlap = (start + width).min(sample as f64 + 1.0) - start.max(sample as f64);
        overlap * input[(sample.max(0) as usize).min(input.len() - 1)]
    };
    (start.floor() as i64..(start + width).ceil() as i64).map(part).sum::<f64>() / width
}
