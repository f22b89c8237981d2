//! Faults in files.

use std::path::PathBuf;

/// A file can't be read, or doesn't hold the column that was asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ReadError {
    #[error("{path}: {cause}")]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{path} is a Git LFS pointer, not the data: fetch it with `git lfs pull`")]
    LfsPointer { path: PathBuf },
    #[error("{path} is {kind}: save it as CSV, NPY, NPZ, or MAT 5 or later")]
    Unsupported { path: PathBuf, kind: &'static str },
    #[error("{path} is damaged or cut short: {detail}")]
    Damaged { path: PathBuf, detail: String },
    #[error("{path} is past the limit of {limit} {unit}")]
    TooLarge { path: PathBuf, limit: usize, unit: &'static str },
    #[error("{path} holds no numbers")]
    NoNumbers { path: PathBuf },
    #[error(
        "{path}, line {line}: {found} values for {expected} columns: give each column one name, \
         and quote any value that holds the separator"
    )]
    RowWidth { path: PathBuf, line: u64, found: usize, expected: usize },
    #[error("{path}, line {line}: a quotation mark is never closed")]
    OpenQuote { path: PathBuf, line: u64 },
    #[error("{path} has no column `{name}`; it has {}", list(.available))]
    NoSuchColumn { path: PathBuf, name: String, available: Vec<String> },
    #[error(
        "{path}: `{name}` could mean {}: give the exact name, or the column's number",
        list(.matches)
    )]
    AmbiguousColumn { path: PathBuf, name: String, matches: Vec<String> },
    #[error("{path}, line {line}, column `{column}`: the value is missing")]
    MissingValue { path: PathBuf, line: u64, column: String },
    #[error(
        "{path}, line {line}, column `{column}`: `{text}` is not a finite number, or a time with seconds"
    )]
    NotANumber { path: PathBuf, line: u64, column: String, text: String },
    #[error(
        "{path}, line {line}, column `{column}`: it is ambiguous whether `{text}` has a decimal \
         mark or a thousands separator: save the file with decimal points and no separators"
    )]
    AmbiguousNumber { path: PathBuf, line: u64, column: String, text: String },
    #[error(
        "{path}: the unit of `{column}` is ambiguous, as it starts at {first} and has none in its \
         name: ask for it with its unit, as in `{column} [{likely}]`"
    )]
    AmbiguousTime { path: PathBuf, column: String, first: f64, likely: &'static str },
    #[error("{path}, row {row}, column `{column}`: {value} is not a finite number")]
    NotFinite { path: PathBuf, row: usize, column: String, value: f64 },
    #[error(
        "{path}: `{column}` is not a vector or matrix of real numbers: save the contents of a \
         table, timeseries or cell as plain arrays, or as CSV"
    )]
    NotNumeric { path: PathBuf, column: String },
    #[error("{path}: `{column}` holds more than one value")]
    NotScalar { path: PathBuf, column: String },
    #[error("{path}: `{column}` has {rows} rows, but `{other}` has {other_rows}")]
    UnequalLengths { path: PathBuf, column: String, rows: usize, other: String, other_rows: usize },
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 60;
    let quoted: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}
