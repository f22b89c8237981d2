//! The account of every row that was not used as it stood.

use std::fmt;
use std::path::{Path, PathBuf};

/// What was done with some rows of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Skipped as titles, settings or units above the data. The header isn't counted.
    Preamble,
    /// Skipped because they start with `#` or `%`.
    Comment,
    /// Skipped because they hold only separators.
    Empty,
    /// Skipped as messages, totals or repeats of the header.
    Text,
    /// Dropped because they end too soon, as when a logger stops in mid-line.
    CutShort,
    /// Dropped because they hold too many values, as when two lines run together.
    TooLong,
    /// Dropped because their time is missing.
    NoTime,
    /// Left out because they lie outside the [`Span`](crate::Span).
    OutsideSpan,
    /// Turned round, because the newest came first.
    Reversed,
    /// Moved, to put the times in order.
    Sorted,
    /// Not taken as samples, because they hold no position. Any input in them is used.
    NoPosition,
    /// Not taken as samples, because they only repeat the last position. Any input in them is used.
    Repeated,
    /// Given an input from an earlier row, or from the input's own times.
    Held,
    /// Given a position that was interpolated from its own times.
    Interpolated,
    /// Dropped because another channel has no value at their time.
    Uncovered,
}

impl Change {
    fn phrase(self) -> &'static str {
        match self {
            Self::Preamble => "skipped above the data",
            Self::Comment => "of comment skipped",
            Self::Empty => "of empty cells skipped",
            Self::Text => "of text skipped",
            Self::CutShort => "dropped as cut short",
            Self::TooLong => "dropped for too many values",
            Self::NoTime => "dropped for a missing time",
            Self::OutsideSpan => "left out by the span",
            Self::Reversed => "turned round, as the newest came first",
            Self::Sorted => "moved into the order of time",
            Self::NoPosition => "with no position merged by time",
            Self::Repeated => "with a repeated position merged by time",
            Self::Held => "given a held input",
            Self::Interpolated => "given an interpolated position",
            Self::Uncovered => "dropped where another channel has no value",
        }
    }
}

/// A count of the rows of one file that were skipped, merged or reordered. It prints as a clause.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The file.
    pub path: PathBuf,
    /// What was done.
    pub change: Change,
    /// To how many rows.
    pub rows: usize,
    /// The line of the first of them, where that is known.
    pub first_line: Option<u64>,
}

impl Note {
    /// Adds this count to `notes`, which keep one entry for each file and change.
    pub fn add_to(self, notes: &mut Vec<Self>) {
        match notes.iter_mut().find(|note| note.change == self.change && note.path == self.path) {
            Some(note) => note.rows += self.rows,
            None if self.rows > 0 => notes.push(self),
            None => {}
        }
    }

    pub(crate) fn new(path: &Path, change: Change, rows: usize) -> Self {
        Self { path: path.into(), change, rows, first_line: None }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { path, change, rows, first_line } = self;
        let (noun, place) = if *rows == 1 { ("row", "on") } else { ("rows", "from") };
        write!(formatter, "{}: {rows} {noun} {}", path.display(), change.phrase())?;
        first_line.map_or(Ok(()), |line| write!(formatter, ", {place} line {line}"))
    }
}
