//! Named columns of numbers, from any supported file.

mod arrays;
mod cell;
mod clock;
mod hdf5;
mod layout;
mod mat;
mod names;
mod numpy;
mod text;

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use crate::ReadError;
use arrays::Arrays;

/// The most numbers in one file: 800 MB of memory.
const MAX_VALUES: usize = 100_000_000;
const MAX_COLUMNS: usize = 10_000;
/// The most bytes in a binary file, and the most that it may unpack to.
const MAX_BYTES: usize = 1_000_000_000;
/// The most structs inside one another.
const MAX_DEPTH: usize = 32;

/// Why a file can't be read, before its path is known.
#[derive(Debug)]
enum Failure {
    Io(std::io::Error),
    Damaged(String),
    TooLarge(usize, &'static str),
    Unsupported(&'static str),
    LfsPointer,
    NoNumbers,
    NotNumeric(String),
    RowWidth { line: u64, found: usize, expected: usize },
    OpenQuote { line: u64 },
}

impl Failure {
    fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    fn limit(count: usize, limit: usize, unit: &'static str) -> Result<(), Self> {
        if count > limit { Err(Self::TooLarge(limit, unit)) } else { Ok(()) }
    }

    fn at(self, path: PathBuf) -> ReadError {
        match self {
            Self::Io(cause) => ReadError::Io { path, cause },
            Self::Damaged(detail) => ReadError::Damaged { path, detail },
            Self::TooLarge(limit, unit) => ReadError::TooLarge { path, limit, unit },
            Self::Unsupported(kind) => ReadError::Unsupported { path, kind },
            Self::LfsPointer => ReadError::LfsPointer { path },
            Self::NoNumbers => ReadError::NoNumbers { path },
            Self::NotNumeric(column) => ReadError::NotNumeric { path, column },
            Self::RowWidth { line, found, expected } => {
                ReadError::RowWidth { path, line, found, expected }
            }
            Self::OpenQuote { line } => ReadError::OpenQuote { path, line },
        }
    }
}

/// Why a column can't be used. It is reported only if someone asks for that column.
#[derive(Debug, Clone)]
enum Flaw {
    Missing {
        line: u64,
    },
    /// Filled in on the first row only.
    Scalar {
        line: u64,
    },
    Text {
        line: u64,
        text: String,
    },
    Ambiguous {
        line: u64,
        text: String,
    },
    NotFinite {
        row: usize,
        value: f64,
    },
    NotNumeric,
}

#[derive(Debug, Clone, Default)]
struct Column {
    name: String,
    /// The unit, where the file gives it apart from the name.
    unit: String,
    values: Vec<f64>,
    flaw: Option<Flaw>,
}

/// The columns of a CSV, NPY, NPZ or MAT file.
///
/// A column is asked for by its name, or by its number from 1. Letter case and a unit in the
/// header may be left out if only one column then matches. Columns that nobody asks for may hold
/// anything.
#[derive(Debug, Clone)]
pub struct Table {
    path: PathBuf,
    columns: Vec<Column>,
}

impl Table {
    /// Reads a file, or a pipe. The format is told from the contents.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref().to_path_buf();
        match File::open(&path).map_err(Failure::Io).and_then(read_columns) {
            Ok(columns) => Ok(Self { path, columns }),
            Err(failure) => Err(failure.at(path)),
        }
    }

    /// The path that was read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The columns' names. A column with no name in the file is called by its number.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// A column's values, all finite. True and false are 1 and 0. ISO 8601 times are seconds since
    /// 1970, and other clock times seconds since midnight.
    pub fn column(&self, name: &str) -> Result<&[f64], ReadError> {
        self.values(self.find(name)?)
    }

    /// The named columns as one row-major matrix.
    pub fn rows(&self, names: &[impl AsRef<str>]) -> Result<Vec<f64>, ReadError> {
        let columns = self.columns(names)?;
        let rows = columns.first().map_or(0, |column| column.len());
        Ok((0..rows).flat_map(|row| columns.iter().map(move |column| column[row])).collect())
    }

    /// A column of times in seconds. Another unit may stand in its header, or else in `name`, as
    /// in `t [ms]`. Bare times that can hardly be seconds are refused.
    pub fn seconds(&self, name: &str) -> Result<Vec<f64>, ReadError> {
        let (times, scale) = (self.column(name)?, self.seconds_per_unit(name)?);
        if let (None, Some(likely)) = (scale, names::suspected_unit(times)) {
            let (path, column) = (self.path.clone(), name.into());
            return Err(ReadError::AmbiguousTime { path, column, first: times[0], likely });
        }
        Ok(times.iter().map(|time| time * scale.unwrap_or(1.0)).collect())
    }

    /// A single number: a scalar variable, or a column that is constant or filled in on the first
    /// row only.
    pub fn scalar(&self, name: &str) -> Result<f64, ReadError> {
        let column = self.find(name)?;
        let values = match column.flaw {
            Some(Flaw::Scalar { .. }) => &column.values,
            _ => self.values(column)?,
        };
        match values {
            [first, rest @ ..] if rest.iter().all(|value| value == first) => Ok(*first),
            _ => Err(ReadError::NotScalar { path: self.path.clone(), column: column.name.clone() }),
        }
    }

    /// The seconds in one unit of a column of times, if the file or `name` says what that is.
    pub fn seconds_per_unit(&self, name: &str) -> Result<Option<f64>, ReadError> {
        Ok(names::seconds_per_unit(self.find(name)?, name))
    }

    /// Several columns, which must be equally long.
    pub fn columns(&self, names: &[impl AsRef<str>]) -> Result<Vec<&[f64]>, ReadError> {
        let columns: Vec<_> =
            names.iter().map(|name| self.column(name.as_ref())).collect::<Result<_, _>>()?;
        match columns.iter().position(|column| column.len() != columns[0].len()) {
            None => Ok(columns),
            Some(odd) => Err(ReadError::UnequalLengths {
                path: self.path.clone(),
                column: names[odd].as_ref().into(),
                rows: columns[odd].len(),
                other: names[0].as_ref().into(),
                other_rows: columns[0].len(),
            }),
        }
    }

    fn find(&self, name: &str) -> Result<&Column, ReadError> {
        let matches = names::matches(&self.columns, name);
        let (path, name) = (self.path.clone(), name.to_string());
        let Some(&first) = matches.first() else {
            let available = self.names().map(String::from).collect();
            return Err(ReadError::NoSuchColumn { path, name, available });
        };
        let column = &self.columns[first];
        let same = |other: &Column| other.flaw.is_none() && other.values == column.values;
        if matches[1..].iter().all(|&index| same(&self.columns[index])) {
            return Ok(column);
        }
        let label = |&index: &usize| format!("{} (column {})", self.columns[index].name, index + 1);
        Err(ReadError::AmbiguousColumn { path, name, matches: matches.iter().map(label).collect() })
    }

    fn values<'a>(&self, column: &'a Column) -> Result<&'a [f64], ReadError> {
        let Some(flaw) = column.flaw.clone() else { return Ok(&column.values) };
        let (path, column) = (self.path.clone(), column.name.clone());
        Err(match flaw {
            Flaw::Missing { line } | Flaw::Scalar { line } => {
                ReadError::MissingValue { path, line, column }
            }
            Flaw::Text { line, text } => ReadError::NotANumber { path, line, column, text },
            Flaw::Ambiguous { line, text } => {
                ReadError::AmbiguousNumber { path, line, column, text }
            }
            Flaw::NotFinite { row, value } => ReadError::NotFinite { path, row, column, value },
            Flaw::NotNumeric => ReadError::NotNumeric { path, column },
        })
    }
}

fn read_columns(mut file: File) -> Result<Vec<Column>, Failure> {
    let mut start = Vec::new();
    (&mut file).take(128).read_to_end(&mut start).map_err(Failure::Io)?;
    let begins = |magic: &[u8]| start.starts_with(magic);
    let mat_version = start.get(124..).unwrap_or_default();
    let read: fn(Vec<u8>, &mut Arrays) -> Result<(), Failure> = match () {
        () if begins(b"version https://git-lfs") => return Err(Failure::LfsPointer),
        () if begins(b"\x1f\x8b") => return Err(Failure::Unsupported("compressed with gzip")),
        () if begins(b"PAR1") => return Err(Failure::Unsupported("a Parquet file")),
        () if begins(b"\xd0\xcf\x11\xe0") => return Err(Failure::Unsupported("an Excel workbook")),
        () if begins(numpy::MAGIC) => |bytes, arrays| numpy::read_array("", &bytes, arrays),
        () if begins(b"PK\x03\x04") => numpy::read_archive,
        () if begins(b"MATLAB 7.3 MAT")
            || matches!(mat_version, b"\0\x02IM" | b"\x02\0MI")
            || begins(b"\x89HDF") =>
        {
            hdf5::read
        }
        () if begins(b"MATLAB 5.0 MAT") || matches!(mat_version, b"\0\x01IM" | b"\x01\0MI") => {
            mat::read
        }
        () => return text::read(Cursor::new(start).chain(file)),
    };
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    Failure::limit(size.try_into().unwrap_or(usize::MAX), MAX_BYTES, "bytes")?;
    file.take(MAX_BYTES as u64).read_to_end(&mut start).map_err(Failure::Io)?;
    Failure::limit(start.len(), MAX_BYTES, "bytes")?;
    let mut arrays = Arrays::default();
    read(start, &mut arrays)?;
    arrays.finish()
}
