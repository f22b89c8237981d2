//! What is asked of a log, and what it gives.

use crate::note::Note;

/// Where a log's times come from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing<'a> {
    /// A fixed period, in seconds.
    Period(f64),
    /// A request for a column of times, or for a scalar such as `Ts` that holds the period.
    ///
    /// A list with commas gives the positions' times and the inputs', or the times of each channel.
    Column(&'a str),
}

/// The part of a run to use, in seconds after its first row. The default is all of it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Span {
    /// Where it starts, if not at the first row.
    pub from_s: Option<f64>,
    /// Where it ends, if not at the last row.
    pub to_s: Option<f64>,
}

/// What to take from a log. Each name is a request, as [`Table`](crate::Table) describes.
#[derive(Debug, Clone, Copy)]
pub struct Channels<'a> {
    /// The positions. The samples of the first are those of the recording.
    pub positions: &'a [String],
    /// The inputs. Each value is held until the next.
    pub inputs: &'a [String],
    /// With `None`, each channel's times are the nearest column called `time` or `t`.
    pub timing: Option<Timing<'a>>,
    /// The part to use.
    pub span: Span,
}

/// When a recording's samples were taken.
#[derive(Debug, Clone, PartialEq)]
pub enum Times {
    /// At a fixed period, in seconds.
    Period(f64),
    /// At these times, in seconds. They go back only where the clock starts again.
    Stamps(Vec<f64>),
}

/// Positions and inputs at the same times.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recording {
    /// When the samples were taken.
    pub times: Times,
    /// A column for each position.
    pub positions: Vec<Vec<f64>>,
    /// A column for each input. Each value acts until the next sample.
    pub inputs: Vec<Vec<f64>>,
    /// For each sample, the row of the first position that it came from, counted from 0.
    pub rows: Vec<usize>,
    /// The counts of the rows that were dropped, merged or reordered to make it.
    pub notes: Vec<Note>,
}
