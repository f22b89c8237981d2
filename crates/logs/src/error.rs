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
    #[error("{path} is {kind}: save it as CSV, NPY, NPZ, MAT, HDF5 or Parquet")]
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
    #[error(
        "{path} and {other} have faulty rows in different places, so their rows can't be paired: \
         mend those rows, or give each file its own times"
    )]
    Misaligned { path: PathBuf, other: PathBuf },
    #[error("`{text}` is not a column, nor a formula of columns: {fault}")]
    Formula { text: String, fault: formulas::Fault },
    #[error("{path}: `{name}` is a formula, and a stored column is needed here")]
    NotStored { path: PathBuf, name: String },
    #[error("{path}: `{column}` was not asked for when the file was read")]
    Unread { path: PathBuf, column: String },
    #[error(
        "{path}: the unit of `{column}` is not UTF-8 text: ask for the column by its number and \
         its unit, as in `1 [ms]`"
    )]
    UndecodedUnit { path: PathBuf, column: String },
    #[error(
        "{path} has no column called `time` or `t`: name its time column, or give `dt`, the \
         seconds between its rows"
    )]
    NoClock { path: PathBuf },
    #[error("no position was named")]
    NoPositions,
    #[error(
        "{path}: `{column}` is missing from {missing} of {rows} rows, so a period doesn't say when \
         it was sampled: name a column of times, or write all channels on each line"
    )]
    UnclearPeriod { path: PathBuf, column: String, missing: usize, rows: usize },
    #[error(
        "{found} columns of times for {channels} positions and inputs: give one for all, one for \
         the positions and one for the inputs, or one for each. To add two, write `{{1}} + 1e-9*{{2}}`"
    )]
    ClockCount { found: usize, channels: usize },
    #[error(
        "{path}: `{column}` has no values at the times of `{other}`: check that their times have \
         the same unit and the same zero"
    )]
    NoOverlap { path: PathBuf, column: String, other: String },
    #[error(
        "{path}: the clock of `{column}` starts {starts} times, and that of `{other}` \
         {other_starts} times, so they can't be joined: keep one run in each file"
    )]
    Restarts { path: PathBuf, column: String, starts: usize, other: String, other_starts: usize },
    #[error(
        "{path}: no row lies in the span, which counts seconds from the first row; the last is at {length_s} s"
    )]
    EmptySpan { path: PathBuf, length_s: f64 },
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 60;
    let quoted: Vec<_> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}
