//! One cell of a text file.

use super::clock;

/// How a column writes its numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Style {
    pub(super) decimal: u8,
    /// Whether the column's own values showed the decimal mark, so that the other mark can only
    /// separate thousands.
    pub(super) certain: bool,
    /// Whether its own values showed that `12:30` is minutes and seconds.
    pub(super) minutes: bool,
}

impl Style {
    pub(super) const POINT: Self = Self { decimal: b'.', certain: true, minutes: false };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Number(f64),
    Empty,
    /// Such as `1,234`, where nothing shows what the comma is.
    Ambiguous,
    Text,
}

pub(super) fn trim(bytes: &[u8]) -> &[u8] {
    match bytes.trim_ascii() {
        // A quotation mark after a space is not the CSV parser's.
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
        bytes => bytes,
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    matches!(parse(cell.as_bytes(), Style::POINT), Cell::Number(_))
}

/// Whether a cell is text, and not a value that is missing or misspelt, such as `NaN` or `(2.5)`.
pub(super) fn is_word(cell: &str) -> bool {
    const BLANKS: [&str; 10] =
        ["nan", "-nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "ovf"];
    let is_spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
    let has_figures = cell.contains(|c: char| c.is_ascii_digit());
    let is_rule = !has_figures && cell.len() > 1;
    !is_number(cell)
        && (is_rule || cell.contains(char::is_alphabetic))
        && !is_spreadsheet_error
        && !BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// Whether a cell is the start of a number, such as `-` or `1.5e`.
pub(super) fn is_unfinished(cell: &[u8]) -> bool {
    matches!(cell.last(), Some(b'-' | b'+' | b'e' | b'E'))
        && fast_float2::parse::<f64, _>([cell, b"1"].concat()).is_ok()
}

/// Reads a trimmed cell.
#[inline]
pub(super) fn parse(bytes: &[u8], style: Style) -> Cell {
    if style.decimal == b'.'
        && let Ok(value) = fast_float2::parse::<f64, _>(bytes)
    {
        return if value.is_finite() { Cell::Number(value) } else { Cell::Text };
    }
    if bytes.is_empty() { Cell::Empty } else { parse_slowly(bytes, style) }
}

fn parse_slowly(bytes: &[u8], style: Style) -> Cell {
    let Ok(text) = str::from_utf8(bytes).map(str::trim) else { return Cell::Text };
    if text.is_empty() {
        return Cell::Empty;
    }
    let other = if style.decimal == b'.' { b',' } else { b'.' };
    match (number(text, style.decimal), text.contains(char::from(other))) {
        (Some(value), false) => Cell::Number(value),
        (Some(value), true) if style.certain || number(text, other).is_none() => {
            Cell::Number(value)
        }
        (Some(_), true) => Cell::Ambiguous,
        (None, _) => (number(text, other)
            .or_else(|| flag(text))
            .or_else(|| clock::seconds(text, style.minutes)))
        .map_or(Cell::Text, Cell::Number),
    }
}

fn flag(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word)).map(|bit| bit as f64)
}

/// The decimal mark, if the cell is a number with that mark only.
pub(super) fn evident_decimal(text: &str) -> Option<u8> {
    match (number(text, b'.'), number(text, b',')) {
        (Some(_), None) => Some(b'.'),
        (None, Some(_)) => Some(b','),
        _ => None,
    }
}

/// A finite number with this decimal mark, whose thousands may be grouped.
fn number(text: &str, decimal: u8) -> Option<f64> {
    let decimal = char::from(decimal);
    let (sign, digits) = match text.strip_prefix(['-', '−']) {
        Some(digits) => (-1.0, digits),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
        return None;
    }
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let separator = |c: char| matches!(c, '.' | ',' | '\'' | '’') || c.is_whitespace();
    let mut plain = String::with_capacity(digits.len());
    for (index, group) in whole.split(separator).enumerate() {
        let well_grouped = match index {
            0 => {
                group.len() == whole.len()
                    || (matches!(group.len(), 1..=3) && !group.starts_with('0'))
            }
            _ => group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()),
        };
        if !well_grouped {
            return None;
        }
        plain += group;
    }
    if whole.len() < digits.len() {
        plain.extend([".", fraction]);
    }
    fast_float2::parse(plain).ok().map(|value: f64| sign * value).filter(|value| value.is_finite())
}
