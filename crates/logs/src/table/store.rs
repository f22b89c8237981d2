//! A table's columns, and the files that they came from.

use std::path::{Path, PathBuf};

use crate::column::{Column, Contents, Sheet};
use crate::error::ReadError;
use crate::format;
use crate::note::Note;
use crate::text::Misfits;
use crate::wanted::Wanted;

/// The columns of a text, NumPy, MAT, HDF5 or Parquet file, or of several side by side.
///
/// Its methods take *requests*, which have these forms:
///
/// | Request | Gives |
/// | --- | --- |
/// | `angle`, `3` | The column with this name, or this number from 1. Letter case and a unit in the header may be left out, if only one column then fits. |
/// | `motor.csv:data` | The same, in one of several files |
/// | `-counts*2*pi/4096`, `{1} + 1e-9*{2}` | A formula. Numbers of columns, and names that aren't one word, stand in braces. |
/// | `angle\|theta` | The first of these that the table has |
/// | `angle=counts/100` | The same as `counts/100`. The part before `=` is its [`label`](crate::label). |
///
/// Columns that nobody asks for may hold anything.
#[derive(Debug, Clone)]
pub struct Table {
    /// Never empty.
    pub(super) paths: Vec<PathBuf>,
    pub(super) columns: Vec<Column>,
    /// For each file, the rows before which something may have been lost.
    pub(super) breaks: Vec<Vec<usize>>,
    /// For each file, its [`Sheet::lines`].
    pub(super) lines: Vec<Vec<(usize, u64)>>,
    notes: Vec<Note>,
}

impl Table {
    /// Reads every column of a file or a pipe. The format is told from the contents.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::read_columns(path, &[""; 0])
    }

    /// Reads only what the `requests` need. In text, their names say which row is the header.
    ///
    /// Every row below the header is kept, but for comments and totals. A message among the numbers
    /// is therefore an error: [`read_runs`](Self::read_runs) skips it.
    pub fn read_columns(
        path: impl AsRef<Path>,
        requests: &[impl AsRef<str>],
    ) -> Result<Self, ReadError> {
        Self::read_file(path.as_ref(), requests, Misfits::Keep)
    }

    /// Takes named columns in memory. Errors call the table `name`.
    pub fn from_columns(name: &str, columns: impl IntoIterator<Item = (String, Vec<f64>)>) -> Self {
        let column = |(number, (name, values))| {
            let mut column = Column::new(name, number, Contents::Numbers);
            column.set_numbers(values);
            column
        };
        let columns = (1..).zip(columns).map(column).collect();
        Self::new(name.as_ref(), Sheet { columns, ..Sheet::default() })
    }

    /// The path that was read, or the first of several.
    pub fn path(&self) -> &Path {
        &self.paths[0]
    }

    /// The columns' names. A column with no name in the file is called by its number.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The counts of the rows that were skipped in reading.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// A matrix is read with time along its longer side, which is wrong for a list of a few points.
    /// If this is a bare matrix that was stored with `width` columns, this makes those its columns.
    #[must_use]
    pub fn with_width(self, width: usize) -> Self {
        let was_turned = |column: &Column| {
            column.turned
                && column.values.len() == width
                && column.name == column.number.to_string()
        };
        if self.columns.len() == width || !self.columns.iter().all(was_turned) {
            return self;
        }
        let stored = |index: usize| {
            ((index + 1).to_string(), self.columns.iter().map(|row| row.values[index]).collect())
        };
        Self { paths: self.paths.clone(), ..Self::from_columns("", (0..width).map(stored)) }
    }

    pub(super) fn read_file(
        path: &Path,
        requests: &[impl AsRef<str>],
        misfits: Misfits,
    ) -> Result<Self, ReadError> {
        let sheet = format::read(path, &Wanted::new(requests, path), misfits);
        Ok(Self::new(path, sheet.map_err(|failure| failure.at(path.into()))?))
    }

    /// Adds the columns of another file.
    pub(super) fn extend(&mut self, mut other: Self) {
        other.columns.iter_mut().for_each(|column| column.file += self.paths.len());
        self.paths.append(&mut other.paths);
        self.columns.append(&mut other.columns);
        self.breaks.append(&mut other.breaks);
        self.lines.append(&mut other.lines);
        self.notes.append(&mut other.notes);
    }

    fn new(path: &Path, Sheet { columns, breaks, lines, skipped }: Sheet) -> Self {
        let note =
            |(change, rows, line)| Note { first_line: Some(line), ..Note::new(path, change, rows) };
        let notes = skipped.into_iter().map(note).collect();
        Self { paths: vec![path.into()], columns, breaks: vec![breaks], lines: vec![lines], notes }
    }
}
