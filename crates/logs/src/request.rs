//! The syntax of what users ask for: `label=first|second`, where each choice is a column or a formula.

use std::fmt::Write;
use std::path::Path;

use crate::units::time_unit;

/// The most commas in a name that is put together again from a list that was split at commas.
pub(crate) const MAX_COMMAS: usize = 8;

/// What to call the result of a request: `angle` for `angle=counts/100`, and for `angle|theta`.
pub fn label(request: &str) -> &str {
    match split_label(request) {
        Some((label, _)) => label,
        None => choices(request).find(|choice| !choice.is_empty()).unwrap_or(request),
    }
}

pub(crate) fn split_label(request: &str) -> Option<(&str, &str)> {
    let (label, rest) = request.split_once('=')?;
    let plain = label.trim().chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '\''));
    (plain && !label.trim().is_empty()).then(|| (label.trim(), rest))
}

/// The columns or formulas of which a file must have one, without the label.
pub(crate) fn choices(request: &str) -> impl Iterator<Item = &str> {
    split_label(request).map_or(request, |(_, rest)| rest).split('|').map(str::trim)
}

/// Splits off a unit of time, as in `t [ms]`.
pub(crate) fn split_time_unit(text: &str) -> (&str, Option<f64>) {
    let parts = text.trim().strip_suffix([']', ')']).and_then(|rest| rest.rsplit_once(['[', '(']));
    match parts.and_then(|(base, unit)| Some((base.trim_end(), time_unit(unit.trim())?))) {
        Some((base, seconds)) if base.ends_with(|c| !"+-*/^".contains(c)) => (base, Some(seconds)),
        _ => (text, None),
    }
}

/// `data` in `torque.csv:data`, if the part before the colon names this file.
pub(crate) fn within_file<'a>(text: &'a str, path: &Path) -> Option<&'a str> {
    let names_it = |file: &str| path.ends_with(file) || path.with_extension("").ends_with(file);
    let mut parts = text.match_indices(':').map(|(at, _)| (text[..at].trim(), &text[at + 1..]));
    parts.find(|(file, _)| !file.is_empty() && names_it(file)).map(|(_, name)| name)
}

/// Whether every bracket that a piece of a list opens is closed in it.
pub(crate) fn is_closed(text: &str) -> bool {
    text.matches(['(', '{']).count() <= text.matches([')', '}']).count()
}

/// Rewrites a formula of columns as one in `x1`, `x2` and so on. `variable` gets each bare word
/// that isn't a function, and whatever stands in braces, and gives its number if it is a column.
pub(crate) fn in_variables<'a>(
    formula: &'a str,
    mut variable: impl FnMut(&'a str) -> Option<usize>,
) -> Option<String> {
    const CONSTANTS: [&str; 2] = ["pi", "e"];
    let (mut rest, mut rewritten, mut complete) = (formula, String::new(), true);
    while let Some(first) = rest.chars().next() {
        let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '\'');
        let (token, after) = match first {
            '{' => rest.split_at(rest.find('}')? + 1),
            // A number's exponent is part of its word, so the `e` of `1e-9` is no name.
            _ if in_word(first) => rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len())),
            _ => rest.split_at(first.len_utf8()),
        };
        let is_word = first.is_alphabetic() || first == '_';
        let is_name = first == '{' || (is_word && !after.trim_start().starts_with('('));
        match is_name.then(|| variable(token.trim_matches(['{', '}']))) {
            Some(Some(number)) => write!(rewritten, " x{number} ").ok()?,
            Some(None) if !CONSTANTS.contains(&token) => complete = false,
            _ => rewritten += token,
        }
        rest = after;
    }
    complete.then_some(rewritten)
}
