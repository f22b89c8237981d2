//! What the binary formats share: typed numbers, matrices as columns, and limits.

use std::io::Read;

use super::{Column, Failure, Flaw, MAX_BYTES, MAX_COLUMNS, MAX_VALUES};

/// How a number is stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scalar {
    /// `f`, `i` or `u`, as in NumPy.
    pub(super) kind: u8,
    pub(super) size: usize,
    pub(super) big_endian: bool,
}

impl Scalar {
    pub(super) fn is_real(self) -> bool {
        matches!((self.kind, self.size), (b'f', 4 | 8) | (b'i' | b'u', 1 | 2 | 4 | 8))
    }

    /// The real number at the start of `bytes`.
    pub(super) fn decode(self, bytes: &[u8]) -> f64 {
        let bytes = bytes[..self.size].iter();
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) };
        let spare = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (b'f', 8) => f64::from_bits(bits),
            (b'f', _) => f32::from_bits(bits as u32).into(),
            (b'i', _) => ((bits << spare) as i64 >> spare) as f64,
            _ => bits as f64,
        }
    }
}

/// The number of elements in an array of this shape, within the limit.
pub(super) fn element_count(shape: &[usize]) -> Result<usize, Failure> {
    let count = shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length));
    Failure::limit(count, MAX_VALUES, "values").map(|()| count)
}

/// `outer.inner`, or `inner` at the top level.
pub(super) fn nested(outer: &str, inner: &str) -> String {
    if outer.is_empty() { inner.into() } else { format!("{outer}.{inner}") }
}

/// Collects a file's variables.
#[derive(Default)]
pub(super) struct Arrays {
    columns: Vec<Column>,
    values: usize,
    unpacked: usize,
}

impl Arrays {
    /// Adds a vector as one column, or a matrix as the columns `name.1`, `name.2` and so on, with
    /// time along its longer side. `element` takes an index in the order of storage.
    pub(super) fn add(
        &mut self,
        name: &str,
        shape: &[usize],
        column_major: bool,
        element: impl Fn(usize) -> f64,
    ) -> Result<(), Failure> {
        let count = element_count(shape)?;
        let sides: Vec<usize> = shape.iter().copied().filter(|&length| length != 1).collect();
        let (width, row_stride, column_stride) = match sides[..] {
            _ if count == 0 => return self.add_other(name),
            [] | [_] => (1, 1, 0),
            [rows, columns] => {
                let (down, across) = if column_major { (1, rows) } else { (columns, 1) };
                if rows >= columns { (columns, down, across) } else { (rows, across, down) }
            }
            _ => return self.add_other(name),
        };
        self.values += count;
        Failure::limit(self.values, MAX_VALUES, "values")?;
        for index in 0..width {
            let at = |row| element(row * row_stride + index * column_stride);
            let values: Vec<f64> = (0..count / width).map(at).collect();
            let flaw = (values.iter().position(|value| !value.is_finite()))
                .map(|row| Flaw::NotFinite { row: row + 1, value: values[row] });
            let numbered = width > 1 || name.is_empty();
            let name = if numbered { nested(name, &(index + 1).to_string()) } else { name.into() };
            self.push(Column { name, values, flaw, ..Column::default() })?;
        }
        Ok(())
    }

    pub(super) fn len(&self) -> usize {
        self.columns.len()
    }

    /// Says that the columns from `first` on hold seconds.
    pub(super) fn mark_as_seconds(&mut self, first: usize) {
        self.columns[first..].iter_mut().for_each(|column| column.unit = "s".into());
    }

    /// Lists a variable that is not real numbers, so that asking for it gets a clear answer.
    pub(super) fn add_other(&mut self, name: &str) -> Result<(), Failure> {
        self.push(Column { name: name.into(), flaw: Some(Flaw::NotNumeric), ..Column::default() })
    }

    /// Reads a decompressor to its end, within what the whole file may unpack to.
    pub(super) fn unpack(&mut self, packed: impl Read) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        let room = (MAX_BYTES - self.unpacked) as u64;
        packed.take(room + 1).read_to_end(&mut bytes).map_err(Failure::damaged)?;
        self.unpacked += bytes.len();
        Failure::limit(self.unpacked, MAX_BYTES, "unpacked bytes").map(|()| bytes)
    }

    pub(super) fn finish(self) -> Result<Vec<Column>, Failure> {
        if self.columns.iter().any(|column| !column.values.is_empty()) {
            return Ok(self.columns);
        }
        let other = self.columns.into_iter().find(|column| column.flaw.is_some());
        Err(other.map_or(Failure::NoNumbers, |column| Failure::NotNumeric(column.name)))
    }

    fn push(&mut self, column: Column) -> Result<(), Failure> {
        self.columns.push(column);
        Failure::limit(self.columns.len(), MAX_COLUMNS, "columns")
    }
}
