//! The rows below the header: those that fit become numbers, and the others are counted.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cell::{self, Cell, Style};
use super::clock;
use super::layout::Layout;
use super::records::Records;
use crate::column::{Column, Contents, Fault, Sheet};
use crate::failure::Failure;
use crate::limits::MAX_VALUES;
use crate::note::Change;
use crate::wanted::Wanted;

/// The header and the first rows of numbers must lie within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;
/// What befalls more than one row in this many is the file's habit, and no accident.
const RARE: usize = 20;
/// The most characters of a cell that an error shows.
const SHOWN: usize = 60;

/// What becomes of a row that doesn't fit the data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Misfits {
    /// It is a fault of the columns that it spoils.
    Keep,
    /// It is skipped and counted.
    Skip,
}

pub(crate) fn read(source: impl Read, wanted: &Wanted, misfits: Misfits) -> Result<Sheet, Failure> {
    let mut source =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut head = Vec::new();
    (&mut source).take(HEAD_BYTES).read_to_end(&mut head).map_err(Failure::Io)?;
    if head.iter().take(8).any(|&byte| byte == 0) {
        return Err(Failure::Unsupported(
            "in an unknown binary format, or UTF-16 with no byte-order mark",
        ));
    }
    let mut layout = Layout::detect(&head, wanted)?;
    let columns = std::mem::take(&mut layout.columns);
    let mut records = Records::new(head.as_slice().chain(source), &layout.dialect);
    for _ in 0..layout.preamble {
        records.advance()?;
    }
    let mut rows = Rows::new(&layout, columns, misfits);
    while records.advance()? {
        rows.take(&records)?;
    }
    rows.finish()
}

/// Rows that were kept, and are dropped after all if no sound row follows as it should.
#[derive(Clone, Copy)]
struct Doubt {
    change: Change,
    first_row: usize,
    line: u64,
    width: usize,
}

struct Rows<'a> {
    layout: &'a Layout,
    misfits: Misfits,
    sheet: Sheet,
    /// The columns that are read, with the current row's cell of each.
    read: Vec<(usize, Style, Cell)>,
    /// The last cell that is both read and numeric.
    last_needed: usize,
    count: usize,
    last_width: usize,
    doubt: Option<Doubt>,
    /// The rows that follow text.
    after_text: Vec<usize>,
    first_too_long: Option<Failure>,
}

impl<'a> Rows<'a> {
    fn new(layout: &'a Layout, columns: Vec<Column>, misfits: Misfits) -> Self {
        let is_read =
            |&at: &usize| columns.get(at).is_some_and(|c| c.contents == Contents::Numbers);
        let read =
            (0..columns.len()).filter(is_read).map(|at| (at, layout.styles[at], Cell::Empty));
        let skipped = layout.skipped.map(|(rows, line)| (Change::Preamble, rows, line));
        Self {
            layout,
            misfits,
            read: read.collect(),
            last_needed: layout.numeric.iter().copied().rfind(is_read).unwrap_or(0),
            sheet: Sheet { columns, skipped: skipped.into_iter().collect(), ..Sheet::default() },
            count: 0,
            last_width: layout.least_width,
            doubt: None,
            after_text: Vec::new(),
            first_too_long: None,
        }
    }

    #[inline]
    fn take(&mut self, row: &Records<impl Read>) -> Result<(), Failure> {
        let layout = self.layout;
        let mut all_numbers = true;
        for (at, style, cell) in &mut self.read {
            *cell = cell::parse(cell_of(row, *at, layout), *style);
            all_numbers &= matches!(cell, Cell::Number(_));
        }
        let is_plain = all_numbers
            && self.doubt.is_none()
            && (layout.least_width..=layout.width + 1).contains(&row.width())
            && (row.width() <= layout.width || row.cell(layout.width).is_empty())
            && (matches!(self.read[..], [(0, ..), ..])
                || (matches!(row.cell(layout.numeric[0]), [b'0'..=b'9' | b'-', ..])
                    && !row.is_comment()));
        if !is_plain && !self.admit(row)? {
            return Ok(());
        }
        for &(at, _, cell) in &self.read {
            let column = &mut self.sheet.columns[at];
            match cell {
                Cell::Number(value) if self.count > 0 => column.values.push(value),
                _ => push(column, cell, cell_of(row, at, layout), row.line()),
            }
        }
        let expected = self.sheet.lines.last().map(|&(at, line)| line + (self.count - at) as u64);
        if expected != Some(row.line()) {
            self.sheet.lines.push((self.count, row.line()));
        }
        (self.count, self.last_width) = (self.count + 1, row.width());
        Failure::limit(self.count * self.read.len(), MAX_VALUES, "values")
    }

    /// Whether an unusual row is kept.
    fn admit(&mut self, row: &Records<impl Read>) -> Result<bool, Failure> {
        let (layout, line, width) = (self.layout, row.line(), row.width());
        if row.is_comment() {
            return Ok(self.skip(Change::Comment, 1, line));
        }
        if row.cells().all(<[u8]>::is_empty) {
            return Ok(self.skip(Change::Empty, usize::from(width > 1), line));
        }
        let mut numeric = layout.numeric.iter().map(|&at| row.cell(at));
        let leads_with_word = numeric.clone().find(|cell| !cell.is_empty()).is_none_or(is_word);
        if leads_with_word && is_total(row.cell(0)) {
            return Ok(self.skip(Change::Text, 1, line));
        }
        let skips = self.misfits == Misfits::Skip;
        let is_narrow = width < layout.least_width;
        let has_values = self.read.iter().any(|(.., cell)| matches!(cell, Cell::Number(_)));
        let is_wordy = numeric.clone().any(is_word) && !numeric.any(is_number);
        if skips && (is_wordy || (leads_with_word && (is_narrow || !has_values))) {
            self.settle(Change::CutShort);
            self.after_text.push(self.count);
            return Ok(self.skip(Change::Text, 1, line));
        }
        if self.is_too_long(row) {
            let failure = Failure::RowWidth { line, found: width, expected: layout.width };
            if !skips || layout.overflows {
                return Err(failure);
            }
            self.first_too_long.get_or_insert(failure);
            self.sheet.breaks.push(self.count);
            return Ok(self.skip(Change::TooLong, 1, line));
        }

        // A row that ends too soon was cut if the next is wider again. If not, a channel has ended.
        if self.doubt.is_some_and(|doubt| width > doubt.width) {
            self.settle(Change::CutShort);
        }
        let ends_in_mid_number = cell::is_unfinished(row.cell(width.saturating_sub(1)));
        let is_cut = (is_narrow && width < self.last_width) || ends_in_mid_number;
        let change = match () {
            () if leads_with_word => Some(Change::Text),
            () if is_cut && width <= self.last_needed + 1 => Some(Change::CutShort),
            () => None,
        };
        self.doubt = match (self.doubt, change.filter(|_| skips)) {
            (Some(footer), Some(Change::Text)) if footer.change == Change::Text => Some(footer),
            (_, change) => {
                change.map(|change| Doubt { change, first_row: self.count, line, width })
            }
        };
        Ok(true)
    }

    /// Cells past the last column do no harm if they continue a remark that follows all that is read.
    fn is_too_long(&self, row: &Records<impl Read>) -> bool {
        let width = self.layout.width;
        let after_read = self.read.iter().map(|(at, ..)| at + 1).rfind(|&end| end <= width);
        // If most rows are too long, the names may be shifted, so the remark must have a name too.
        let latest = if self.layout.overflows { width - 1 } else { width };
        row.cells().skip(width).any(|cell| !cell.is_empty())
            && !(after_read.unwrap_or(0)..=latest).any(|at| is_word(row.cell(at)))
    }

    /// Drops the doubtful rows, if they are of this kind.
    fn settle(&mut self, change: Change) {
        let Some(doubt) = self.doubt.take_if(|doubt| doubt.change == change) else { return };
        self.skip(change, self.count - doubt.first_row, doubt.line);
        self.count = doubt.first_row;
        self.sheet.lines.retain(|&(row, _)| row < doubt.first_row);
        self.read.iter().for_each(|&(at, ..)| self.sheet.columns[at].truncate(doubt.first_row));
        self.sheet.breaks.push(self.count);
    }

    fn skip(&mut self, change: Change, rows: usize, line: u64) -> bool {
        match self.sheet.skipped.iter_mut().find(|(kind, ..)| *kind == change) {
            Some((_, count, _)) => *count += rows,
            None if rows > 0 => self.sheet.skipped.push((change, rows, line)),
            None => {}
        }
        false
    }

    fn finish(mut self) -> Result<Sheet, Failure> {
        self.settle(Change::CutShort);
        self.settle(Change::Text);
        let Self { mut sheet, mut after_text, count, first_too_long, .. } = self;
        let is_habit = |&(change, rows, _): &(Change, usize, u64)| {
            change == Change::TooLong && rows * RARE > count
        };
        if let Some(failure) = first_too_long.filter(|_| sheet.skipped.iter().any(is_habit)) {
            return Err(failure);
        }
        // A rare message may mark a restart. Steady chatter doesn't.
        after_text.dedup();
        if after_text.len() * RARE <= count.max(RARE * 2) {
            sheet.breaks.append(&mut after_text);
        }
        sheet.breaks.retain(|row| (1..count).contains(row));
        sheet.breaks.sort_unstable();
        sheet.breaks.dedup();
        sheet.columns.iter_mut().for_each(|column| column.values.shrink_to_fit());
        Ok(sheet)
    }
}

#[inline]
fn cell_of<'a>(row: &'a Records<impl Read>, at: usize, layout: &Layout) -> &'a [u8] {
    if at == layout.width { row.stamp() } else { row.cell(at) }
}

fn push(column: &mut Column, cell: Cell, bytes: &[u8], line: u64) {
    let text = || String::from_utf8_lossy(bytes).chars().take(SHOWN).collect();
    let is_nan = [&b"nan"[..], b"na"].iter().any(|word| bytes.eq_ignore_ascii_case(word));
    column.has_wrong_values |= matches!(cell, Cell::Ambiguous | Cell::Text) && !is_nan;
    match cell {
        Cell::Number(value) => {
            if clock::is_time(bytes) {
                column.unit = "s".into();
            }
            column.values.push(value);
        }
        Cell::Empty => column.push_gap(Fault::Missing { line }),
        Cell::Ambiguous => column.push_bad(|| Fault::Ambiguous { line, text: text() }),
        Cell::Text => column.push_bad(|| Fault::Text { line, text: text() }),
    }
}

/// Whether a first cell marks a spreadsheet's row of totals or averages.
fn is_total(cell: &[u8]) -> bool {
    const LABELS: [&[u8]; 4] = [b"total", b"sum", b"mean", b"average"];
    LABELS.iter().any(|label| cell.eq_ignore_ascii_case(label))
}

fn is_word(cell: &[u8]) -> bool {
    cell::is_word(&String::from_utf8_lossy(cell))
}

fn is_number(cell: &[u8]) -> bool {
    matches!(cell::parse(cell, Style::POINT), Cell::Number(_))
}
