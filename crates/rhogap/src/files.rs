//! Reading within a limit, and writing all or nothing.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::Error;

pub(crate) fn read_limited(path: &Path, megabytes: u64) -> Result<Vec<u8>, Error> {
    let limit = megabytes << 20;
    let too_large = || Error::file(path, format!("the file is past the limit of {megabytes} MiB"));
    let failed = |cause| Error::file(path, cause);
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > limit {
        return Err(too_large());
    }
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Leaves either the old file or the whole new one. A link is followed.
pub(crate) fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    if path.exists() && !path.is_file() {
        return Err(Error::file(path, "this is not an ordinary file, so it can't be replaced"));
    }
    let write = || {
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        file.write_all(contents.as_ref())?;
        file.commit()
    };
    write().map_err(|cause| Error::file(path, cause))
}
