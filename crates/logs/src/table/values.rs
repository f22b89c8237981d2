//! The numbers that a request gives.

use std::borrow::Cow;

use numerics::StateFunction;

use super::lookup::Resolved;
use super::store::Table;
use crate::column::{BAD, Column, Contents, GAP};
use crate::error::ReadError;
use crate::units;

impl Table {
    /// A stored column's values, all finite. True and false are 1 and 0. ISO 8601 times are seconds
    /// since 1970, and other clock times seconds since midnight.
    pub fn column(&self, name: &str) -> Result<&[f64], ReadError> {
        match self.resolve(name)?.complete()? {
            Cow::Borrowed(values) => Ok(values),
            Cow::Owned(_) => {
                Err(ReadError::NotStored { path: self.path().into(), name: name.into() })
            }
        }
    }

    /// The values of several requests, formulas included. They are finite and equally many.
    pub fn columns(&self, requests: &[impl AsRef<str>]) -> Result<Vec<Cow<'_, [f64]>>, ReadError> {
        let resolved: Vec<_> = requests
            .iter()
            .map(|request| self.resolve(request.as_ref()))
            .collect::<Result<_, _>>()?;
        let columns = resolved.iter().map(Resolved::complete).collect::<Result<_, _>>()?;
        resolved.iter().try_for_each(|other| other.require_rows_of(&resolved[0]))?;
        Ok(columns)
    }

    /// How many rows a request has, good or bad.
    pub fn row_count(&self, request: &str) -> Result<usize, ReadError> {
        Ok(self.resolve(request)?.longest().values.len())
    }

    /// [`columns`](Self::columns) as one row-major matrix.
    pub fn rows(&self, requests: &[impl AsRef<str>]) -> Result<Vec<f64>, ReadError> {
        let columns = self.columns(requests)?;
        let rows = columns.first().map_or(0, |column| column.len());
        let mut matrix = Vec::with_capacity(rows * columns.len());
        (0..rows).for_each(|row| matrix.extend(columns.iter().map(|column| column[row])));
        Ok(matrix)
    }

    /// A column of times in seconds. Another unit may stand in its header, or else in the request,
    /// as in `t [ms]`. Bare times that can hardly be seconds are refused.
    pub fn seconds(&self, request: &str) -> Result<Vec<f64>, ReadError> {
        let resolved = self.resolve(request)?;
        Ok(resolved.in_seconds(resolved.complete()?)?.into_owned())
    }

    /// A single number: a scalar variable, or a column that is constant or filled in on the first
    /// row only.
    pub fn scalar(&self, request: &str) -> Result<f64, ReadError> {
        let resolved = self.resolve(request)?;
        if let Some(value) = resolved.scalar()? {
            return Ok(value);
        }
        resolved.complete()?;
        Err(ReadError::NotScalar { path: resolved.path().into(), column: resolved.name })
    }

    /// The seconds in one unit of a column of times, if the file or the request says what that is.
    pub fn seconds_per_unit(&self, request: &str) -> Result<Option<f64>, ReadError> {
        Ok(self.resolve(request)?.seconds_per_unit)
    }
}

impl<'a> Resolved<'a> {
    /// Its values, among which [`GAP`] and [`BAD`] may stand.
    pub(crate) fn values(&self) -> Result<Cow<'a, [f64]>, ReadError> {
        for column in &self.columns {
            let (path, name) = (self.table.paths[column.file].clone(), column.name.clone());
            match column.contents {
                Contents::Numbers => {}
                Contents::Other => return Err(ReadError::NotNumeric { path, column: name }),
                Contents::Unread => return Err(ReadError::Unread { path, column: name }),
            }
        }
        let Some(formula) = &self.formula else {
            return Ok(Cow::Borrowed(&self.columns[0].values));
        };
        // A scalar, such as a gear ratio, serves every row.
        let longest = self.longest();
        let mut vectors = self.columns.iter().filter(|column| column.values.len() != 1);
        vectors.try_for_each(|column| self.require_same_rows(column, longest))?;
        let mut point = vec![0.0; self.columns.len()];
        let value = |row: usize| {
            for (entry, column) in point.iter_mut().zip(&self.columns) {
                *entry = column.values[row.min(column.values.len() - 1)];
            }
            match () {
                () if point.contains(&BAD) => BAD,
                () if point.iter().any(|entry| entry.is_nan()) => GAP,
                () => Some(formula.value(&point)).filter(|value| value.is_finite()).unwrap_or(BAD),
            }
        };
        Ok((0..longest.values.len()).map(value).collect())
    }

    /// The same, where NaN stands for a gap if that is the column's habit. An array can't leave a
    /// cell empty, so a join of channels fills it with NaN. A stray NaN is a fault.
    pub(crate) fn sparse_values(&self) -> Result<Cow<'a, [f64]>, ReadError> {
        /// A habit shows in this many separate places, and in one row in this many.
        const HABIT: usize = 10;
        let mut values = self.values()?;
        let is_habit = |column: &&Column| {
            let runs = || column.values.split(|&value| value != BAD).filter(|run| !run.is_empty());
            !column.has_wrong_values
                && runs().count() >= HABIT
                && runs().flatten().count() * HABIT >= column.values.len()
        };
        let with_bad = || {
            self.columns
                .iter()
                .copied()
                .filter(|c| c.first_fault().is_some() && c.values.contains(&BAD))
        };
        if with_bad().next().is_some() && with_bad().all(|column| is_habit(&column)) {
            for column in with_bad() {
                let cells = values.to_mut().iter_mut().zip(&column.values);
                cells.filter(|(_, own)| **own == BAD).for_each(|(value, _)| *value = GAP);
            }
        }
        Ok(values)
    }

    /// Its values, if all are finite.
    pub(super) fn complete(&self) -> Result<Cow<'a, [f64]>, ReadError> {
        let values = self.values()?;
        let fault = match self.formula {
            None => self.columns[0].first_fault(),
            Some(_) => values.iter().position(|value| !value.is_finite()),
        };
        fault.map_or(Ok(values), |row| Err(self.error_at(row)))
    }

    /// What is wrong in a row whose value isn't finite.
    pub(crate) fn error_at(&self, row: usize) -> ReadError {
        let at_fault = |column: &&&Column| column.values.get(row).is_some_and(|v| !v.is_finite());
        match self.columns.iter().find(at_fault) {
            Some(column) => column.error_at(&self.table.paths[column.file], row),
            None => {
                let (path, column) = (self.path().into(), self.name.clone());
                ReadError::NotFinite { path, row: row + 1, column, value: f64::NAN }
            }
        }
    }

    pub(crate) fn scalar(&self) -> Result<Option<f64>, ReadError> {
        let values = self.values()?;
        let Some((&first, rest)) = values.split_first() else { return Ok(None) };
        let single = rest.iter().all(|&value| value == first) || rest.iter().all(|v| v.is_nan());
        Ok((single && first.is_finite()).then_some(first))
    }

    /// Converts its `values` to seconds.
    pub(crate) fn in_seconds(&self, values: Cow<'a, [f64]>) -> Result<Cow<'a, [f64]>, ReadError> {
        let (path, column) = (self.path().into(), self.name.clone());
        let own_units = [&self.columns[0].unit, units::split_unit(&self.name).1];
        match (self.seconds_per_unit, units::suspected(&values)) {
            (None, _)
                if own_units.iter().any(|unit| unit.contains(char::REPLACEMENT_CHARACTER)) =>
            {
                Err(ReadError::UndecodedUnit { path, column })
            }
            (None, Some(likely)) => {
                let first = values.iter().copied().find(|time| time.is_finite()).unwrap_or(0.0);
                Err(ReadError::AmbiguousTime { path, column, first, likely })
            }
            (None | Some(1.0), _) => Ok(values),
            (Some(scale), _) => Ok(values.iter().map(|time| time * scale).collect()),
        }
    }

    /// Passes if its rows are those of `other`.
    pub(crate) fn require_rows_of(&self, other: &Self) -> Result<(), ReadError> {
        self.require_same_rows(self.longest(), other.longest())
    }

    fn longest(&self) -> &'a Column {
        self.columns
            .iter()
            .copied()
            .max_by_key(|column| column.values.len())
            .unwrap_or(self.columns[0])
    }

    fn require_same_rows(&self, column: &Column, other: &Column) -> Result<(), ReadError> {
        let Table { paths, breaks, .. } = self.table;
        let path = paths[column.file].clone();
        if column.values.len() != other.values.len() {
            let (rows, other_rows) = (column.values.len(), other.values.len());
            let (column, other) = (column.name.clone(), other.name.clone());
            return Err(ReadError::UnequalLengths { path, column, rows, other, other_rows });
        }
        if breaks[column.file] != breaks[other.file] {
            return Err(ReadError::Misaligned { path, other: paths[other.file].clone() });
        }
        Ok(())
    }
}
