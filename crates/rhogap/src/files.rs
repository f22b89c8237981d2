//! Reading within a limit, and writing all or nothing.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf, absolute};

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

/// The files that something was made from, which writing it must not replace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<PathBuf>);

impl Sources {
    pub(crate) fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(paths.into_iter().filter_map(|path| absolute(path).ok()).collect())
    }

    /// Why `path` must not be written, to follow its name.
    pub(crate) fn objection(&self, path: &Path) -> Option<&'static str> {
        // Comparing opens both files, which a named pipe would not survive.
        let is_it = |source: &PathBuf| {
            source.is_file() && same_file::is_same_file(source, path).unwrap_or(false)
        };
        if path.exists() && !path.is_file() {
            Some("is not an ordinary file")
        } else {
            self.0.iter().any(is_it).then_some("is one of the inputs: choose another name")
        }
    }
}

/// Leaves either the old file or the whole new one. A link is followed.
pub(crate) fn write_atomically(
    path: &Path,
    contents: impl AsRef<[u8]>,
    sources: &Sources,
) -> Result<(), Error> {
    if let Some(objection) = sources.objection(path) {
        return Err(Error::file(path, format!("this {objection}")));
    }
    let write = || {
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        file.write_all(contents.as_ref())?;
        file.commit()
    };
    write().map_err(|cause| Error::file(path, cause))
}
