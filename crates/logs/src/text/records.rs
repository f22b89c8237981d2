//! Rows of cells, with their line numbers and a bound on each one's length.

use std::collections::HashMap;
use std::io::{Chain, Read, Take};

use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::{cell, serial};
use crate::failure::Failure;

const MAX_ROW_BYTES: u64 = 1 << 22;
/// A separator that text doesn't hold, so that each line is one cell.
pub(super) const WHOLE_LINES: u8 = 0x1f;

/// How a file parts its rows and cells.
#[derive(Debug, Clone)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    pub(super) terminator: u8,
    /// Whether a serial monitor put its own time before each line.
    pub(super) stamped: bool,
    /// Where each value follows its label, the column of each label.
    pub(super) labels: HashMap<String, usize>,
}

pub(super) struct Records<'a, R> {
    reader: csv::Reader<Take<Chain<R, &'static [u8]>>>,
    dialect: &'a Dialect,
    record: ByteRecord,
    spare: ByteRecord,
    stamp: Vec<u8>,
}

impl<'a, R: Read> Records<'a, R> {
    pub(super) fn new(source: R, dialect: &'a Dialect) -> Self {
        // With a terminator after the last row too, every record ends in one.
        let end: &[u8] = if dialect.terminator == b'\n' { b"\n" } else { b"\r" };
        let reader = ReaderBuilder::new()
            .delimiter(dialect.separator)
            .terminator(Terminator::Any(dialect.terminator))
            .quoting(dialect.separator != WHOLE_LINES)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(source.chain(end).take(0));
        let (record, spare, stamp) = Default::default();
        Self { reader, dialect, record, spare, stamp }
    }

    pub(super) fn advance(&mut self) -> Result<bool, Failure> {
        let (line, terminator) = (self.reader.position().line(), self.dialect.terminator);
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        let more =
            self.reader.read_byte_record(&mut self.record).map_err(|e| Failure::Io(e.into()))?;
        let endless = self.reader.get_ref().limit() == 0;
        let bytes = self.record.as_slice();
        // Only an open quote can swallow the terminator that was added at the end.
        let swallowed = bytes.last() == Some(&terminator) && self.at_end();
        if swallowed || (endless && bytes.contains(&terminator)) {
            return Err(Failure::OpenQuote { line });
        }
        if endless {
            return Err(Failure::TooLarge(MAX_ROW_BYTES as usize, "bytes in a row"));
        }
        if self.dialect.separator == b' ' {
            // Spaces that align columns separate once, however many there are.
            self.spare.extend(self.record.iter().filter(|cell| !cell.trim_ascii().is_empty()));
            self.replace_record();
        }
        if self.dialect.stamped {
            self.take_stamp();
        }
        if !self.dialect.labels.is_empty() {
            self.place_by_label();
        }
        Ok(more)
    }

    /// The line on which the current record ends.
    pub(super) fn line(&self) -> u64 {
        let position = self.reader.position();
        (position.line() - 1).max(position.record())
    }

    /// How many bytes have been read, up to the end of the current record.
    pub(super) fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// The number of cells, empty ones included.
    pub(super) fn width(&self) -> usize {
        self.record.len()
    }

    /// A trimmed cell, which is empty past the row's end.
    #[inline]
    pub(super) fn cell(&self, index: usize) -> &[u8] {
        cell::trim(self.record.get(index).unwrap_or_default())
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.record.iter().map(cell::trim)
    }

    pub(super) fn stamp(&self) -> &[u8] {
        &self.stamp
    }

    pub(super) fn is_comment(&self) -> bool {
        const SPREADSHEET_ERRORS: [&[u8]; 5] =
            [b"#N/A", b"#DIV/0!", b"#VALUE!", b"#NUM!", b"#REF!"];
        let first = self.cell(0);
        matches!(first, [b'#' | b'%', ..]) && !SPREADSHEET_ERRORS.contains(&first)
    }

    fn at_end(&self) -> bool {
        self.reader.get_ref().get_ref().get_ref().1.is_empty()
    }

    fn replace_record(&mut self) {
        std::mem::swap(&mut self.record, &mut self.spare);
        self.spare.clear();
    }

    fn take_stamp(&mut self) {
        self.stamp.clear();
        let mut cells = self.record.iter();
        let first = cells.next().unwrap_or_default();
        if let Some((stamp, rest)) = serial::split_stamp(first) {
            self.stamp.extend(stamp);
            if !rest.is_empty() || self.dialect.separator != b' ' {
                self.spare.push_field(rest);
            }
        } else if self.dialect.separator == b' ' && matches!(cells.next(), Some(b"->" | b">")) {
            self.stamp.extend(first);
        } else {
            return;
        }
        self.spare.extend(cells);
        self.replace_record();
    }

    fn place_by_label(&mut self) {
        let line = self.record.get(0).unwrap_or_default().trim_ascii();
        let Some(pairs) = serial::labelled_values(line) else { return };
        let mut cells = Vec::new();
        for (label, value) in pairs {
            let Some(&column) = self.dialect.labels.get(label) else { continue };
            cells.resize(cells.len().max(column + 1), "");
            // A label that comes twice is from two lines that ran together.
            if !std::mem::replace(&mut cells[column], value).is_empty() {
                return;
            }
        }
        if !cells.is_empty() {
            self.spare.extend(cells);
            self.replace_record();
        }
    }
}
