//! Why a file can't be read, before its path is known.

use std::path::PathBuf;

use crate::error::ReadError;

#[derive(Debug)]
pub(crate) enum Failure {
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
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }

    pub(crate) fn limit(count: usize, limit: usize, unit: &'static str) -> Result<(), Self> {
        if count > limit { Err(Self::TooLarge(limit, unit)) } else { Ok(()) }
    }

    pub(crate) fn at(self, path: PathBuf) -> ReadError {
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
