//! From a request to the columns that it means.

use std::path::{Path, PathBuf};

use formulas::StateFormula;

use super::store::Table;
use crate::column::{Column, Contents};
use crate::error::ReadError;
use crate::names::{CLOCKS, DSPACE_CLOCK, Likeness, Name};
use crate::request::{
    MAX_COMMAS, choices, in_variables, is_closed, split_label, split_time_unit, within_file,
};
use crate::text::Misfits;
use crate::units;

/// One column, or a formula of several.
#[derive(Clone)]
pub(crate) struct Resolved<'a> {
    pub(super) table: &'a Table,
    /// What errors call it.
    pub(crate) name: String,
    /// Never empty.
    pub(super) columns: Vec<&'a Column>,
    pub(super) formula: Option<StateFormula>,
    /// The seconds in its unit, if it has a unit of time.
    pub(crate) seconds_per_unit: Option<f64>,
}

impl<'a> Resolved<'a> {
    pub(crate) fn path(&self) -> &'a Path {
        &self.table.paths[self.columns[0].file]
    }

    /// The rows before which its file may have lost something.
    pub(crate) fn breaks(&self) -> &'a [usize] {
        &self.table.breaks[self.columns[0].file]
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let places = |resolved: &Self| -> Vec<_> {
            resolved.columns.iter().map(|column| (column.file, column.number)).collect()
        };
        places(self) == places(other)
            && (&self.formula, self.seconds_per_unit) == (&other.formula, other.seconds_per_unit)
    }

    /// Its times: the `request`, or else the nearest column called `time` or `t`. Those in its own
    /// file come first.
    pub(crate) fn clock(&self, request: Option<&str>) -> Result<Self, ReadError> {
        let Column { name, file, .. } = self.columns[0];
        let groups = name.rmatch_indices(['.', '/']).map(|(at, _)| &name[..=at]).chain([""]);
        let usual: Vec<String> = groups
            .flat_map(|group| {
                CLOCKS.iter().chain([&DSPACE_CLOCK]).map(move |own| [group, own].concat())
            })
            .collect();
        let scopes = [Some(*file), None].map(|file| Scope { table: self.table, file });
        let found = scopes.iter().find_map(|scope| match request {
            Some(request) => scope.request(request),
            None => usual.iter().find_map(|name| scope.column(name)),
        });
        found.unwrap_or_else(|| match request {
            Some(request) => Err(self.table.lacks(request)),
            None => Err(ReadError::NoClock { path: self.path().into() }),
        })
    }
}

impl Table {
    /// Reads logs, and gives a table for each run. A file that has all the `columns` is a run.
    /// Files that each have only some are put side by side, in the order given, until all are there.
    /// The `others`, such as times, are read too where they are.
    ///
    /// Rows of text that don't fit the data, such as messages and rows that were cut short, are
    /// skipped and counted in the [`notes`](Self::notes).
    pub fn read_runs(
        paths: &[impl AsRef<Path>],
        columns: &[impl AsRef<str>],
        others: &[&str],
    ) -> impl Iterator<Item = Result<Self, ReadError>> {
        let columns: Vec<String> = columns.iter().map(|name| name.as_ref().into()).collect();
        let requests: Vec<String> =
            columns.iter().cloned().chain(others.iter().map(|&name| name.into())).collect();
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().into()).collect();
        let mut files =
            paths.into_iter().map(move |path| Self::read_file(&path, &requests, Misfits::Skip));
        std::iter::from_fn(move || {
            let first = files.next()?;
            Some(first.and_then(|first| first.completed(&mut files, &columns)))
        })
    }

    fn completed(
        mut self,
        files: &mut impl Iterator<Item = Result<Self, ReadError>>,
        columns: &[impl AsRef<str>],
    ) -> Result<Self, ReadError> {
        loop {
            let columns = self.regroup(columns);
            let (had, missing): (Vec<_>, Vec<_>) =
                columns.iter().partition(|name| self.holds(name));
            let Some(missing) = missing.first() else { return Ok(self) };
            // A file with a column that is already here belongs to another run.
            match files.next().transpose()? {
                Some(next) if !had.iter().any(|name| next.holds(name)) => self.extend(next),
                _ => return Err(self.lacks(missing)),
            }
        }
    }

    /// Whether the table has the columns of a request, good or bad.
    pub fn has(&self, request: &str) -> bool {
        Scope { table: self, file: None }.request(request).is_some()
    }

    /// Replaces each request that names a whole matrix, or a group of arrays, by its columns.
    pub fn expand(&self, requests: &[impl AsRef<str>]) -> Vec<String> {
        let columns = |request: &str| {
            let inner = if self.has(request) { Vec::new() } else { self.inside(request) };
            if inner.is_empty() { vec![request.to_owned()] } else { inner }
        };
        requests.iter().flat_map(|request| columns(request.as_ref())).collect()
    }

    /// Whether the table has the columns of a request, or a whole matrix or group of that name.
    pub fn holds(&self, request: &str) -> bool {
        self.has(request) || !self.inside(request).is_empty()
    }

    fn inside(&self, outer: &str) -> Vec<String> {
        let outer = Name::new(outer);
        let is_inside = |column: &&Column| {
            column.contents == Contents::Numbers && outer.is_or_holds(&column.name)
        };
        self.columns.iter().filter(is_inside).map(|column| column.name.clone()).collect()
    }

    /// Mends a list that was split at every comma. Neighbours are joined again where a bracket is
    /// still open, or where only together they name a column, as `Torque` and ` request` might.
    pub fn regroup(&self, pieces: &[impl AsRef<str>]) -> Vec<String> {
        let pieces: Vec<&str> = pieces.iter().map(AsRef::as_ref).collect();
        let is_sound: Vec<bool> = pieces.iter().map(|piece| self.resolve(piece).is_ok()).collect();
        let (mut rest, mut requests) = (&pieces[..], Vec::new());
        while !rest.is_empty() {
            let belong_together = |&count: &usize| {
                let joined = rest[..count].join(",");
                // In `a|b,c`, finding `a` doesn't show that `b,c` is one name.
                let is_one = |found: Resolved| found.name.contains(',') || rest[1].starts_with(' ');
                is_sound[pieces.len() - rest.len()..][..count].contains(&false)
                    && (self.resolve(&joined).is_ok_and(is_one)
                        || (!is_closed(rest[0]) && is_closed(&joined)))
            };
            let count = (2..=rest.len().min(MAX_COMMAS + 1)).find(belong_together).unwrap_or(1);
            requests.push(rest[..count].join(","));
            rest = &rest[count..];
        }
        requests
    }

    pub(crate) fn resolve(&self, request: &str) -> Result<Resolved<'_>, ReadError> {
        let found = Scope { table: self, file: None }.request(request);
        found.unwrap_or_else(|| Err(self.lacks(request)))
    }

    fn lacks(&self, request: &str) -> ReadError {
        let available = self.names().map(String::from).collect();
        ReadError::NoSuchColumn { path: self.path().into(), name: request.into(), available }
    }
}

/// `None` if there is no such column.
type Found<'a> = Option<Result<Resolved<'a>, ReadError>>;

/// Where to look: in one of a table's files, or in all.
#[derive(Clone, Copy)]
struct Scope<'a> {
    table: &'a Table,
    file: Option<usize>,
}

impl<'a> Scope<'a> {
    fn request(self, request: &str) -> Found<'a> {
        self.with_unit(request)
            .or_else(|| choices(request).find_map(|choice| self.with_unit(choice)))
    }

    /// `time [ms]` also finds a column `time` that has no other unit.
    fn with_unit(self, text: &str) -> Found<'a> {
        self.column_or_formula(text).or_else(|| {
            let (base, unit) = split_time_unit(text);
            let mut found = self.column_or_formula(unit.and(Some(base))?)?;
            if let Ok(resolved) = &mut found {
                resolved.seconds_per_unit.is_none_or(|own| Some(own) == unit).then_some(())?;
                resolved.seconds_per_unit = unit;
            }
            Some(found)
        })
    }

    fn column_or_formula(self, text: &str) -> Found<'a> {
        let is_exact = |column: &Column| {
            units::split_unit(&column.name).0 == text.trim() || column.name == text.trim()
        };
        match (self.column(text), self.formula(text)) {
            // `q - ref` is loosely the name `q_ref`.
            (Some(Ok(named)), Some(Ok(formula)))
                if !is_exact(named.columns[0])
                    && !std::ptr::eq(named.columns[0], formula.columns[0]) =>
            {
                let matches = vec![named.name, format!("({text})+0")];
                let path = self.table.path().into();
                Some(Err(ReadError::AmbiguousColumn { path, name: text.into(), matches }))
            }
            (named, formula) => named.or(formula),
        }
    }

    fn formula(self, text: &str) -> Found<'a> {
        // A lone word is a name, and a lone number has no column in it.
        text.contains(|c| "+-*/^({".contains(c)).then_some(())?;
        // In `u=2*u` the label is no part of the formula, although it is a column's name too.
        split_label(text).is_none().then_some(())?;
        let mut parts = Vec::new();
        let rewritten = in_variables(text, |name| {
            // A column `E` or `PI` must not take the place of a constant.
            let is_constant = |part: &Resolved| matches!(name, "e" | "pi") && part.name != name;
            parts.push(self.column(name).filter(|part| !part.as_ref().is_ok_and(is_constant))?);
            Some(parts.len())
        })?;
        (!parts.is_empty()).then_some(())?;
        let resolve = || {
            let columns = parts.into_iter().map(|part| part.map(|part| part.columns[0]));
            let columns = columns.collect::<Result<Vec<_>, _>>()?;
            let formula = StateFormula::parse(&rewritten, columns.len())
                .map_err(|error| ReadError::Formula { text: text.into(), fault: error.fault })?;
            let (table, name, formula) = (self.table, text.trim().into(), Some(formula));
            Ok(Resolved { table, name, columns, formula, seconds_per_unit: None })
        };
        Some(resolve())
    }

    fn column(self, text: &str) -> Found<'a> {
        let table = self.table;
        let names: Vec<Name> = table
            .paths
            .iter()
            .map(|path| Name::new(within_file(text, path).unwrap_or(text)))
            .collect();
        let likeness = |column: &'a Column| -> Option<(Likeness, &'a Column)> {
            self.file.is_none_or(|file| file == column.file).then_some(())?;
            Some((names[column.file].likeness(&column.name, &column.alias, column.number)?, column))
        };
        let mut matches: Vec<_> = table.columns.iter().filter_map(likeness).collect();
        let (best, column) = *matches.iter().min_by_key(|(likeness, _)| *likeness)?;
        matches.retain(|(likeness, _)| *likeness == best);
        let is_copy = |(_, other): &(Likeness, &Column)| {
            other.contents == Contents::Numbers && other.values == column.values
        };
        if !matches[1..].iter().all(is_copy) {
            let label = |(_, column): &(Likeness, &Column)| match table.paths.len() {
                1 => format!("{} (column {})", column.name, column.number),
                _ => format!("{}:{}", table.paths[column.file].display(), column.name),
            };
            let (path, matches) = (table.path().into(), matches.iter().map(label).collect());
            return Some(Err(ReadError::AmbiguousColumn { path, name: text.into(), matches }));
        }
        Some(Ok(Resolved {
            table,
            name: column.name.clone(),
            columns: vec![column],
            formula: None,
            seconds_per_unit: units::of_header(&column.name, &column.unit),
        }))
    }
}
