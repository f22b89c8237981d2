//! Delimited text, read as a stream.

use std::io::Read;

use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cell::{self, Cell, Style};
use super::layout::Layout;
use super::{Column, Failure, Flaw, MAX_VALUES, clock};

/// The header and the first rows of numbers must lie within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;
const MAX_ROW_BYTES: u64 = 1 << 22;

pub(super) fn read(source: impl Read) -> Result<Vec<Column>, Failure> {
    let mut source =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut head = Vec::new();
    (&mut source).take(HEAD_BYTES).read_to_end(&mut head).map_err(Failure::Io)?;
    if head.iter().take(8).any(|&byte| byte == 0) {
        return Err(Failure::Unsupported(
            "in an unknown binary format, or UTF-16 with no byte-order mark",
        ));
    }
    let Layout { separator, terminator, preamble, mut columns, styles } = Layout::detect(&head)?;

    let mut records = Records::new(head.as_slice().chain(source), separator, terminator);
    for _ in 0..preamble {
        records.advance()?;
    }
    let mut rows = 0;
    while records.advance()? {
        if records.is_comment() || records.cells().all(<[u8]>::is_empty) {
            continue;
        }
        if columns[0].flaw.is_none() && records.is_summary() {
            continue;
        }
        let (line, mut cells) = (records.line(), records.cells());
        for (column, &style) in columns.iter_mut().zip(&styles) {
            column.push(cells.next().unwrap_or_default(), style, line);
        }
        if cells.any(|cell| !cell.is_empty()) {
            let found = records.cells().count();
            return Err(Failure::RowWidth { line, found, expected: columns.len() });
        }
        rows += 1;
        Failure::limit(rows * columns.len(), MAX_VALUES, "values")?;
    }
    columns.iter_mut().for_each(|column| column.values.shrink_to_fit());
    Ok(columns)
}

impl Column {
    #[inline]
    fn push(&mut self, bytes: &[u8], style: Style, line: u64) {
        match self.flaw {
            None => {}
            Some(Flaw::Scalar { line }) if !bytes.is_empty() => {
                return self.flaw = Some(Flaw::Missing { line });
            }
            Some(_) => return,
        }
        let text = || String::from_utf8_lossy(bytes).chars().take(60).collect();
        self.flaw = Some(match cell::parse(bytes, style) {
            Cell::Number(value) => {
                if self.values.is_empty() && clock::is_time(bytes) {
                    self.unit = "s".into();
                }
                return self.values.push(value);
            }
            Cell::Empty if self.values.len() == 1 => Flaw::Scalar { line },
            Cell::Empty => Flaw::Missing { line },
            Cell::Ambiguous => Flaw::Ambiguous { line, text: text() },
            Cell::Text => Flaw::Text { line, text: text() },
        });
    }
}

/// CSV records with their line numbers, and a bound on each one's length.
pub(super) struct Records<R> {
    reader: csv::Reader<std::io::Take<std::io::Chain<R, &'static [u8]>>>,
    record: ByteRecord,
    separator: u8,
    terminator: u8,
}

impl<R: Read> Records<R> {
    pub(super) fn new(source: R, separator: u8, terminator: u8) -> Self {
        // With a terminator after the last row too, every record ends in one.
        let end: &[u8] = if terminator == b'\n' { b"\n" } else { b"\r" };
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .terminator(Terminator::Any(terminator))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(source.chain(end).take(0));
        Self { reader, record: ByteRecord::new(), separator, terminator }
    }

    pub(super) fn advance(&mut self) -> Result<bool, Failure> {
        let line = self.reader.position().line();
        self.reader.get_mut().set_limit(MAX_ROW_BYTES);
        let more =
            self.reader.read_byte_record(&mut self.record).map_err(|e| Failure::Io(e.into()))?;
        let endless = self.reader.get_ref().limit() == 0;
        let bytes = self.record.as_slice();
        // Only an open quote can swallow the terminator that was added at the end.
        let swallowed = bytes.last() == Some(&self.terminator) && self.at_end();
        if swallowed || (endless && bytes.contains(&self.terminator)) {
            return Err(Failure::OpenQuote { line });
        }
        if endless {
            return Err(Failure::TooLarge(MAX_ROW_BYTES as usize, "bytes in a row"));
        }
        Ok(more)
    }

    fn at_end(&self) -> bool {
        self.reader.get_ref().get_ref().get_ref().1.is_empty()
    }

    /// The line on which the current record ends.
    pub(super) fn line(&self) -> u64 {
        let position = self.reader.position();
        (position.line() - 1).max(position.record())
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &[u8]> {
        // Spaces that align columns separate once, however many there are.
        let padding = |cell: &&[u8]| self.separator == b' ' && cell.trim_ascii().is_empty();
        self.record.iter().filter(move |cell| !padding(cell)).map(cell::trim)
    }

    /// Whether this is a spreadsheet's row of totals or averages.
    fn is_summary(&self) -> bool {
        const LABELS: [&[u8]; 4] = [b"total", b"sum", b"mean", b"average"];
        let first = self.cells().next().unwrap_or_default();
        LABELS.iter().any(|label| first.eq_ignore_ascii_case(label))
    }

    pub(super) fn is_comment(&self) -> bool {
        const SPREADSHEET_ERRORS: [&[u8]; 5] =
            [b"#N/A", b"#DIV/0!", b"#VALUE!", b"#NUM!", b"#REF!"];
        let first = self.cells().next().unwrap_or_default();
        matches!(first, [b'#' | b'%', ..]) && !SPREADSHEET_ERRORS.contains(&first)
    }
}
