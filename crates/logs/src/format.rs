//! Which reader a file gets, told from its first bytes.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use crate::binary::{self, Arrays, Stored};
use crate::column::Sheet;
use crate::failure::Failure;
use crate::text::{self, Misfits};
use crate::wanted::Wanted;

/// A MAT file's header, which is the longest signature. Its version is in the last four bytes.
const SIGNATURE_BYTES: usize = 128;

pub(crate) fn read(path: &Path, wanted: &Wanted, misfits: Misfits) -> Result<Sheet, Failure> {
    if path.is_dir() {
        return read(&binary::file_in(path)?, wanted, misfits);
    }
    let mut file = File::open(path).map_err(Failure::Io)?;
    let mut start = Vec::new();
    (&mut file).take(SIGNATURE_BYTES as u64).read_to_end(&mut start).map_err(Failure::Io)?;
    let begins = |magic: &[u8]| start.starts_with(magic);
    let mat_version = start.get(SIGNATURE_BYTES - 4..).unwrap_or_default();
    let read: fn(Stored, &mut Arrays) -> Result<(), Failure> = match () {
        () if begins(b"version https://git-lfs") => return Err(Failure::LfsPointer),
        () if begins(b"\x1f\x8b") => return Err(Failure::Unsupported("compressed with gzip")),
        () if begins(b"\xd0\xcf\x11\xe0") => return Err(Failure::Unsupported("an Excel workbook")),
        () if begins(b"PAR1\x15") => binary::read_parquet,
        () if begins(b"\x93NUMPY") => binary::read_npy,
        () if begins(b"PK\x03\x04") => binary::read_npz,
        () if begins(b"\x89HDF") => binary::read_hdf5,
        () if begins(b"MATLAB 7.3 MAT") || matches!(mat_version, b"\0\x02IM" | b"\x02\0MI") => {
            binary::read_mat73
        }
        () if begins(b"MATLAB 5.0 MAT") || matches!(mat_version, b"\0\x01IM" | b"\x01\0MI") => {
            binary::read_mat5
        }
        () if binary::is_mat4(&start) => binary::read_mat4,
        () => return text::read(Cursor::new(start).chain(file), wanted, misfits),
    };
    let mut arrays = Arrays::new(wanted);
    read(Stored::new(path, file, start)?, &mut arrays)?;
    Ok(Sheet { columns: arrays.finish()?, ..Sheet::default() })
}
