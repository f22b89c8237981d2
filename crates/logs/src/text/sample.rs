//! The first rows of a text file, and what they show of its separator and its numbers.

use std::collections::HashMap;

use super::cell::{is_number, is_word};
use super::records::{Dialect, Records, WHOLE_LINES};
use super::serial;
use crate::limits::MAX_COLUMNS;

/// Enough rows to get past a long list of settings.
const SAMPLED_ROWS: usize = 1500;
/// Enough rows to see how the data is written.
const BODY_ROWS: usize = 200;
/// More rows with numbers than a footer has.
const BLOCK_ROWS: usize = 32;
/// The least share of the late rows in which the true separator finds a number.
const LEAST_REACH: f64 = 0.2;

pub(super) struct Row {
    pub(super) record: usize,
    pub(super) line: u64,
    pub(super) comment: bool,
    /// Whether its first cell is quoted although not all are.
    pub(super) starts_quoted: bool,
    /// The number of cells, empty ones included.
    pub(super) raw_width: usize,
    /// Without the empty cells at the end. Never empty.
    pub(super) cells: Vec<String>,
}

impl Row {
    pub(super) fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }

    pub(super) fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub(super) fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }
}

pub(super) struct Sample {
    pub(super) dialect: Dialect,
    pub(super) rows: Vec<Row>,
    /// Late rows that hold a number, which a preamble is unlikely to reach.
    body: Vec<usize>,
}

/// How believable a separator is, before its share of numbers is compared. The later is the better.
#[derive(PartialEq, PartialOrd)]
enum Standing {
    SeparatesNothing,
    /// Spaces also stand inside text and dates.
    SpacesAmongText,
    Separates,
}

impl Sample {
    /// The rows under the separator that makes the largest share of cells numbers.
    pub(super) fn new(head: &[u8]) -> Option<Self> {
        let terminator = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let lines: Vec<&[u8]> = (head.split(|&byte| byte == terminator).map(<[u8]>::trim_ascii))
            .filter(|line| !line.is_empty())
            .take(SAMPLED_ROWS)
            .collect();
        let late = &lines[lines.len() / 2..];
        let stamped =
            2 * late.iter().filter_map(|line| serial::split_stamp(line)).count() > late.len();
        let dialect = |separator, labels| Dialect { separator, terminator, stamped, labels };
        if let Some(labels) = labels(&lines) {
            return Self::read(head, dialect(WHOLE_LINES, labels));
        }
        let mut best: Option<((Standing, f64), Self)> = None;
        // Ties go to the earlier: `1,5;2` has a decimal comma.
        for separator in [b'\t', b';', b'|', b',', b' '] {
            let occurs = separator == b',' || head.contains(&separator);
            let sample = occurs.then(|| Self::read(head, dialect(separator, HashMap::new())));
            let Some(sample) = sample.flatten() else { continue };
            let merit = sample.merit();
            if merit == (Standing::Separates, 1.0) {
                return Some(sample);
            }
            if best.as_ref().is_none_or(|(best, _)| merit > *best) {
                best = Some((merit, sample));
            }
        }
        best.map(|(_, sample)| sample)
    }

    pub(super) fn body(&self) -> impl Iterator<Item = &Row> + Clone {
        self.body.iter().map(|&index| &self.rows[index])
    }

    /// The `share` quantile of some width over the body.
    pub(super) fn usual(&self, share: f64, width: impl Fn(&Row) -> usize) -> usize {
        let mut widths: Vec<_> = self.body().map(width).collect();
        widths.sort_unstable();
        widths[((widths.len() - 1) as f64 * share) as usize]
    }

    /// The columns in which the body has numbers, and no more words than that.
    pub(super) fn numeric_columns(&self) -> Vec<usize> {
        let is_numeric = |&at: &usize| {
            let count =
                |test: fn(&str) -> bool| self.body().filter(|row| test(row.cell(at))).count();
            count(is_number) >= count(is_word).max(1)
        };
        (0..self.usual(1.0, |row| row.cells.len())).filter(is_numeric).collect()
    }

    fn read(head: &[u8], dialect: Dialect) -> Option<Self> {
        let mut records = Records::new(head, &dialect);
        let (mut rows, mut record, mut uncommented, mut start) = (Vec::new(), 0, 0, 0);
        while uncommented < SAMPLED_ROWS && records.advance().unwrap_or(false) {
            let text = |cell| String::from_utf8_lossy(cell).trim().to_string();
            let mut cells: Vec<_> = records.cells().take(MAX_COLUMNS + 1).map(text).collect();
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1));
            let end = records.offset().min(head.len());
            if !cells.is_empty() {
                let raw = head[start..end].trim_ascii();
                let starts_quoted = raw.starts_with(b"\"")
                    && raw.iter().filter(|&&byte| byte == b'"').count() < 2 * cells.len();
                let (line, comment, raw_width) =
                    (records.line(), records.is_comment(), records.width());
                uncommented += usize::from(!comment);
                rows.push(Row { record, line, comment, starts_quoted, raw_width, cells });
            }
            (record, start) = (record + 1, end);
        }
        let mut body = Vec::new();
        for index in (0..rows.len()).rev().filter(|&index| !rows[index].comment) {
            // Words above a block of numbers may be its header, with settings above that.
            let has_number = rows[index].has_number();
            if body.len() >= if has_number { 2 * BODY_ROWS } else { BLOCK_ROWS } {
                break;
            }
            body.extend(has_number.then_some(index));
        }
        body.truncate(body.len().div_ceil(2));
        body.reverse();
        (!body.is_empty()).then_some(Self { dialect, rows, body })
    }

    fn merit(&self) -> (Standing, f64) {
        let cells = || self.body().flat_map(|row| &row.cells).filter(|cell| !cell.is_empty());
        let share = cells().filter(|cell| is_number(cell)).count() as f64 / cells().count() as f64;
        let separated = self.body().filter(|row| row.cells.len() > 1).count();
        let standing = match () {
            () if separated == 0 => Standing::SeparatesNothing,
            () if self.dialect.separator == b' ' && share < 1.0 => Standing::SpacesAmongText,
            () => Standing::Separates,
        };
        // A separator under which only a few lines hold numbers has found settings, and not data.
        let late = &self.rows[self.body[0]..];
        let reach = self.body.len() as f64 / late.iter().filter(|row| !row.comment).count() as f64;
        if reach < LEAST_REACH {
            (Standing::SeparatesNothing, share * reach)
        } else {
            (standing, share)
        }
    }
}

/// The labels in the order met, if most of the late lines are labelled numbers.
fn labels(lines: &[&[u8]]) -> Option<HashMap<String, usize>> {
    let numbers = |line| {
        let pairs =
            serial::labelled_values(serial::split_stamp(line).map_or(line, |(_, rest)| rest))?;
        pairs.iter().any(|(_, value)| is_number(value)).then_some(pairs)
    };
    let late = &lines[lines.len() / 2..];
    let labelled: Vec<_> = late.iter().filter_map(|line| numbers(line)).collect();
    if 2 * labelled.len() <= late.len() || labelled.len() < 2 {
        return None;
    }
    // The fullest line gives the order, wherever the sample happens to start.
    let fullest = labelled.iter().max_by_key(|pairs| pairs.len());
    let mut columns = HashMap::new();
    for (label, _) in fullest.into_iter().chain(&labelled).flatten() {
        let next = columns.len();
        columns.entry(label.to_string()).or_insert(next);
    }
    Some(columns)
}
