//! Where in its file a column's rows are.

use std::path::{Path, PathBuf};

use super::store::Table;
use crate::error::ReadError;

/// The file of a column, and the line of each of its rows. It outlives the table, and is far smaller.
#[derive(Debug, Clone, PartialEq)]
pub struct Places {
    path: PathBuf,
    lines: Vec<(usize, u64)>,
}

impl Table {
    /// Where the rows of a request are. For a formula, those of its first column.
    pub fn places(&self, request: &str) -> Result<Places, ReadError> {
        let file = self.resolve(request)?.columns.first().map_or(0, |column| column.file);
        Ok(Places { path: self.paths[file].clone(), lines: self.lines[file].clone() })
    }
}

impl Places {
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The line, counted from 1, of a `row` that is counted from 0. `None` unless the file is text.
    pub fn line(&self, row: usize) -> Option<u64> {
        let &(first, line) =
            self.lines[..self.lines.partition_point(|&(at, _)| at <= row)].last()?;
        Some(line + (row - first) as u64)
    }
}
