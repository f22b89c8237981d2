//! The columns that a reader has to deliver.

use std::path::Path;

use crate::names::{Name, is_clock};
use crate::request::{MAX_COMMAS, choices, in_variables, split_time_unit, within_file};

/// Every name that some request could turn out to mean. With no requests, all columns are wanted.
#[derive(Debug, Clone)]
pub(crate) struct Wanted(Vec<Name>);

impl Wanted {
    pub(crate) fn new(requests: &[impl AsRef<str>], path: &Path) -> Self {
        let pieces: Vec<&str> = requests.iter().flat_map(|r| r.as_ref().split(',')).collect();
        let lists: Vec<String> = (1..=MAX_COMMAS + 1)
            .flat_map(|length| pieces.windows(length).map(|pieces| pieces.join(",")))
            .chain(requests.iter().map(|request| request.as_ref().into()))
            .collect();
        let mut names = Vec::new();
        for list in &lists {
            names.push(list.as_str());
            for choice in choices(list) {
                let base = split_time_unit(choice).0;
                names.extend([choice, base]);
                if base.contains(|c| "+-*/^({".contains(c)) && !base.ends_with(']') {
                    in_variables(base, |name| {
                        names.push(name);
                        None
                    });
                }
            }
        }
        let mut names: Vec<&str> = names
            .into_iter()
            .flat_map(|name| [Some(name), within_file(name, path)])
            .flatten()
            .collect();
        names.sort_unstable();
        names.dedup();
        Self(names.into_iter().map(Name::new).collect())
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn includes(&self, name: &str, alias: &str, number: usize) -> bool {
        self.is_everything()
            || is_clock(name)
            || is_clock(alias)
            || self.0.iter().any(|wanted| wanted.likeness(name, alias, number).is_some())
    }

    /// Whether a cell of text is one of the names.
    pub(crate) fn is_named(&self, cell: &str) -> bool {
        let fits =
            |wanted: &Name| wanted.number.is_none() && wanted.likeness(cell, "", 0).is_some();
        !cell.is_empty() && self.0.iter().any(fits)
    }

    /// Whether something is asked for by a name that starts with `outer`.
    pub(crate) fn is_within(&self, outer: &str) -> bool {
        self.is_everything() || self.0.iter().any(|wanted| wanted.is_within(outer))
    }

    /// Whether a matrix is asked for whole: by its own name, or by that of a group around it.
    pub(crate) fn has_whole(&self, matrix: &str) -> bool {
        !matrix.is_empty() && self.0.iter().any(|wanted| wanted.is_or_holds(matrix))
    }

    /// Whether everything is asked for, or something whose name is this `prefix` and then a digit.
    pub(crate) fn has_prefix(&self, prefix: &str) -> bool {
        self.is_everything() || self.0.iter().any(|wanted| wanted.is_numbered(prefix))
    }

    /// The columns, from 0, that are asked for in a matrix that follows `before` other columns.
    pub(crate) fn of_matrix(&self, name: &str, before: usize) -> impl Iterator<Item = usize> {
        self.0.iter().filter_map(move |wanted| match wanted.number {
            Some(number) => number.checked_sub(before)?.checked_sub(1),
            None => wanted.index_in(name)?.checked_sub(1),
        })
    }
}
