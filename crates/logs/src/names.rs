//! How closely a column's name fits the one that was asked for.

use crate::units::split_unit;

/// What a column of times is called when nobody names one.
pub(crate) const CLOCKS: [&str; 2] = ["time", "t"];
/// Where dSPACE keeps the times of `run.Y`: in `run.X.Data`.
pub(crate) const DSPACE_CLOCK: &str = "X.Data";

/// From the closest fit to the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Exact,
    WithoutUnit,
    Folded,
    FoldedWithoutUnit,
    Number,
    Alias,
    /// The same but for letters that didn't decode.
    Undecoded,
}

/// A name that was asked for.
#[derive(Debug, Clone)]
pub(crate) struct Name {
    text: String,
    folded: String,
    pub(crate) number: Option<usize>,
}

impl Name {
    pub(crate) fn new(text: &str) -> Self {
        let text = text.trim();
        Self { text: text.into(), folded: folded(text), number: text.parse().ok() }
    }

    /// The column's `number` counts from 1, and is 0 if only its name should count.
    pub(crate) fn likeness(&self, name: &str, alias: &str, number: usize) -> Option<Likeness> {
        let base = split_unit(name).0;
        Some(match () {
            () if name == self.text => Likeness::Exact,
            () if base == self.text => Likeness::WithoutUnit,
            () if self.number.is_some() => {
                return (number > 0 && self.number == Some(number)).then_some(Likeness::Number);
            }
            () if self.text.contains(',') && !name.contains(',') && !alias.contains(',') => {
                return None;
            }
            () if folded(name) == self.folded => Likeness::Folded,
            () if base.len() < name.len() && folded(base) == self.folded => {
                Likeness::FoldedWithoutUnit
            }
            () if !alias.is_empty() && folded(alias) == self.folded => Likeness::Alias,
            () if [name, base].iter().any(|name| self.fits_undecoded(name)) => Likeness::Undecoded,
            () => return None,
        })
    }

    /// Whether this names `outer` or something inside it.
    pub(crate) fn is_within(&self, outer: &str) -> bool {
        let rest = self.folded.strip_prefix(&folded(outer));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Whether this names `inner` or something around it.
    pub(crate) fn is_or_holds(&self, inner: &str) -> bool {
        self.number.is_none() && !self.folded.is_empty() && Self::new(inner).is_within(&self.text)
    }

    /// Whether this starts with a word that ends in a separator, and then a digit.
    pub(crate) fn is_numbered(&self, prefix: &str) -> bool {
        let rest =
            self.folded.strip_prefix(&folded(prefix)).and_then(|rest| rest.strip_prefix(' '));
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// k, if this is `matrix.k`.
    pub(crate) fn index_in(&self, matrix: &str) -> Option<usize> {
        self.folded.strip_prefix(&folded(matrix))?.strip_prefix('.')?.parse().ok()
    }

    fn fits_undecoded(&self, name: &str) -> bool {
        name.contains(char::REPLACEMENT_CHARACTER)
            && self.text.contains(|c: char| c.is_ascii_alphabetic())
            && ascii_outline(&folded(name)) == ascii_outline(&self.folded)
    }
}

/// Whether this may be the times of columns for which none are named.
pub(crate) fn is_clock(name: &str) -> bool {
    let own = folded(split_unit(name).0);
    name.ends_with(DSPACE_CLOCK) || CLOCKS.contains(&own.rsplit('.').next().unwrap_or(""))
}

/// Lower case, with spaces, hyphens and underscores alike, and `/a/b(1)` like `a.b.1`. A leading
/// minus is kept, because it is a sign.
fn folded(name: &str) -> String {
    let mut result = String::from(if name.starts_with('-') { "-" } else { "" });
    let mut pending = None;
    for letter in name.chars() {
        match letter {
            '.' | '/' | '(' | ')' => pending = Some('.'),
            '_' | '-' => pending = pending.or(Some(' ')),
            _ if letter.is_whitespace() => pending = pending.or(Some(' ')),
            _ => {
                result.extend(pending.take().filter(|_| !result.is_empty()));
                result.extend(letter.to_lowercase());
            }
        }
    }
    result
}

/// The ASCII characters, with one `None` for each stretch of others.
fn ascii_outline(name: &str) -> Vec<Option<char>> {
    let mut outline: Vec<_> = name.chars().map(|c| c.is_ascii().then_some(c)).collect();
    outline.dedup_by(|a, b| a.is_none() && b.is_none());
    outline
}
