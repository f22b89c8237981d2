//! What the logging did wrong, as opposed to what the plant did.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Rows of a log that were left out of the fit, or mended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// What is wrong there.
    pub kind: FaultKind,
    /// The index of the run.
    pub run: usize,
    /// The run's name, or the path of the file that has its first position.
    pub file: String,
    /// Which of the run's positions, or after them its inputs, counted from 0.
    pub channel: usize,
    /// What the model calls that.
    pub column: String,
    /// The first and the last row, counted from 1.
    pub rows: [usize; 2],
    /// The same as lines of the file, if it is text.
    pub lines: Option<[u64; 2]>,
    /// By how much a value is off, or jumps. For missing rows, the seconds between their neighbours.
    pub size: f64,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// A value that the plant can't have had, or an input that it didn't feel. Its neighbours replace it.
    WildValue,
    /// Readings that stayed the same while the plant moved. They are left out.
    Frozen,
    /// A position that jumps and stays off. The later ones are moved back, and the log is split there.
    Slip,
    /// A position that jumps, where moving the later ones back doesn't help: rows were lost, or the
    /// encoder slipped on a plant that is the same everywhere. The log is split there.
    Jump,
    /// The clock skips before this row. One lost row is bridged, and at more the log is split.
    MissingRows,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, column, size, .. } = self;
        let rows = self.rows.map(|row| row as u64);
        match self.lines.map_or(("row", rows), |lines| ("line", lines)) {
            (unit, [first, last]) if first == last => write!(formatter, "{file}, {unit} {first}: "),
            (unit, [first, last]) => write!(formatter, "{file}, {unit}s {first} to {last}: "),
        }?;
        let size = format!("{size:.2e}").parse().unwrap_or(*size);
        match self.kind {
            FaultKind::WildValue => write!(formatter, "{column} has a wild value, off by {size}"),
            FaultKind::Frozen => write!(formatter, "{column} is frozen"),
            FaultKind::Slip => write!(formatter, "{column} slips by {size}"),
            FaultKind::Jump => {
                write!(formatter, "{column} jumps by {size}, from dropped rows or a slip")
            }
            FaultKind::MissingRows => write!(formatter, "rows are missing before it"),
        }
    }
}
