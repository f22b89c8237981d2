//! The columns of a text file: their names, their units and how they write numbers.

use super::cell::{self, Style};
use super::header::{Block, Placement};
use super::records::Dialect;
use super::sample::{Row, Sample};
use crate::column::{Column, Contents};
use crate::failure::Failure;
use crate::limits::MAX_COLUMNS;
use crate::names::is_clock;
use crate::units;
use crate::wanted::Wanted;

/// The rows of data that are searched for a column's decimal mark.
const STYLE_ROWS: usize = 400;
/// A row is narrow if no more than this share of the rows are as narrow.
const NARROW_SHARE: f64 = 0.1;

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// The records before the data.
    pub(super) preamble: usize,
    /// How many of them hold something and aren't the header, and the line of the first.
    pub(super) skipped: Option<(usize, u64)>,
    /// One for each cell of a row, and last a serial monitor's stamps, if there are any.
    pub(super) columns: Vec<Column>,
    pub(super) styles: Vec<Style>,
    /// The number of cells that have a column.
    pub(super) width: usize,
    /// The cells that usually hold numbers. Never empty.
    pub(super) numeric: Vec<usize>,
    /// A row with fewer cells than this, empty ones included, is unusually narrow.
    pub(super) least_width: usize,
    /// Whether the usual row has more values than the header has names.
    pub(super) overflows: bool,
}

impl Layout {
    pub(super) fn detect(head: &[u8], wanted: &Wanted) -> Result<Self, Failure> {
        let sample = Sample::new(head).ok_or(Failure::NoNumbers)?;
        let widest = sample.usual(1.0, |row| row.cells.len());
        Failure::limit(widest, MAX_COLUMNS, "columns")?;
        let block = Block::new(&sample);
        let labelled = !sample.dialect.labels.is_empty();
        let Placement { header, data } = match labelled {
            true => Placement {
                header: None,
                data: sample.rows.iter().take_while(|row| !row.has_number()).count(),
            },
            false => block.place(wanted).ok_or(Failure::NoNumbers)?,
        };
        let mut names = match header {
            Some(header) => names_in(&sample, &block, &sample.rows[header])?,
            None => {
                // A last column may be filled in only now and then.
                let usual = widest.min(sample.usual(0.5, |row| row.raw_width));
                vec![String::new(); usual.max(sample.rows[data].cells.len())]
            }
        };
        if labelled {
            names = vec![String::new(); sample.dialect.labels.len()];
            sample.dialect.labels.iter().for_each(|(label, &at)| names[at].clone_from(label));
        }
        let width = names.len();
        Failure::limit(width, MAX_COLUMNS, "columns")?;
        if sample.dialect.stamped {
            names.push(
                if names.iter().any(|name| is_clock(name)) { "stamp" } else { "time" }.into(),
            );
        }

        // Units stand below the names, or just above.
        let near = header.map_or(0..0, |header| header.saturating_sub(1)..data);
        let is_units = |&index: &usize| {
            let row = &sample.rows[index];
            // Beside numbers, `min` is a least value and `h` a step.
            let is_figures = row.has_number()
                && ["min", "h"].iter().any(|word| row.cell(0).eq_ignore_ascii_case(word));
            let is_above = Some(index) < header && row.cells.len() == width && !row.has_number();
            is_above || (Some(index) > header && !is_figures)
        };
        let unit_rows: Vec<_> =
            near.filter(is_units).map(|index| block.labels(&sample.rows[index])).collect();
        let column = |(index, name): (usize, String)| {
            let name = if name.is_empty() { (index + 1).to_string() } else { name };
            let is_wanted = wanted.includes(&name, "", index + 1);
            let mut column = Column::new(
                name,
                index + 1,
                if is_wanted { Contents::Numbers } else { Contents::Unread },
            );
            let is_time =
                |unit: &&String| units::time_unit(unit).is_some() || unit.contains('\u{fffd}');
            let unit = unit_rows.iter().filter_map(|row| row.get(index)).find(is_time);
            column.unit = unit.cloned().unwrap_or_default();
            column
        };
        let mut skipped = (0..data).filter(|&index| Some(index) != header).peekable();
        let first_skipped = skipped.peek().map(|&index| sample.rows[index].line);
        if block.numeric.is_empty() {
            return Err(Failure::NoNumbers);
        }
        Ok(Self {
            preamble: sample.rows[data].record,
            skipped: first_skipped.map(|line| (skipped.count(), line)),
            styles: styles(&sample.rows[data..], names.len()),
            columns: names.into_iter().enumerate().map(column).collect(),
            width,
            least_width: sample.usual(NARROW_SHARE, |row| row.raw_width),
            overflows: block.width > width,
            numeric: block.numeric,
            dialect: sample.dialect,
        })
    }
}

fn names_in(sample: &Sample, block: &Block, header: &Row) -> Result<Vec<String>, Failure> {
    let mut names = block.labels(header);
    let widest = sample.usual(1.0, |row| row.cells.len());
    if sample.dialect.separator == b' ' && names.len() > widest {
        // A name with a space in it would move all the names after it.
        return Err(Failure::RowWidth { line: header.line, found: names.len(), expected: widest });
    }
    if names.len() + 1 == block.width && header.raw_width < block.width && has_row_names(sample) {
        names.insert(0, String::new());
    }
    // A header that ends in separators has columns without names.
    let unnamed = header.raw_width.saturating_sub(header.cells.len());
    names.resize(names.len().max(block.width.min(names.len() + unnamed)), String::new());
    Ok(names)
}

/// R starts each row with a name, in quotation marks or as a count before the times, and gives that
/// column no header.
fn has_row_names(sample: &Sample) -> bool {
    let number = |row: &Row, at: usize| row.cell(at).parse::<f64>().ok();
    let counts_before_times = |(row, next): (&Row, &Row)| {
        number(row, 0).is_some_and(|count| Some(count + 1.0) == number(next, 0))
            && number(row, 1).is_some_and(|time| Some(time) < number(next, 1))
    };
    let mut pairs = sample.body().zip(sample.body().skip(1)).peekable();
    sample.body().all(|row| row.starts_quoted)
        || (pairs.peek().is_some() && pairs.all(counts_before_times))
}

/// Each column's decimal mark: the one that its own values show, or else the rest of the file's.
fn styles(rows: &[Row], width: usize) -> Vec<Style> {
    let column =
        |at| rows.iter().filter(|row| !row.comment).take(STYLE_ROWS).map(move |row| row.cell(at));
    let own: Vec<_> = (0..width).map(|at| column(at).find_map(cell::evident_decimal)).collect();
    let commas = own.contains(&Some(b',')) && !own.contains(&Some(b'.'));
    let style = |(at, own): (usize, &Option<u8>)| Style {
        decimal: own.unwrap_or(if commas { b',' } else { b'.' }),
        certain: own.is_some(),
        minutes: column(at).any(super::clock::is_minutes_and_seconds),
    };
    own.iter().enumerate().map(style).collect()
}
