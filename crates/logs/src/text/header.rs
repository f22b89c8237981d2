//! Which row holds the names, and where the data starts.

use std::collections::HashSet;

use super::cell::{is_number, is_word};
use super::sample::{Row, Sample};
use crate::units;
use crate::wanted::Wanted;

/// With no names to go by, numbers are still preamble if words follow within this many rows.
const STEADY_ROWS: usize = 4;

/// The rows of a sample, and the shape of its data.
pub(super) struct Block<'a> {
    pub(super) rows: &'a [Row],
    pub(super) numeric: Vec<usize>,
    /// The usual number of cells in a row of data, without empty ones at the end.
    pub(super) width: usize,
}

/// Indices into the sampled rows.
pub(super) struct Placement {
    pub(super) header: Option<usize>,
    pub(super) data: usize,
}

/// What speaks for a row being the header, with the weightiest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    asked_names: usize,
    names_most_columns: bool,
    has_no_numbers: bool,
    is_not_comment: bool,
    is_full_width: bool,
    is_no_wider: bool,
    is_not_units: bool,
    has_no_repeats: bool,
    /// The later row is the nearer to the data.
    index: usize,
}

impl<'a> Block<'a> {
    pub(super) fn new(sample: &'a Sample) -> Self {
        let width = sample.usual(0.5, |row| row.cells.len());
        Self { rows: &sample.rows, numeric: sample.numeric_columns(), width }
    }

    pub(super) fn place(&self, wanted: &Wanted) -> Option<Placement> {
        let all = 0..self.rows.len();
        let asked = |index: usize| {
            let row = &self.rows[index];
            let labels = if self.is_data(row) { Vec::new() } else { self.labels(row) };
            // R leaves out the name of its first column.
            let count = labels.iter().filter(|label| wanted.is_named(label)).count();
            if labels.len() + 1 >= self.width && self.may_be_header(row) { count } else { 0 }
        };
        let asked: Vec<usize> = all.clone().map(asked).collect();
        // A restart repeats the header, so the data follows the first of the best rows.
        let fit =
            |&index: &usize| (asked[index], self.labels(&self.rows[index]).len() == self.width);
        let first_named = all.clone().rev().filter(|&index| asked[index] > 0).max_by_key(fit);

        let data_from =
            |first: usize| (first..all.end).find(|&index| self.is_data(&self.rows[index]));
        let steady = |&index: &usize| {
            let mut next = self.rows[index..].iter().filter(|row| !row.comment).take(STEADY_ROWS);
            self.is_data(&self.rows[index])
                && (self.follows_names(index) || next.all(|row| self.is_data(row)))
        };
        let data = first_named
            .and_then(data_from)
            .or_else(|| all.clone().find(steady))
            .or_else(|| data_from(0))?;
        if data == 0 && self.has_default_header() {
            return Some(Placement { header: Some(0), data: 1 });
        }
        let candidates = (0..data).filter(|&index| self.may_be_header(&self.rows[index]));
        let is_message = |&index: &usize| {
            let labels = self.labels(&self.rows[index]);
            let is_phrase = |label: &String| units::split_unit(label).0.contains(' ');
            asked[index] == 0 && labels.len() < self.width && labels.iter().any(is_phrase)
        };
        let candidates = candidates.filter(|index| !is_message(index));
        let header = candidates.max_by_key(|&index| self.merit(index, asked[index]));
        // Rows with a flaw may stand between the header and the first sound row.
        let is_flawed = |row: &Row| {
            let lead = self.numeric.first().map_or("", |&at| row.cell(at));
            let is_misspelt = lead.contains(char::is_numeric)
                && row.cells.len() >= self.width
                && row.has_number();
            !row.comment && (is_misspelt || !self.starts_with_word(row)) && !self.is_units(row)
        };
        let flawed = self.rows[header.map_or(data, |header| header + 1)..data].iter().rev();
        Some(Placement { header, data: data - flawed.take_while(|row| is_flawed(row)).count() })
    }

    /// A row's cells as names.
    pub(super) fn labels(&self, row: &Row) -> Vec<String> {
        let mut cells = row.cells.clone();
        if row.comment {
            cells[0] = cells[0].trim_start_matches(['#', '%', ' ']).to_string();
            if cells[0].is_empty() && cells.len() > self.width {
                cells.remove(0);
            }
            // NumPy writes the header as typed, whatever separates the numbers.
            if cells.len() < self.width {
                let words = cells.iter().flat_map(|cell| cell.split([' ', ',', '\t', ';']));
                cells = words.filter(|word| !word.is_empty()).map(String::from).collect();
            }
        }
        // Spaces that separate columns also part a name from its unit.
        let mut spare = cells.len().saturating_sub(self.width);
        let mut labels: Vec<String> = Vec::new();
        for cell in cells {
            match labels.last_mut() {
                Some(name) if spare > 0 && cell.starts_with(['[', '(']) => {
                    *name += &format!(" {cell}");
                    spare -= 1;
                }
                _ => labels.push(cell),
            }
        }
        labels
    }

    pub(super) fn is_units(&self, row: &Row) -> bool {
        let cells = self.labels(row);
        let is_sign = |cell: &String| cell == "-";
        (cells.iter().any(|cell| units::is_unit(cell)) || (cells.len() > 1 && cells[0] == "s"))
            && !(cells.iter().any(is_sign) && row.has_number())
    }

    /// Whether the first cell that should be a number is a word.
    fn starts_with_word(&self, row: &Row) -> bool {
        let mut cells = self.numeric.iter().map(|&at| row.cell(at));
        cells.find(|cell| !cell.is_empty()).is_none_or(is_word)
    }

    fn is_data(&self, row: &Row) -> bool {
        let numbers = self.numeric.iter().filter(|&&at| is_number(row.cell(at))).count();
        // A lone number is a title, unless the row has all its separators.
        let is_whole = row.raw_width >= self.width || 2 * numbers > self.numeric.len();
        !row.comment && numbers > 0 && is_whole && !self.starts_with_word(row)
    }

    fn follows_names(&self, index: usize) -> bool {
        let is_names =
            |row: &Row| !row.comment && !row.has_number() && row.filled() >= self.numeric.len();
        index > 0 && is_names(&self.rows[index - 1])
    }

    fn may_be_header(&self, row: &Row) -> bool {
        if row.comment {
            return self.labels(row).len() == self.width;
        }
        // Too few names for the values is an error to report. A line such as `Rate,40` is not.
        (row.filled() > 1 || row.cells.len() >= self.width)
            && row.cells.iter().any(|cell| is_word(cell))
            && (2 * row.filled() > self.width || !row.has_number())
    }

    fn merit(&self, index: usize, asked_names: usize) -> Merit {
        let row = &self.rows[index];
        let labels: Vec<_> =
            self.labels(row).into_iter().filter(|label| !label.is_empty()).collect();
        Merit {
            asked_names,
            names_most_columns: 2 * labels.len() > self.width,
            has_no_numbers: !row.has_number(),
            is_not_comment: !row.comment,
            is_full_width: self.labels(row).len() >= self.width,
            is_no_wider: self.labels(row).len() <= self.width || asked_names == 0,
            is_not_units: !self.is_units(row),
            has_no_repeats: labels.iter().collect::<HashSet<_>>().len() == labels.len(),
            index,
        }
    }

    /// pandas names the columns of a bare array 0, 1, 2 and so on.
    fn has_default_header(&self) -> bool {
        let [first, second, ..] = self.rows else { return false };
        let named = first.cells.iter().take_while(|cell| !is_number(cell)).count();
        let labels = &first.cells[named..];
        let values = &second.cells[second.cells.len().saturating_sub(labels.len())..];
        labels.len() > 1
            && labels.iter().enumerate().all(|(index, label)| *label == index.to_string())
            && !second.comment
            && values.iter().all(|value| value.parse::<i64>().is_err())
    }
}
