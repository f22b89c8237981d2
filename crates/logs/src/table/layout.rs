//! The separator, header and number style of a text file, worked out from its first rows.

use super::cell::{self, Cell, Style};
use super::text::Records;
use super::{Column, Failure, MAX_COLUMNS, names};

/// Enough rows to get past a long preamble and see how the numbers are written.
const SAMPLED_ROWS: usize = 400;

pub(super) struct Layout {
    pub(super) separator: u8,
    pub(super) terminator: u8,
    /// The records to skip before the data.
    pub(super) preamble: usize,
    pub(super) columns: Vec<Column>,
    pub(super) styles: Vec<Style>,
}

struct Row {
    record: usize,
    line: u64,
    comment: bool,
    /// Without the empty cells at the end.
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

fn is_number(cell: &str) -> bool {
    matches!(cell::parse(cell.as_bytes(), Style::POINT), Cell::Number(_))
}

/// Empty, or a program's way of writing a missing value.
fn is_blank(cell: &str) -> bool {
    ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "inf", "-inf"]
        .contains(&&*cell.to_lowercase())
}

/// A value that is missing or misspelt, such as `#DIV/0!` or `(2.5)`, and so is no column's name.
fn is_spoilt(cell: &str) -> bool {
    let figures =
        cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    figures || is_blank(cell) || (cell.starts_with('#') && cell.ends_with(['!', '?']))
}

impl Layout {
    pub(super) fn detect(head: &[u8]) -> Result<Self, Failure> {
        let terminator = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let (separator, rows) = split(head, terminator).ok_or(Failure::NoNumbers)?;
        let body = body(&rows);
        let width = body.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        Failure::limit(width, MAX_COLUMNS, "columns")?;
        let numeric: Vec<usize> = (0..width)
            .filter(|&at| {
                2 * column(&body, at).filter(|cell| is_number(cell)).count() >= body.len()
            })
            .collect();

        let first = first_data_row(&rows, &numeric).ok_or(Failure::NoNumbers)?;
        let usual_width = {
            let mut widths: Vec<_> = body.iter().map(|row| row.cells.len()).collect();
            widths.sort_unstable();
            widths[(widths.len() - 1) / 2]
        };
        let (header, units) = header(&rows[..first], usual_width);
        let last_label = units.or(header).map(|row| row.record + 1);
        let mut labels = header.map_or_else(Vec::new, |row| labels(row, usual_width));
        if let Some(header) = header.filter(|_| separator == b' ' && labels.len() > width) {
            return Err(Failure::RowWidth {
                line: header.line,
                found: labels.len(),
                expected: width,
            });
        }
        let data: Vec<&Row> = rows[first..].iter().filter(|row| !row.comment).collect();
        if header.is_none() {
            labels = vec![String::new(); usual_width.max(data[0].cells.len())];
        }
        Failure::limit(labels.len(), MAX_COLUMNS, "columns")?;

        let named = |(index, name): (usize, String)| Column {
            name: if name.is_empty() { (index + 1).to_string() } else { name },
            unit: units.and_then(|row| row.cells.get(index).cloned()).unwrap_or_default(),
            ..Column::default()
        };
        Ok(Self {
            separator,
            terminator,
            preamble: last_label.unwrap_or(rows[first].record),
            styles: styles(&data, labels.len()),
            columns: labels.into_iter().enumerate().map(named).collect(),
        })
    }
}

fn column<'a>(rows: &[&'a Row], at: usize) -> impl Iterator<Item = &'a str> {
    rows.iter().filter_map(move |row| row.cells.get(at).map(String::as_str))
}

/// The later half of the rows that hold a number, which a preamble is unlikely to reach.
fn body(rows: &[Row]) -> Vec<&Row> {
    let has_number = |row: &&Row| !row.comment && row.cells.iter().any(|cell| is_number(cell));
    let mut body: Vec<_> = rows.iter().filter(has_number).collect();
    body.split_off(body.len() / 2)
}

fn sample(head: &[u8], separator: u8, terminator: u8) -> Vec<Row> {
    let mut records = Records::new(head, separator, terminator);
    let (mut rows, mut record, mut uncommented) = (Vec::new(), 0, 0);
    while uncommented < SAMPLED_ROWS && records.advance().unwrap_or(false) {
        let text = |cell| String::from_utf8_lossy(cell).trim().to_string();
        let mut cells: Vec<_> = records.cells().take(MAX_COLUMNS + 1).map(text).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        if !cells.is_empty() {
            uncommented += usize::from(!records.is_comment());
            rows.push(Row { record, line: records.line(), comment: records.is_comment(), cells });
        }
        record += 1;
    }
    rows
}

/// The separator under which the largest share of cells are numbers, and the rows that it gives.
fn split(head: &[u8], terminator: u8) -> Option<(u8, Vec<Row>)> {
    let mut best: Option<(f64, u8, Vec<Row>)> = None;
    // Ties go to the earlier: `1,5;2` has a decimal comma.
    for separator in [b'\t', b';', b'|', b',', b' '] {
        if separator != b',' && !head.contains(&separator) {
            continue;
        }
        let rows = sample(head, separator, terminator);
        let body = body(&rows);
        let cells = || body.iter().flat_map(|row| &row.cells).filter(|cell| !cell.is_empty());
        let share = cells().filter(|cell| is_number(cell)).count() as f64 / cells().count() as f64;
        let one_column = body.iter().all(|row| row.cells.len() == 1);
        // Spaces also stand inside text and dates, so they must do clearly better.
        let score = match () {
            () if body.is_empty() => continue,
            () if one_column => share * 1e-6,
            () if separator == b' ' && share < 1.0 => share * 1e-3,
            () => share,
        };
        if best.as_ref().is_none_or(|(best, ..)| score > *best) {
            best = Some((score, separator, rows));
        }
        if score == 1.0 {
            break;
        }
    }
    best.map(|(_, separator, rows)| (separator, rows))
}

fn first_data_row(rows: &[Row], numeric: &[usize]) -> Option<usize> {
    let is_data = |index: usize| {
        let cell = |&at: &usize| rows[index].cells.get(at).map_or("", String::as_str);
        let numbers = numeric.iter().map(cell).filter(|cell| is_number(cell)).count();
        let no_text = numeric.iter().map(cell).all(|cell| is_number(cell) || is_blank(cell));
        // A lone number above the header is a title; below it, a row with gaps.
        let after_header = index > 0 && rows[index - 1].filled() >= numeric.len();
        !rows[index].comment
            && (2 * numbers > numeric.len() || (numbers > 0 && no_text && after_header))
    };
    let first = (0..rows.len()).find(|&index| is_data(index))?;
    Some(first + usize::from(first == 0 && is_default_header(rows)))
}

/// pandas names the columns of a bare array 0, 1, 2 and so on.
fn is_default_header(rows: &[Row]) -> bool {
    let [first, second, ..] = rows else { return false };
    let named = first.cells.iter().take_while(|cell| !is_number(cell)).count();
    let labels = &first.cells[named..];
    let values = &second.cells[second.cells.len().saturating_sub(labels.len())..];
    labels.len() > 1
        && labels.iter().enumerate().all(|(index, label)| *label == index.to_string())
        && !second.comment
        && values.iter().all(|value| value.parse::<i64>().is_err())
}

/// The row of names and the row of units, among the rows above the data.
fn header(above: &[Row], width: usize) -> (Option<&Row>, Option<&Row>) {
    let plain = |row: &&Row| !row.comment && (row.filled() > 1 || row.cells.len() >= width);
    let commented = |row: &&Row| row.comment && labels(row, width).len() == width;
    let mut candidates: Vec<&Row> = above.iter().filter(plain).collect();
    if candidates.iter().any(|row| 2 * row.filled() > width) {
        candidates.retain(|row| 2 * row.filled() > width);
    } else {
        // Too few names for the values is an error to report; a line such as `Rate,40` is not.
        candidates.retain(|row| !row.cells.iter().any(|cell| is_number(cell)));
    }
    if candidates.is_empty() {
        candidates = above.iter().filter(commented).collect();
    }
    let is_units = |row: &Row| {
        let cells = labels(row, width);
        cells.iter().any(|cell| cell == "-" || names::is_unit(cell))
            || (cells[0] == "s" && cells.len() > 1)
    };
    // Below the names, a row with a number, or with only spoilt values, is data with a flaw.
    let flawed = |row: &Row| {
        row.cells.iter().any(|cell| is_number(cell)) || row.cells.iter().all(|cell| is_spoilt(cell))
    };
    let wordy = |row: &&Row| is_units(row) || !flawed(row);
    if let Some(last) = candidates.iter().rposition(wordy) {
        candidates.truncate(last + 1);
    }
    match candidates[..] {
        [.., names, units] if is_units(units) && names.cells.len() >= units.cells.len() => {
            (Some(names), Some(units))
        }
        _ => (candidates.last().copied(), None),
    }
}

fn labels(row: &Row, width: usize) -> Vec<String> {
    let mut cells = row.cells.clone();
    if row.comment {
        cells[0] = cells[0].trim_start_matches(['#', '%', ' ']).to_string();
        if cells[0].is_empty() && cells.len() > width {
            cells.remove(0);
        }
        // NumPy writes the header as typed, whatever separates the numbers.
        if cells.len() < width {
            let words = cells.iter().flat_map(|cell| cell.split([' ', ',', '\t', ';']));
            cells = words.filter(|word| !word.is_empty()).map(String::from).collect();
        }
    }
    // Spaces that separate columns also part a name from its unit.
    while let Some(at) = cells.iter().rposition(|cell| cell.starts_with(['[', '('])) {
        if at == 0 || cells.len() <= width {
            break;
        }
        let unit = cells.remove(at);
        cells[at - 1] += &format!(" {unit}");
    }
    if cells.is_empty() { vec![String::new()] } else { cells }
}

/// Each column's decimal mark: the one that its own values show, or else the rest of the file's.
fn styles(data: &[&Row], width: usize) -> Vec<Style> {
    let own: Vec<_> =
        (0..width).map(|at| column(data, at).find_map(cell::evident_decimal)).collect();
    let commas = own.contains(&Some(b',')) && !own.contains(&Some(b'.'));
    let fallback = Style { certain: false, ..if commas { Style::COMMA } else { Style::POINT } };
    own.iter().map(|own| own.map_or(fallback, |decimal| Style { decimal, certain: true })).collect()
}
