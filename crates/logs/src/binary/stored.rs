//! A binary file's bytes.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::limits::MAX_BYTES;

pub(crate) enum Stored {
    /// It may be of any size, if only parts of it are read.
    File(File, PathBuf),
    /// What came through a pipe.
    Memory(Vec<u8>),
}

impl Stored {
    /// `start` is what has already been read from the `file`.
    pub(crate) fn new(path: &Path, mut file: File, start: Vec<u8>) -> Result<Self, Failure> {
        if file.metadata().map_err(Failure::Io)?.is_file() {
            file.rewind().map_err(Failure::Io)?;
            return Ok(Self::File(file, path.into()));
        }
        read_rest(file, start).map(Self::Memory)
    }

    pub(super) fn into_bytes(self) -> Result<Vec<u8>, Failure> {
        match self {
            Self::Memory(bytes) => Ok(bytes),
            Self::File(file, _) => {
                let size = file.metadata().map_err(Failure::Io)?.len();
                let size = size.try_into().unwrap_or(usize::MAX);
                Failure::limit(size, MAX_BYTES, "bytes")?;
                read_rest(file, Vec::with_capacity(size))
            }
        }
    }
}

fn read_rest(file: File, mut bytes: Vec<u8>) -> Result<Vec<u8>, Failure> {
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Failure::Io)?;
    Failure::limit(bytes.len(), MAX_BYTES, "bytes").map(|()| bytes)
}
