//! What the binary formats share: matrices as columns, the choice of what to decode, and limits.

use std::io::Read;

use crate::column::{Column, Contents};
use crate::failure::Failure;
use crate::limits::{MAX_BYTES, MAX_COLUMNS, MAX_VALUES};
use crate::wanted::Wanted;

/// The most columns of one matrix that are listed although nobody asked for them.
const LISTED: usize = 64;

/// The fields in which dSPACE and Simulink keep a signal's name, and those that they name.
pub(super) const LABEL_FIELDS: [&str; 3] = ["Name", "name", "label"];
pub(super) const LABELLED_FIELDS: [&str; 4] = ["Data", "data", "Values", "values"];

/// Which axis of a matrix runs fastest in storage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// The last, as in C.
    RowMajor,
    /// The first, as in MATLAB.
    ColumnMajor,
}

/// The number of elements in an array of this shape, or `usize::MAX` if there are more.
pub(super) fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length))
}

/// `outer.inner`, or `inner` at the top level.
pub(super) fn nested(outer: &str, inner: &str) -> String {
    if outer.is_empty() { inner.into() } else { format!("{outer}.{inner}") }
}

/// The columns of one array that are still to be filled.
pub(super) struct Plan {
    /// Each one's index among the file's columns, and its first element.
    columns: Vec<(usize, usize)>,
    rows: usize,
    row_stride: usize,
}

/// Collects a file's variables.
pub(crate) struct Arrays<'a> {
    pub(super) wanted: &'a Wanted,
    columns: Vec<Column>,
    /// How many columns the file has had so far, listed or not.
    numbered: usize,
    planned_columns: usize,
    planned_values: usize,
    unpacked: usize,
}

impl<'a> Arrays<'a> {
    pub(crate) fn new(wanted: &'a Wanted) -> Self {
        let columns = Vec::new();
        Self { wanted, columns, numbered: 0, planned_columns: 0, planned_values: 0, unpacked: 0 }
    }

    /// Lists a vector as one column, or a matrix as the columns `name.1`, `name.2` and so on, with
    /// time along its longer side. Gives a plan if any of them is wanted.
    ///
    /// A few bytes can stand for any number of values, so plan every array before filling any.
    pub(super) fn plan(
        &mut self,
        [name, alias]: [&str; 2],
        shape: &[usize],
        order: Order,
    ) -> Result<Option<Plan>, Failure> {
        let count = element_count(shape);
        let sides: Vec<usize> = shape.iter().copied().filter(|&length| length != 1).collect();
        let (width, row_stride, column_stride, turned) = match sides[..] {
            _ if count == 0 => return self.add_other(name).map(|()| None),
            [] | [_] => (1, 1, 0, shape.last() == Some(&count)),
            [rows, columns] => {
                let (down, across) =
                    if order == Order::RowMajor { (columns, 1) } else { (1, rows) };
                if rows >= columns {
                    (columns, down, across, false)
                } else {
                    (rows, across, down, true)
                }
            }
            _ => return self.add_other(name).map(|()| None),
        };
        self.plan_columns(
            [name, alias],
            [count / width, width],
            [row_stride, column_stride],
            turned,
        )
    }

    /// The same for a row-major matrix whose rows are known to be the times.
    pub(super) fn plan_rows(
        &mut self,
        name: &str,
        rows: usize,
        width: usize,
    ) -> Result<Option<Plan>, Failure> {
        self.plan_columns([name, ""], [rows, width], [width, 1], false)
    }

    fn plan_columns(
        &mut self,
        [name, alias]: [&str; 2],
        [rows, width]: [usize; 2],
        [row_stride, column_stride]: [usize; 2],
        turned: bool,
    ) -> Result<Option<Plan>, Failure> {
        let is_whole = self.wanted.has_whole(name);
        let mut indices: Vec<usize> = if self.wanted.is_everything() || is_whole {
            Failure::limit(rows.saturating_mul(width), MAX_VALUES, "values")?;
            (0..width).collect()
        } else {
            let room = if self.columns.len() < MAX_COLUMNS { LISTED } else { 1 };
            let asked = self.wanted.of_matrix(name, self.numbered);
            (0..room).chain(asked).filter(|&index| index < width).collect()
        };
        indices.sort_unstable();
        indices.dedup();
        let mut plan = Plan { columns: Vec::new(), rows, row_stride };
        for index in indices {
            let named = |name: &str| match width > 1 || name.is_empty() {
                true => nested(name, &(index + 1).to_string()),
                false => name.into(),
            };
            let number = self.numbered.saturating_add(index + 1);
            let mut column = Column::new(named(name), number, Contents::Unread);
            (column.alias, column.turned) =
                (if alias.is_empty() { String::new() } else { named(alias) }, turned);
            if is_whole || self.wanted.includes(&column.name, &column.alias, number) {
                self.planned_values = self.planned_values.saturating_add(plan.rows);
                Failure::limit(self.planned_values, MAX_VALUES, "values")?;
                plan.columns.push((self.columns.len(), index * column_stride));
                column.contents = Contents::Numbers;
            }
            self.list(column)?;
        }
        self.numbered = self.numbered.saturating_add(width);
        Ok((!plan.columns.is_empty()).then_some(plan))
    }

    /// `element` takes an index in the order of storage.
    pub(super) fn fill(&mut self, plan: &Plan, unit: &str, element: impl Fn(usize) -> f64) {
        for &(index, first) in &plan.columns {
            let column = &mut self.columns[index];
            column.set_numbers(
                (0..plan.rows).map(|row| element(first + row * plan.row_stride)).collect(),
            );
            column.unit = unit.into();
        }
    }

    /// The first column of a plan, for a reader that fills it value by value.
    #[cfg(feature = "parquet")]
    pub(super) fn column_mut(&mut self, plan: &Plan) -> &mut Column {
        &mut self.columns[plan.columns[0].0]
    }

    /// Lists a variable that is not real numbers, so that asking for it gets a clear answer.
    pub(super) fn add_other(&mut self, name: &str) -> Result<(), Failure> {
        self.numbered = self.numbered.saturating_add(1);
        self.list(Column::new(name.into(), self.numbered, Contents::Other))
    }

    /// Lists a variable that nobody asked for, and whose shape isn't known.
    pub(super) fn add_unread(&mut self, name: &str) -> Result<(), Failure> {
        self.numbered = self.numbered.saturating_add(1);
        self.list(Column::new(name.into(), self.numbered, Contents::Unread))
    }

    pub(super) fn bytes_left(&self) -> usize {
        MAX_BYTES.saturating_sub(self.unpacked)
    }

    /// Counts bytes that are about to be unpacked against what the whole file may unpack to.
    pub(super) fn allow_bytes(&mut self, bytes: usize) -> Result<(), Failure> {
        self.unpacked = self.unpacked.saturating_add(bytes);
        Failure::limit(self.unpacked, MAX_BYTES, "unpacked bytes")
    }

    pub(crate) fn finish(self) -> Result<Vec<Column>, Failure> {
        if self.columns.iter().any(|column| column.contents != Contents::Other) {
            return Ok(self.columns);
        }
        let other = self.columns.into_iter().next();
        Err(other.map_or(Failure::NoNumbers, |column| Failure::NotNumeric(column.name)))
    }

    /// Past the limit, columns that nobody asked for are no longer listed.
    fn list(&mut self, column: Column) -> Result<(), Failure> {
        let is_wanted = column.contents == Contents::Numbers
            || self.wanted.includes(&column.name, &column.alias, column.number);
        if is_wanted || self.columns.len() < MAX_COLUMNS {
            self.columns.push(column);
        }
        self.planned_columns += usize::from(is_wanted);
        Failure::limit(self.planned_columns, MAX_COLUMNS, "columns")
    }
}

/// The next `count` bytes of a decompressor, or fewer if it ends first.
pub(super) fn unpack(packed: impl Read, count: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::with_capacity(count);
    packed.take(count as u64).read_to_end(&mut bytes).map_err(Failure::damaged)?;
    Ok(bytes)
}
