//! One column of a file, with whatever is wrong in it. A fault is reported only to whoever uses it.

use std::path::Path;

use crate::error::ReadError;
use crate::note::Change;

/// Stands for a cell that was left empty.
pub(crate) const GAP: f64 = f64::NAN;
/// Stands for a cell that holds no finite number.
pub(crate) const BAD: f64 = f64::INFINITY;
/// Later faults are reported by their row, without their line and text.
const KEPT_FAULTS: usize = 1000;

#[derive(Debug, Clone)]
pub(crate) enum Fault {
    Missing { line: u64 },
    Text { line: u64, text: String },
    Ambiguous { line: u64, text: String },
    NotFinite(f64),
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Contents {
    #[default]
    Numbers,
    /// Text, objects and the like.
    Other,
    /// Nobody asked for it, so only its name was read.
    Unread,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// A second name, such as the `Name` that stands beside a struct's `Data`.
    pub(crate) alias: String,
    /// Its place in its file, from 1.
    pub(crate) number: usize,
    /// Which of a table's files it came from.
    pub(crate) file: usize,
    /// The unit, where the file gives it apart from the name.
    pub(crate) unit: String,
    pub(crate) contents: Contents,
    /// Whether it is stored as a row of a matrix.
    pub(crate) turned: bool,
    /// Finite numbers, [`GAP`] and [`BAD`].
    pub(crate) values: Vec<f64>,
    /// By rising row: the first gap, and the bad cells.
    faults: Vec<(usize, Fault)>,
    first_gap: Option<usize>,
    /// Whether some bad cell is worse than a NaN.
    pub(crate) has_wrong_values: bool,
}

impl Column {
    pub(crate) fn new(name: String, number: usize, contents: Contents) -> Self {
        Self { name, number, contents, ..Self::default() }
    }

    /// Takes an array's numbers, among which NaN and ∞ are bad.
    pub(crate) fn set_numbers(&mut self, values: Vec<f64>) {
        self.values = values;
        for (row, value) in self.values.iter_mut().enumerate().filter(|(_, v)| !v.is_finite()) {
            if self.faults.len() < KEPT_FAULTS {
                self.faults.push((row, Fault::NotFinite(*value)));
            }
            self.has_wrong_values |= value.is_infinite();
            *value = BAD;
        }
    }

    pub(crate) fn push_gap(&mut self, fault: Fault) {
        if self.first_gap.is_none() {
            self.first_gap = Some(self.values.len());
            self.faults.push((self.values.len(), fault));
        }
        self.values.push(GAP);
    }

    pub(crate) fn push_bad(&mut self, fault: impl FnOnce() -> Fault) {
        if self.faults.len() < KEPT_FAULTS {
            self.faults.push((self.values.len(), fault()));
        }
        self.values.push(BAD);
    }

    pub(crate) fn truncate(&mut self, rows: usize) {
        self.values.truncate(rows);
        self.faults.truncate(self.faults.partition_point(|(row, _)| *row < rows));
        self.first_gap = self.first_gap.filter(|&row| row < rows);
    }

    /// The first row that is a gap or bad.
    pub(crate) fn first_fault(&self) -> Option<usize> {
        self.faults.first().map(|(row, _)| *row)
    }

    /// What is wrong in `row`, which is a gap or bad.
    pub(crate) fn error_at(&self, path: &Path, row: usize) -> ReadError {
        let (path, column) = (path.into(), self.name.clone());
        let fault = self.faults.iter().find(|(at, _)| *at == row).map(|(_, fault)| fault.clone());
        match fault.unwrap_or(Fault::NotFinite(f64::NAN)) {
            Fault::Missing { line } => ReadError::MissingValue { path, line, column },
            Fault::Text { line, text } => ReadError::NotANumber { path, line, column, text },
            Fault::Ambiguous { line, text } => {
                ReadError::AmbiguousNumber { path, line, column, text }
            }
            Fault::NotFinite(value) => ReadError::NotFinite { path, row: row + 1, column, value },
        }
    }
}

/// All that one file gave.
#[derive(Debug, Default)]
pub(crate) struct Sheet {
    pub(crate) columns: Vec<Column>,
    /// The rows before which something may have been lost.
    pub(crate) breaks: Vec<usize>,
    /// The rows whose line isn't the one after that of the row before, each with its line. Empty unless
    /// the file is text.
    pub(crate) lines: Vec<(usize, u64)>,
    /// For each kind of row that was skipped, how many there were, and the line of the first.
    pub(crate) skipped: Vec<(Change, usize, u64)>,
}
